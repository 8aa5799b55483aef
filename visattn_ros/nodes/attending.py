"""What the attention and mosaic nodes share: a live `Attention`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from visattn_ros.attention import Attention
from visattn_ros.nodes.base import FrameNode
from visattn_ros.nodes.parameters import only
from visattn_ros.options import Settings
from visattn_ros.settings import AttentionSettings
from visattn_ros.threads import limit_process


class AttendingNode(FrameNode):
    attention: Attention

    def __init__(self, name: str, groups: Sequence[type[Settings]] = ()) -> None:
        super().__init__(name, [AttentionSettings, *groups])

    def load(self) -> None:
        settings = self.settings[AttentionSettings]
        limit_process(settings.threads)
        self.attention = Attention(**asdict(settings))
        self.facts["model"] = f"{settings.model or 'bundled'} ({settings.features})"

    def accept(self, changes: dict[str, Any]) -> None:
        if hasattr(self, "attention"):
            self.attention = self.attention.changed(**only(AttentionSettings, changes))
