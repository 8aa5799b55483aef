"""Geometry of xyxy boxes."""

import numpy as np
from numpy.typing import ArrayLike

from visattn_ros.common.arrays import Array, Boxes, Size


def as_boxes(values: ArrayLike) -> Boxes:
    """Any sequence of four-number rows, also an empty one, as (N, 4) float64."""
    return np.asarray(values, np.float64).reshape(-1, 4)


def from_xywh(values: ArrayLike) -> Boxes:
    xywh = as_boxes(values)
    return np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])


def from_centres(centres_xy: Array, sizes_wh: Array) -> Boxes:
    reach = sizes_wh / 2
    return np.concatenate([centres_xy - reach, centres_xy + reach], axis=1)


def centres(boxes: Boxes) -> Array:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def sizes(boxes: Boxes) -> Array:
    return boxes[:, 2:] - boxes[:, :2]


def areas(boxes: Boxes) -> Array:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def grown(boxes: Boxes, margins: Array) -> Boxes:
    """With each box's margin on all its sides."""
    return boxes + margins[:, None] * (-1, -1, 1, 1)


def clip(boxes: Boxes, size: Size) -> Boxes:
    return np.minimum(np.maximum(boxes, 0), (*size, *size))


def scale(boxes: Boxes, old: Size, new: Size) -> Boxes:
    """Boxes in a picture of size `old`, in the pixels of the same picture at size `new`."""
    x, y = new[0] / old[0], new[1] / old[1]
    return boxes * (x, y, x, y)


def to_pixels(boxes: Boxes, size: Size) -> Boxes:
    """The smallest whole-pixel boxes that hold these, inside the frame."""
    outer = np.concatenate([np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])], axis=1)
    return clip(outer, size).astype(np.int64)


def intersections(a: Boxes, b: Boxes) -> Array:
    """(len(a), len(b)) shared areas."""
    left, top = np.maximum(a[:, 0, None], b[:, 0]), np.maximum(a[:, 1, None], b[:, 1])
    right, bottom = np.minimum(a[:, 2, None], b[:, 2]), np.minimum(a[:, 3, None], b[:, 3])
    width, height = np.maximum(right - left, 0), np.maximum(bottom - top, 0)
    return width * height


def share_inside(a: Boxes, b: Boxes) -> Array:
    """(len(a), len(b)) share of each box of `a` that lies inside each box of `b`."""
    return intersections(a, b) / np.maximum(areas(a), 1e-9)[:, None]


def centred_in(a: Boxes, b: Boxes) -> Array:
    """Whether the centre of each box of `a` lies in any box of `b`."""
    points = centres(a)[:, None]
    return np.any(np.all((points >= b[:, :2]) & (points < b[:, 2:]), axis=2), axis=1)


def iou(a: Boxes, b: Boxes) -> Array:
    shared = intersections(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-9)
