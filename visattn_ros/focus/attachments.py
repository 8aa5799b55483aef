"""Move what comes with a detection along with its box: an angle, key points, an outline, a mask.

They go from the look to its frame by their tile's own mapping. From there they shift and scale as
the box does, by those of its sides that are the object's own, and not the edge of a picture.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Size
from visattn_ros.common.detections import Detections
from visattn_ros.common.upright import turned_boxes, turned_size
from visattn_ros.focus.focus import Focus, Look
from visattn_ros.focus.mosaic import Layout
from visattn_ros.focus.tracks import TrackedDetections

Hypotheses = Sequence[tuple[str, float]]  # labels with their scores
_AT_EDGE = 0.008  # of the frame's width: tracking holds a side this near the border to it


class OrientedBox(NamedTuple):
    x: float  # of the centre
    y: float
    width: float
    height: float
    theta: float = 0.0  # radians, from the x axis towards the y axis

    @classmethod
    def of_corners(cls, x0: float, y0: float, x1: float, y1: float) -> "OrientedBox":
        return cls((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0)

    @property
    def half_axes(self) -> Array:
        """(2, 2): from the centre to the middle of a side, along the width and along the height."""
        cos, sin = np.cos(self.theta), np.sin(self.theta)
        return np.array([[cos, sin], [-sin, cos]]) * [[self.width / 2], [self.height / 2]]

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The xyxy box around it."""
        x, y = abs(self.width) / 2, abs(self.height) / 2
        if self.theta:
            x, y = np.abs(self.half_axes).sum(axis=0).tolist()
        return self.x - x, self.y - y, self.x + x, self.y + y


class Answered(NamedTuple):
    """One detection as the detector gave it, in the look's pixels."""

    box: OrientedBox
    hypotheses: Hypotheses
    attachment: Any = None

    @property
    def best(self) -> tuple[str, float]:
        return max(self.hypotheses, key=lambda pair: pair[1], default=("", 1.0))


