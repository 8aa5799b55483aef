"""One camera of a node: its inputs and outputs, and the warnings about them."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rclpy.node import Node

from visattn_ros.common.errors import VisattnError
from visattn_ros.io.messages.levels import Levels
from visattn_ros.io.messages.types import CAMERA_INFO, IMAGE_TYPES, deserialize
from visattn_ros.nodes.support.health import Health
from visattn_ros.nodes.support.pub_sub import Input, Output

_SILENCE_SECONDS = 3.0
_QUEUE = 2  # frames; DDS keeps room for each, which is 25 MB at 4K
_SEVERAL = 3  # frames, before they are said to get lost
_TRANSPORT_CURE = (
    "The camera is best effort, and large best-effort frames get lost in transport. On the "
    "publisher's side, use reliable QoS, or a Fast DDS profile with a larger shared-memory "
    "segment_size (see docs/troubleshooting.md)"
)


class Stream:
    def __init__(
        self, node: Node, camera: str, on_frame: Callable[["Stream", bytes, str], None]
    ) -> None:
        self._node, self.camera = node, camera
        self.health = Health()
        self.levels = Levels()
        self.outputs: dict[str, Output] = {}
        self.camera_info: Any = None
        self.listening = False
        self.error = ""  # of the node's own, for diagnostics
        self.figures: dict[str, str] = {}
        self._warned: set[str] = set()
        self._inputs: dict[Input, str] = {}
        # Each camera_info is small, and gets through where its frame does not.
        self._infos_since_frame = 0

        def take(data: bytes, msgtype: str) -> None:
            self._infos_since_frame = 0
            on_frame(self, data, msgtype)

        self.image = self.add_input("image", IMAGE_TYPES, take, _QUEUE)

    def add_input(
        self,
        name: str,
        types: tuple[str, ...],
        callback: Callable[[bytes, str], None],
        depth: int,
        feeds: str = "",
    ) -> Input:
        """A lazy node drops an input that `feeds` one output while that has no listener."""
        topic = f"{self.camera}/{name}".lstrip("/")
        if name.startswith("~/"):
            topic = self._private(name[2:])
        made = Input(self._node, topic, types, callback, depth)
        self._inputs[made] = feeds
        return made

    def add_output(self, name: str, msgtype: str, depth: int = 10) -> None:
        self.outputs[name] = Output(self._node, self._private(name), msgtype, depth)

    def follow_camera_info(self) -> None:
        def keep(data: bytes, msgtype: str) -> None:
            self._infos_since_frame += 1
            with suppress(VisattnError):
                self.camera_info = deserialize(data, msgtype)

        self.add_input("camera_info", (CAMERA_INFO,), keep, 1)

    def refresh(self, active: bool, lazy: bool) -> None:
        """Subscribe, unsubscribe or match the publishers anew, as needed."""
        wanted = active and (not lazy or any(o.listeners for o in self.outputs.values()))
        if not self.listening:
            self.health.last_frame = time.monotonic()
        self.listening = wanted
        for subscription, feeds in self._inputs.items():
            unheard = wanted and lazy and feeds and not self.outputs[feeds].listeners
            subscription.refresh(wanted and not unheard)

    def warning(self) -> str:
        """What is wrong with the input, if anything. Each kind of trouble is also logged, once."""
        kind, text = self._diagnose()
        self._warned &= {kind, "lossy"}
        if text and kind not in self._warned:
            self._warned.add(kind)
            self._node.get_logger().warning(text)
        return text

    def _diagnose(self) -> tuple[str, str]:
        image, dropped = self.image, self.health.dropped
        lost, dropped["in transport"] = image.lost - dropped["in transport"], image.lost
        silence = time.monotonic() - self.health.last_frame
        if not self.listening or silence < _SILENCE_SECONDS:
            if lost >= _SEVERAL and image.best_effort:
                return (
                    "lossy",
                    f"{image.lost} frames on {image.topic} never came. {_TRANSPORT_CURE}",
                )
            return self.error, self.error
        if image.publishers:
            text = f"No frames on {image.topic} for {silence:.0f} s, though it has a publisher."
            if image.best_effort and self._infos_since_frame >= _SEVERAL:
                return "all lost", f"{text} Its camera_info does come. {_TRANSPORT_CURE}"
            if image.best_effort and not self.health.received:
                text += ' Unless the camera is idle, see "Large images" in docs/troubleshooting.md'
            return "silent", text
        own = self._node.resolve_topic_name("~") + "/"
        topics = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if set(types) & set(IMAGE_TYPES)
            and not topic.startswith(own)
            and self._node.get_publishers_info_by_topic(topic)
        ]
        text = f"No frames: nothing publishes images on {image.topic}."
        return "absent", f"{text} Image topics: {', '.join(topics) or 'none'}"

    def close(self) -> None:
        self.refresh(active=False, lazy=False)
        for output in self.outputs.values():
            self._node.destroy_publisher(output.publisher)

    def _private(self, name: str) -> str:
        return "/".join(filter(None, ("~", self.camera, name)))
