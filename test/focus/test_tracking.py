from itertools import pairwise

import numpy as np
from world import box_at, found, view

from visattn_ros.focus import tracking
from visattn_ros.focus.flow import CameraMotion
from visattn_ros.focus.tracks import Tracks


def confirmed(*boxes):
    fresh = Tracks.starting(found(*boxes), 0.0)
    return tracking.confirm(Tracks.empty(), fresh, np.zeros(0, bool), view(0), smooth=True)


def test_the_box_of_a_person_who_comes_in_slowly_grows_with_them():
    views = [view(index / 30, person=box_at(index - 50, 30, 70, 200)) for index in range(30)]
    tracks = confirmed((0, 30, 20, 230))
    for before, after in pairwise(views):
        tracks = tracking.carry(tracks, before, after, CameraMotion.none())
    left, _, right, _ = tracks.boxes[0]
    assert left <= 0 and 40 < right < 55


def test_a_carried_sliver_at_the_side_scores_lower_than_one_elsewhere():
    tracks = confirmed((0, 30, 20, 230), (100, 30, 120, 230))
    tracks.doubt += 0.01
    reported = tracking.report(tracks, view(0.1), verbatim=False)
    assert reported.boxes[:, 0].tolist() == [100, 0]
    assert reported.scores[1] < 0.8 < reported.scores[0]


def test_doubt_lowers_even_a_score_of_one():
    tracks = Tracks.starting(found(box_at(20), box_at(200), score=1.0), 0.0)
    tracks.doubt[0] = 1
    fresh, doubted = tracking.report(tracks, view(0), verbatim=False).scores
    assert fresh == 1 and doubted < 0.8


def test_a_carried_box_behind_another_scores_lower_than_one_in_the_open():
    near, behind, apart = box_at(100, 90, 60, 120), box_at(110), box_at(220)
    tracks = Tracks.starting(found(near, behind, apart), 0.0)
    at_rest = tracking.report(tracks, view(0.1), verbatim=False)
    assert at_rest.scores.tolist() == [0.9] * 3
    tracks.doubt += 0.01
    carried = tracking.report(tracks, view(0.1), verbatim=False)
    assert carried.boxes[-1].tolist() == list(behind)
    assert carried.scores[-1] < 0.8 < carried.scores[1]
