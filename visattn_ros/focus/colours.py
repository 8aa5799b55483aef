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
_EXPOSURE_SECONDS = 10.0  # over which a change of exposure is let through, too slowly to be strange
_MOST_EXPOSURE = 3.0  # factor that is undone, either way


class Colours:
    def __init__(self, image: Image) -> None:
        self._usual = _counts_near(image)
        self._levels, self._exposure = _levels(image), 1.0

    def strange(self, image: Image, seconds: float) -> Array:
        """255 where a colour is far more common than of late. `seconds` since the last picture."""
        image = self._steadied(image, seconds)
        bins = _bins(image)
        risen = _counts(bins) > _RISE * self._usual + _FEW
        self._usual += min(1, seconds / _USUAL_SECONDS) * (_counts_near(image) - self._usual)
        return (risen * np.uint8(255)).take(bins)

    def _steadied(self, image: Image, seconds: float) -> Image:
        """Without the recent changes of exposure, which are those that most pixels share."""
        before, self._levels = self._levels, _levels(image)
        self._exposure **= max(0, 1 - seconds / _EXPOSURE_SECONDS)
        self._exposure *= float(np.median(self._levels / before))
        self._exposure = min(max(self._exposure, 1 / _MOST_EXPOSURE), _MOST_EXPOSURE)
        return cv2.convertScaleAbs(image, alpha=1 / self._exposure)


def _levels(image: Image) -> Array:
    return image[::4, ::4, 1] + np.float32(1)


def _bins(image: Image) -> Array:
    steps = (image // (256 // _BINS)).astype(np.uint16)
    return cv2.transform(steps, np.array([[_BINS**2, _BINS, 1]], np.float32))


def _counts(bins: Array) -> Array:
    return np.bincount(bins.ravel(), minlength=_BINS**3).astype(np.float32)


def _counts_near(image: Image) -> Array:
    darker, brighter = (cv2.addWeighted(image, 1, image, 0, drift) for drift in (-_DRIFT, _DRIFT))
    return np.maximum.reduce([_counts(_bins(each)) for each in (darker, image, brighter)])
