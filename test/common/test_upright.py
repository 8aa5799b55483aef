import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visattn_ros.common.images import resize, size_of
from visattn_ros.common.upright import Upright

sizes = st.tuples(st.integers(1, 70), st.integers(1, 70))
NOISE = np.random.default_rng(0).integers(0, 256, (70, 70, 3), np.uint8)


@given(sizes, sizes, sizes, st.sampled_from([0, 90]))
def test_a_resized_frame_does_not_depend_on_the_sizes_asked_before(own, first, size, rotation):
    image = NOISE[: own[1], : own[0]]
    frame = Upright(image, rotation)
    frame.resized(first)
    assert size_of(frame.resized(size)) == size
    assert np.array_equal(frame.resized(size), Upright(image, rotation).resized(size))


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("first", range(7))
def test_a_line_two_pixels_wide_survives_shrinking_wherever_it_lies(rotation, first):
    image = np.zeros((8, 8, 3), np.uint8)
    image[first : first + 2] = 240
    assert Upright(np.rot90(image, rotation // 90).copy()).resized((1, 1)).tolist() == [[[60] * 3]]


def test_a_crop_of_the_whole_frame_is_the_picture_that_a_detector_would_make():
    crop = Upright(NOISE).crop(np.array([0, 0, 70, 70]), (16, 16))
    assert np.array_equal(crop, resize(NOISE, (16, 16)))
