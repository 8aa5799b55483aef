"""Join boxes into fewer."""

import numpy as np

from visattn_ros.common.arrays import Array, Boxes

_OUTWARDS = np.array([-1.0, -1, 1, 1])


def merge(boxes: Boxes, price: Array | None = None, most: int | None = None) -> tuple[Boxes, Array]:
    """Join boxes wherever one around both costs no more than the two, and on until `most` are left.

    The cost is area times `price` (1 by default), and a joined box has the higher price.
    Gives the boxes in the order of their first members, and each input's index among them.
    """
    # Joining two of these rows is taking the greater of each column.
    rows = np.empty((len(boxes), 5))
    rows[:, :4], rows[:, 4] = boxes * _OUTWARDS, 1 if price is None else price
    group = np.arange(len(rows))
    while len(rows) > 1:
        index = np.arange(len(rows))
        first, second = _pairs(rows, surplus=max(len(rows) - most, 0) if most else 0)
        if not len(first):
            break
        joined = np.maximum(rows[first], rows[second])
        rows[first], index[second] = joined, first
        # A joined box takes in all that it now holds at once. In a crowd, one a round is slow.
        is_held: Array = (rows[:, None] <= joined).all(axis=2)
        is_held[first] = is_held[second] = False
        held, holders = is_held.nonzero()
        index[held] = first[holders]
        kept = (index == np.arange(len(rows))).nonzero()[0]
        rows, group = rows[kept], kept.searchsorted(index[group])
    order = np.array(list(dict.fromkeys(group.tolist())), int)
    return rows[order, :4] * _OUTWARDS, order.argsort()[group]


def _pairs(rows: Array, surplus: int) -> tuple[Array, Array]:
    """Boxes that are each other's best choice, and so can all be joined in one round."""

    def greater(column: Array) -> Array:
        return np.maximum(column[:, None], column)

    left, top, right, bottom, price = rows.T.copy()
    joined = (greater(left) + greater(right)) * (greater(top) + greater(bottom)) * greater(price)
    index, own = np.arange(len(rows)), joined.diagonal()
    saving = own[:, None] + own - joined
    saving[index, index] = -np.inf
    partner = saving.argmax(axis=1)
    first = index[(partner[partner] == index) & (index < partner)]
    savings = saving[first, partner[first]]
    chosen = first[savings >= 0]
    if surplus and not len(chosen):
        chosen = first[(-savings).argsort(kind="stable")[: min(surplus, -(-len(first) // 2))]]
    return chosen, partner[chosen]
