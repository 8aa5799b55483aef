"""Shape the networks' heat, so that the map's top share holds as many objects as it can."""

import cv2
import numpy as np

from visattn_ros.attention.calibration import sigmoid
from visattn_ros.attention.cues.base import is_peak
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Map
from visattn_ros.common.detections import Detections
from visattn_ros.common.gaussian import bumps

# Between these logs of an object's area in cells, its heat falls by this power of the area. Any
# further, and a large object that the network is unsure of would sink into the background.
_SMALL, _LARGE, _THINNING = 1.5, 3.0, 0.3
_CLEAR = 0.3  # heat from which a peak keeps its height; weaker ones come and go with noise


def of_centres(cells: Array) -> Map:
    """One target's heat. A larger object's is spread wider, so its flanks count for less."""
    heat, log_area = sigmoid(cells[0]), cells[3] + cells[4]
    thinned = heat * np.exp(-_THINNING * (log_area.clip(_SMALL, _LARGE) - _SMALL))
    return np.where(is_peak(heat, _CLEAR), heat, thinned)


def sharpened(heat: Map) -> Map:
    """At twice the size, with each peak's flanks lowered, so that a crowd fits in the top share."""
    heat = cv2.resize(heat, None, fx=2, fy=2)
    return heat * heat / (cv2.dilate(heat, np.ones((5, 5), np.uint8)) + 1e-12)


def stamp(heat: Map, large: Detections) -> None:
    """Mark large objects with compact bumps, so that one cannot fill the whole top share."""
    if len(large.scores):
        centres = geometry.centres(large.boxes)
        spreads = np.clip(geometry.sizes(large.boxes) * 0.06, 0.8, 1.6)
        across = bumps(heat.shape[1], centres[:, 0], spreads[:, 0])
        down = bumps(heat.shape[0], centres[:, 1], spreads[:, 1])
        down, across = (down * large.scores[:, None]).astype(np.float32), across.astype(np.float32)
        for column, row in zip(down, across, strict=True):
            np.maximum(heat, column[:, None] * row, out=heat)
