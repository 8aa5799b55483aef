import numpy as np

from visattn_ros.attention.cues.network import _proposals
from visattn_ros.common import boxes as geometry


def two_cells(shift):
    """Neighbours that each see a person. The weaker one's is `shift` cells from its centre."""
    cells = np.zeros((5, 8, 8), np.float32)
    cells[0], cells[4] = -6, np.log(3)
    cells[0, 4, 3:5], cells[1, 4, 4] = (1, 0), shift
    return cells


def test_people_side_by_side_are_both_proposed_though_they_share_a_peak():
    found = _proposals("person", two_cells(0))
    assert geometry.centres(found.boxes).tolist() == [[3.5, 4.5], [4.5, 4.5]]


def test_a_flank_that_points_at_its_peaks_object_is_no_proposal():
    assert geometry.centres(_proposals("person", two_cells(-0.9)).boxes).tolist() == [[3.5, 4.5]]


def test_a_network_that_has_diverged_proposes_nothing():
    assert not len(_proposals("person", np.full((5, 8, 8), np.nan, np.float32)).scores)
