"""`attention_node`: frames in; the map, mask, regions and presence out."""

from typing import Any

from visattn_ros.attention.settings import MOST_REGIONS
from visattn_ros.attention.stream import AttentionStream
from visattn_ros.common.arrays import Image
from visattn_ros.io.messages.convert import NANOSECONDS, stamp_of
from visattn_ros.io.messages.topics import TOPICS, Attended
from visattn_ros.io.messages.types import IMAGE
from visattn_ros.nodes.support.attending import AttendingNode
from visattn_ros.nodes.support.pub_sub import HAS_VISION_MSGS, VISION_MSGS_CURE
from visattn_ros.nodes.support.stream import Stream


class AttentionNode(AttendingNode):
    def __init__(self) -> None:
        self._attending: dict[str, AttentionStream] = {}
        self._superseded: dict[str, int] = {}  # by camera, when its last frame was taken up
        super().__init__("attention")
        if not HAS_VISION_MSGS:
            self.get_logger().warning(
                "vision_msgs is missing, so ~/regions and ~/presence are not published; "
                f"~/roi has the regions. On a full ROS 2, {VISION_MSGS_CURE}"
            )

    def connect(self, stream: Stream) -> None:
        self._attending[stream.camera] = AttentionStream(self.attention_of(stream))
        self._superseded[stream.camera] = 0
        stream.follow_camera_info()
        for name, topic in TOPICS.items():
            if HAS_VISION_MSGS or not topic.msgtype.startswith("vision_msgs"):
                depth = MOST_REGIONS if name == "roi" else 3 if topic.msgtype == IMAGE else 10
                stream.add_output(name, topic.msgtype, depth)

    def process(self, stream: Stream, header: Any, image: Image) -> dict[str, float]:
        attend = self._attending[stream.camera]
        attend.attention = self.attention_of(stream)
        before, now = self._superseded[stream.camera], stream.health.dropped["superseded"]
        self._superseded[stream.camera] = now
        time = stamp_of(header) / NANOSECONDS
        result = attend(image, time, dropped=now - before, waited=stream.health.is_behind)
        attended = Attended(header, image, stream.camera_info, result)
        for name, output in stream.outputs.items():
            if output.listeners:
                for message in TOPICS[name].build(attended):
                    output.send(message)
        return attended.result.seconds
