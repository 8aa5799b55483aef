"""Optical flow between two frames: how the camera moved, and how each box did."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes, Image
from visattn_ros.common.images import size_of
from visattn_ros.focus.view import View

CAMERA_GRID = 12, 7  # points across and down
_WINDOW = 8
_LEVELS = 3
_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03
_MOST_ERROR = 24  # mean difference of grey levels between a point's two windows
_LEAST_POINTS = 6  # that must be followed, for a motion with a scale
# Points keep to the middle of a box, as its sides are mostly background.
_SPREAD = 0.18, 0.35
_CROWD = 16  # with more boxes than this, each gets fewer points
_AGREEMENT = 0.025  # of a box's size: a point that strays further from the median disagrees
_MOST_STRAY = 2.5  # times that; a point that strays further says nothing of the scale
# A point of a moving box stays with the background if it moves by less than this share of the
# box's own motion, which counts from this many pixels of `grey`.
_STAYING, _SLOW = 0.25, 0.5
_SCALE_SIZE = 80  # pixels of `grey`; the scale of a smaller box is mostly noise, and is damped
_FEW = 0.3  # share of the points
_MOST_SCALING = 1.1  # in one frame
_JERK = 8  # pixels of `grey`, by which the camera's shift differs from its last


class CameraMotion(NamedTuple):
    """From one frame to the next, in the frame's pixels."""

    matrix: Array  # (2, 3): shift, turn and zoom
    parallax: Array  # (rows, columns, 2): the flow that this leaves, on `CAMERA_GRID`
    followed: float = 0.0  # share of the background's points that moved with it

    @classmethod
    def none(cls) -> "CameraMotion":
        return cls(np.eye(2, 3), np.zeros((*CAMERA_GRID[::-1], 2), np.float32))

    def then(self, later: "CameraMotion") -> "CameraMotion":
        matrix = later.matrix @ np.vstack([self.matrix, (0, 0, 1)])
        return CameraMotion(matrix, self.parallax + later.parallax, later.followed)

    def shift_at(self, points: Array) -> Array:
        return points @ self.matrix[:, :2].T + self.matrix[:, 2] - points

    def flow_across(self, view: View) -> Array:
        """The background's whole flow, in the shape of `parallax`."""
        points = grid_points(*CAMERA_GRID) * view.size
        return self.shift_at(points).reshape(self.parallax.shape) + self.parallax

    def is_jerk_after(self, last: "CameraMotion", view: View) -> bool:
        points = grid_points(2, 2) * view.size
        return bool(
            np.abs(self.shift_at(points) - last.shift_at(points)).max() > _JERK * view.pixel
        )

    def carry(self, boxes: Boxes) -> Boxes:
        centres, zoom = geometry.centres(boxes), np.hypot(*self.matrix[0, :2])
        return geometry.from_centres(centres + self.shift_at(centres), geometry.sizes(boxes) * zoom)


class Guess(NamedTuple):
    """Points of one frame, (..., 2), and where they are expected in the next."""

    points: Array
    expected: Array


class Matches(NamedTuple):
    """Points of one frame, (..., 2), where they went, and which of them were found."""

    points: Array
    moved: Array
    found: Array


class BoxFlow(NamedTuple):
    shifts: Array  # (N, 2)
    scales: Array
    followed: Array  # the share of each box's points that was found again
    agreement: Array  # the share that also moved together
    occluded: Array  # the share that lies behind another box


@cache
def grid_points(columns: int, rows: int) -> Array:
    """(rows * columns, 2): the centres of a grid's cells, in 0..1."""
    return (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) / (columns, rows)


def across_frame(view: View, camera: CameraMotion) -> Guess:
    """The points that tell the camera's motion, which is expected to be like this one."""
    points = grid_points(*CAMERA_GRID) * view.size
    return Guess(points, points + camera.shift_at(points))


def in_boxes(boxes: Boxes, shifts: Array) -> Guess:
    """The points that tell each box's motion, which is expected to be this shift."""
    pattern = _pattern(len(boxes) > _CROWD)[0]
    points = geometry.centres(boxes)[:, None] + pattern * geometry.sizes(boxes)[:, None]
    return Guess(points, points + shifts[:, None])


