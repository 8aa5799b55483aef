import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from strategies import box_lists

from visattn_ros.common import boxes as geometry
from visattn_ros.common.matching import UNMATCHED, best_pairs, distinct, greedy_match


@pytest.mark.parametrize(
    ("overlap", "columns"),
    [
        (np.zeros((0, 2)), []),
        (np.zeros((2, 0)), [UNMATCHED] * 2),
        ([[0.5, 0.0], [0.0, 0.49]], [0, UNMATCHED]),
        ([[0.6, 0.7], [0.1, 0.9]], [1, UNMATCHED]),
        ([[0.6, 0.7], [0.6, 0.9]], [1, 0]),
    ],
)
def test_rows_choose_in_order(overlap, columns):
    assert greedy_match(np.array(overlap), 0.5).tolist() == columns


@given(arrays(float, st.tuples(st.integers(0, 6), st.integers(0, 6)), elements=st.floats(0, 1)))
def test_no_column_is_taken_twice_and_no_pair_is_left_over(overlap):
    before = overlap.copy()
    columns = greedy_match(overlap, 0.3)
    matched = columns != UNMATCHED
    assert len(set(columns[matched])) == matched.sum()
    assert (overlap[matched, columns[matched]] >= 0.3).all()
    assert (np.delete(overlap[~matched], columns[matched], axis=1) < 0.3).all()
    assert np.array_equal(overlap, before)


@given(arrays(float, st.tuples(st.integers(0, 6), st.integers(0, 6)), elements=st.floats(0, 1)))
def test_best_pairs_are_one_to_one_and_leave_no_two_that_prefer_each_other(likeness):
    rows, columns = best_pairs(likeness, 0.3)
    assert len(set(rows)) == len(set(columns)) == len(rows)
    of_row, of_column = np.zeros(likeness.shape[0]), np.zeros(likeness.shape[1])
    of_row[rows] = of_column[columns] = likeness[rows, columns]
    assert (of_row[rows] >= 0.3).all()
    assert ((likeness < 0.3) | (likeness <= np.maximum.outer(of_row, of_column))).all()


@given(box_lists())
def test_distinct_boxes_overlap_little_and_each_other_one_repeats_a_better_one(boxes):
    kept = distinct(boxes, np.linspace(0.1, 0.9, len(boxes)), 0.4)
    overlap = geometry.iou(boxes, boxes)
    assert kept.tolist() == sorted(kept, reverse=True)
    assert np.triu(overlap[np.ix_(kept, kept)], 1).max(initial=0) <= 0.4001
    for dropped in set(range(len(boxes))) - set(kept):
        assert overlap[dropped, kept[kept > dropped]].max() > 0.3999
