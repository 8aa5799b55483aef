"""Lift the shadows of a backlit frame, in which the networks would overlook dark targets."""

import math
from functools import cache

import cv2
import numpy as np

from visattn_ros.common.arrays import Array, Image

_MEDIAN = 110  # that a darker frame's is lifted towards
_LEAST_GAMMA, _WORTHWHILE_GAMMA = 0.5, 0.9
_LEAST_HIGHLIGHT = 128  # a frame without one is not backlit, and may be a lens cap's noise


def gamma_for(image: Image) -> float:
    sample = np.sort(image[::16, ::16], axis=None, kind="stable")
    median = min(max(int(sample[len(sample) // 2]), 1), _MEDIAN)
    gamma = round(math.log(_MEDIAN / 255) / math.log(median / 255), 2)
    if gamma >= _WORTHWHILE_GAMMA or sample[-1] < _LEAST_HIGHLIGHT:
        return 1.0
    return max(gamma, _LEAST_GAMMA)


def lifted(image: Image, gamma: float) -> Image:
    return image if gamma == 1 else cv2.LUT(image, _table(gamma))


@cache
def _table(gamma: float) -> Array:
    return np.rint(np.linspace(0, 1, 256) ** gamma * 255).astype(np.uint8)
