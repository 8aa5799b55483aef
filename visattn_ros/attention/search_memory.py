"""Spread the fine search over the frames of a stream."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from visattn_ros.attention.frame import Frame
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes, Map
from visattn_ros.common.detections import Detections
from visattn_ros.common.images import size_of

_TARGET_SCORE = 0.4  # raw
_TARGET_WEIGHT = 2.0  # added for a patch that held a target; the cues add up to 1, to a base of 1
_MOST_A_SECOND = 270  # patches, which take most of one core
_LONG_SECONDS = 1e3  # how long a patch that was never searched counts as having waited
_LEAST_RESPONSE = 0.25  # of the phase correlation of two frames; under it they are unrelated


class SearchMemory:
    """Each frame gets the share of the patches that its time allows, those most due first.

    Patches where targets were, or are likely, come due sooner. With `carries`, what the other
    patches last held is moved along with the camera and proposed again.
    """

    def __init__(self, sweep_seconds: float, carries: bool) -> None:
        self.time, self._slowing = 0.0, 1.0  # of the newest frame
        self.is_complete = False  # whether the last frame's proposals spoke for all of it
        self._sweep_seconds, self._carries = sweep_seconds, carries
        self._cores, self._searched_at, self._last_time = np.zeros((0, 4)), np.zeros(0), 0.0
        self._known = Detections.empty()
        self._thumbnail: Map | None = None

    def expect(self, time: float, slowing: float = 1.0) -> None:
        """Announce the next frame to search. `slowing` is a factor on the sweep's time, for it."""
        self.time, self._slowing = time, slowing

    def choose(self, frame: Frame, cores: Boxes, likelihoods: Callable[[], Array]) -> Array:
        """Indices of the patches to search now. After a cut, as many as keep up the rate."""
        gap, self._last_time = (self.time - self._last_time) / self._slowing, self.time
        if not np.array_equal(cores, self._cores):
            self._cores, self._searched_at, gap = cores, np.zeros(len(cores)), 0
            self._thumbnail = None
        follows = (
            not self._carries or self._follow_camera(frame)
        ) and 0 < gap < self._sweep_seconds
        count = math.ceil(len(cores) * gap / self._sweep_seconds)
        if not follows:
            self._known, self._searched_at = Detections.empty(), np.full(len(cores), -np.inf)
            count = math.ceil(gap * _MOST_A_SECOND) if 0 < gap < self._sweep_seconds else len(cores)
        due = np.arange(len(cores))
        if count < len(cores):
            sure = self._known.boxes[self._known.scores >= _TARGET_SCORE]
            held = geometry.share_inside(sure, cores).max(axis=0, initial=0) > 0
            waited = np.minimum(self.time - self._searched_at, _LONG_SECONDS)
            urgency = waited * (1 + likelihoods() + _TARGET_WEIGHT * held)
            due = np.argsort(-urgency, kind="stable")[:count]
        self._searched_at[due] = self.time
        self.is_complete = (
            bool(np.isfinite(self._searched_at).all()) if self._carries else len(due) == len(cores)
        )
        return due

    def note(self, found: Detections, searched: Boxes) -> Detections:
        """Take what these patches held. Gives the frame's proposals."""
        waiting = geometry.centred_in(self._known.boxes, self._cores)
        waiting &= ~geometry.centred_in(self._known.boxes, searched)
        self._known = Detections.joined([found, self._known.where(waiting)])
        return self._known if self._carries else found

    def _follow_camera(self, frame: Frame) -> bool:
        """Shift what is known as the picture has shifted. False if it is another picture."""
        last = self._thumbnail
        self._thumbnail = cv2.cvtColor(frame.half, cv2.COLOR_BGR2GRAY).astype(np.float32)
        if last is None:
            return False
        window = cv2.createHanningWindow(size_of(last), cv2.CV_32F)
        shift, response = cv2.phaseCorrelate(last * window, self._thumbnail * window)
        shift_in_pixels = np.multiply(shift, frame.size) / size_of(last)
        self._known = self._known.with_boxes(self._known.boxes + np.tile(shift_in_pixels, 2))
        return bool(response >= _LEAST_RESPONSE)
