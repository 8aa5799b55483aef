"""What the attention and mosaic nodes share: a live `Attention` for each camera."""

from dataclasses import asdict
from typing import Any

from visattn_ros.attention.pipeline import Attention
from visattn_ros.attention.settings import AttentionSettings
from visattn_ros.common.threads import limit_process, rest_opencv
from visattn_ros.nodes.settings import NodeSettings
from visattn_ros.nodes.support.base import FrameNode
from visattn_ros.nodes.support.parameters import only
from visattn_ros.nodes.support.stream import Stream


class AttendingNode(FrameNode):
    def __init__(self, name: str) -> None:
        self._attentions: dict[str, Attention] = {}  # by camera; "" has the node's own settings
        super().__init__(name)

    def load(self) -> None:
        settings = self.settings[AttentionSettings]
        limit_process(settings.threads)
        self._attentions = self._for_cameras(Attention(**asdict(settings)), {})
        rest_opencv()
        self.facts["model"] = f"{settings.model or 'bundled'} ({settings.features})"

    def attention_of(self, stream: Stream) -> Attention:
        return self._attentions[stream.camera]

    def accept(self, changes: dict[str, Any]) -> None:
        if self._attentions:
            shared = self._attentions[""].changed(**only(AttentionSettings, changes))
            self._attentions = self._for_cameras(shared, changes)

    def _for_cameras(self, shared: Attention, changes: dict[str, Any]) -> dict[str, Attention]:
        cameras = self.settings[NodeSettings].cameras
        own = {name: shared.changed(**self.settings.of_camera(name, changes)) for name in cameras}
        return {"": shared, **own}
