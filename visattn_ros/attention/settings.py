"""The settings of `Attention`."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from visattn_ros.attention.cues import CUES, FEATURES
from visattn_ros.common.settings import option
from visattn_ros.common.targets import parse_targets
from visattn_ros.common.threads import ComputeSettings

MOST_REGIONS = 256


def _parse_weights(value: Any) -> tuple[float, ...] | str:
    if value is None or (isinstance(value, str) and value == "model"):
        return "model"
    if isinstance(value, Mapping):
        value = [value[name] for name in CUES]
    weights = tuple(map(float, re.split("[-,]", value) if isinstance(value, str) else value))
    if len(weights) != len(CUES) or min(weights) < 0 or not 0 < sum(weights) < math.inf:
        raise ValueError(value)
    return weights


def _parse_resolution(value: Any) -> int:
    if float(value) != 0 and float(value) not in range(64, 4609):
        raise ValueError(value)
    return int(float(value))


def _parse_rotation(value: Any) -> int:
    if float(value) not in (0, 90, 180, 270):
        raise ValueError(value)
    return int(float(value))


@dataclass(frozen=True)
class AttentionSettings(ComputeSettings):
    targets: tuple[str, ...] = option(
        ("person",),
        "What to look for; `none` gives saliency alone",
        parse=parse_targets,
        takes="names from the model, as a list or with commas",
        live=True,
    )
    features: str = option("network", "The target feature model", choices=tuple(FEATURES))
    fusion: str = option(
        "product", "How the weighted cues are combined", choices=("product", "sum"), live=True
    )
    weights: tuple[float, ...] | str = option(
        "model",
        "Weights of features, context and saliency; `model` takes the model's own",
        parse=_parse_weights,
        takes="`model`, or three numbers of 0 or more that are not all 0, such as 60-25-15",
        live=True,
    )
    top_percent: float = option(
        5.0, "Share of the map in each target's mask", limits=(0.01, 100), live=True
    )
    min_score: float = option(
        0.002,
        "Regions scored lower are dropped; large ones need more than this",
        limits=(0, 1),
        live=True,
    )
    margin: float = option(
        0.45, "Room on each side of a target, as a share of its size", limits=(0, 2), live=True
    )
    max_regions: int = option(
        64,
        "Most regions in one frame; past it, likely ones are merged",
        limits=(1, MOST_REGIONS),
        live=True,
    )
    min_size: int = option(
        16,
        "Targets are searched for down to this many of the frame's pixels, with `network` features",
        limits=(8, 4096),
        live=True,
    )
    resolution: int = option(
        0,
        "Search with as many pixels as a 4:3 picture of this width; 0 to follow `min_size`",
        parse=_parse_resolution,
        takes="0, or a whole number from 64 to 4608",
    )
    rotation: int = option(
        0,
        "Degrees by which frames must be turned clockwise to be upright",
        parse=_parse_rotation,
        takes="0, 90, 180 or 270",
        live=True,
    )
    ignore: str = option(
        "", "A picture that is white where the frames are to be ignored; empty for none", live=True
    )
    model: str = option("", "A model folder; empty for the bundled model")

    @property
    def weights_by_cue(self) -> dict[str, float]:
        """Empty where the model's own are meant."""
        return {} if isinstance(self.weights, str) else dict(zip(CUES, self.weights, strict=True))
