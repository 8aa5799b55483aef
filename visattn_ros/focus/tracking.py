"""What changes the tracks: flow carries them, and the detector confirms them.

The constants were tuned on the benchmark videos, for AP50 and AP75 at an eighth of the calls.
"""

from collections.abc import Sequence

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array
from visattn_ros.common.matching import best_pairs
from visattn_ros.focus.candidates import SAME
from visattn_ros.focus.flow import CameraMotion, Guess, Matches, box_flow, follow, in_boxes
from visattn_ros.focus.tracks import ANY_TARGET, TrackedDetections, Tracks
from visattn_ros.focus.view import View

_TRUSTED = 0.3  # share of a box's points from which flow alone moves it, without the motion model
_VELOCITY_GAIN = 0.3
_LEAST_INSIDE = 0.33  # of a box; with less in the frame, the object has left
_EDGE = 0.008  # of the frame's width: a side this near the border is cut off by it
_ENTERING_SECONDS = 0.3  # for which such a side stays at the border while the rest moves in
_SLIVER = 0.35  # and longer, while the box's width is under this share of its height
_CLOSE = 0.5  # IoU from which two boxes of an object differ mostly by noise
_SMOOTHING = 0.25  # share of a close carried box in the confirmed one
_MEMORY_SECONDS = 3.0  # after its first miss, for which an object keeps its id
_MOST_DOUBT = 3.0
_GRACE_SECONDS, _GRACE_DOUBT = 0.5, 0.7  # most time since one miss, and doubt, to be still reported
_LEAST_BACKING = 0.06  # that keeps a missed object too: a faint proposal of its very box
# Factors on a score's odds: for a unit of doubt, for a miss, and for what only tiles have shown.
_DOUBTED_ODDS, _MISSED_ODDS, _TILE_ODDS = 0.14, 0.5, 0.5
_HIDDEN_ODDS = 0.37  # for a doubted box that lies wholly behind another
# For a box that attention does not back, and for one that it backs fully, from this age on.
_UNBACKED_ODDS, _BACKED_ODDS, _FULL_BACKING, _BACKING_SECONDS = 0.2, 3.0, 0.5, 0.3
_REPEAT_ODDS, _REPEATING = 0.1, (0.4, 0.6)  # reached between these IoUs with a better box
_SUREST = 0.95  # a higher score falls as this one does, or a score of 1 would never fall
_MOVING = 0.1  # of its own size a second


def guess(tracks: Tracks, before: View, after: View, camera: CameraMotion) -> Guess:
    """The points that carry the boxes, and where this motion and their own would take them."""
    visible = geometry.clip(tracks.boxes, after.size)
    own = tracks.velocities * (after.time - before.time)
    return in_boxes(visible, camera.shift_at(geometry.centres(visible)) + own)


def carry(
    tracks: Tracks, before: View, after: View, camera: CameraMotion, matches: Matches | None = None
) -> Tracks:
    """Move each box by its flow or, where that is lost, with the camera and at its own speed.

    `matches` are those of the tracks' `guess`, if that has been followed already.
    """
    if not len(tracks):
        return tracks
    seconds, size = after.time - before.time, after.size
    visible = geometry.clip(tracks.boxes, size)
    centres = geometry.centres(visible)
    with_camera = camera.shift_at(centres)
    own = tracks.velocities * seconds
    if matches is None:
        (matches,) = follow(before, after, guess(tracks, before, after, camera))
    flow = box_flow(before, after, visible, matches, with_camera, own, _in_front(tracks))

    trust = np.minimum(flow.followed / _TRUSTED, 1)[:, None]
    shifts = trust * flow.shifts + (1 - trust) * (with_camera + own)
    pivots = np.tile(centres, 2)
    tracks.boxes = (tracks.boxes - pivots) * flow.scales[:, None] ** trust + pivots
    tracks.boxes += np.tile(shifts, 2)
    entering = tracks.at_edge & (after.time - tracks.confirmed_at < _ENTERING_SECONDS)[:, None]
    widths, heights = geometry.sizes(tracks.boxes).T
    entering[:, ::2] |= tracks.at_edge[:, ::2] & (widths < _SLIVER * heights)[:, None]
    reaching = np.hstack(
        [np.minimum(tracks.boxes[:, :2], 0), np.maximum(tracks.boxes[:, 2:], size)]
    )
    tracks.boxes = np.where(entering, reaching, tracks.boxes)

    tracks.steps += 1
    tracks.agreement = flow.agreement
    gain = np.maximum(_VELOCITY_GAIN, 1 / tracks.steps)[:, None]
    tracks.velocities += gain * ((shifts - with_camera) / seconds - tracks.velocities)
    # While nothing moves, it is no news that a box is plain in parts, or behind another.
    is_calm = not are_moving(tracks).any() and np.abs(with_camera).max() < after.pixel / 4
    at_rest = is_calm & (flow.agreement + flow.occluded >= _TRUSTED)
    tracks.doubt += (1 - flow.agreement) * seconds * ~at_rest

    inside = geometry.areas(geometry.clip(tracks.boxes, size))
    kept = inside > _LEAST_INSIDE * geometry.areas(tracks.boxes)
    kept &= (tracks.misses == 0) | (after.time - tracks.missed_at < _MEMORY_SECONDS)
    kept &= (tracks.doubt < _MOST_DOUBT) | ~tracks.needs_tile
    return tracks if kept.all() else tracks.where(kept)


