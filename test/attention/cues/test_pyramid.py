import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from visattn_ros.attention.cues.pyramid import enlarged, halved

sides = st.integers(1, 20)


def planes(rows, columns):
    return np.random.default_rng(0).random((2, rows, columns), np.float32)


@given(sides, sides, st.sampled_from([cv2.BORDER_REFLECT, cv2.BORDER_REFLECT_101]))
def test_halving_is_opencvs(rows, columns, border):
    both = planes(rows, columns)
    expected = [cv2.pyrDown(plane, borderType=border) for plane in both]
    assert np.allclose(halved(both, border), expected, atol=1e-5)


@given(sides, sides)
def test_enlarging_is_opencvs(rows, columns):
    both = planes(rows, columns)
    expected = [cv2.resize(plane, (40, 30)) for plane in both]
    assert np.allclose(enlarged(both, (40, 30)), expected, atol=1e-4)
