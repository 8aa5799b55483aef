"""What `Attention` returns."""

from dataclasses import dataclass

from visattn_ros.arrays import Array, Boxes, Map

SALIENT = "salient"  # the target of regions found by saliency alone


@dataclass(frozen=True)
class Proposals:
    """Likely targets, best first: the expected box of each, without margin and unmerged."""

    boxes: Boxes  # float, in the frame's pixels
    scores: Array
    targets: list[str]


@dataclass(frozen=True)
class Result:
    map: Map  # 0..1; the highest of the targets' maps
    mask: Array  # bool; the union of the targets' top shares
    boxes: Boxes  # int, in the frame's pixels, best first
    scores: Array
    targets: list[str]
    presence: dict[str, float]
    cues: dict[str, Map]  # each 0..1, of the map's shape
    maps: dict[str, Map]  # the fused map of each target
    proposals: Proposals
    seconds: dict[str, float]  # the time that each cue took
