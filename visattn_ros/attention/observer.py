"""Run the cues on a frame."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from visattn_ros.attention import fine_search
from visattn_ros.attention.cues import CUES
from visattn_ros.attention.cues.base import Cue, Evidence, Resources
from visattn_ros.attention.cues.network import NetworkFeatures
from visattn_ros.attention.frame import CELL, Frame
from visattn_ros.attention.fusion import unit_range
from visattn_ros.attention.ignoring import Ignoring
from visattn_ros.attention.search_memory import SearchMemory
from visattn_ros.common.arrays import Map, Size
from visattn_ros.common.images import resize
from visattn_ros.common.upright import turned


@dataclass(frozen=True)
class Observation:
    """What the cues saw in one frame, upright, before any weights are applied."""

    size: Size
    grid: Size  # in cells
    evidence: dict[str, dict[str, Evidence]]  # by cue, then by target
    seconds: dict[str, float]
    rotation: int = 0  # by which the camera's frame was turned
    finest_cell: float = 1.0  # the side of the fine search's cells, in those of the grid
    # By the evidence's identity, as all targets share one saliency map.
    _scaled: dict[int, Map] = field(default_factory=dict, init=False, repr=False, compare=False)

    def maps_as_mounted(self, target: str) -> dict[str, Map]:
        return {name: turned(values, -self.rotation) for name, values in self.maps(target).items()}

    def maps(self, target: str) -> dict[str, Map]:
        """Each cue's map for the target: 0..1, at twice the grid."""
        size, maps = (2 * self.grid[0], 2 * self.grid[1]), {}
        for name in CUES:
            evidence = self.evidence[name][target]
            if id(evidence) not in self._scaled:
                self._scaled[id(evidence)] = unit_range(resize(evidence.map, size))
            maps[name] = self._scaled[id(evidence)]
        return maps


class Observer:
    def __init__(self, resources: Resources) -> None:
        self._pool, self._areas = resources.pool, resources.model.areas
        self.cues = {name: kind.load(resources) for name, kind in CUES.items()}
        features = self.cues["features"]
        if isinstance(features, NetworkFeatures):
            features = partial(features, only_proposes=True)
        self.proposing_cues = {"features": features}  # all that proposals need

    def whole(self, frame: Frame, cues: Mapping[str, Cue], targets: Sequence[str]) -> Observation:
        """Run these cues on the whole frame, together."""
        seen = Observation(frame.size, frame.grid, {}, {}, frame.upright.rotation)
        if frame.is_flat:  # the features would answer to nothing but the frame's border
            nothing = Evidence(np.zeros(frame.grid[::-1], np.float32))
            return replace(seen, evidence=dict.fromkeys(cues, dict.fromkeys(targets, nothing)))

        def run(name: str) -> None:
            start = time.perf_counter()
            seen.evidence[name] = cues[name](frame, targets)
            seen.seconds[name] = time.perf_counter() - start

        self._pool.run([partial(run, name) for name in cues])
        return seen

    def refined(
        self,
        seen: Observation,
        frame: Frame,
        targets: Sequence[str],
        zoom: float,
        ignoring: Ignoring,
        memory: SearchMemory | None,
    ) -> Observation:
        """With what the fine search finds of these targets."""
        network, objects = self.cues["features"], [t for t in targets if t not in self._areas]
        if not objects or not seen.seconds or not isinstance(network, NetworkFeatures):
            return seen
        start, features = time.perf_counter(), seen.evidence["features"]
        search = fine_search.FineSearch(network, self._pool)
        found = search(frame, zoom, list(seen.evidence.values()), objects, ignoring, memory)
        is_complete = memory is None or memory.is_complete
        for target in objects:
            own = found.where(found.labels == target)
            merged = fine_search.merged(features[target], own, frame, is_complete)
            proposals = merged.proposals_in_cells
            if merged.enlarged_in_cells is not None and proposals is not None:
                heeded = proposals.where(~ignoring.hides(proposals.boxes, frame.grid))
                merged = replace(merged, enlarged_in_cells=network.enlarged(frame, target, heeded))
            features[target] = merged
        seen.seconds["fine search"] = time.perf_counter() - start
        return replace(seen, finest_cell=CELL / zoom * frame.grid[0] / frame.size[0])
