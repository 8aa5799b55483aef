import numpy as np
import pytest

from visattn_ros.attention.cues import heat_maps


def test_a_large_objects_flanks_give_way_to_a_small_object_but_its_peak_does_not():
    cells = np.zeros((5, 9, 20), np.float32)
    cells[0] = -6
    cells[0, 2:7, 2:7], cells[0, 4, 4], cells[3:, :, :10] = 0, 2, np.log(15)
    cells[0, 4, 15] = -0.5
    heat = heat_maps.of_centres(cells)
    assert heat[4, 4] == pytest.approx(0.88, abs=0.01)
    assert heat[4, 4] > heat[4, 15] > heat[4, 5] > heat[0, 0]
