"""Boxes with scores and labels: what detectors report and what attention proposes."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes, Image, Size
from visattn_ros.common.errors import VisattnError

Detector = Callable[[Image], tuple[Any, Any, Any]]  # gives boxes (xyxy), scores and labels


class Detections(NamedTuple):
    """Boxes are xyxy in the frame's pixels, unless the name that holds them says otherwise."""

    boxes: Boxes
    scores: Array
    labels: Array

    @classmethod
    def empty(cls) -> "Detections":
        return cls(np.zeros((0, 4)), np.zeros(0), np.zeros(0, str))

    @classmethod
    def of_label(cls, label: str, boxes: Boxes, scores: Array) -> "Detections":
        return cls(boxes, scores, np.array([label]).repeat(len(scores)))

    @classmethod
    def from_detector(cls, output: tuple[Any, Any, Any]) -> "Detections":
        """A detector's lists or arrays as checked arrays."""
        try:
            boxes, scores, labels = output
            found = cls(geometry.as_boxes(boxes), np.ravel(scores).astype(float), np.ravel(labels))
            if len(found.boxes) == len(found.scores) == len(found.labels):
                return found
        except (TypeError, ValueError):
            pass
        raise VisattnError("a detector must return (boxes as N x 4 xyxy, N scores, N labels)")

    @classmethod
    def joined(cls, parts: Iterable["Detections"]) -> "Detections":
        filled = [part for part in parts if len(part.scores)]  # an empty part's types say nothing
        if len(filled) < 2:
            return filled[0] if filled else cls.empty()
        return cls(*(np.concatenate(column) for column in zip(*filled, strict=True)))

    def where(self, index: Array | slice | list[bool]) -> "Detections":
        return Detections(self.boxes[index], self.scores[index], self.labels[index])

    def best_first(self) -> "Detections":
        return self.where((-self.scores).argsort(kind="stable"))

    def with_boxes(self, boxes: Boxes) -> "Detections":
        return Detections(boxes, self.scores, self.labels)

    def scaled(self, old: Size, new: Size) -> "Detections":
        """In the pixels of the same picture at size `new`."""
        return self.with_boxes(geometry.scale(self.boxes, old, new))

    def clipped(self, size: Size) -> "Detections":
        return self.with_boxes(geometry.clip(self.boxes, size))
