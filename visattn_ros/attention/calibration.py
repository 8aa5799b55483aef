"""From a feature model's raw scores to probabilities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array
from visattn_ros.common.detections import Detections


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-logits, 30)))


def logit(probability: Array | float) -> Array:
    bounded = np.minimum(np.maximum(probability, 1e-3), 1 - 1e-3)
    return np.log(bounded / (1 - bounded))


def presence_inputs(scores: Array, whole_frame: Sequence[float] = ()) -> Array:
    """What a frame's presence is judged by: its best raw score, the sum of its best few, and
    the cue's verdicts on the whole frame."""
    best = scores[:8].tolist() or [0.0]
    return np.array([logit(best[0]), math.log(sum(best) + 1e-3), 1.0, *whole_frame])


def close_up_inputs(scores: Array, whole_frame: Sequence[float], close_score: float) -> Array:
    """Those of presence, and the best raw score of what was seen from close by."""
    return presence_inputs(scores, (*whole_frame, float(logit(close_score))))


def region_inputs(proposals_in_cells: Detections) -> Array:
    """What each proposal is judged by: its own raw score, the best one in its frame, its size."""
    inputs = np.ones((len(proposals_in_cells.scores), 4))
    inputs[:, 0] = logit(proposals_in_cells.scores)
    inputs[:, 1] = inputs[:1, 0]
    inputs[:, 3] = np.log1p(geometry.areas(proposals_in_cells.boxes))
    return inputs


@dataclass(frozen=True)
class Calibration:
    """Logistic coefficients for the three sets of inputs above. Raw scores come best first.

    Format 1 has three coefficients for each; an input without one counts for nothing.
    """

    presence: Sequence[float] = (1.0, 0.0, 0.0)
    region: Sequence[float] = (1.0, 0.0, 0.0)
    close_ups: Sequence[float] = ()  # without these, close-ups count for nothing

    def __post_init__(self) -> None:
        if min(len(self.presence), len(self.region)) < 3:
            raise ValueError("a calibration has too few values")
        if not np.isfinite([*self.presence, *self.region, *self.close_ups]).all():
            raise ValueError("a calibration holds a value that is not finite")

    def of_frame(
        self, scores: Array, whole_frame: Sequence[float] = (), close_score: float | None = None
    ) -> float:
        if close_score is None or not self.close_ups:
            return float(_logistic(presence_inputs(scores, whole_frame), self.presence))
        inputs = close_up_inputs(scores, whole_frame, close_score)
        return float(_logistic(inputs, self.close_ups))

    def of_proposals(self, proposals_in_cells: Detections) -> Array:
        return _logistic(region_inputs(proposals_in_cells), self.region)


def _logistic(inputs: Array, coefficients: Sequence[float]) -> Array:
    count = min(inputs.shape[-1], len(coefficients))
    return sigmoid(inputs[..., :count] @ coefficients[:count])
