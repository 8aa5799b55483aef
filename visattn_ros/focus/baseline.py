"""The plain way to save calls, which `Focus` is measured against."""

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Image
from visattn_ros.common.detections import Detections, Detector
from visattn_ros.common.upright import Upright
from visattn_ros.focus.flow import box_flow, follow, in_boxes
from visattn_ros.focus.view import View


class FixedInterval:
    """Runs the detector on every nth whole frame, and moves its boxes by optical flow between.

    `every` need not be a whole number.
    """

    def __init__(self, detector: Detector, every: float) -> None:
        self._detector, self._every = detector, every
        self.calls = self._frames = 0
        self._found = Detections.empty()
        self._view: View | None = None

    def __call__(self, image: Image, time: float | None = None) -> Detections:
        before, view = self._view, View.of(Upright(image), time or 0.0)
        if before is None or before.size != view.size or self._frames >= self.calls * self._every:
            self._found = Detections.from_detector(self._detector(image))
            self.calls += 1
        else:
            self._found = moved(self._found, before, view)
        self._view, self._frames = view, self._frames + 1
        return self._found


def moved(found: Detections, before: View, after: View) -> Detections:
    """By the boxes' median flow and scale alone."""
    found = found.where(geometry.areas(found.boxes) > 0)
    if not (count := len(found.scores)):
        return found
    at_rest, unhidden = np.zeros((count, 2)), np.zeros((count, count), bool)
    (matches,) = follow(before, after, in_boxes(found.boxes, at_rest))
    flow = box_flow(before, after, found.boxes, matches, at_rest, at_rest, unhidden)
    centres = geometry.centres(found.boxes) + flow.shifts
    boxes = geometry.from_centres(centres, geometry.sizes(found.boxes) * flow.scales[:, None])
    return found.with_boxes(boxes).clipped(after.size)
