"""`detector_node`: a plain detector, images in and detections out."""

import time
from typing import Any

from visattn_ros.common.arrays import Image
from visattn_ros.common.threads import ComputeSettings, limit_process, rest_opencv
from visattn_ros.detectors.settings import DetectorSettings, open_detector
from visattn_ros.io.messages import convert as messages
from visattn_ros.io.messages.types import DETECTIONS
from visattn_ros.nodes.support.base import FrameNode
from visattn_ros.nodes.support.stream import Stream


class DetectorNode(FrameNode):
    def __init__(self) -> None:
        super().__init__("detector")

    def load(self) -> None:
        settings, compute = self.settings[DetectorSettings], self.settings[ComputeSettings]
        limit_process(compute.threads)
        rest_opencv()
        self._detector = open_detector(settings, compute.threads, compute.device)
        self.facts["model"] = settings.detector

    def connect(self, stream: Stream) -> None:
        stream.add_output("detections", DETECTIONS)

    def process(self, stream: Stream, header: Any, image: Image) -> dict[str, float]:
        start = time.perf_counter()
        found = self._detector(image)
        seconds = time.perf_counter() - start
        stream.outputs["detections"].send(messages.detections(header, *found))
        return {"detector": seconds}
