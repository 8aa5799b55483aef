import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visattn_ros import Attention
from visattn_ros.attention.cues import close_ups
from visattn_ros.attention.frame import Frame
from visattn_ros.common import boxes as geometry
from visattn_ros.common.detections import Detections
from visattn_ros.common.upright import Upright, turned

SIZE = 640, 480
NEAR = 300, 40, 400, 440


def logits_of_white(strip):
    """8 for a white cell, and -8 for a black one."""
    cells = cv2.resize(strip[..., 0], None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    return cells / 16 - 8


def frame_with(box, rotation=0):
    image = np.zeros((*SIZE[::-1], 3), np.uint8)
    image[box[1] : box[3], box[0] : box[2]] = 255
    return Frame(Upright(turned(image, -rotation), rotation))


def proposed(frame, *boxes):
    in_cells = geometry.scale(geometry.as_boxes(boxes), frame.size, frame.grid)
    return Detections.of_label("person", in_cells, np.linspace(0.4, 0.2, len(boxes)))


@given(st.integers(0, 624), st.integers(0, 440), st.sampled_from([0, 90, 180, 270]))
def test_each_far_proposal_gets_the_score_of_its_own_place(x, y, rotation):
    real, false = (x, y, x + 16, y + 40), ((x + 312) % 624, y, (x + 312) % 624 + 16, y + 40)
    frame = frame_with(real, rotation)
    found = close_ups.rescored(proposed(frame, false, NEAR, real), frame, logits_of_white)
    assert np.array_equal(found.boxes, proposed(frame, false, real).boxes)
    assert found.scores[0] < 0.1 and found.scores[1] > 0.9


def test_only_the_best_few_are_enlarged_and_some_may_lie_outside_the_frame():
    frame = frame_with(NEAR)
    boxes = [(x, -90, x + 1, -89) for x in range(0, 900, 100)]
    found = close_ups.rescored(proposed(frame, *boxes), frame, logits_of_white)
    assert np.array_equal(found.boxes, proposed(frame, *boxes[:4]).boxes)


def test_a_near_proposal_keeps_its_score_and_a_far_one_does_not():
    frame, far = frame_with(NEAR), (0, 0, 16, 40)
    proposals = proposed(frame, far, NEAR)
    enlarged = close_ups.rescored(proposals, frame, logits_of_white)
    assert close_ups.best_score(proposals, enlarged) == pytest.approx(0.2)


def test_a_far_person_who_is_ignored_raises_no_presence(street, tmp_path):
    image = np.full((*SIZE[::-1], 3), 90, np.uint8)
    image[120:360, 160:480] = cv2.resize(street, (320, 240), interpolation=cv2.INTER_AREA)
    mask = np.zeros(SIZE[::-1], np.uint8)
    mask[170:310, 160:480] = 255
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    assert Attention()(image).presence["person"] > 0.5
    assert Attention(ignore=str(tmp_path / "mask.png"))(image).presence["person"] < 0.1
