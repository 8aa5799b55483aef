from itertools import pairwise

import numpy as np
import pytest
from world import box_at, found, view

from visattn_ros.common.detections import Detections
from visattn_ros.focus import steering, tracking
from visattn_ros.focus.flow import CameraMotion
from visattn_ros.focus.tracks import Tracks


def confirmed(*boxes):
    fresh = Tracks.starting(found(*boxes), 0.0)
    return tracking.confirm(Tracks.empty(), fresh, np.zeros(0, bool), view(0), smooth=True)


def reported(tracks, time, targets=()):
    return tracking.report(tracks, view(time), targets, verbatim=False)


def test_the_box_of_a_person_who_comes_in_slowly_grows_with_them():
    views = [view(index / 30, person=box_at(index - 50, 30, 70, 200)) for index in range(30)]
    tracks = confirmed((0, 30, 20, 230))
    for before, after in pairwise(views):
        tracks = tracking.carry(tracks, before, after, CameraMotion.none())
    left, _, right, _ = tracks.boxes[0]
    assert left <= 0 and 40 < right < 55


def test_doubt_lowers_even_a_score_of_one():
    tracks = Tracks.starting(found(box_at(20), box_at(200), score=1.0), 0.0)
    tracks.doubt[0] = 1
    fresh, doubted = reported(tracks, 0).scores
    assert fresh == 1 and doubted < 0.8


def test_a_carried_box_behind_another_scores_lower_than_one_in_the_open():
    near, behind, apart = box_at(100, 90, 60, 120), box_at(110), box_at(220)
    tracks = Tracks.starting(found(near, behind, apart), 0.0)
    at_rest = reported(tracks, 0.1)
    assert at_rest.scores.tolist() == [0.9] * 3
    tracks.doubt += 0.01
    carried = reported(tracks, 0.1)
    assert carried.boxes[-1].tolist() == list(behind)
    assert carried.scores[-1] < 0.8 < carried.scores[1]


def test_an_id_goes_to_the_box_that_fits_it_best_and_not_to_the_surest():
    tracks = confirmed(box_at(100))
    tracks.ids[0] = 7
    fresh = Tracks.starting(found(box_at(115), box_at(101)), 1.0)
    after = tracking.confirm(tracks, fresh, np.ones(1, bool), view(1), smooth=True)
    assert after.ids.tolist() == [0, 7]


@pytest.mark.parametrize(
    ("label", "time", "is_lowered"),
    [("person", 0.1, True), ("bicycle", 0.1, False), ("person", 0.0, False)],
)
def test_of_two_carried_boxes_of_a_class_on_one_object_the_weaker_falls(label, time, is_lowered):
    both = Detections.joined([found(box_at(100)), found(box_at(104), label=label, score=0.8)])
    tracks = Tracks.starting(both, 0.0)
    tracks.doubt += 0.001
    better, weaker = reported(tracks, time).scores
    assert better > 0.89 and (weaker < 0.3 if is_lowered else weaker > 0.79)


def steered(label="person", doubt=0.2):
    """Two carried boxes, of which attention proposes the second."""
    tracks = Tracks.starting(found(box_at(20), box_at(200), label=label), 0.0)
    tracks.doubt += doubt
    steering.steer(tracks, found(box_at(200)), view(0.3))
    return reported(tracks, 0.3, ["person"])


def test_a_carried_target_keeps_its_score_only_while_attention_backs_it():
    carried = steered()
    assert carried.boxes[:, 0].tolist() == [200, 20]
    assert carried.scores[0] == pytest.approx(0.9) and 0.5 < carried.scores[1] < 0.65


@pytest.mark.parametrize("label", ["kite", "17"])
def test_a_class_that_attention_may_not_know_needs_no_backing(label):
    assert steered(label).scores.min() > 0.85


@pytest.mark.parametrize(("proposed_at", "count"), [(100, 1), (115, 0)])
def test_a_faint_proposal_keeps_a_missed_object_only_if_it_fits(proposed_at, count):
    tracks = confirmed(box_at(100))
    tracks.misses += 2
    steering.anchor(tracks, found(box_at(proposed_at), score=0.1), 1.0)
    assert len(reported(tracks, 1.0).scores) == count


def test_a_scene_at_rest_needs_no_backing():
    assert steered(doubt=0).scores.tolist() == [0.9, 0.9]


def test_a_small_target_stays_backed_while_the_fine_search_is_elsewhere():
    tracks = Tracks.starting(found(box_at(20), box_at(200)), 0.0)
    tracks.needs_tile[0] = True
    steering.anchor(tracks, found(box_at(20), box_at(200)), 0.0)
    steering.steer(tracks, found(), view(0.3))
    assert reported(tracks, 0.3, ["person"]).boxes[:, 0].tolist() == [20, 200]
