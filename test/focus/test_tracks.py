import numpy as np

from visattn_ros.common.detections import Detections
from visattn_ros.focus.tracks import TrackedDetections, Tracks


def test_a_class_counts_as_itself_and_as_its_group():
    labels = np.array(["Dog", "bicycle", "person", "7"])
    tracks = Tracks.starting(Detections(np.zeros((4, 4)), np.ones(4), labels), 0.0)
    assert tracks.could_be_any(["animal"]).tolist() == [True, False, False, True]
    assert tracks.could_be_any(["dog"]).tolist() == [True, False, False, True]
    assert tracks.could_be_any(["cycle"]).tolist() == [False, True, False, True]


def test_a_detections_id_goes_to_the_proposal_of_its_class_that_fits_it_best():
    box, beside, far = (0, 0, 10, 20), (3, 0, 13, 20), (50, 0, 60, 20)
    person = Detections.of_label("person", np.array([box]), np.ones(1))
    found = TrackedDetections(*person, np.array([7]), np.zeros(1), np.array([None]))
    labels = np.array(["car", "person", "person", "person"])
    proposals = Detections(np.array([box, beside, box, far]), np.linspace(0.9, 0.6, 4), labels)
    assert found.ids_at(proposals) == ["", "", "7", ""]
    assert TrackedDetections.empty().ids_at(proposals) == [""] * 4
