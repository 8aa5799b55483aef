"""Combine the cues' maps, and find the top share of the result."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from visattn_ros.arrays import Array, Map

CUE_NAMES = ("features", "context", "saliency")  # the order of the weights
PAPER_WEIGHTS = (0.60, 0.25, 0.15)
# In a product, context and saliency count as at least this, so neither can veto a clear target.
FLOOR = 0.2
_TINY = 1e-30


def unit_range(values: Map) -> Map:
    """Scaled to 0..1. A flat map becomes zeros."""
    low, high = cv2.minMaxLoc(values)[:2]
    if high - low < 1e-9:
        return np.zeros(values.shape, np.float32)
    return (values - np.float32(low)) / (np.float32(high) - np.float32(low))


def fuse(maps: Sequence[Map], weights: Sequence[float], method: str) -> Map:
    """One 0..1 map from the 0..1 maps of `CUE_NAMES`."""
    features, context, saliency = maps
    a, b, c = (float(weight / sum(weights)) for weight in weights)
    if method == "sum":
        return unit_range(a * features + b * context + c * saliency)
    context, saliency = (cv2.log(FLOOR + (1 - FLOOR) * cue) for cue in (context, saliency))
    logs = cv2.addWeighted(context, b, saliency, c, 0) + a * cv2.log(features + _TINY)
    return unit_range(cv2.exp(logs))


def top_share(values: Map, percent: float) -> Array:
    """A mask of exactly the highest `percent` of the cells (at least one).

    Ties are settled in a fixed scattered order, which favours no part of the frame.
    """
    flat = values.ravel()
    count = max(1, round(flat.size * percent / 100))
    threshold = np.partition(flat, -count)[-count]
    mask = flat >= threshold
    surplus = np.count_nonzero(mask) - count
    if surplus:
        order = _scattered(flat.size)
        mask[order[flat[order] == threshold][:surplus]] = False
    return mask.reshape(values.shape)


@lru_cache(maxsize=8)
def _scattered(size: int) -> Array:
    return np.random.default_rng(0).permutation(size)
