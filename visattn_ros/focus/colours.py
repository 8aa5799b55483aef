"""Colours that are new to a scene.

They give away an object that comes in slowly, or in front of a followed one. From one frame to
the next, such an object adds only a sliver to what was there already.
"""

import cv2
import numpy as np

from visattn_ros.common.arrays import Array, Image

_BINS = 8  # for each of blue, green and red
_RISE, _FEW = 4, 2  # a new colour has so many times its usual pixels, and so many more
_USUAL_SECONDS = 2.0
_DRIFT = 8  # grey levels; a plain wall whose light changes by less must not cross into a new bin


class Colours:
    def __init__(self, image: Image) -> None:
        self._usual = _counts_near(image)

    def strange(self, image: Image, seconds: float) -> Array:
        """255 where a colour is far more common than of late. `seconds` since the last picture."""
        bins = _bins(image)
        risen = _counts(bins) > _RISE * self._usual + _FEW
        self._usual += min(1, seconds / _USUAL_SECONDS) * (_counts_near(image) - self._usual)
        return (risen * np.uint8(255)).take(bins)


def _bins(image: Image) -> Array:
    steps = (image // (256 // _BINS)).astype(np.uint16)
    return cv2.transform(steps, np.array([[_BINS**2, _BINS, 1]], np.float32))


def _counts(bins: Array) -> Array:
    return np.bincount(bins.ravel(), minlength=_BINS**3).astype(np.float32)


def _counts_near(image: Image) -> Array:
    darker, brighter = (cv2.addWeighted(image, 1, image, 0, drift) for drift in (-_DRIFT, _DRIFT))
    return np.maximum(_counts(_bins(darker)), _counts(_bins(brighter)))
