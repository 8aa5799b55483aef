"""Target features from two small convolutional networks, each for all targets in one pass.

The fine network finds objects up to about 150 working pixels. The coarse one sees the whole frame
shrunken: it finds the nearer objects, and judges whether the frame holds each target at all.
At high resolutions, and in models of format 1, the fine network takes the sizes in between too.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from visattn_ros.attention.calibration import sigmoid
from visattn_ros.attention.cues import close_ups, heat_maps
from visattn_ros.attention.cues.base import Evidence, Resources, non_max_suppression, peaks
from visattn_ros.attention.frame import CELL, Frame
from visattn_ros.attention.shadows import lifted
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Image, Size
from visattn_ros.common.detections import Detections
from visattn_ros.common.images import ALIGN, aligned, resize, size_of
from visattn_ros.common.matching import distinct
from visattn_ros.common.runtime import open_session

CHANNELS = 5  # for each target: heat logit; centre offset x, y; log width, height (in cells)
FINE_FILE, COARSE_FILE = "network.onnx", "coarse.onnx"
COARSE_SIZE = 128, 96  # the coarse network sees any frame with about this many pixels
_SHRINK = 2.5
_LARGEST = 200  # pixels; without a coarse network, levels shrink until their shorter side is this
_WIDEST_GAP = 3.6  # in scale, that the two networks' sizes of object bridge without a level between
# Cells of a shrunken level; smaller objects are seen better one level up.
_LEAST_SHRUNKEN, _LEAST_COARSE = 6, 3
_LEAST_LOGIT = -2.2  # a score of 0.1
# Every clear peak is proposed, as in a crowd; unclear ones only up to a number.
_MOST_PEAKS, _MOST_UNCLEAR, _CLEAR_LOGIT = 2000, 100, -1.0
_COLUMN = np.ones((3, 1), np.uint8)
_REPEAT = 0.35  # IoU
# The coarse network cannot see far targets, so its verdict must not veto them. It was taught no
# logit below this, a chance of 0.01.
_LEAST_SCENE = -4.6
_CHUNK, _HALO = 1280, 160  # beyond the halo, pixels have no visible effect on a cell


class _Shrunken(NamedTuple):
    """What the passes over the shrunken frame found of one target."""

    proposals_in_cells: list[Detections]
    whole_frame: list[float]


class NetworkFeatures:
    def __init__(self, resources: Resources) -> None:
        self._model, self._pool = resources.model, resources.pool
        # One thread is left for the other cues. On two cores that beats sharing out every layer.
        threads = max(1, self._pool.threads - 1)
        self._fine = open_session(self._model.read(FINE_FILE), FINE_FILE, threads, resources.device)
        self._coarse = None
        if graph := self._model.files.get(COARSE_FILE):
            self._coarse = open_session(graph, COARSE_FILE, 1, resources.device)

    def __call__(
        self, frame: Frame, targets: Sequence[str], only_proposes: bool = False
    ) -> dict[str, Evidence]:
        """With `only_proposes` there are no close-ups, and the maps are not fit for a mask."""
        jobs: list[Callable[[], Any]] = [
            partial(self._small_objects, frame, targets, only_proposes),
            partial(self._large_objects, frame, targets),
        ]
        small, shrunken = self._pool.run(jobs)
        found = {}
        for target in targets:
            fine, (large, whole_frame) = small[target], shrunken[target]
            heat, proposals = fine.map, fine.proposals_in_cells
            if proposals is not None:
                proposals = non_max_suppression([proposals, *large], frame.grid, 0.6)
                if not only_proposes:
                    heat_maps.stamp(heat, Detections.joined(large))
                    heat = heat_maps.sharpened(heat)
            found[target] = Evidence(heat, proposals, tuple(whole_frame), fine.enlarged_in_cells)
        return found

    def one_pass(self, image: Image, targets: Sequence[str]) -> dict[str, Detections]:
        """The fine network's proposals for a picture whose sides are multiples of 32.

        Boxes are in cells, and scores raw and best first. The targets must not be areas.
        """
        cells = self._cells(image)
        return {target: _proposals(target, self._channels(cells, target)) for target in targets}

    def enlarged(self, frame: Frame, target: str, proposals: Detections) -> Detections | None:
        """Close-ups of the best of these proposals, if the target gets any. Boxes are in cells."""
        if target != close_ups.TARGET:
            return None
        return close_ups.rescored(
            proposals, frame, lambda strip: self._channels(self._cells(strip), target)[0]
        )

    def _small_objects(
        self, frame: Frame, targets: Sequence[str], only_proposes: bool
    ) -> dict[str, Evidence]:
        cells = self._cells(lifted(frame.image, frame.gamma))
        found = {}
        for target in targets:
            own = self._channels(cells, target)
            if target in self._model.areas:
                found[target] = Evidence(sigmoid(own[0]))
            elif only_proposes:
                found[target] = Evidence(sigmoid(own[0]), _proposals(target, own))
            else:
                proposals = _proposals(target, own)
                enlarged = self.enlarged(frame, target, proposals)
                found[target] = Evidence(heat_maps.of_centres(own), proposals, (), enlarged)
        return found

    def _large_objects(self, frame: Frame, targets: Sequence[str]) -> dict[str, _Shrunken]:
        found = {target: _Shrunken([], []) for target in targets}
        objects = [target for target in targets if target not in self._model.areas]

        def add(cells: Array, least: float) -> None:
            for target in objects:
                seen = _proposals(target, self._channels(cells, target))
                if len(seen.scores):
                    large = seen.where(geometry.sizes(seen.boxes).max(axis=1) >= least)
                    grid = cells.shape[2], cells.shape[1]
                    found[target].proposals_in_cells.append(large.scaled(grid, frame.grid))

        image = frame.half
        for size in self._levels(size_of(frame.image)) if objects else ():
            image = resize(image, size)
            add(self._cells(lifted(image, frame.gamma)), _LEAST_SHRUNKEN)
        if self._coarse is not None:
            width, height = size_of(frame.image)
            zoom = min(1, math.sqrt(math.prod(COARSE_SIZE) / (width * height)))
            size = aligned(width * zoom), aligned(height * zoom)
            image = resize(image if zoom <= 0.5 else frame.image, size)
            cells, presence = _run(self._coarse, lifted(image, frame.gamma))
            add(cells, _LEAST_COARSE)
            for target in targets:
                best = self._channels(cells, target)[0].max()
                scene = max(presence[self._model.targets.index(target)], _LEAST_SCENE)
                found[target].whole_frame.extend([float(scene), float(best)])
        return found

    def _levels(self, size: Size) -> Iterator[Size]:
        """The sizes of the shrunken copies that the fine network looks at."""
        while (
            min(size) > _LARGEST
            if self._coarse is None
            else math.prod(size) > _WIDEST_GAP**2 * math.prod(COARSE_SIZE)
        ):
            size = aligned(size[0] / _SHRINK), aligned(size[1] / _SHRINK)
            yield size

    def _channels(self, cells: Array, target: str) -> Array:
        first = self._model.targets.index(target) * CHANNELS
        return cells[first : first + CHANNELS]

    def _cells(self, image: Image) -> Array:
        """The fine network's output. A large picture is worked through in overlapping chunks."""
        if max(image.shape) <= _CHUNK:
            return _run(self._fine, image)[0]
        rows, columns = (_chunks(length) for length in image.shape[:2])
        jobs = [partial(_run, self._fine, image[y, x]) for y, _ in rows for x, _ in columns]
        parts = iter(self._pool.run(jobs))
        return np.block([[next(parts)[0][:, y, x] for _, x in columns] for _, y in rows])


