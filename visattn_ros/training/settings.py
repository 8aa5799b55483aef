"""The settings of `visattn train`."""

import math
from dataclasses import dataclass
from typing import Any

from visattn_ros.attention.cues import FEATURES
from visattn_ros.common.settings import names, option
from visattn_ros.common.targets import parse_targets
from visattn_ros.io.labels.labelled import TruthSettings

IMAGENET = "imagenet"


def _parse_features(value: Any) -> tuple[str, ...]:
    if not names(value) or not set(names(value)) <= set(FEATURES):
        raise ValueError(value)
    return tuple(dict.fromkeys(names(value)))


def _parse_source_weights(value: Any) -> tuple[str, ...]:
    for entry in names(value):
        source, _, weight = entry.rpartition("=")
        if not source or not 0 < float(weight) < math.inf:
            raise ValueError(value)
    return names(value)


@dataclass(frozen=True)
class TrainingSettings(TruthSettings):
    targets: tuple[str, ...] = option(
        (),
        "What to learn; empty for all that the labels name",
        parse=parse_targets,
        takes="names, with commas",
    )
    areas: tuple[str, ...] = option(
        ("tree",),
        "Targets that are stretches of the picture, and are learnt from outlines",
        parse=parse_targets,
        takes="names, with commas",
    )
    features: tuple[str, ...] = option(
        ("network",),
        "The feature models to fit",
        parse=_parse_features,
        takes=f"any of {', '.join(FEATURES)}, with commas",
    )
    window_targets: tuple[str, ...] = option(
        (),
        "The targets that `hog` and `boosted` learn; empty for all but the areas",
        parse=parse_targets,
        takes="names, with commas",
    )
    base: str = option(
        "",
        "What the networks start from: a model folder, `imagenet`, or empty for the bundled one",
    )
    add: bool = option(False, "Keep the base's targets just as they are, and add `targets` to them")
    steps: int = option(
        1500,
        "The fine network's steps on small crops; a third as many on frame-sized ones follow",
        limits=(1, 1e7),
    )
    coarse_steps: int = option(0, "The coarse network's; 0 for a third as many", limits=(0, 1e7))
    batch: int = option(16, "Crops in a step; a GPU takes 128 or more", limits=(2, 1024))
    distil: bool = option(
        False, "Train a large network first, and let both networks learn from it too. Slow on a CPU"
    )
    leave_out: tuple[str, ...] = option(
        (),
        "Sources not to learn from, and `.txt` files that list such pictures, one on each line",
        parse=names,
        takes="names and paths, with commas",
    )
    source_weights: tuple[str, ...] = option(
        (),
        "How much a source's pictures count, for the networks and the calibration, if not 1",
        parse=_parse_source_weights,
        takes="SOURCE=NUMBER, with commas; each number above 0",
    )
    context_sources: tuple[str, ...] = option(
        (),
        "The sources like your camera, to fit the context, `hog` and `boosted` on; empty for all",
        parse=names,
        takes="names, with commas",
    )
    teacher: str = option(
        "",
        "Learn from a detector, not from labels: `hog`, an ONNX file, or a Detection2DArray topic",
    )
    teacher_score: float = option(
        0.5,
        "The teacher's detections scored lower count as neither target nor background",
        limits=(0, 1),
    )
    terms: str = option("", "The data's origin and licence, for the model card")

    @property
    def weight_by_source(self) -> dict[str, float]:
        entries = (entry.rpartition("=") for entry in self.source_weights)
        return {source: float(weight) for source, _, weight in entries}
