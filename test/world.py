"""A made-up world for `Focus`: coloured blocks on green ground, and a detector of those colours.

The planted attention knows red blocks as people and blue ones as cars. It does not know kites.
"""

from functools import cache

import cv2
import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.detections import Detections
from visattn_ros.common.upright import Upright
from visattn_ros.focus.view import View

CHANNELS = {"car": 0, "kite": 1, "person": 2}
SIZE = 320, 256


@cache
def _ground(seed):
    noise = np.random.default_rng(seed).integers(0, 120, (100, 200), np.uint8)
    return cv2.resize(noise, None, fx=12, fy=12, interpolation=cv2.INTER_CUBIC)


def frame(pan=0, size=SIZE, ground=0, plain=False, **boxes):
    """The view from `pan` pixels to the right. Boxes are in the frame, and may leave it."""
    image = np.zeros((size[1], size[0], 3), np.uint8)
    image[..., 1] = _ground(ground)[: size[1], pan : pan + size[0]]
    for label, (x0, y0, x1, y1) in boxes.items():
        block = np.zeros((y1 - y0, x1 - x0, 3), np.uint8)
        pattern = _ground(9)[: 2 * len(block) : 2, : 2 * (x1 - x0) : 2]
        block[..., CHANNELS[label]] = 255 if plain else 255 - pattern // 2
        left, right = max(x0, 0), min(x1, size[0])
        if left < right:
            image[y0:y1, left:right] = block[:, left - x0 : right - x0]
    return image


def detector(image, least=14):
    """Blocks with both sides of at least `least` pixels."""
    boxes, labels = [], []
    for label, channel in CHANNELS.items():
        stats = cv2.connectedComponentsWithStats(np.uint8(image[..., channel] > 160))[2]
        for x, y, width, height, _ in stats[1:].tolist():
            if min(width, height) >= least:
                boxes.append((x, y, x + width, y + height))
                labels.append(label)
    return boxes, [0.9] * len(boxes), labels


def box_at(x, y=100, width=40, height=60):
    return x, y, x + width, y + height


def found(*boxes, label="person", score=0.9):
    return Detections.of_label(label, geometry.as_boxes(boxes), np.full(len(boxes), score))


def view(time, **boxes):
    return View.of(Upright(frame(**boxes)), time)


def play(focus, frames, delay=0, start=0.0, detect=detector):
    """Each frame's detections at 30 Hz, and the numbers of the frames that were looked at."""
    results, looked, waiting = [], [], []
    for index, image in enumerate(frames):
        for look in focus.see(image, start + index / 30):
            looked.append(index)
            waiting.append((index + delay, look))
        while waiting and waiting[0][0] <= index:
            look = waiting.pop(0)[1]
            focus.answer(look, *detect(look.image))
        results.append(focus.detections)
    return results, looked
