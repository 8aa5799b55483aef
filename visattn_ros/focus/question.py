"""The looks at one frame, whose answers may come frames later."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from visattn_ros.attention.ignoring import Ignoring
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array
from visattn_ros.common.detections import Detections
from visattn_ros.focus import steering, tiling, tracking
from visattn_ros.focus.candidates import SAME
from visattn_ros.focus.flow import CameraMotion
from visattn_ros.focus.mosaic import PART, Layout, Sightings
from visattn_ros.focus.settings import FocusSettings
from visattn_ros.focus.tracks import Tracks
from visattn_ros.focus.view import View

_MOST_STEPS = 64  # frames kept; beyond that every other one goes


@dataclass
class Step:
    """One frame, with all that is needed to follow the tracks through it again."""

    view: View
    camera: CameraMotion  # since the step before
    proposals: Detections | None = None  # None where attention did not run


class Question:
    """Keeps the tracks of the frame that was asked about, and the frames since."""

    def __init__(self, tracks: Tracks, step: Step, new_ids: Iterator[int]) -> None:
        self._tracks, self._steps = tracks.copy(), [step]
        self._layouts: list[Layout] = []
        self._sightings: list[Sightings] = []
        self._extras: list[Any] = []
        self._ids: dict[int, int] = defaultdict(new_ids.__next__)  # by the row in `_extras`

    @property
    def view(self) -> View:
        return self._steps[0].view

    def add_step(self, step: Step) -> None:
        self._steps.append(step)
        if len(self._steps) > _MOST_STEPS:
            pairs = zip(self._steps[1::2], self._steps[2::2], strict=True)
            self._steps[1:] = [Step(b.view, a.camera.then(b.camera), b.proposals) for a, b in pairs]

    def add_answer(self, layout: Layout, found: Detections, extras: Sequence[Any]) -> None:
        self._layouts.append(layout)
        self._sightings.append(layout.restore(found, first_row=len(self._extras)))
        self._extras += extras

    def confirmed(self, settings: FocusSettings, ignoring: Ignoring) -> Tracks:
        """The tracks in the frame that was asked about, by the answers so far."""
        old, size = self._tracks, self.view.size
        seen = Sightings.joined(self._sightings)
        whole = any(layout.is_whole for layout in self._layouts)
        if whole or not settings.only_targets:
            seen = seen.where(~_is_part(seen, old))
        seen = seen.merged()
        seen = seen.where(~ignoring.hides(seen.detections.boxes, size))
        fresh = Tracks.starting(seen.detections, self.view.time)
        fresh.needs_tile = seen.enlarged
        for index, row in enumerate(seen.rows):
            fresh.extras[index] = self._extras[row]

        tiles = np.vstack([layout.tiles for layout in self._layouts])
        expected = tiling.shown_in(geometry.clip(old.boxes, size), tiles) | whole & ~old.needs_tile
        tracks = tracking.confirm(old, fresh, expected, self.view, settings.schedule == "auto")
        for index in np.flatnonzero(tracks.ids == 0).tolist():
            tracks.ids[index] = self._ids[seen.rows[index]]
        tracks.needs_tile &= tiling.is_small(tracks.boxes, size, settings)
        if (proposals := self._steps[0].proposals) is not None:
            steering.anchor(tracks, proposals, self.view.time)
        return tracks

    def followed_on(self, tracks: Tracks) -> Tracks:
        """Tracks of the frame that was asked about, in the newest frame."""
        tracks = tracks.copy()
        for before, step in pairwise(self._steps):
            tracks = tracking.carry(tracks, before.view, step.view, step.camera)
            if step.proposals is not None:
                steering.steer(tracks, step.proposals, step.view)
        return tracks


def _is_part(seen: Sightings, old: Tracks) -> Array:
    """Whether each is a tile's view of only a part of an object, which other looks show entire."""
    boxes, _, labels = seen.detections
    entire = ~old.needs_tile & (old.misses == 0) & (labels[:, None] == old.labels)
    within = (geometry.share_inside(boxes, old.boxes) > PART) & (
        geometry.iou(boxes, old.boxes) < SAME
    )
    return seen.cut_off | seen.enlarged & np.any(entire & within, axis=1)
