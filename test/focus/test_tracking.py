from itertools import pairwise

import numpy as np
from world import box_at, frame

from visattn_ros.common import boxes as geometry
from visattn_ros.common.detections import Detections
from visattn_ros.common.upright import Upright
from visattn_ros.focus import tracking
from visattn_ros.focus.flow import CameraMotion
from visattn_ros.focus.tracks import Tracks
from visattn_ros.focus.view import View


def confirmed(view, *boxes):
    found = Detections.of_label("person", geometry.as_boxes(boxes), np.full(len(boxes), 0.9))
    fresh = Tracks.starting(found, view.time)
    return tracking.confirm(Tracks.empty(), fresh, np.zeros(0, bool), view, smooth=True)


def test_the_box_of_a_person_who_comes_in_slowly_grows_with_them():
    views = [
        View.of(Upright(frame(person=box_at(index - 50, 30, 70, 200))), index / 30)
        for index in range(30)
    ]
    tracks = confirmed(views[0], (0, 30, 20, 230))
    for before, after in pairwise(views):
        tracks = tracking.carry(tracks, before, after, CameraMotion.none())
    left, _, right, _ = tracks.boxes[0]
    assert left <= 0 and 40 < right < 55


def test_a_carried_sliver_at_the_side_scores_lower_than_one_elsewhere():
    view, later = (View.of(Upright(frame()), time) for time in (0, 0.1))
    tracks = confirmed(view, (0, 30, 20, 230), (100, 30, 120, 230))
    tracks.doubt += 0.01
    reported = tracking.report(tracks, later, verbatim=False)
    assert reported.boxes[:, 0].tolist() == [100, 0]
    assert reported.scores[1] < 0.8 < reported.scores[0]