def follow(before: View, after: View, *guesses: Guess) -> list[Matches]:
    """Each guess's matches. One call for all builds the pyramids, and wakes OpenCV, only once."""
    zoom = np.divide(size_of(before.grey), before.size)
    points, expected = (
        np.concatenate([each.reshape(-1, 2) for each in column]) * zoom - 0.5
        for column in zip(*guesses, strict=True)
    )
    moved, found = _lucas_kanade(before.grey, after.grey, points, expected, (_WINDOW, _WINDOW))
    moved = (moved + 0.5) / zoom
    matches, start = [], 0
    for points, _ in guesses:
        own = np.arange(start, start + points.size // 2).reshape(points.shape[:-1])
        matches.append(Matches(points, moved[own], found[own]))
        start += own.size
    return matches


def camera_motion(
    before: View, matches: Matches, objects: Boxes, ignored: Array | None
) -> CameraMotion:
    """The motion of the background, which is whatever lies outside `objects` and `ignored`.

    That is a mask of the shape of `CAMERA_GRID`. The `matches` are those of `across_frame`.
    """
    points, moved, found = matches
    background = ~_inside(points, objects).any(axis=1)
    if ignored is not None:
        background &= ~ignored.ravel()
    found = found & background
    if found.sum() < _LEAST_POINTS:
        return CameraMotion.none()
    matrix, inliers = cv2.estimateAffinePartial2D(
        points[found],
        moved[found],
        ransacReprojThreshold=1.5 * before.pixel,
        maxIters=50,
        refineIters=2,
    )
    if matrix is None or inliers.sum() < max(_LEAST_POINTS, _FEW * found.sum()):
        return CameraMotion.none()
    left = (moved - points @ matrix[:, :2].T - matrix[:, 2]) * found[:, None]
    # Parallax is shared by neighbours, and an object's own motion is not.
    parallax = cv2.medianBlur(left.reshape(*CAMERA_GRID[::-1], 2).astype(np.float32), 3)
    return CameraMotion(matrix, parallax, inliers.sum() / background.sum())


def box_flow(
    before: View,
    after: View,
    boxes: Boxes,
    matches: Matches,
    with_camera: Array,
    own: Array,
    in_front: Array,
) -> BoxFlow:
    """Median flow (Kalal et al., 2010). Each box is expected to shift by `with_camera + own`.

    The `matches` are those of `in_boxes`. `in_front[i, j]` says that box j hides box i where they
    overlap.
    """
    _, first, second = _pattern(len(boxes) > _CROWD)
    sizes, expected = geometry.sizes(boxes), with_camera + own
    points, moved, found = matches
    flow, occluded = moved - points, np.any(_inside(points, boxes) & in_front[:, None], axis=2)
    is_plain = (found.mean(axis=1) < _FEW) & ~occluded.any(axis=1)
    # On a moving object, a point that stays with the background is background, or a post in front.
    least_motion = _STAYING * (_lengths(own) - _SLOW * before.pixel)
    found &= ~occluded & (_lengths(flow - with_camera[:, None]) >= least_motion[:, None])

    shifts = _median(flow.transpose(2, 0, 1), found).T
    tolerance = _AGREEMENT * np.sqrt(geometry.areas(boxes)) + before.pixel / 2
    strays = _lengths(flow - shifts[:, None]) / tolerance[:, None]
    agrees = found & (strays < 1)
    # Points that stay behind on a post would stretch the box.
    stays = _lengths(flow - with_camera[:, None]) < _lengths(flow - shifts[:, None])
    on_object = found & ~(stays & (strays > _MOST_STRAY))
    spans = [_lengths(each[:, first] - each[:, second]) for each in (points, moved)]
    ratios = spans[1] / np.maximum(spans[0], 1e-3)
    scales = _median(ratios, on_object[:, first] & on_object[:, second])
    scales = np.where((on_object.sum(axis=1) >= _LEAST_POINTS) & (scales > 0), scales, 1)
    damping = np.minimum(sizes.max(axis=1) / before.pixel / _SCALE_SIZE, 1) ** 2
    scales = scales.clip(1 / _MOST_SCALING, _MOST_SCALING) ** damping

    followed, agreement = found.mean(axis=1), agrees.mean(axis=1)
    for index in np.flatnonzero(is_plain):
        if (shift := _outline_flow(before, after, boxes[index], expected[index])) is not None:
            shifts[index], scales[index], followed[index], agreement[index] = shift, 1, 1, 1
    return BoxFlow(shifts, scales, followed, agreement, occluded.mean(axis=1))


def _outline_flow(before: View, after: View, box: Array, expected: Array) -> Array | None:
    """The shift of a box with a plain inside, from one window that takes in its outline."""
    zoom = np.divide(size_of(before.grey), before.size)
    size = (box[2:] - box[:2]) * zoom
    around = geometry.grown(box[None] * np.tile(zoom, 2), size.max(keepdims=True) / 2 + _WINDOW)
    left, top, right, bottom = geometry.to_pixels(around, size_of(before.grey))[0]
    crops = [view.grey[top:bottom, left:right] for view in (before, after)]
    centre = (box[:2] + box[2:]) / 2 * zoom - (left, top) - 0.5
    window = int(size[0]) + 3, int(size[1]) + 3
    moved, found = _lucas_kanade(crops[0], crops[1], centre, centre + expected * zoom, window)
    return (moved - centre) / zoom if found else None


def _lucas_kanade(
    before: Image, after: Image, points: Array, guesses: Array, window: tuple[int, int]
) -> tuple[Array, Array]:
    moved, status, error = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points.reshape(-1, 2).astype(np.float32, order="C"),
        guesses.reshape(-1, 2).astype(np.float32, order="C"),
        winSize=window,
        maxLevel=_LEVELS,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    found = (status > 0) & (error < _MOST_ERROR)
    return moved.reshape(points.shape), found.reshape(points.shape[:-1])


@cache
def _pattern(is_crowd: bool) -> tuple[Array, Array, Array]:
    """Points around a box's centre, as shares of its size, and the pairs that tell its scale."""
    columns, rows = (3, 3) if is_crowd else (4, 5)
    points = (grid_points(columns, rows) - 0.5) * 2 * _SPREAD
    points *= columns / (columns - 1), rows / (rows - 1)
    first, second = np.triu_indices(len(points), 1)
    apart = np.abs(points[first] - points[second]).max(axis=1) >= 0.9 * _SPREAD[1]
    return points, first[apart], second[apart]


def _lengths(vectors: Array) -> Array:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def _inside(points: Array, boxes: Boxes) -> Array:
    """(..., len(boxes)): whether each point lies in each box."""
    x, y = points[..., :1], points[..., 1:]
    return (x > boxes[:, 0]) & (x < boxes[:, 2]) & (y > boxes[:, 1]) & (y < boxes[:, 3])


def _median(values: Array, valid: Array) -> Array:
    """Of each row's valid values in (..., N, K), or 0 without any. `nanmedian` is far slower."""
    ordered, count = np.sort(np.where(valid, values, np.inf)), valid.sum(axis=1)
    rows = np.arange(len(valid))
    middle = ordered[..., rows, np.maximum(count - 1, 0) // 2] + ordered[..., rows, count // 2]
    return np.where(count > 0, middle / 2, 0)
