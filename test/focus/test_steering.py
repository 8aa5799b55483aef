import pytest
from world import box_at, found, view

from visattn_ros.common.detections import Detections
from visattn_ros.focus import steering
from visattn_ros.focus.tracks import Tracks


def stuck(proposed=True):
    """A person's box, which flow has left on a post for half a second."""
    tracks = Tracks.starting(found(box_at(100)), 0.0)
    steering.anchor(tracks, found(box_at(100)) if proposed else Detections.empty(), 0.0)
    steering.steer(tracks, Detections.empty(), view(0.3))
    tracks.doubt += 0.3
    return tracks


def test_a_lost_box_moves_onto_a_like_proposal_beside_it():
    tracks = stuck()
    steering.steer(tracks, found(box_at(145)), view(0.5))
    assert tracks.boxes.tolist() == [list(box_at(145))] and tracks.supported.all()


@pytest.mark.parametrize(
    ("proposed", "proposal"),
    [
        (True, found(box_at(240))),
        (True, found(box_at(145, 115, 20, 30))),
        (True, found(box_at(145), label="car")),
        (True, found(box_at(145), score=0.1)),
        (False, found(box_at(145))),
    ],
    ids=["far", "smaller", "another class", "unlikely", "attention never saw it"],
)
def test_it_stays_if_the_proposal_may_be_another_object(proposed, proposal):
    tracks = stuck(proposed)
    steering.steer(tracks, proposal, view(0.5))
    assert tracks.boxes.tolist() == [list(box_at(100))]


def test_a_surer_proposal_pulls_harder():
    sure, unsure = stuck(), stuck()
    steering.steer(sure, found(box_at(110), score=0.9), view(0.5))
    steering.steer(unsure, found(box_at(110), score=0.3), view(0.5))
    assert 100 < unsure.boxes[0, 0] < sure.boxes[0, 0] <= 110


@pytest.mark.parametrize(
    ("time", "score", "grows"), [(0.4, 0.9, True), (0.1, 0.9, False), (0.4, 0.3, False)]
)
def test_an_old_box_grows_fast_towards_a_sure_proposal(time, score, grows):
    half_hidden, whole = box_at(100, 40, 30, 160), box_at(100, 40, 70, 160)
    tracks = Tracks.starting(found(half_hidden), 0.0)
    steering.steer(tracks, found(whole, score=score), view(time))
    assert (tracks.boxes[0, 2] >= 150) == grows
