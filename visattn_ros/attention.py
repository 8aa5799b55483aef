"""The pipeline: frame, cues, fusion, mask, regions."""

import copy
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from visattn_ros import boxes as geometry
from visattn_ros import regions, threads
from visattn_ros.arrays import Image, Map, Size
from visattn_ros.cues import feature_cue
from visattn_ros.cues.base import Cue, Evidence, Resources
from visattn_ros.cues.context import Context
from visattn_ros.cues.saliency import Saliency
from visattn_ros.errors import VisattnError
from visattn_ros.frame import Frame, resize, size_of
from visattn_ros.fusion import CUE_NAMES, fuse, top_share, unit_range
from visattn_ros.model import Model
from visattn_ros.regions import Scored
from visattn_ros.result import SALIENT, Proposals, Result
from visattn_ros.settings import AttentionSettings


@dataclass(frozen=True)
class Observation:
    """What the cues saw in one frame, before any weights are applied."""

    size: Size
    grid: Size  # in cells
    evidence: dict[str, dict[str, Evidence]]  # by cue, then by target
    seconds: dict[str, float]

    def maps(self, target: str) -> list[Map]:
        """The target's cues, in the order of `CUE_NAMES`: 0..1, at twice the grid."""
        size = 2 * self.grid[0], 2 * self.grid[1]
        return [unit_range(resize(self.evidence[name][target].map, size)) for name in CUE_NAMES]


class Attention:
    """Call it with a frame to learn where to look. Stateless, and safe to share between threads.

    The keyword arguments are the fields of `AttentionSettings`; `model` may also be a `Model`.
    """

    def __init__(self, targets: Sequence[str] | str | None = ("person",), **settings: Any) -> None:
        loaded = settings.pop("model") if isinstance(settings.get("model"), Model) else None
        given = {name: value for name, value in settings.items() if value is not None}
        self.settings = AttentionSettings(targets=targets, **given)  # type: ignore[arg-type]
        self.model: Model = loaded or Model.load(self.settings.model)
        self._check_targets()
        if self.settings.threads:
            threads.limit_process(self.settings.threads)
        self._pool = threads.Pool(threads.resolve(self.settings.threads))
        resources = Resources(self.model, self._pool, self.settings.device)
        self._cues: dict[str, Cue] = {
            "features": feature_cue(self.settings.features, resources),
            "context": Context(resources),
            "saliency": Saliency(),
        }

    def __call__(self, image: Image) -> Result:
        return self.decide(self.observe(image))

    def changed(self, **settings: Any) -> "Attention":
        """A copy with other targets, weights or other live settings. It shares the loaded model."""
        for name in settings:
            if not AttentionSettings.options()[name].live:
                raise VisattnError(f"{name} is fixed once the model is loaded")
        other = copy.copy(self)
        other.settings = replace(self.settings, **settings)
        other._check_targets()
        return other

    def observe(self, image: Image) -> Observation:
        """Run the cues, together."""
        frame = Frame(image, self.settings.resolution)
        names = CUE_NAMES if self.settings.targets else ("saliency",)
        evidence: dict[str, dict[str, Evidence]] = {}
        seconds = {}
        targets = self.settings.targets or (SALIENT,)
        if frame.is_flat:  # the features would answer to nothing but the frame's border
            nothing = dict.fromkeys(targets, Evidence(np.zeros(frame.grid[::-1], np.float32)))
            return Observation(frame.size, frame.grid, dict.fromkeys(names, nothing), {})

        def run(name: str) -> None:
            start = time.perf_counter()
            evidence[name] = self._cues[name](frame, targets)
            seconds[name] = time.perf_counter() - start

        self._pool.run([partial(run, name) for name in names])
        return Observation(frame.size, frame.grid, evidence, seconds)

    def decide(self, seen: Observation) -> Result:
        """Fuse the cues, and find each target's mask and regions."""
        settings, grid = self.settings, seen.grid
        maps, masks, cues, presence, likely, found = {}, [], [], {}, {}, {}
        for target in settings.targets:
            fitted = self.model.features[settings.features]
            weights = fitted.weights if isinstance(settings.weights, str) else settings.weights
            cues.append(dict(zip(CUE_NAMES, seen.maps(target), strict=True)))
            maps[target] = fuse(list(cues[-1].values()), weights, settings.fusion)
            masks.append(top_share(maps[target], settings.top_percent))

            features, calibration = seen.evidence["features"][target], fitted.calibration[target]
            presence[target] = calibration.of_frame(features.raw_scores())
            if features.proposals is None:
                chances = resize(features.map, size_of(masks[-1])) * presence[target]
                parts = regions.connected_parts(masks[-1], chances, grid)
                likely[target] = found[target] = regions.select(
                    parts, masks[-1], grid, settings.min_score
                )
            else:
                boxes, raw = features.proposals
                proposals = Scored(boxes, calibration.of_proposals(raw) * presence[target])
                likely[target] = regions.select(proposals, masks[-1], grid, settings.min_score)
                found[target] = regions.around(likely[target], settings.margin, grid)
        if not settings.targets:
            maps[SALIENT] = unit_range(seen.evidence["saliency"][SALIENT].map)
            cues.append({"saliency": maps[SALIENT]})
            masks.append(top_share(maps[SALIENT], settings.top_percent))
            likely[SALIENT] = found[SALIENT] = regions.connected_parts(
                masks[0], maps[SALIENT], grid
            )

        ranked = _rank(found, grid, seen.size, settings.max_regions)
        return Result(
            map=reduce(np.maximum, maps.values()),
            mask=reduce(np.logical_or, masks),
            boxes=geometry.to_pixels(ranked.boxes, seen.size),
            scores=ranked.scores,
            targets=ranked.targets,
            presence=presence,
            cues={name: reduce(np.maximum, (each[name] for each in cues)) for name in cues[0]},
            maps=maps,
            proposals=_rank(likely, grid, seen.size, 4 * settings.max_regions),
            seconds=seen.seconds,
        )

    def _check_targets(self) -> None:
        kind = self.settings.features
        if kind not in self.model.features:
            raise VisattnError(
                f"the model has no {kind} features; set features to "
                f"{' or '.join(self.model.features)}"
            )
        known = self.model.features[kind].calibration
        for target in self.settings.targets:
            if target not in known:
                raise VisattnError(
                    f"targets: the model's {kind} features know {', '.join(known)}, but not "
                    f"{target!r}; `visattn train` makes a model for other targets"
                )


def _rank(by_target: dict[str, Scored], grid: Size, size: Size, limit: int) -> Proposals:
    """All targets' boxes in one list, best first, in the frame's pixels."""
    boxes, scores = (np.concatenate(parts) for parts in zip(*by_target.values(), strict=True))
    names = [target for target, part in by_target.items() for _ in part.scores]
    order = np.argsort(-scores, kind="stable")[:limit]
    boxes = geometry.clip(geometry.scale(boxes[order], grid, size), size)
    return Proposals(boxes, scores[order].astype(np.float32), [names[i] for i in order])
