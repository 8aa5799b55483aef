"""Non-maximum suppression within each class, for layouts that answer at every anchor."""

import cv2
import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Size
from visattn_ros.common.detections import Detections
from visattn_ros.common.matching import distinct
from visattn_ros.detectors.layouts.turned import upright_boxes

_OVERLAP = 0.45  # the IoU of YOLOX's own demo
_APART = 4.0  # input lengths between the classes, so that they do not suppress each other


def non_max_suppression(
    centres: Array, sizes: Array, chances: Array, size: Size, angles: Array | None = None
) -> Detections:
    """Each anchor's likeliest class, without the repeats. `angles` turn the boxes, in radians."""
    scores, classes = chances.max(axis=1), chances.argmax(axis=1)
    boxes = (
        geometry.from_centres(centres, sizes)
        if angles is None
        else upright_boxes(centres, sizes, angles)
    )
    found = Detections(boxes, scores, classes)
    if len(scores) < 2 or not np.isfinite(scores).all():
        return found
    shifts = classes[:, None] * _APART * max(size)
    if angles is None:
        return found.where(distinct(boxes + shifts, scores, _OVERLAP))
    columns = (centres + shifts).tolist(), sizes.tolist(), np.degrees(angles).tolist()
    kept = cv2.dnn.NMSBoxesRotated(list(zip(*columns, strict=True)), scores.tolist(), 0, _OVERLAP)
    return found.where(np.array(kept, int).ravel())
