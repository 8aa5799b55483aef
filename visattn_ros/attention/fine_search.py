"""Search a large frame, patch by patch, for targets too small for the pass over the whole of it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise

import cv2
import numpy as np

from visattn_ros.attention.cues.base import Evidence, non_max_suppression
from visattn_ros.attention.cues.network import NetworkFeatures
from visattn_ros.attention.frame import CELL, MAX_ENLARGEMENT, Frame, working_size
from visattn_ros.attention.ignoring import Ignoring
from visattn_ros.attention.search_memory import SearchMemory
from visattn_ros.attention.shadows import lifted
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes, Image, Map, Size
from visattn_ros.common.detections import Detections
from visattn_ros.common.images import ALIGN, resize, size_of
from visattn_ros.common.threads import Pool

_LEAST_TARGET = 12  # pixels that the network needs of a target's longer side
_WORTHWHILE = 1.25  # least gain in scale over the whole-frame pass
_PATCH = 512, 320  # pixels that the network gets at once, at most; larger ones leave the cache
_HALO = 16  # of those, on each side, that only give context
_MOST_PIXELS = 16_000_000  # searched in one frame
# Cells of a target's longer side: under the first only the fine search counts, over the second not.
_LEFT_TO_FINE, _LEFT_TO_COARSE = 2.5, 8
_FLAT = 6  # grey levels: a patch without a stronger edge is sky or wall
_MOST_WEAK, _WEAK = 140, 0.3  # proposals of one target kept under this raw score


def zoom_for(size: Size, min_size: int) -> float | None:
    """The scale at which targets of `min_size` pixels are found; None if the whole frame's does."""
    zoom = min(_LEAST_TARGET / min_size, MAX_ENLARGEMENT, math.sqrt(_MOST_PIXELS / math.prod(size)))
    coarse = math.sqrt(math.prod(working_size(size)) / math.prod(size))
    return zoom if zoom > _WORTHWHILE * coarse else None


class FineSearch:
    def __init__(self, network: NetworkFeatures, pool: Pool) -> None:
        self._network, self._pool = network, pool

    def __call__(
        self,
        frame: Frame,
        zoom: float,
        cues: Sequence[dict[str, Evidence]],
        targets: Sequence[str],
        ignoring: Ignoring,
        memory: SearchMemory | None,
    ) -> Detections:
        """Proposals with raw scores, in the frame's pixels.

        In a stream only some patches are searched, and the cues' maps help to choose them.
        """
        cores = _cores(frame.size, zoom)
        cores = cores[~ignoring.hides(cores, frame.size, share=1)]
        due = np.arange(len(cores))
        if memory:
            maps = [cue[target].map for cue in cues for target in targets]
            due = memory.choose(frame, cores, partial(_likelihoods, maps, cores, frame.size))
        jobs = [partial(self._search, frame, cores[index], zoom, targets) for index in due]
        found = Detections.joined(self._pool.run(jobs))
        return memory.note(found, cores[due]) if memory else found

    def _search(self, frame: Frame, core: Array, zoom: float, targets: Sequence[str]) -> Detections:
        patch, size = _patch(core, frame.size, zoom)
        image = frame.levels.applied(frame.upright.crop(patch, size))
        if _is_flat(image):
            return Detections.empty()
        by_target = self._network.one_pass(lifted(image, frame.gamma), targets)
        found = Detections.joined(by_target.values())
        found = found.scaled(
            (size[0] // CELL, size[1] // CELL), (patch[2] - patch[0], patch[3] - patch[1])
        )
        found = found.with_boxes(found.boxes + np.tile(patch[:2], 2))
        extents, cell = geometry.sizes(found.boxes).max(axis=1), frame.size[0] / frame.grid[0]
        fitting = (extents * zoom >= _LEAST_TARGET) & (extents < _LEFT_TO_COARSE * cell)
        return found.where(fitting & geometry.centred_in(found.boxes, core[None]))


def merged(evidence: Evidence, fine: Detections, frame: Frame, is_complete: bool) -> Evidence:
    """One target's features, with its proposals from the fine search marked and added.

    If those speak for the whole frame, they replace the smallest, and least sure, of the others.
    """
    assert evidence.proposals_in_cells is not None
    coarse = evidence.proposals_in_cells
    if is_complete:
        coarse = coarse.where(geometry.sizes(coarse.boxes).max(axis=1) >= _LEFT_TO_FINE)
    if not len(fine.scores):
        return replace(evidence, proposals_in_cells=coarse)
    fine = fine.best_first()
    fine = fine.where(slice(np.count_nonzero(fine.scores >= _WEAK) + _MOST_WEAK))
    size, marks = size_of(evidence.map), np.zeros_like(evidence.map)
    centres = geometry.centres(geometry.clip(geometry.scale(fine.boxes, frame.size, size), size))
    columns, rows = np.minimum(centres.astype(int), np.subtract(size, 1)).T
    np.maximum.at(marks, (rows, columns), fine.scores.astype(np.float32))
    marks = np.maximum(marks, cv2.dilate(marks, None) / 4)
    both = [coarse, fine.scaled(frame.size, frame.grid)]
    proposals = non_max_suppression(both, frame.grid, 0.6)
    return replace(evidence, map=np.maximum(evidence.map, marks), proposals_in_cells=proposals)


@lru_cache(maxsize=8)
def _cores(size: Size, zoom: float) -> Boxes:
    """Boxes that cover the frame without overlap."""
    spans = []
    for length, most in zip(size, _PATCH, strict=True):
        count = max(1, math.ceil((length * zoom - 2 * _HALO) / (most - 2 * _HALO)))
        spans.append(list(pairwise(np.linspace(0, length, count + 1).astype(int))))
    return np.array([(x0, y0, x1, y1) for y0, y1 in spans[1] for x0, x1 in spans[0]])


def _patch(core: Array, frame: Size, zoom: float) -> tuple[Array, Size]:
    """The box to read for a core, and its size for the network."""
    around = geometry.clip(geometry.grown(core[None], np.array([_HALO / zoom])), frame)[0]
    size = np.ceil((around[2:] - around[:2]) * zoom / ALIGN).astype(int) * ALIGN
    span = np.minimum(np.rint(size / zoom), frame)
    corner = np.clip((around[:2] + around[2:] - span) // 2, 0, frame - span)
    return np.concatenate([corner, corner + span]).astype(int), (int(size[0]), int(size[1]))


def _is_flat(image: Image) -> bool:
    half = resize(image, (image.shape[1] // 2, image.shape[0] // 2))  # with less noise
    return bool(cv2.morphologyEx(half, cv2.MORPH_GRADIENT, None).max() < 2 * _FLAT)


def _likelihoods(maps: Sequence[Map], cores: Boxes, size: Size) -> Array:
    """For each core, 0..1: the mean over the maps of its highest value, against the map's own."""
    highest = np.zeros((len(maps), len(cores)))
    for row, values in zip(highest, maps, strict=True):
        spans = geometry.to_pixels(geometry.scale(cores, size, size_of(values)), size_of(values))
        row[:] = [values[y0:y1, x0:x1].max() for x0, y0, x1, y1 in spans.tolist()]
    return (highest / np.maximum(highest.max(axis=1, keepdims=True), 1e-9)).mean(axis=0)
