"""Go up and down a pyramid of small float maps, with any number of planes at once.

Each step is two matrix products. `cv2.pyrDown` wakes OpenCV's threads for the smallest picture,
and they then take a core from the networks for far longer than the step does.
"""

from functools import lru_cache

import cv2
import numpy as np

from visattn_ros.common.arrays import Array, Size

_BINOMIAL = np.array([1, 4, 6, 4, 1], np.float32) / 16


def halved(planes: Array, border: int) -> Array:
    """(..., rows, columns) as `cv2.pyrDown` gives each plane, with this kind of border."""
    rows, columns = planes.shape[-2:]
    return _halving(rows, border) @ planes @ _halving(columns, border).T


def enlarged(planes: Array, size: Size) -> Array:
    """(..., rows, columns) as `cv2.resize` gives each plane."""
    rows, columns = planes.shape[-2:]
    if (columns, rows) == size:
        return planes
    return _interpolation(rows, size[1]) @ (planes @ _interpolation(columns, size[0]).T)


@lru_cache(maxsize=64)
def _halving(length: int, border: int) -> Array:
    identity = np.eye(length, dtype=np.float32)
    return cv2.filter2D(identity, -1, _BINOMIAL[:, None], borderType=border)[::2].copy()


@lru_cache(maxsize=64)
def _interpolation(old: int, new: int) -> Array:
    return cv2.resize(np.eye(old, dtype=np.float32), (old, new))
