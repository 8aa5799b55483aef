"""The objects that the detector has confirmed, as columns with one row for each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes
from visattn_ros.common.detections import Detections
from visattn_ros.common.matching import best_pairs
from visattn_ros.common.targets import canonical, targets_of
from visattn_ros.focus.candidates import SAME

ANY_TARGET = ""  # of a class that has only a number


class TrackedDetections(NamedTuple):
    """`Detections`, moved to where they are in the newest frame."""

    boxes: Boxes
    scores: Array
    labels: Array
    ids: Array  # the same for as long as an object is followed
    ages: Array  # seconds since the frame in which the detector last confirmed each
    extras: Array  # whatever came with that answer

    @classmethod
    def empty(cls) -> "TrackedDetections":
        return cls(*Detections.empty(), np.zeros(0, np.int64), np.zeros(0), np.zeros(0, object))

    def ids_at(self, proposals: Detections) -> list[str]:
        """For each of attention's proposals, the id of the detection that it stands for, or ""."""
        overlap = geometry.iou(proposals.boxes, self.boxes)
        alike = _could_be(_targets(self.labels), proposals.labels).T
        rows, columns = best_pairs(overlap * alike, SAME)
        ids = dict(zip(rows.tolist(), self.ids[columns].tolist(), strict=True))
        return [str(ids.get(row, "")) for row in range(len(proposals.scores))]


@dataclass
class Tracks:
    boxes: Boxes  # they may reach out of the frame
    scores: Array  # the detector's
    labels: Array
    targets: Array  # each label as attention would name it
    extras: Array
    ids: Array  # from 1
    confirmed_at: Array
    velocities: Array  # (N, 2) pixels a second, apart from the camera's motion
    steps: Array  # frames for which each has been followed
    agreement: Array  # the share of its flow points that moved together into this frame
    doubt: Array  # grows while flow and attention lose hold of it; 0 when it is confirmed
    misses: Array  # looks in a row that should have shown it, and did not
    missed_at: Array  # the time of the first of those
    supported: Array  # whether attention proposed it when it last ran
    supported_at: Array  # when it last did; -inf for never
    backing: Array  # 0..1: how surely and exactly attention last proposed this very box
    offsets: Array  # (N, 4) from the box to attention's proposal, as shares of its size
    at_edge: Array  # (N, 4) sides that the frame cut off when it was confirmed
    needs_tile: Array  # whether it takes an enlarged view to confirm it

    @classmethod
    def starting(cls, found: Detections, time: float) -> "Tracks":
        count = len(found.scores)
        return cls(
            boxes=found.boxes.astype(np.float64),
            scores=found.scores,
            labels=found.labels.astype(object),
            targets=_targets(found.labels),
            extras=np.empty(count, object),
            ids=np.zeros(count, np.int64),
            confirmed_at=np.full(count, time),
            velocities=np.zeros((count, 2)),
            steps=np.zeros(count),
            agreement=np.zeros(count),
            doubt=np.zeros(count),
            misses=np.zeros(count, np.int64),
            supported=np.zeros(count, bool),
            supported_at=np.full(count, -np.inf),
            backing=np.zeros(count),
            offsets=np.zeros((count, 4)),
            at_edge=np.zeros((count, 4), bool),
            needs_tile=np.zeros(count, bool),
            missed_at=np.zeros(count),
        )

    @classmethod
    def empty(cls) -> "Tracks":
        return cls.starting(Detections.empty(), 0.0)

    def __len__(self) -> int:
        return len(self.ids)

    def where(self, index: Array) -> "Tracks":
        """A copy of these rows."""
        return Tracks(*(column[index] for column in self._columns()))

    def copy(self) -> "Tracks":
        return self.where(np.arange(len(self)))

    def joined(self, other: "Tracks") -> "Tracks":
        return Tracks(*map(np.concatenate, zip(self._columns(), other._columns(), strict=True)))

    def could_be(self, targets: Array) -> Array:
        """(N, len(targets)): whether each track may be of each of attention's targets."""
        return _could_be(self.targets, targets)

    def could_be_any(self, targets: Sequence[str]) -> Array:
        return np.any(self.could_be(np.array(targets, str)), axis=1)

    @property
    def at_side(self) -> Array:
        """Whether the frame's left or right side cut each off when it was confirmed."""
        return self.at_edge[:, 0] | self.at_edge[:, 2]

    @property
    def speeds(self) -> Array:
        """In their own sizes a second, apart from the camera's motion."""
        return np.hypot(*(self.velocities / np.maximum(geometry.sizes(self.boxes), 1)).T)

    def _columns(self) -> list[Array]:
        return [getattr(self, name) for name in _COLUMNS]


_COLUMNS = [column.name for column in fields(Tracks)]


def _targets(labels: Array) -> Array:
    return np.array([_target(str(label)) for label in labels.tolist()], str)


@lru_cache(maxsize=1024)
def _target(label: str) -> str:
    name = canonical(label)
    return ANY_TARGET if name.isdigit() else name


def _could_be(own: Array, targets: Array) -> Array:
    groups = np.array([targets_of(name)[-1] for name in own.tolist()], str)
    return (own[:, None] == targets) | (groups[:, None] == targets) | (own == ANY_TARGET)[:, None]
