"""Join boxes into fewer.

The result is the boxes in the order of their first members, and each input's index among them.
"""

from collections.abc import Iterable

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes

_PricedBox = tuple[float, ...]  # left, top, right, bottom, price


def merge(boxes: Boxes, price: Array | None = None) -> tuple[Boxes, Array]:
    """Join boxes wherever one around both costs no more than the two.

    The cost is area times `price` (1 by default), and a joined box has the higher price.
    Few boxes touch each other, so plain loops are several times as fast as arrays of all pairs.
    """
    prices = [1.0] * len(boxes) if price is None else price.tolist()
    members: dict[_PricedBox, list[int]] = {}
    for index, corners in enumerate(boxes.tolist()):
        box, own = (*corners, prices[index]), [index]
        while best := _best_join(box, members):
            partner, box = best
            own += members.pop(partner)
        members[box] = own
    merged = sorted(members, key=lambda box: min(members[box]))
    number_of = {index: number for number, box in enumerate(merged) for index in members[box]}
    group = np.array([number_of[index] for index in range(len(boxes))], int)
    return geometry.as_boxes([box[:4] for box in merged]), group


def merge_down_to(boxes: Boxes, most: int) -> tuple[Boxes, Array]:
    """Merge, and go on with the joins that add the least area until at most `most` are left."""
    boxes, group = merge(boxes)
    while len(boxes) > most:
        first, second = _cheapest_pairs(boxes, len(boxes) - most)
        boxes[first] = boxes[second] = _around(boxes[first], boxes[second])
        boxes, regrouped = merge(boxes)
        group = regrouped[group]
    return boxes, group


def _best_join(
    box: _PricedBox, others: Iterable[_PricedBox]
) -> tuple[_PricedBox, _PricedBox] | None:
    """The partner with which `box` saves most, and the box around both. None if all would cost."""
    left, top, right, bottom, price = box
    best, most_saved = None, 0.0
    for other in others:
        x0, y0, x1, y1, other_price = other
        if x0 <= right and left <= x1 and y0 <= bottom and top <= y1:
            corners = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
            joined = (*corners, max(price, other_price))
            if (saved := _cost(box) + _cost(other) - _cost(joined)) >= most_saved:
                best, most_saved = (other, joined), saved
    return best


def _cost(box: _PricedBox) -> float:
    left, top, right, bottom, price = box
    return (right - left) * (bottom - top) * price


def _cheapest_pairs(boxes: Boxes, most: int) -> tuple[Array, Array]:
    """The cheaper half of the pairs that are each other's best choice, and so can join at once."""
    index, areas = np.arange(len(boxes)), geometry.areas(boxes)
    left, top, right, bottom = boxes.T
    widths = np.maximum.outer(right, right) - np.minimum.outer(left, left)
    heights = np.maximum.outer(bottom, bottom) - np.minimum.outer(top, top)
    added = widths * heights - np.add.outer(areas, areas)
    np.fill_diagonal(added, np.inf)
    partner = added.argmin(axis=1)
    first = index[(partner[partner] == index) & (index < partner)]
    first = first[added[first, partner[first]].argsort(kind="stable")]
    first = first[: min(most, -(-len(first) // 2))]
    return first, partner[first]


def _around(a: Boxes, b: Boxes) -> Boxes:
    return np.hstack([np.minimum(a[:, :2], b[:, :2]), np.maximum(a[:, 2:], b[:, 2:])])
