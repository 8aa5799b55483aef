"""Show the network its likeliest far people again, enlarged.

At the working size, a far person and a bollard are much alike. The frame's own pixels tell them
apart better, and so whether anyone is there.
"""

from collections.abc import Callable

import numpy as np

from visattn_ros.attention.calibration import sigmoid
from visattn_ros.attention.frame import CELL, Frame
from visattn_ros.attention.shadows import lifted
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Image, Map
from visattn_ros.common.detections import Detections
from visattn_ros.common.images import LETTERBOX_GREY

TARGET = "person"  # the others' presence is judged well without, and the tiles suit upright shapes
_TILES = 4
_TILE = 48, 96
_ENLARGED = 64  # pixels of a proposal's longer side in its tile
_NEAR = 12  # cells of that side, from which a proposal needs no close-up
_MOST_ZOOM = 2  # of the frame's own pixels, or a tiny person would be a blur
_LEAST_SCORE = 0.1


def rescored(
    proposals_in_cells: Detections, frame: Frame, logits_of: Callable[[Image], Map]
) -> Detections:
    """The best few of the far proposals, with the raw scores that they get when enlarged."""
    far = proposals_in_cells.where(np.flatnonzero(~_are_near(proposals_in_cells))[:_TILES])
    if not len(far.scores):
        return far
    strip = _strip(geometry.scale(far.boxes, frame.grid, frame.size), frame)
    columns, rows = _TILE[0] // CELL, _TILE[1] // CELL
    by_tile = logits_of(strip).reshape(rows, _TILES, columns)
    middles = by_tile[rows // 2 - 1 : rows // 2 + 1, :, columns // 2 - 1 : columns // 2 + 1]
    return far._replace(scores=sigmoid(middles.max(axis=(0, 2))[: len(far.scores)]))


def best_score(proposals: Detections, enlarged: Detections) -> float:
    """The highest raw score of what was seen from close by: as it is, or enlarged."""
    near = proposals.scores[_are_near(proposals)]
    return float(np.concatenate([near, enlarged.scores]).max(initial=_LEAST_SCORE))


def _are_near(proposals_in_cells: Detections) -> Array:
    return geometry.sizes(proposals_in_cells.boxes).max(axis=1) > _NEAR


def _strip(boxes: Array, frame: Frame) -> Image:
    """A row of tiles, with one of these boxes in the middle of each."""
    sides = geometry.sizes(boxes).max(axis=1, keepdims=True)
    zooms = _ENLARGED / np.maximum(sides, _ENLARGED / _MOST_ZOOM)
    windows = geometry.from_centres(geometry.centres(boxes), _TILE / zooms)
    sources = geometry.to_pixels(windows, frame.size)
    places = geometry.clip(np.rint((sources - np.tile(windows[:, :2], 2)) * zooms), _TILE)
    tiles = np.full((_TILE[1], _TILES, _TILE[0], 3), LETTERBOX_GREY, np.uint8)
    for index, (x0, y0, x1, y1) in enumerate(places.astype(int).tolist()):
        if x0 < x1 and y0 < y1:
            part = frame.upright.crop(sources[index], (x1 - x0, y1 - y0))
            tiles[y0:y1, index, x0:x1] = lifted(frame.levels.applied(part), frame.gamma)
    return tiles.reshape(_TILE[1], -1, 3)
