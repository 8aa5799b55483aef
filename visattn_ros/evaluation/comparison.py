"""The paper's comparison (its section 7.1), beside two maps that never look at the frame."""

from collections.abc import Sequence

import numpy as np

from visattn_ros.arrays import Map
from visattn_ros.fusion import CUE_NAMES, fuse

WEIGHTS = ((85, 10, 5), (60, 25, 15), (40, 35, 25), (40, 25, 35))
BAND_HEIGHT = 0.57  # from the top; where people are on average in the bundled model's training data
AS_SET = "as set"


def fixed_band(shape: tuple[int, ...], height: float = BAND_HEIGHT) -> Map:
    return np.repeat(_bell(shape[0], height)[:, None], shape[1], axis=1)


def baselines(shape: tuple[int, ...]) -> dict[str, Map]:
    centre = np.outer(_bell(shape[0], 0.5), _bell(shape[1], 0.5))
    return {"fixed band": fixed_band(shape), "centre prior": centre}


def variants(cues: Sequence[Map]) -> dict[str, Map]:
    """Every compared map, from one set of cues in the order of `CUE_NAMES`."""
    fused = {
        f"{'-'.join(map(str, weights))} {method}": fuse(cues, weights, method)
        for weights in WEIGHTS
        for method in ("sum", "product")
    }
    return dict(zip(CUE_NAMES, cues, strict=True)) | fused | baselines(cues[0].shape)


def _bell(length: int, centre: float) -> Map:
    return np.exp(-(((np.arange(length) + 0.5) / length - centre) ** 2) / (2 * 0.25**2))
