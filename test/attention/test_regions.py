import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import box_lists

from visattn_ros.attention.regions import around, at_most, connected_parts, select
from visattn_ros.common import boxes as geometry
from visattn_ros.common.detections import Detections
from visattn_ros.common.merging import merge, merge_down_to


@given(box_lists())
def test_merging_keeps_every_box_and_leaves_nothing_to_save(boxes):
    merged, group = merge(boxes)
    assert np.allclose(geometry.share_inside(boxes, merged)[np.arange(len(boxes)), group], 1)
    assert geometry.areas(merged).sum() <= geometry.areas(boxes).sum()
    assert len(merge(merged)[0]) == len(merged)
    assert list(dict.fromkeys(group)) == list(range(len(merged)))


def test_a_large_box_takes_in_a_crowd():
    crowd = [(x, y, x + 3, y + 3) for x in range(0, 100, 10) for y in range(0, 100, 10)]
    merged, group = merge(geometry.as_boxes([*crowd, (0, 0, 100, 100)]))
    assert merged.tolist() == [[0, 0, 100, 100]] and not group.any()


@given(box_lists(), st.integers(1, 4))
def test_merging_down_keeps_every_box_within_the_limit(boxes, most):
    merged, group = merge_down_to(boxes, most)
    assert len(merged) <= most
    assert np.allclose(geometry.share_inside(boxes, merged)[np.arange(len(boxes)), group], 1)
    assert list(dict.fromkeys(group)) == list(range(len(merged)))


def test_merging_down_joins_the_nearest_boxes_first():
    row = geometry.as_boxes([(x, 0, x + 10, 10) for x in (0, 50, 62)])
    assert merge_down_to(row, 2)[0].tolist() == [[0, 0, 10, 10], [50, 0, 72, 10]]


@given(box_lists(), st.floats(0, 2))
def test_regions_hold_whole_targets_best_first(boxes, margin):
    regions = around(
        Detections.of_label("person", boxes, np.linspace(1, 0.1, len(boxes))), margin, (640, 480)
    )
    assert np.allclose(geometry.share_inside(boxes, regions.boxes).max(axis=1, initial=0), 1)
    assert np.array_equal(regions.boxes, geometry.clip(regions.boxes, (640, 480)))
    assert (np.diff(regions.scores) < 0).all()


def test_connected_parts_are_ranked_by_their_peaks():
    values = np.float32([[0.5, 0, 0, 0], [0, 0, 0.2, 0.9]])
    parts = connected_parts("tree", values > 0, values, (4, 2))
    assert parts.boxes.tolist() == [[2, 1, 4, 2], [0, 0, 1, 1]]


def test_boxes_merge_only_where_that_costs_no_more():
    beside, apart = ([[0, 0, 10, 10], [x, 0, x + 10, 10]] for x in (10, 11))
    assert merge(geometry.as_boxes(beside))[0].tolist() == [[0, 0, 20, 10]]
    assert merge(geometry.as_boxes(apart))[0].tolist() == apart
    assert merge(geometry.as_boxes(beside), np.array([1.0, 4.0]))[0].tolist() == beside


def test_the_margin_grows_with_size_and_score():
    def room(box, score, **more):
        found = Detections.of_label("person", geometry.as_boxes(box), np.array([score]))
        return box[0] - around(found, 0.2, (200, 200), **more).boxes[0, 0]

    assert room([50, 50, 54, 75], 1) == pytest.approx(3.5)
    assert room([50, 50, 54, 75], 0) == pytest.approx(0.875)
    assert room([50, 50, 51, 51], 1, finest_cell=0.25) == pytest.approx(0.575)


@pytest.mark.parametrize(
    ("box", "score", "selected"),
    [
        ([0, 0, 2, 2], 0.002, True),
        ([0, 0, 2, 2], 0.001, False),
        ([0, 0, 50, 50], 0.004, False),
        ([0, 0, 100, 100], 0.2, True),
        ([9.6, 0, 13, 5], 0.005, True),
        ([10, 0, 13, 5], 0.005, False),
        ([10, 0, 20, 5], 0.5, True),
    ],
)
def test_a_proposal_must_reach_the_mask_or_be_likely_and_be_worth_its_area(box, score, selected):
    mask = np.zeros((200, 200), bool)
    mask[:, :20] = True
    proposal = Detections.of_label("person", geometry.as_boxes(box), np.array([score]))
    assert len(select(proposal, mask, (100, 100), 0.002).boxes) == selected


def test_a_mask_that_a_crowd_overfills_holds_nobody_back():
    mask = np.zeros((200, 200), bool)
    mask[:, :10] = True
    boxes = geometry.as_boxes([*((x, 0, x + 3, 10) for x in range(0, 100, 4)), (50, 50, 53, 55)])
    crowd = Detections.of_label("person", boxes, np.array([0.9] * 25 + [0.005]))
    assert len(select(crowd, mask, (100, 100), 0.002).boxes) == 26
    assert len(select(crowd.where(slice(20, None)), mask, (100, 100), 0.002).boxes) == 5


@pytest.mark.parametrize(("confident", "held"), [(20, [True, False]), (5, [False, False])])
def test_past_the_limit_a_doubtful_region_is_merged_only_into_a_crowd(confident, held):
    boxes = geometry.as_boxes([(x, 0, x + 3, 10) for x in range(0, 10 * (confident + 2), 10)])
    regions = Detections.of_label("person", boxes, np.array([0.9] * confident + [0.05, 0.005]))
    kept = at_most(regions, confident).boxes
    assert len(kept) == confident
    assert list(geometry.share_inside(boxes, kept).max(axis=1) > 0.99) == [True] * confident + held


def test_after_a_fine_search_a_weak_proposal_must_be_smaller():
    weak = Detections.of_label("person", geometry.as_boxes([0, 0, 5, 8]), np.array([0.003]))
    mask = np.ones((200, 200), bool)
    assert [len(select(weak, mask, (100, 100), 0.002, cell).boxes) for cell in (1, 0.2)] == [1, 0]
