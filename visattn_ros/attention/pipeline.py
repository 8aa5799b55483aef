"""The pipeline: frame, cues, fusion, mask, regions."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from visattn_ros.attention import fine_search, regions
from visattn_ros.attention.cues import PAPER_WEIGHTS, close_ups
from visattn_ros.attention.cues.base import Cue, Resources
from visattn_ros.attention.frame import Frame
from visattn_ros.attention.fusion import fuse, top_share, unit_range
from visattn_ros.attention.ignoring import Ignoring
from visattn_ros.attention.model import Model
from visattn_ros.attention.observer import Observation, Observer
from visattn_ros.attention.result import SALIENT, Result, TargetResult, as_mounted, combine
from visattn_ros.attention.search_memory import SearchMemory
from visattn_ros.attention.settings import AttentionSettings
from visattn_ros.common import threads
from visattn_ros.common.arrays import Array, Image, Map, Size
from visattn_ros.common.detections import Detections
from visattn_ros.common.errors import VisattnError
from visattn_ros.common.images import resize, size_of
from visattn_ros.common.upright import Upright


class Attention:
    """Call it with a frame to learn where to look. Stateless, and safe to share between threads.

    The keyword arguments are the fields of `AttentionSettings`; `model` may also be a `Model`.
    """

    def __init__(self, targets: Sequence[str] | str | None = ("person",), **settings: Any) -> None:
        loaded = settings.pop("model") if isinstance(settings.get("model"), Model) else None
        given = {name: value for name, value in settings.items() if value is not None}
        self.settings = AttentionSettings(targets=targets, **given)  # type: ignore[arg-type]
        self.model: Model = loaded or Model.load(self.settings.model)
        self.model.check_knows(self.settings.features, self.settings.targets)
        if self.settings.threads:
            threads.limit_process(self.settings.threads)
        pool = threads.Pool(threads.resolve(self.settings.threads))
        resources = Resources(self.model, pool, self.settings.features, self.settings.device)
        self._observer = Observer(resources)
        self.ignoring = Ignoring(self.settings.ignore, self.settings.rotation)

    def __call__(self, image: Image) -> Result:
        return self.decide(self.observe(image))

    def observe(self, image: Image, memory: SearchMemory | None = None) -> Observation:
        """Run the cues on the whole frame, then search a large one for small targets."""
        cues = self._observer.cues
        if not self.settings.targets:
            cues = {"saliency": cues["saliency"]}
        return self._observe(
            self.upright(image), cues, self.settings.targets or (SALIENT,), True, memory
        )

    def decide(self, seen: Observation) -> Result:
        """Fuse the cues, and find each target's mask and regions."""
        return as_mounted(self._decide(seen), seen.size, seen.rotation)

    def propose(
        self, frame: Upright, others: bool, finely: bool, memory: SearchMemory | None
    ) -> Detections:
        """Likely targets in upright pixels, best first, without the cost of the map.

        `others` adds the objects that the network knows beside the targets.
        """
        targets, areas = self.settings.targets, self.model.areas
        if not targets or set(targets) & set(areas):  # these come from the mask
            return self._decide(self.observe(frame.camera_image)).proposals
        if others and self.settings.features == "network":
            targets += tuple(t for t in self.model.targets if t not in (*targets, *areas))
        seen = self._observe(frame, self._observer.proposing_cues, targets, finely, memory)
        found = Detections.joined(self._calibrated(seen, target)[1] for target in targets)
        found = regions.worth_searching(found, seen.grid, self.settings.min_score)
        return found.best_first().scaled(seen.grid, seen.size)

    def changed(self, **settings: Any) -> "Attention":
        """A copy with other targets, weights or other live settings. It shares the loaded model."""
        for name in settings:
            if not AttentionSettings.options()[name].live:
                raise VisattnError(f"{name} is fixed once the model is loaded")
        other = copy.copy(self)
        other.settings = replace(self.settings, **settings)
        self.model.check_knows(other.settings.features, other.settings.targets)
        if settings.keys() & {"ignore", "rotation"}:
            other.ignoring = Ignoring(other.settings.ignore, other.settings.rotation)
        return other

    def upright(self, image: Image) -> Upright:
        frame = Upright(image, self.settings.rotation)
        self.ignoring.check_fits(frame.size)
        return frame

    def fine_zoom(self, size: Size) -> float | None:
        """The scale at which frames of this size are searched for small targets, if they are."""
        settings = self.settings
        if settings.resolution or settings.features != "network" or not settings.targets:
            return None
        return fine_search.zoom_for(size, settings.min_size)

    def _observe(
        self,
        upright: Upright,
        cues: Mapping[str, Cue],
        targets: Sequence[str],
        finely: bool,
        memory: SearchMemory | None,
    ) -> Observation:
        frame = Frame(upright, self.settings.resolution, self.ignoring)
        seen = self._observer.whole(frame, cues, targets)
        if finely and (zoom := self.fine_zoom(frame.size)):
            own = self.settings.targets
            return self._observer.refined(seen, frame, own, zoom, self.ignoring, memory)
        return seen

    def _decide(self, seen: Observation) -> Result:
        by_target = {target: self._search(seen, target) for target in self.settings.targets}
        by_target = by_target or {SALIENT: self._view_freely(seen)}
        return combine(by_target, seen.grid, seen.size, self.settings.max_regions, seen.seconds)

    def _search(self, seen: Observation, target: str) -> TargetResult:
        settings, cues = self.settings, seen.maps(target)
        fitted = PAPER_WEIGHTS | self.model.features[settings.features].weights
        fused, mask = self._masked(fuse(cues, settings.weights_by_cue or fitted, settings.fusion))
        presence, proposals = self._calibrated(seen, target)
        if target in self.model.areas:
            chances = resize(seen.evidence["features"][target].map, size_of(mask)) * presence
            parts = regions.connected_parts(target, mask, chances, seen.grid)
            parts = regions.select(parts, mask, seen.grid, settings.min_score)
            return TargetResult(cues, fused, mask, presence, parts, parts)
        proposals = regions.select(proposals, mask, seen.grid, settings.min_score, seen.finest_cell)
        around = regions.around(proposals, settings.margin, seen.grid, seen.finest_cell)
        return TargetResult(cues, fused, mask, presence, proposals, around)

    def _view_freely(self, seen: Observation) -> TargetResult:
        saliency = unit_range(seen.evidence["saliency"][SALIENT].map)
        fused, mask = self._masked(saliency)
        parts = regions.connected_parts(SALIENT, mask, fused, seen.grid)
        return TargetResult({"saliency": saliency}, fused, mask, None, parts, parts)

    def _masked(self, fused: Map) -> tuple[Map, Array]:
        """The map, at 0 where it is ignored, and its top share."""
        if (ignored := self.ignoring.at(size_of(fused))) is None:
            return fused, top_share(fused, self.settings.top_percent)
        fused = unit_range(fused * ~ignored)
        return fused, top_share(fused - ignored, self.settings.top_percent) & ~ignored

    def _calibrated(self, seen: Observation, target: str) -> tuple[float, Detections]:
        """The target's presence, and its proposals in cells with their chances."""
        features = seen.evidence["features"][target]
        calibration = self.model.features[self.settings.features].calibration[target]
        if (raw := features.proposals_in_cells) is None:
            return calibration.of_frame(
                features.raw_scores(), features.whole_frame
            ), Detections.empty()
        raw = raw.where(~self.ignoring.hides(raw.boxes, seen.grid))
        close_score = None
        if (enlarged := features.enlarged_in_cells) is not None:
            enlarged = enlarged.where(~self.ignoring.hides(enlarged.boxes, seen.grid))
            close_score = close_ups.best_score(raw, enlarged)
        presence = calibration.of_frame(raw.scores, features.whole_frame, close_score)
        if not len(raw.scores):
            return presence, raw
        cells = regions.finding_cells(raw.boxes, seen.finest_cell)
        scores = calibration.of_proposals(raw.with_boxes(raw.boxes / cells[:, None])) * presence
        if seen.finest_cell < 1 and (is_large := cells == 1).any():
            # The fine search's many small finds make no large one likelier.
            large = raw.where(is_large)
            scores[is_large] = calibration.of_proposals(large)
            scores[is_large] *= calibration.of_frame(large.scores, features.whole_frame)
        return presence, raw._replace(scores=scores).best_first()
