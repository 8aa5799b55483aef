"""Run any detector on only the parts of a frame that attention picks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from visattn_ros import boxes as geometry
from visattn_ros.arrays import Array, Boxes, Image
from visattn_ros.attention import Attention
from visattn_ros.errors import VisattnError
from visattn_ros.planner import Planner, PlannerSettings

Detections = tuple[Boxes, Array, Array]  # xyxy boxes, scores, labels
Detector = Callable[[Image], tuple[Any, Any, Any]]


def as_detections(output: tuple[Any, Any, Any]) -> Detections:
    """A detector's lists or arrays as checked arrays."""
    try:
        boxes, scores, labels = output
        found = geometry.as_boxes(boxes), np.ravel(scores).astype(np.float64), np.ravel(labels)
        if len(found[0]) == len(found[1]) == len(found[2]):
            return found
    except (TypeError, ValueError):
        pass
    raise VisattnError("a detector must return (boxes as N x 4 xyxy, N scores, N labels)")


class FocusedDetector:
    """A detector that sees a mosaic of the frame's regions and answers in the frame's pixels.

    Frames are unrelated unless `video` is set, which turns on persistence and the sweep. The other
    keyword arguments are the fields of `PlannerSettings`. A detector can state its own
    preferences for them in a `mosaic_settings` dictionary.
    """

    def __init__(
        self,
        detector: Detector,
        attention: Attention | None = None,
        video: bool = False,
        **settings: Any,
    ) -> None:
        self.detector, self.attention = detector, attention or Attention()
        still = {} if video else {"hold_frames": 0, "sweep_frames": 0}
        preferred = getattr(detector, "mosaic_settings", {})
        self.settings = PlannerSettings(**{**preferred, **still, **settings})
        remembers = self.settings.hold_frames or self.settings.sweep_frames
        self._planner = Planner() if remembers else None

    def __call__(self, image: Image, time: float | None = None) -> Detections:
        """`time` is the frame's, in seconds; a jump in it clears what persists."""
        seen = self.attention(image).proposals
        layout = (self._planner or Planner()).plan(image, seen, self.settings, time).layout
        if layout is None:
            return as_detections(([], [], np.array([], str)))
        boxes, scores, labels = as_detections(self.detector(layout.render(image)))
        boxes, index = layout.restore(boxes, scores, labels)
        return boxes, scores[index], labels[index]