def confirm(tracks: Tracks, fresh: Tracks, expected: Array, view: View, smooth: bool) -> Tracks:
    """The tracks after a look. `fresh` are its detections, best first; they stay first.

    `expected` says which of the old tracks the look should have shown. No id crosses classes,
    and a new object's is left at 0.
    """
    size = view.size
    carried = geometry.clip(tracks.boxes, size)
    overlap = geometry.iou(fresh.boxes, carried) * (fresh.labels[:, None] == tracks.labels)
    rows, columns = best_pairs(overlap, SAME)
    fresh.at_edge = np.abs(fresh.boxes - (0, 0, *size)) < _EDGE * size[0]
    fresh.ids[rows] = tracks.ids[columns]
    fresh.velocities[rows], fresh.steps[rows] = tracks.velocities[columns], tracks.steps[columns]
    fresh.supported_at[rows] = tracks.supported_at[columns]
    fresh.backing[rows] = tracks.backing[columns]
    fresh.needs_tile[rows] |= tracks.needs_tile[columns]
    if smooth:
        near = (overlap[rows, columns] > _CLOSE)[:, None]
        fresh.boxes[rows] += _SMOOTHING * near * (carried[columns] - fresh.boxes[rows])

    others = np.ones(len(tracks), bool)
    others[columns] = False
    unconfirmed = tracks.where(others)
    unconfirmed.missed_at[unconfirmed.misses == 0] = view.time
    unconfirmed.misses += expected[others]
    return fresh.joined(unconfirmed)


def are_moving(tracks: Tracks) -> Array:
    return (tracks.speeds > _MOVING) & (tracks.misses == 0)


def is_reported(tracks: Tracks, time: float) -> Array:
    """Detectors flicker, so a missed object stays while attention sees it, or briefly anyway."""
    in_grace = (tracks.misses == 1) & (time - tracks.missed_at < _GRACE_SECONDS)
    is_seen = tracks.supported | (tracks.backing >= _LEAST_BACKING) & ~tracks.needs_tile
    return (tracks.misses == 0) | is_seen | in_grace & (tracks.doubt < _GRACE_DOUBT)


def report(tracks: Tracks, view: View, targets: Sequence[str], verbatim: bool) -> TrackedDetections:
    """Best first. A score is at most the detector's, and falls as the box becomes unsure.

    `verbatim` keeps to the detector's last answer, without what helps between sparse looks.
    """
    factors = _DOUBTED_ODDS**tracks.doubt * _MISSED_ODDS**tracks.misses
    if not verbatim:
        factors *= np.where(tracks.needs_tile, _TILE_ODDS, 1)
        if tracks.doubt.any():  # in a scene at rest, the detector's word holds
            factors *= _odds_if_hidden(tracks) * _odds_by_backing(tracks, view.time, targets)
            factors = np.minimum(factors, 1)
    scores = _lowered(tracks.scores, factors)
    is_shown = tracks.misses == 0 if verbatim else is_reported(tracks, view.time)
    if not verbatim and tracks.doubt.any():
        scores = _lowered(scores, _odds_if_repeating(tracks, scores * is_shown, view))
    shown = np.flatnonzero(is_shown)
    shown = shown[np.argsort(-scores[shown], kind="stable")]
    return TrackedDetections(
        geometry.clip(tracks.boxes[shown], view.size),
        scores[shown],
        np.array(tracks.labels[shown].tolist() or np.zeros(0, str)),
        tracks.ids[shown],
        view.time - tracks.confirmed_at[shown],
        tracks.extras[shown],
    )


def _lowered(scores: Array, factors: Array) -> Array:
    """With these factors on their odds."""
    return scores * factors / (1 - scores.clip(0, _SUREST) * (1 - factors))


def _odds_if_repeating(tracks: Tracks, scores: Array, view: View) -> Array:
    """Two carried boxes of a class can end up on one object. The lower scored is the repeat."""
    boxes = geometry.clip(tracks.boxes, view.size)
    rivals = (tracks.labels[:, None] == tracks.labels) & (scores[:, None] < scores)
    overlap = geometry.iou(boxes, boxes) * rivals
    repeats = np.interp(overlap.max(axis=1, initial=0), _REPEATING, (0, 1))
    return _REPEAT_ODDS ** (repeats * (tracks.confirmed_at < view.time))


def _odds_if_hidden(tracks: Tracks) -> Array:
    """Flow follows a box badly when little of its object shows."""
    hidden = geometry.share_inside(tracks.boxes, tracks.boxes) * _in_front(tracks)
    return _HIDDEN_ODDS ** (hidden.max(axis=1, initial=0) * (tracks.doubt > 0))


def _odds_by_backing(tracks: Tracks, time: float, targets: Sequence[str]) -> Array:
    """A carried box is likelier to be right if attention proposes it too.

    A lack of backing counts only against the targets that attention was asked to find.
    """
    is_sought = tracks.could_be_any(targets) & (tracks.targets != ANY_TARGET)
    backing = np.minimum(tracks.backing / _FULL_BACKING, 1)
    odds = _BACKED_ODDS**backing * _UNBACKED_ODDS ** ((1 - backing) * is_sought)
    return odds ** np.minimum((time - tracks.confirmed_at) / _BACKING_SECONDS, 1)


def _in_front(tracks: Tracks) -> Array:
    """[i, j]: j hides i. Of two objects of one class, the one that reaches lower is the nearer."""
    bottoms, heights = tracks.boxes[:, 3], geometry.sizes(tracks.boxes)[:, 1]
    nearer = bottoms > (bottoms + 0.02 * heights)[:, None]
    real = (tracks.scores > 0.4) & (tracks.misses == 0)
    distinct = geometry.iou(tracks.boxes, tracks.boxes) < 0.7
    return nearer & real & distinct & (tracks.targets[:, None] == tracks.targets)