@dataclass(frozen=True)
class _Origin:
    """Where a detection was seen."""

    answered: Answered
    layout: Layout
    tile: int
    rotation: int
    upright_box: Array  # in the look's frame

    @property
    def frame_size(self) -> Size:
        return turned_size(self.layout.frame_size, self.rotation)

    @property
    def place(self) -> Array:
        """The tile's box in the look."""
        return np.asarray(self.layout.places[self.tile])

    @cached_property
    def box(self) -> Array:
        return self._to_camera(self.upright_box)

    @cached_property
    def own_sides(self) -> Array:
        source = self._to_camera(self.layout.sources[self.tile])
        is_whole = self.layout.is_whole and self.tile == 0
        return np.abs(self.box - source) > (_AT_EDGE * self.frame_size[0] if is_whole else 1)

    @cached_property
    def to_frame(self) -> Array:
        """(3, 3) from the look's pixels to the camera's."""
        x0, y0, x1, y1 = self.place
        left, top, right, bottom = self._to_camera(self.layout.sources[self.tile])
        clockwise = [(left, top), (right, top), (right, bottom), (left, bottom)]
        in_frame = np.roll(clockwise, self.rotation % 360 // 90, axis=0)[:3]
        in_look = [(x0, y0, 1), (x1, y0, 1), (x1, y1, 1)]
        return np.linalg.solve(in_look, np.column_stack([in_frame, np.ones(3)])).T

    def _to_camera(self, box: Array) -> Array:
        return np.asarray(turned_boxes(box[None], self.layout.frame_size, -self.rotation)[0])


@dataclass(frozen=True)
class Moved:
    """One detection in the camera's pixels. Its methods take the pixels of the look that saw it."""

    _origin: _Origin
    _bounds: Array
    score: float
    id: int

    @property
    def attachment(self) -> Any:
        return self._origin.answered.attachment

    @property
    def frame_size(self) -> Size:
        return self._origin.frame_size

    @property
    def hypotheses(self) -> Hypotheses:
        """All lowered as the best one is."""
        answered = self._origin.answered
        factor = self.score / (answered.best[1] or 1)
        return [(label, score * factor) for label, score in answered.hypotheses]

    @cached_property
    def box(self) -> OrientedBox:
        seen = self._origin.answered.box
        if not seen.theta:
            return OrientedBox.of_corners(*self._bounds.tolist())
        x, y = self._mapped(np.array([seen[:2]]))[0].tolist()
        along, across = (2 * seen.half_axes @ self._matrix[:2, :2].T).tolist()
        theta = math.atan2(along[1], along[0]) % math.pi
        return OrientedBox(x, y, math.hypot(*along), math.hypot(*across), theta)

    def points(self, xy: Array) -> tuple[Array, Array]:
        """(N, 2) points, and whether each lay in the detection's tile and still is in the frame."""
        place, moved = self._origin.place, self._mapped(xy)
        in_tile = (xy >= place[:2]) & (xy <= place[2:])
        return moved, np.all(in_tile & (moved >= 0) & (moved < self.frame_size), axis=1)

    def outline(self, xy: Array) -> Array:
        """A polygon's (N, 2) corners, kept within the detection's tile and the frame."""
        place = self._origin.place
        return np.clip(self._mapped(np.clip(xy, place[:2], place[2:])), 0, self.frame_size)

    def mask(self, mask: Array) -> Array:
        """A mask of the look, at any scale, as a mask of the frame. It is empty outside the box."""
        result = np.zeros(self.frame_size[::-1], mask.dtype)
        left, top, right, bottom = geometry.to_pixels(self._bounds[None], self.frame_size)[0]
        scale = np.divide(self._origin.layout.size, mask.shape[::-1])
        x0, y0, x1, y1 = np.rint(self._origin.place / np.tile(scale, 2)).astype(int)
        if left < right and top < bottom and x0 < x1 and y0 < y1:
            # OpenCV counts from the centres of pixels, and boxes from their corners.
            to_look = _affine(scale, scale * (x0 + 0.5, y0 + 0.5))
            matrix = _affine(np.ones(2), np.array([-left, -top]) - 0.5) @ self._matrix @ to_look
            size = int(right - left), int(bottom - top)
            result[top:bottom, left:right] = cv2.warpAffine(
                mask[y0:y1, x0:x1], matrix[:2], size, flags=cv2.INTER_NEAREST
            )
        return result

    def _mapped(self, xy: Array) -> Array:
        return np.asarray(xy @ self._matrix[:2, :2].T + self._matrix[:2, 2])

    @cached_property
    def _matrix(self) -> Array:
        """(3, 3) from the look's pixels to those of the present frame."""
        then, now = self._origin.box.reshape(2, 2), self._bounds.reshape(2, 2)
        inside = (now > 0) & (now < self.frame_size)
        own = self._origin.own_sides.reshape(2, 2) & inside
        size_then = np.maximum(then[1] - then[0], 1e-6)
        growth = (now[1] - now[0]) / size_then
        if not (whole := own.all(axis=0)).all():
            growth[:] = growth[whole][0] if whole.any() else 1
        shifts = np.average(now - growth * then, axis=0, weights=own | ~own.any(axis=0))
        return np.asarray(_affine(growth, shifts) @ self._origin.to_frame)


def answer(focus: Focus, look: Look, found: Sequence[Answered]) -> TrackedDetections | None:
    """`Focus.answer`, so that `moved` can be used on its detections."""
    found = [each for each in found if all(map(math.isfinite, (*each.box, each.best[1])))]
    plain = Detections(
        geometry.as_boxes([each.box.bounds for each in found]),
        np.array([each.best[1] for each in found], float),
        np.array([each.best[0] for each in found], str),
    )
    seen, rotation = look.layout.restore(plain), focus.attention.settings.rotation
    origins = [
        _Origin(found[row], look.layout, tile, rotation, box)
        for row, tile, box in zip(seen.rows, seen.tiles, seen.detections.boxes, strict=True)
    ]
    return focus.answer(look, *plain.where(seen.rows), origins)


def moved(found: TrackedDetections) -> list[Moved]:
    columns = found.extras, found.boxes, found.scores.tolist(), found.ids.tolist()
    return [Moved(*row) for row in zip(*columns, strict=True)]


def _affine(scale: Array, shift: Array) -> Array:
    return np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]])
