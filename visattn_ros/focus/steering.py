"""Between looks, attention's proposals keep the tracks on their objects.

The constants were tuned on the benchmark videos, with immediate and with late answers.
"""

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array
from visattn_ros.common.detections import Detections
from visattn_ros.common.matching import best_pairs
from visattn_ros.focus.candidates import SAME
from visattn_ros.focus.tracking import are_moving
from visattn_ros.focus.tracks import Tracks
from visattn_ros.focus.view import View

_LEAST_PROPOSAL, _SUPPORTING_PROPOSAL = 0.05, 0.25  # scores
_PULL, _PULL_SIZE = 0.21, 0.13  # share of the way to a proposal that a box goes
_USUAL_PROPOSAL, _PULL_POWER = 0.6, 0.75  # the score that pulls so, and how the pull grows with it
_LOOSE_PULL = 2.5  # factor on the pull, for a box that is cut off, was missed, or is found again
_DRIFTING = 0.3  # doubt from which a box gets the whole pull; a fresh one beats any proposal
_POSE_SECONDS = 1.0  # for which a moving box's shape holds, until a stride or an occlusion ends
_OFFSET_KEPT = 0.5  # share of a proposal's offset from its detection that is taken to last
# A sure proposal longer than this share of the frame's shorter side draws a smaller box this far,
# once that is this old. A fresher box is more exact than any proposal.
_SURE_PROPOSAL, _NEAR, _GROWTH, _GROWTH_SECONDS = 0.6, 0.28, 0.5, 0.3
_DOUBT_SUPPORTED = 0.8  # factor each time that attention finds it again
_DOUBT_UNSUPPORTED = 0.2  # each time that attention does not find it again
# How far to the side a lost object is sought, in its own heights: at once, a second, and at most.
_REACH, _REACH_A_SECOND, _MOST_REACH = 0.3, 1.3, 1.5
_MOST_LOST_SECONDS = 3.0
_HEIGHT_RATIO = 1.45  # most, between a lost object and the proposal that is taken for it


def anchor(tracks: Tracks, proposals: Detections, time: float) -> None:
    """Note how the boxes that were just confirmed lie to attention's proposals of that frame."""
    proposals = proposals.where(proposals.scores >= _LEAST_PROPOSAL)
    overlap = geometry.iou(tracks.boxes, proposals.boxes) * tracks.could_be(proposals.labels)
    rows, columns = best_pairs(overlap, SAME)
    _note_backing(tracks, overlap, proposals)
    tracks.supported[:] = False
    tracks.supported[rows] = proposals.scores[columns] >= _SUPPORTING_PROPOSAL
    tracks.supported_at[tracks.supported] = time
    fresh = tracks.confirmed_at[rows] == time
    rows, columns = rows[fresh], columns[fresh]
    sizes = np.tile(geometry.sizes(tracks.boxes[rows]), 2)
    tracks.offsets[rows] = _OFFSET_KEPT * (proposals.boxes[columns] - tracks.boxes[rows]) / sizes


