import numpy as np
import pytest

from visattn_ros.attention.calibration import Calibration
from visattn_ros.common.detections import Detections

SCORES = np.array([0.8, 0.5, 0.2])
PROPOSALS = Detections.of_label("person", np.array([[0, 0, n, 1] for n in (1, 3, 7)]), SCORES)


def test_the_default_calibration_keeps_the_raw_scores():
    assert Calibration().of_frame(SCORES) == pytest.approx(0.8)
    assert Calibration().of_proposals(PROPOSALS) == pytest.approx(SCORES)
    assert Calibration().of_frame(SCORES[:0]) < 0.01
    assert not len(Calibration().of_proposals(Detections.empty()))


def test_the_second_coefficient_weighs_the_rest_of_the_frame():
    """Stored models hold coefficients for exactly these inputs."""
    calibration = Calibration((0, 1, 0), (0, 1, 0))
    assert calibration.of_frame(np.full(20, 0.5)) == pytest.approx(4 / (1 + 4), abs=1e-3)
    assert calibration.of_proposals(PROPOSALS) == pytest.approx([0.8] * 3)


def test_coefficients_must_be_finite():
    with pytest.raises(ValueError, match="not finite"):
        Calibration(region=(1, np.nan, 0))


def test_further_coefficients_weigh_the_whole_frame_and_a_proposals_size():
    calibration = Calibration((0, 0, 0, 1, -1), (0, 0, 0, 1))
    assert calibration.of_frame(SCORES, (np.log(8), np.log(2))) == pytest.approx(4 / 5)
    assert calibration.of_proposals(PROPOSALS) == pytest.approx([2 / 3, 4 / 5, 8 / 9])
    assert Calibration().of_frame(SCORES, (5.0, 5.0)) == pytest.approx(0.8)


def test_close_ups_count_only_where_there_were_any_and_they_have_coefficients():
    calibration = Calibration(close_ups=(0, 0, 0, 0, 1))
    assert calibration.of_frame(SCORES, (5.0,), close_score=0.3) == pytest.approx(0.3)
    assert calibration.of_frame(SCORES, (5.0,)) == pytest.approx(0.8)
    assert Calibration().of_frame(SCORES, (5.0,), close_score=0.3) == pytest.approx(0.8)
