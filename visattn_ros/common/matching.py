"""Pair boxes, or drop those that repeat others, by their overlap."""

import cv2
import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes

UNMATCHED = -1


def greedy_match(overlap: Array, least: float) -> Array:
    """Each row's column, or `UNMATCHED`. Rows choose in order, each the best that is still free."""
    free = overlap.copy()
    columns = np.full(len(overlap), UNMATCHED)
    for row in np.flatnonzero(overlap.max(axis=1, initial=0) >= least):
        column = free[row].argmax()
        if free[row, column] >= least:
            columns[row] = column
            free[:, column] = 0
    return columns


def best_pairs(likeness: Array, least: float) -> tuple[Array, Array]:
    """Rows and their columns, one to one. The most alike pair up first, whatever their order."""
    rows, columns = np.nonzero(likeness >= least)
    order = np.argsort(-likeness[rows, columns], kind="stable")
    column_of: dict[int, int] = {}
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in column_of and column not in column_of.values():
            column_of[row] = column
    return np.array(list(column_of), int), np.array(list(column_of.values()), int)


def distinct(boxes: Boxes, scores: Array, most_iou: float) -> Array:
    """Indices of the boxes that greedy non-maximum suppression keeps, best first."""
    xywh = np.concatenate([boxes[:, :2], geometry.sizes(boxes)], axis=1)
    return np.array(cv2.dnn.NMSBoxes(xywh.tolist(), scores.tolist(), 0, most_iou), int).ravel()
