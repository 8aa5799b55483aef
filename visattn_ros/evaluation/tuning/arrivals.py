"""The delay to first detection. Labels need no ids: their boxes are linked by overlap."""

from dataclasses import dataclass

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes
from visattn_ros.common.matching import UNMATCHED, greedy_match

LONGEST_DELAY = 2.0  # seconds; an object that is never found counts with its stay, up to this
_SHORTEST_STAY = 0.3  # seconds; less is a flicker of the reference
_LONGEST_GAP = 1.0  # seconds unseen, after which an object has left
_SAME = 0.2  # IoU


@dataclass
class Arrival:
    box: Array
    came_at: float
    seen_at: float
    found_at: Array  # by each variant; infinite until then

    @property
    def delays(self) -> Array:
        stay = min(self.seen_at - self.came_at, LONGEST_DELAY)
        return np.minimum(self.found_at - self.came_at, stay)


class Arrivals:
    def __init__(self) -> None:
        self._present: list[Arrival] = []
        self._start: float | None = None

    def update(self, time: float, boxes: Boxes, is_found: Array) -> list[Arrival]:
        """`is_found` is (variants, boxes). Gives the arrivals that have now left."""
        self._start = time if self._start is None else self._start
        known = geometry.as_boxes([each.box for each in self._present])
        for row, column in enumerate(greedy_match(geometry.iou(boxes, known), _SAME)):
            if column == UNMATCHED:
                self._present.append(
                    Arrival(boxes[row], time, time, np.full(len(is_found), np.inf))
                )
            own = self._present[-1 if column == UNMATCHED else column]
            own.box, own.seen_at = boxes[row], time
            found_at = np.where(is_found[:, row], time, np.inf)
            own.found_at = np.minimum(own.found_at, found_at)
        return self.leave_before(time - _LONGEST_GAP)

    def leave_before(self, time: float) -> list[Arrival]:
        """What was there from the start has not arrived, and is left out."""
        left = [each for each in self._present if each.seen_at < time]
        self._present = [each for each in self._present if each.seen_at >= time]
        return [
            each
            for each in left
            if each.came_at != self._start and each.seen_at - each.came_at >= _SHORTEST_STAY
        ]
