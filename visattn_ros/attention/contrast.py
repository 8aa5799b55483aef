"""Restore the contrast of dark and foggy frames."""

from typing import NamedTuple

import cv2

from visattn_ros.common.arrays import Image

_SPAN = 190  # grey levels that a dull frame is stretched to; daylight frames have more
_MOST_GAIN = 8.0
_LEAST_STRUCTURE = 0.6  # shrinking to a quarter leaves a scene .9 of its deviation, and noise .4


class Levels(NamedTuple):
    """A linear change of grey levels. The default changes nothing."""

    gain: float = 1.0
    offset: float = 0.0

    @classmethod
    def of(cls, image: Image, quarter: Image) -> "Levels":
        """What spreads this picture's levels out, without clipping anything but specks.

        They are read from its copy at a `quarter` of the size, where noise has mostly averaged out.
        A picture that is little but noise, as behind a lens cap, is left as it is.
        """
        low, high = cv2.minMaxLoc(quarter.reshape(len(quarter), -1))[:2]
        if high - low >= _SPAN or high == low:
            return cls()
        if cv2.meanStdDev(quarter)[1].sum() < _LEAST_STRUCTURE * cv2.meanStdDev(image)[1].sum():
            return cls()
        gain, middle = min(_SPAN / (high - low), _MOST_GAIN), (low + high) / 2
        new_middle = min(max(middle, _SPAN / 2), 255 - _SPAN / 2)
        return cls(gain, new_middle - gain * middle)

    def applied(self, image: Image) -> Image:
        if self == Levels():
            return image
        return cv2.addWeighted(image, self.gain, image, 0, self.offset)
