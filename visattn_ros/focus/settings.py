"""The settings of `Focus`."""

from dataclasses import dataclass
from typing import Any

from visattn_ros.common.arrays import Size
from visattn_ros.common.settings import Settings, option


def _parse_canvas(value: Any) -> str:
    sides = [
        int(x) for x in (value.split("x") if isinstance(value, str) and value else value or ())
    ]
    if sides and (len(sides) != 2 or not 64 <= min(sides) <= max(sides) <= 4096):
        raise ValueError(value)
    return "x".join(map(str, sides))


@dataclass(frozen=True)
class MosaicSettings(Settings):
    """What fits the looks to a detector."""

    canvas: str = option(
        "",
        "The detector's input size, which every look then has; empty if it takes any size",
        parse=_parse_canvas,
        takes="empty, or WIDTHxHEIGHT with sides from 64 to 4096",
        live=True,
    )
    letterbox: str = option(
        "dark",
        "How the whole frame fills `canvas`; best as the detector would do it, `grey` for a YOLO",
        choices=("dark", "grey", "black", "stretch"),
        live=True,
    )
    enlarge_below: int = option(
        48,
        "Targets with fewer pixels than this in the whole-frame look are also shown enlarged",
        limits=(0, 1024),
        live=True,
    )
    target_size: int = option(
        96, "Pixels that a target's longer side gets in a tile", limits=(16, 1024), live=True
    )
    tile_score: float = option(0.002, "Targets scored lower get no tile", limits=(0, 1), live=True)
    max_zoom: float = option(1.6, "Most that a target is enlarged", limits=(0.1, 8), live=True)
    surround: float = option(
        0.7, "Room on each side of a target, as a share of its size", limits=(0, 2), live=True
    )

    @property
    def canvas_size(self) -> Size | None:
        width, _, height = self.canvas.partition("x")
        return (int(width), int(height)) if self.canvas else None

    @property
    def padding(self) -> int:
        """Pixels of the look that `surround` adds to a target's size, as context for small ones."""
        return 60


@dataclass(frozen=True)
class FocusSettings(MosaicSettings):
    schedule: str = option(
        "auto",
        "When the detector is asked: as needed, or about every frame that it has time for",
        choices=("auto", "every_frame"),
        live=True,
    )
    max_wait: float = option(
        1.0,
        "Seconds after which the whole frame is looked at, whatever attention thinks",
        limits=(0.01, 600),
        live=True,
    )
    effort: float = option(
        1.0,
        "Trades calls against accuracy: 1 allows about 3 looks a second, or 8 at a still",
        limits=(0.05, 20),
        live=True,
    )
    only_targets: bool = option(
        False,
        "Show only attention's targets, but for the `max_wait` looks; other classes get lost",
        live=True,
    )
    reply_timeout: float = option(
        2.0,
        "Seconds after which an unanswered look is given up, and the detections expire",
        limits=(0.01, 600),
        live=True,
    )

    @property
    def padding(self) -> int:
        """0 where the tiles' pixels are the whole cost: padding doubles them, for no more finds."""
        return 0 if self.only_targets and not self.canvas else super().padding
