"""The attention node's outputs. A bag written by `visattn run` holds the same messages."""

from collections.abc import Callable
from typing import Any, NamedTuple

from visattn_ros.arrays import Image
from visattn_ros.frame import size_of
from visattn_ros.fusion import CUE_NAMES
from visattn_ros.io import messages
from visattn_ros.io.message_types import CAMERA_INFO, CLASSIFICATION, DETECTIONS, IMAGE
from visattn_ros.overlay import overlay, to_mono8
from visattn_ros.result import Result


class Attended(NamedTuple):
    header: Any
    image: Image
    camera_info: Any
    result: Result


class Topic(NamedTuple):
    msgtype: str
    build: Callable[[Attended], list[Any]]


def _cue(name: str) -> Topic:
    return Topic(
        IMAGE,
        lambda x: (
            [messages.image(x.header, to_mono8(x.result.cues[name]))]
            if name in x.result.cues
            else []
        ),
    )


# In the order of publishing: what detectors wait for comes first.
TOPICS = {
    "regions": Topic(
        DETECTIONS,
        lambda x: [
            messages.detections(x.header, x.result.boxes, x.result.scores, x.result.targets)
        ],
    ),
    "roi": Topic(
        CAMERA_INFO,
        lambda x: messages.region_infos(x.header, x.result.boxes, size_of(x.image), x.camera_info),
    ),
    "presence": Topic(
        CLASSIFICATION, lambda x: [messages.classification(x.header, x.result.presence)]
    ),
    "map": Topic(IMAGE, lambda x: [messages.image(x.header, to_mono8(x.result.map))]),
    "mask": Topic(IMAGE, lambda x: [messages.image(x.header, to_mono8(x.result.mask))]),
    **{f"cues/{name}": _cue(name) for name in CUE_NAMES},
    "overlay": Topic(IMAGE, lambda x: [messages.image(x.header, overlay(x.image, x.result))]),
}
