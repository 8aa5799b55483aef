"""From a mask, and the targets proposed in it, to regions. Boxes are in cells."""

import cv2
import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes, Map, Size
from visattn_ros.common.detections import Detections
from visattn_ros.common.images import size_of
from visattn_ros.common.merging import merge, merge_down_to

CONFIDENT = 0.15  # a target with this score always lies in a region
_POSSIBLE = 0.01  # one with this score gets a region outside the mask too, and keeps it in a crowd
_CROWD = 16  # confident regions
_LEAST_ROOM = 0.25  # of the margin, for a target that is scored 0
_PADDING = 1.5  # cells on each side: the smallest targets' boxes are the least exact
_SEEN_COARSELY = 8  # cells; a smaller target comes more and more from the fine search, if any
# The score that a proposal needs rises with its area, from `min_score` for a small one.
# Tuned on validation scenes, for the most targets covered in the least area.
_SMALL = 0.004  # of the frame
_DEMAND_EXPONENT = 1.3
_ALWAYS_WORTH = 0.09


def worth_searching(
    proposals: Detections, grid: Size, min_score: float, finest_cell: float = 1
) -> Detections:
    """A larger one costs more to search, so it needs more than `min_score`, up to a limit.

    After a fine search, whose many small finds take area too, less of the frame counts as small.
    """
    small = grid[0] * grid[1] * _SMALL * finest_cell**0.5
    demand = (geometry.areas(proposals.boxes) / small) ** _DEMAND_EXPONENT
    needed = np.maximum(min_score, np.minimum(min_score * demand, _ALWAYS_WORTH))
    return proposals.where(proposals.scores >= needed)


def select(
    proposals: Detections, mask: Array, grid: Size, min_score: float, finest_cell: float = 1
) -> Detections:
    """Those worth searching. The least likely must reach into the mask, unless it is overfull."""
    likely = worth_searching(proposals, grid, min_score, finest_cell)
    filled = geometry.areas(likely.boxes[likely.scores >= CONFIDENT]).sum() / (grid[0] * grid[1])
    if not len(likely.scores) or filled > np.count_nonzero(mask) / mask.size:
        return likely
    size = size_of(mask)
    spans = geometry.to_pixels(geometry.scale(likely.boxes, grid, size), size).tolist()
    in_mask = np.array([mask[y0:y1, x0:x1].any() for x0, y0, x1, y1 in spans], bool)
    return likely.where(in_mask | (likely.scores >= _POSSIBLE))


def finding_cells(boxes: Boxes, finest_cell: float) -> Array:
    """For each box, about the side of a cell of the pass that found it, in those of the grid."""
    return np.clip(np.sqrt(geometry.areas(boxes)) / _SEEN_COARSELY, finest_cell, 1)


def around(targets: Detections, margin: float, grid: Size, finest_cell: float = 1) -> Detections:
    """Regions that hold these proposals, all of one target, whole. Both are best first.

    Room is a share of a box's size, and a padding; unlikely ones get less. The size is the
    geometric mean of the sides, since limbs make a narrow box's width unsure. `finest_cell` is the
    side of the fine search's cells, which found the smallest targets.
    """
    if not len(targets.scores):
        return targets
    sizes = np.sqrt(geometry.areas(targets.boxes))
    room = margin * sizes + _PADDING * finding_cells(targets.boxes, finest_cell)
    room *= _LEAST_ROOM + (1 - _LEAST_ROOM) * np.sqrt(targets.scores)
    return _merged(targets.with_boxes(geometry.clip(geometry.grown(targets.boxes, room), grid)))


def at_most(regions: Detections, limit: int) -> Detections:
    """Of regions that come best first, unlikely ones are dropped and the others merged."""
    is_crowd = np.count_nonzero(regions.scores >= CONFIDENT) >= _CROWD
    kept = regions.where(regions.scores >= (_POSSIBLE if is_crowd else CONFIDENT))
    if len(kept.scores) <= limit:
        return regions.where(slice(limit))
    by_target = [kept.where(kept.labels == name) for name in np.unique(kept.labels)]
    spare = max(limit - len(by_target), 0) / len(kept.scores)
    parts = (_merged(own, most=1 + int(spare * len(own.scores) + 1e-9)) for own in by_target)
    return Detections.joined(parts).best_first().where(slice(limit))


def _merged(regions: Detections, most: int | None = None) -> Detections:
    boxes, group = merge_down_to(regions.boxes, most) if most else merge(regions.boxes)
    scores = np.zeros(len(boxes))
    np.maximum.at(scores, group, regions.scores)
    return Detections(boxes, scores, regions.labels[: len(boxes)])


def connected_parts(target: str, mask: Array, values: Map, grid: Size) -> Detections:
    """A box for each connected part of the mask, scored by its highest value, best first."""
    inside = mask & (values > 0)
    count, parts, stats, _ = cv2.connectedComponentsWithStats(inside.astype(np.uint8))
    scores = np.zeros(count)
    np.maximum.at(scores, parts[inside], values[inside])
    boxes = geometry.scale(geometry.from_xywh(stats[1:, :4]), size_of(mask), grid)
    return Detections.of_label(target, boxes, scores[1:]).best_first()
