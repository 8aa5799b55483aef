import numpy as np
import pytest

from visattn_ros.focus.colours import Colours


def wall(colour):
    return np.full((60, 100, 3), colour, np.uint8)


def test_an_object_that_creeps_in_stays_strange_for_a_while_and_then_is_usual():
    colours, image = Colours(wall(120)), wall(120)
    for width in range(1, 10):
        image[20:30, :width] = 30, 30, 200
        strange = colours.strange(image, 1 / 15)
    assert strange[20:30, :9].all() and np.count_nonzero(strange) == 90
    for _ in range(10):
        strange = colours.strange(image, 1 / 15)
    assert not strange.any()


@pytest.mark.parametrize("factor", [0.975, 1.025])
def test_a_camera_that_adjusts_its_exposure_shows_no_new_colours(factor):
    image = wall(100)
    image[:20], image[:, :10] = (60, 90, 120), 30
    colours = Colours(image)
    for step in range(1, 25):
        assert not colours.strange(np.uint8(image * factor**step), 1 / 15).any()


@pytest.mark.parametrize("colour", [(127, 127, 127), (100, 127, 150)])
@pytest.mark.parametrize("change", [0, 2])
def test_no_change_of_light_or_a_slight_one_is_not_strange(colour, change):
    assert not Colours(wall(colour)).strange(wall(np.add(colour, change)), 1 / 15).any()
