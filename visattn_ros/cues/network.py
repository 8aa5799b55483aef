"""Target features from a small convolutional network, for all targets in one pass.

One pass finds objects up to about 170 working pixels. Passes over the frame shrunk to a third,
a ninth and so on find the nearer ones.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from visattn_ros import boxes as geometry
from visattn_ros.arrays import Array, Image, Map, Size
from visattn_ros.calibration import sigmoid
from visattn_ros.cues.base import Evidence, Resources, distinct, peaks
from visattn_ros.frame import ALIGN, CELL, Frame, aligned, resize, size_of
from visattn_ros.regions import Scored
from visattn_ros.runtime import open_session

CHANNELS = 5  # for each target: heat logit; centre offset x, y; log width, height (in cells)
_SHRINK = 3
_LARGEST = 200  # pixels; a level whose shorter side is within this needs no coarser one
_LEAST_SHRUNKEN = 4.5  # cells of a shrunken level; smaller objects are seen better one level up
_LEAST_SCORE = 0.02
_CHUNK, _HALO = 1280, 160  # beyond the halo, pixels have no visible effect on a cell


class Features:
    def __init__(self, resources: Resources) -> None:
        self._model, self._pool = resources.model, resources.pool
        graph = self._model.read("network.onnx")
        self._session = open_session(graph, "network.onnx", self._pool.threads, resources.device)

    def __call__(self, frame: Frame, targets: Sequence[str]) -> dict[str, Evidence]:
        levels = [frame.image]
        while min(size_of(levels[-1])) > _LARGEST:
            width, height = size_of(levels[-1])
            source = frame.half if len(levels) == 1 else levels[-1]
            levels.append(resize(source, (aligned(width / _SHRINK), aligned(height / _SHRINK))))
        outputs = self._pool.run([partial(self._cells, level) for level in levels])
        found = {}
        for target in targets:
            first = self._model.targets.index(target) * CHANNELS
            own = [output[first : first + CHANNELS] for output in outputs]
            is_area = target in self._model.areas
            found[target] = Evidence(sigmoid(own[0][0])) if is_area else _objects(own, frame.grid)
        return found

    def _cells(self, image: Image) -> Array:
        """The network's output. A large picture is worked through in overlapping chunks."""
        rows, columns = (_chunks(length) for length in image.shape[:2])
        if len(rows) == len(columns) == 1:
            return self._run(image)
        parts = iter(
            self._pool.run([partial(self._run, image[y, x]) for y, _ in rows for x, _ in columns])
        )
        return np.block([[next(parts)[:, y, x] for _, x in columns] for _, y in rows])

    def _run(self, image: Image) -> Array:
        return self._session.run(None, {"image": np.ascontiguousarray(image[None])})[0][0]


def _chunks(length: int) -> list[tuple[slice, slice]]:
    """For each chunk along one side: the pixels to read, and the cells of its output to keep."""
    edges = np.linspace(0, length // ALIGN, -(-length // _CHUNK) + 1).astype(int) * ALIGN
    chunks = []
    for start, stop in pairwise(edges.tolist()):
        first = max(0, start - _HALO)
        kept = slice((start - first) // CELL, (stop - first) // CELL)
        chunks.append((slice(first, stop + _HALO), kept))
    return chunks


def _objects(levels: list[Array], grid: Size) -> Evidence:
    heat = sigmoid(levels[0][0])
    limit = max(100, heat.size // 30)
    parts = [_proposals(levels[0], heat, limit)]
    for level in levels[1:]:
        coarse = _proposals(level, sigmoid(level[0]), limit // 4)
        coarse = coarse.where(geometry.sizes(coarse.boxes).max(axis=1) >= _LEAST_SHRUNKEN)
        boxes = geometry.scale(coarse.boxes, (level.shape[2], level.shape[1]), grid)
        parts.append(Scored(boxes, coarse.scores))
        _stamp(heat, parts[-1])
    return Evidence(heat, distinct(parts, grid, 0.6))


def _proposals(cells: Array, heat: Map, limit: int) -> Scored:
    rows, columns = peaks(heat, _LEAST_SCORE, limit)
    values = cells[1:, rows, columns].T
    centres = np.column_stack([columns, rows]) + 0.5 + values[:, :2]
    return Scored(geometry.from_centres(centres, np.exp(values[:, 2:])), heat[rows, columns])


def _stamp(heat: Map, large: Scored) -> None:
    """Mark large objects with compact bumps, so that one cannot fill the whole top share."""
    if len(large.scores):
        centres = geometry.centres(large.boxes)
        spreads = np.clip(geometry.sizes(large.boxes) * 0.06, 0.8, 1.6)
        across, down = (
            np.exp(-(((np.arange(n) + 0.5 - centres[:, i, None]) / spreads[:, i, None]) ** 2) / 2)
            for i, n in enumerate(heat.shape[::-1])
        )
        down, across = (down * large.scores[:, None]).astype(np.float32), across.astype(np.float32)
        for column, row in zip(down, across, strict=True):
            np.maximum(heat, column[:, None] * row, out=heat)
