"""Decide whether the newest frame needs a look, and what that shows.

A need of 1 is worth a look while the budget is even. The weights were tuned on the benchmark
videos, for AP50 at an eighth of the calls.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array
from visattn_ros.common.detections import Detections
from visattn_ros.focus import tiling, tracking
from visattn_ros.focus.candidates import Candidates
from visattn_ros.focus.mosaic import Layout
from visattn_ros.focus.scene import Scene
from visattn_ros.focus.settings import FocusSettings

_DOUBT = 2.0  # for a sure track's unit of doubt
_TRAVEL = 0.1  # for a sure track that has moved by its own size
_CANDIDATE = 2.2  # for a sure proposal that the detector has not been shown
_CHANGE = 1.0  # for a solid patch of unexplained change
_REVEALED = 12.0  # for a whole frame's worth of new view
_ACTIVITY = 12.0  # for a second in which all of the frame changes, inside boxes too
_TILE = 0.2  # factor for what only a tile can settle
_BESIDE = 0.7  # share of that which the tiles beside the whole frame settle
# A mosaic leaves the moving objects that the whole frame shows waiting. Each lowers its need.
_LEFT_WAITING = 1.0
# So much change may be an object coming in. It is looked at this often, nearly whatever is owed.
_ALARMING_CHANGE, _ALARM_SECONDS, _ALARM = 0.3, 0.15, 40.0
_MOST_ROUTINE = 4.0  # of any other need, which so leaves some of the budget for that
# That limit lifts once a look is older than this, or a burst's debt would leave a busy scene blind.
_USUAL_SECONDS = 0.3
_SETTLING_SECONDS = 0.2  # after a look, in which a new proposal's need builds up
_TILE_SECONDS = 0.5  # a small one's builds up at this pace for as long as no tile is shown
_SURE = 0.3  # score of a small proposal that earns a look although nothing seems to move

_ASK_AGAIN_SECONDS = 4.0  # after which a rejected candidate presses as much as a new one
_SEEN_WHOLE = 0.3  # factor on how a small track presses, if the whole frame confirms it too
_MOST_TILES = 200
_LOOKS_AT_A_STILL = 8
# The summed scores of its targets, from which a mosaic is worth a call beside a frame's first look.
# In a stream it delays the next whole frame, so it needs most where that has room for tiles too.
_WORTH_AT_A_STILL, _WORTH_IN_STREAM, _WORTH_WITH_ROOM = 0.06, 0.5, 2.5


class Need(NamedTuple):
    whole: float
    tiles: float


def need(scene: Scene, settings: FocusSettings, targets: Sequence[str]) -> Need:
    tracks, time = scene.tracks, scene.view.time
    unasked = scene.candidates.where(np.isinf(scene.candidates.asked_at))
    candidates, small = _open(unasked, scene, settings, targets)
    # Tiny targets are seldom proposed with confidence, so many weak proposals add up.
    new = _CANDIDATE * np.where(small, np.sqrt(candidates.scores), candidates.scores)
    new[~small] *= min((time - scene.asked_at) / _SETTLING_SECONDS, 1)
    new[small] *= min(time - scene.tiles_shown_at, _ASK_AGAIN_SECONDS) / _TILE_SECONDS
    if scene.stirred_at <= scene.whole_look_at:  # the motion cue misses the smallest objects
        return Need(0, _TILE * new[small & (candidates.scores >= _SURE)].sum())
    unsure = _DOUBT * tracks.doubt + _TRAVEL * tracks.speeds * (time - tracks.confirmed_at)
    unsure *= tracks.scores * (tracks.misses == 0)
    if settings.only_targets:
        return Need(0, unsure[tracks.could_be_any(targets)].sum() + new.sum())

    whole = unsure[~tracks.needs_tile].sum() + new[~small].sum()
    whole += _CHANGE * scene.novel_change + _REVEALED * scene.revealed + _ACTIVITY * scene.activity
    overdue = max((time - scene.whole_look_at) / _USUAL_SECONDS, 1)
    whole = min(whole, _MOST_ROUTINE * overdue**3)
    if scene.novel_change > _ALARMING_CHANGE and time - scene.whole_look_at > _ALARM_SECONDS:
        whole += _ALARM
    tiles = _TILE * (unsure[tracks.needs_tile].sum() + new[small].sum())
    if tiling.spare_room(scene.view.size, settings):
        whole, tiles = whole + _BESIDE * min(tiles, _MOST_ROUTINE), (1 - _BESIDE) * tiles
    moving = tracking.are_moving(tracks) & ~tracks.needs_tile
    tiles /= 1 + _LEFT_WAITING * tracks.scores[moving].sum()
    return Need(whole, min(tiles, _MOST_ROUTINE))


def one_look(
    scene: Scene, settings: FocusSettings, targets: Sequence[str], whole: bool
) -> list[Layout]:
    """The whole frame or the most pressing mosaic; none if that would be empty."""
    wanted, size = _pressing(scene, settings, targets), scene.view.size
    if whole:
        return [tiling.whole_look(wanted.boxes, size, settings)]
    return tiling.mosaics(wanted.boxes, size, settings, 1, in_stream=True)


def all_looks(
    scene: Scene, settings: FocusSettings, targets: Sequence[str], whole: bool, is_still: bool
) -> list[Layout]:
    """For a frame that is searched by itself: the whole if asked for, and the mosaics that pay."""
    wanted, size = _pressing(scene, settings, targets), scene.view.size
    layouts = [tiling.whole_look(wanted.boxes, size, settings)] if whole else []
    if whole:
        shown = tiling.shown_in(wanted.boxes, layouts[0].tiles)
        wanted = wanted.where(tiling.is_small(wanted.boxes, size, settings) & ~shown)
    most = math.ceil(_LOOKS_AT_A_STILL * settings.effort) - len(layouts)
    stream_worth = _WORTH_WITH_ROOM if tiling.spare_room(size, settings) else _WORTH_IN_STREAM
    if whole:
        large = ~tiling.is_small(scene.candidates.boxes, size, settings)
        stream_worth *= 1 + _LEFT_WAITING * scene.candidates.scores[large].sum()
    least_worth = (_WORTH_AT_A_STILL if is_still else stream_worth) / settings.effort
    for mosaic in tiling.mosaics(wanted.boxes, size, settings, most, in_stream=not is_still):
        worth = wanted.scores[tiling.shown_in(wanted.boxes, mosaic.tiles)].sum()
        if not layouts or worth >= least_worth:
            layouts.append(mosaic)
    return layouts


def _open(
    candidates: Candidates, scene: Scene, settings: FocusSettings, targets: Sequence[str]
) -> tuple[Candidates, Array]:
    """The candidates that no reported track explains, and which of them are small.

    Those that are not of the user's targets count only where the whole frame would show them.
    """
    candidates = candidates.where(
        (candidates.scores >= settings.tile_score) & (candidates.scores > 0)
    )
    if not len(candidates.scores):
        return candidates, np.zeros(0, bool)
    reported = tracking.is_reported(scene.tracks, scene.view.time)
    candidates = candidates.apart_from(scene.tracks.boxes[reported])
    small = tiling.is_small(candidates.boxes, scene.view.size, settings)
    chosen = (candidates.targets[:, None] == np.array(targets, str)).any(axis=1)
    kept = chosen | ~small & (not settings.only_targets)
    return candidates.where(kept), small[kept]


def _pressing(scene: Scene, settings: FocusSettings, targets: Sequence[str]) -> Detections:
    """What should get a tile, the most pressing first."""
    tracks, time, size = scene.tracks, scene.view.time, scene.view.size
    candidates, small = _open(scene.candidates, scene, settings, targets)
    candidates = candidates.where(small | settings.only_targets)
    wanted = tiling.is_small(tracks.boxes, size, settings) | settings.only_targets
    wanted = tracks.needs_tile | wanted & tracks.could_be_any(targets)
    tracks = tracks.where(wanted & tracking.is_reported(tracks, time))

    boxes = geometry.clip(np.vstack([tracks.boxes, candidates.boxes]), size)
    scores = np.concatenate([tracks.scores, candidates.scores])
    staleness = np.concatenate(
        [
            (time - tracks.confirmed_at + tracks.doubt)
            * np.where(tracks.needs_tile, 1, _SEEN_WHOLE),
            np.minimum((time - candidates.asked_at) / _ASK_AGAIN_SECONDS, 1),
        ]
    )
    order = np.argsort(-scores * staleness, kind="stable")[:_MOST_TILES]
    order = order[geometry.areas(boxes[order]) > 0]
    return Detections.of_label("", boxes, scores).where(order)