def _run(session: Any, image: Image) -> list[Array]:
    outputs = session.run(None, {"image": np.ascontiguousarray(image[None])})
    return [output[0] for output in outputs]


def _chunks(length: int) -> list[tuple[slice, slice]]:
    """For each chunk along one side: the pixels to read, and the cells of its output to keep."""
    edges = np.linspace(0, length // ALIGN, -(-length // _CHUNK) + 1).astype(int) * ALIGN
    chunks = []
    for start, stop in pairwise(edges.tolist()):
        first = max(0, start - _HALO)
        kept = slice((start - first) // CELL, (stop - first) // CELL)
        chunks.append((slice(first, stop + _HALO), kept))
    return chunks


def _proposals(target: str, cells: Array) -> Detections:
    logits = cells[0]
    if logits.max() < _LEAST_LOGIT:  # as for most targets in most frames
        return Detections.empty()
    # People in a group are often under two cells apart, and share one peak. So each column's own
    # peaks count too, if the box that they give is not that of a better cell.
    rows, columns = peaks(logits, _LEAST_LOGIT, _MOST_PEAKS, _COLUMN)
    values = cells[:, rows, columns].T
    centres, sizes = np.array([columns, rows]).T + 0.5 + values[:, 1:3], np.exp(values[:, 3:])
    boxes, scores = geometry.from_centres(centres, sizes), sigmoid(values[:, 0])
    kept = distinct(boxes, scores, _REPEAT)
    clear = np.count_nonzero(values[kept, 0] >= _CLEAR_LOGIT)
    kept = kept[: max(clear, _MOST_UNCLEAR, logits.size // 30)]
    return Detections.of_label(target, boxes[kept], scores[kept])
