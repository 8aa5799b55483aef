"""Pack rectangles onto a canvas."""

from bisect import bisect_left

import numpy as np

from visattn_ros.common.arrays import Array, Size
from visattn_ros.common.images import ALIGN

GAP = 2
_GAP_FILLERS = 16
_WIDTHS_TRIED = (0.8, 1, 1.2, 1.5, 2, 3)  # times the side of a square with the rectangles' area


def pack_first(sizes: Array, room: Size) -> tuple[Array, Array]:
    """Which of these (N, 2) whole sizes go into `room`, and their top left corners.

    As many of the first as fit, and then any of the next few that fill a gap.
    """

    listed = sizes.tolist()

    def overflows(chosen: list[int]) -> bool:
        own = [listed[index] for index in chosen]
        return sum(w * h for w, h in own) > room[0] * room[1] or any(
            x + w > room[0] or y + h > room[1]
            for (x, y), (w, h) in zip(_shelves(own, room[0]), own, strict=True)
        )

    most = np.count_nonzero(sizes.prod(axis=1).cumsum() <= room[0] * room[1])
    count = bisect_left(range(1, most + 1), True, key=lambda n: overflows(list(range(n))))
    chosen = list(range(count))
    for index in range(count + 1, min(count + 1 + _GAP_FILLERS, len(sizes))):
        if not overflows([*chosen, index]):
            chosen.append(index)
    corners = _shelves(sizes[chosen].tolist(), room[0])
    return np.array(chosen, int), np.array(corners, int).reshape(-1, 2)


def pack_tightly(sizes: Array, limit: Size) -> tuple[Array, Size]:
    """Corners for sizes that fit in `limit`, and the smallest canvas found for them."""
    square = np.sqrt((sizes + GAP).prod(axis=1).sum())
    widest = sizes[:, 0].max()
    widths = {min(_rounded(max(widest, square * factor)), limit[0]) for factor in _WIDTHS_TRIED}
    layouts = []
    for width in sorted(widths | {limit[0]}):
        corners = np.array(_shelves(sizes.tolist(), width))
        right, bottom = (corners + sizes).max(axis=0)
        if bottom <= limit[1]:
            canvas = min(_rounded(right), limit[0]), min(_rounded(bottom), limit[1])
            layouts.append((corners, canvas))
    return min(layouts, key=lambda layout: _cost(layout[1]))


def _cost(canvas: Size) -> float:
    """Its area, with a slight preference for squares, since some detectors letterbox to one."""
    return canvas[0] * canvas[1] * (max(canvas) / min(canvas)) ** 0.05


def _rounded(length: float) -> int:
    return int(-(-length // ALIGN)) * ALIGN


def _shelves(sizes: list[list[int]], width: int) -> list[tuple[int, int]]:
    """Tallest first, each into the first free space that holds it, which it cuts in two."""
    corners = [(0, 0)] * len(sizes)
    spaces: list[tuple[int, int, int, int]] = []
    top = 0
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index][1]):
        w, h = sizes[index][0] + GAP, sizes[index][1] + GAP
        space = next((s for s in spaces if s[2] >= w and s[3] >= h), None)
        if space:
            spaces.remove(space)
        else:
            space = (0, top, width + GAP, h)
            top += h
        x, y, room_w, room_h = space
        corners[index] = x, y
        spaces += [(x + w, y, room_w - w, room_h), (x, y + h, w, room_h - h)]
    return corners