def steer(tracks: Tracks, proposals: Detections, view: View) -> None:
    """Pull each box towards attention's proposal for it, which stops drift."""
    if not len(tracks):
        return
    proposals = proposals.where(proposals.scores >= _LEAST_PROPOSAL)
    staleness = are_moving(tracks) * (view.time - tracks.confirmed_at) / _POSE_SECONDS
    offsets = tracks.offsets * np.exp(-staleness)[:, None]
    sizes = np.tile(geometry.sizes(tracks.boxes), 2)
    expected = geometry.clip(tracks.boxes + offsets * sizes, view.size)
    alike = tracks.could_be(proposals.labels)
    rows, columns = best_pairs(geometry.iou(expected, proposals.boxes) * alike, SAME)

    error = proposals.boxes[columns] - expected[rows]
    supporting = proposals.scores[columns] >= _SUPPORTING_PROPOSAL
    found_again = supporting & ~tracks.supported[rows] & (tracks.doubt[rows] > _DOUBT_UNSUPPORTED)
    loose = found_again | (tracks.misses[rows] > 0) | tracks.at_side[rows]
    may_drift = np.minimum(tracks.doubt / _DRIFTING + staleness + tracks.misses, 1)[rows]
    sureness = (proposals.scores[columns] / _USUAL_PROPOSAL) ** _PULL_POWER
    pull = (np.where(loose, _LOOSE_PULL, 1) * may_drift * sureness)[:, None]
    shift = geometry.centres(error)
    growth = np.maximum(geometry.sizes(error), -geometry.sizes(tracks.boxes[rows])) / 2
    tracks.boxes[rows] += pull * (
        _PULL * np.tile(shift, 2) + _PULL_SIZE * np.hstack([-growth, growth])
    )
    _grow(tracks, rows, proposals.where(columns), view)

    supported = np.zeros(len(tracks), bool)
    supported[rows] = supporting
    unclaimed = proposals.scores >= _SUPPORTING_PROPOSAL
    unclaimed[columns] = False
    if unclaimed.any():
        supported[_recover(tracks, supported, proposals.where(unclaimed), view.time)] = True
    tracks.doubt += _DOUBT_UNSUPPORTED * (tracks.supported & ~supported)
    tracks.doubt[supported] *= _DOUBT_SUPPORTED
    tracks.supported = supported
    tracks.supported_at[supported] = view.time
    overlap = geometry.iou(geometry.clip(tracks.boxes, view.size), proposals.boxes)
    _note_backing(tracks, overlap * alike, proposals)


def _grow(tracks: Tracks, rows: Array, theirs: Detections, view: View) -> None:
    """Let these rows' boxes catch up with their proposals, where those are near, sure and larger.

    Flow lags behind an object that comes closer, and cannot see one come out from behind another.
    """
    visible = geometry.clip(tracks.boxes[rows], view.size)
    grows = geometry.areas(theirs.boxes) > geometry.areas(visible)
    grows &= theirs.scores >= _SURE_PROPOSAL
    grows &= view.time - tracks.confirmed_at[rows] >= _GROWTH_SECONDS
    grows &= geometry.sizes(theirs.boxes).max(axis=1) > _NEAR * min(view.size)
    tracks.boxes[rows] += _GROWTH * grows[:, None] * (theirs.boxes - visible)


def _note_backing(tracks: Tracks, overlap: Array, proposals: Detections) -> None:
    """A small object keeps its best, since the fine search does not come to it each time."""
    backing = np.max(proposals.scores * overlap**2, axis=1, initial=0)
    tracks.backing = np.maximum(backing, tracks.backing * tracks.needs_tile)


def _recover(tracks: Tracks, supported: Array, unclaimed: Detections, time: float) -> Array:
    """Move lost boxes onto like proposals nearby, and give their rows.

    Flow leaves a box on whatever its object went behind. Only objects that attention saw before
    count as lost, or one that it cannot see would jump to each passer-by.
    """
    lost_for = time - tracks.supported_at
    lost = ~supported & (tracks.doubt > _DOUBT_UNSUPPORTED) & (lost_for < _MOST_LOST_SECONDS)
    lost_for = np.minimum(lost_for, time - tracks.confirmed_at)
    overlap = geometry.iou(unclaimed.boxes, tracks.boxes[supported])
    found = unclaimed.where(overlap.max(axis=1, initial=0) < SAME)
    heights, own_heights = geometry.sizes(found.boxes)[:, 1], geometry.sizes(tracks.boxes)[:, 1:]
    alike = (heights < _HEIGHT_RATIO * own_heights) & (own_heights < _HEIGHT_RATIO * heights)
    alike &= tracks.could_be(found.labels) & lost[:, None]

    shifts = geometry.centres(found.boxes) - geometry.centres(tracks.boxes)[:, None]
    distances = np.hypot(shifts[..., 0], 2 * shifts[..., 1])  # objects keep to the ground
    reach = np.minimum(_REACH + _REACH_A_SECOND * lost_for, _MOST_REACH)[:, None] * own_heights
    rows, columns = best_pairs(np.where(alike, 1 - distances / np.maximum(reach, 1), 0), 1e-6)
    tracks.boxes[rows] += np.tile(shifts[rows, columns], 2)
    tracks.velocities[rows], tracks.steps[rows] = 0, 0
    return rows
