"""Join boxes into fewer."""

import numpy as np

from visattn_ros.common.arrays import Array, Boxes


def merge(boxes: Boxes, price: Array | None = None, most: int | None = None) -> tuple[Boxes, Array]:
    """Join boxes wherever one around both costs no more than the two, and on until `most` are left.

    The cost is area times `price` (1 by default), and a joined box has the higher price.
    Gives the boxes in the order of their first members, and each input's index among them.
    """
    # Joining two of these rows is taking the greater of each column.
    rows = np.column_stack(
        [boxes * (-1.0, -1, 1, 1), np.ones(len(boxes)) if price is None else price]
    )
    group = np.arange(len(rows))
    while len(rows) > 1:
        index = np.arange(len(rows))
        first, second = _pairs(rows, surplus=max(len(rows) - most, 0) if most else 0)
        if not len(first):
            break
        joined = np.maximum(rows[first], rows[second])
        rows[first], index[second] = joined, first
        # A joined box takes in all that it now holds at once. In a crowd, one a round is slow.
        is_held: Array = np.all(rows[:, None] <= joined, axis=2)
        is_held[first] = is_held[second] = False
        held, holders = np.nonzero(is_held)
        index[held] = first[holders]
        kept = index == np.arange(len(rows))
        rows, group = rows[kept], (np.cumsum(kept) - 1)[index[group]]
    order = np.argsort(np.unique(group, return_index=True)[1])
    return rows[order, :4] * (-1, -1, 1, 1), np.argsort(order)[group]


def _pairs(rows: Array, surplus: int) -> tuple[Array, Array]:
    """Boxes that are each other's best choice, and so can all be joined in one round."""

    def greater(column: Array) -> Array:
        return np.maximum.outer(column, column)

    left, top, right, bottom, price = np.ascontiguousarray(rows.T)
    joined = (greater(left) + greater(right)) * (greater(top) + greater(bottom)) * greater(price)
    saving = np.add.outer(joined.diagonal(), joined.diagonal()) - joined
    np.fill_diagonal(saving, -np.inf)
    index, partner = np.arange(len(rows)), saving.argmax(axis=1)
    first = index[(partner[partner] == index) & (index < partner)]
    savings = saving[first, partner[first]]
    count = int(np.count_nonzero(savings >= 0)) or min(surplus, -(-len(first) // 2))
    first = first[np.argsort(-savings, kind="stable")[:count]]
    return first, partner[first]
