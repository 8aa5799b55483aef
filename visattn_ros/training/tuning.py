"""Fit fusion weights and probabilities on the validation part."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from tqdm import tqdm

from visattn_ros.attention.calibration import (
    Calibration,
    close_up_inputs,
    presence_inputs,
    region_inputs,
)
from visattn_ros.attention.cues import PAPER_WEIGHTS, close_ups
from visattn_ros.attention.fusion import fuse
from visattn_ros.attention.model import FeatureModel, Model
from visattn_ros.attention.pipeline import Attention, Observation
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array
from visattn_ros.evaluation import measures
from visattn_ros.evaluation.comparison import WEIGHTS
from visattn_ros.evaluation.detection import judge
from visattn_ros.io.labels.truth import Truth
from visattn_ros.training.examples import Example

Sample = tuple[Array, float]  # inputs with the outcome last, and a weight
_CANDIDATES = (
    *WEIGHTS,
    {"features": 0.85, "context": 0.15, "saliency": 0.0},
    {"features": 1.0, "context": 0.0, "saliency": 0.0},
)
_CLEARLY = 0.01  # of the targets kept, and two standard errors as well


def tune(
    model: Model,
    kind: str,
    targets: Sequence[str],
    validation: Sequence[Example],
    source_weights: Mapping[str, float],
) -> None:
    """Calibrate these targets for this kind of features. A kind that is new gets weights too."""
    is_new = kind not in model.features
    entry = model.features.setdefault(kind, FeatureModel(PAPER_WEIGHTS, {}))
    entry.calibration |= dict.fromkeys(targets, Calibration())
    attention = Attention(targets, model=model, features=kind)
    kept: list[Array] = []
    frames: dict[str, list[Sample]] = {target: [] for target in targets}
    enlarged: dict[str, list[Sample]] = {target: [] for target in targets}
    proposals: dict[str, list[Sample]] = {target: [] for target in targets}
    for example in tqdm(validation, f"tuning {kind}", mininterval=2):
        seen, truth = attention.observe(example.image), example.truth
        weight = source_weights.get(truth.source, 1.0)
        for target in (target for target in targets if target in truth.labelled):
            frames[target] += [(row, weight) for row in _frame_rows(seen, truth, target)]
            enlarged[target] += [(row, weight) for row in _close_up_rows(seen, truth, target)]
            proposals[target] += [(row, weight) for row in _proposal_rows(seen, truth, target)]
            if is_new and truth.of(target) and target not in model.areas:
                kept.append(_kept_by_candidate(seen, truth, target))
    if is_new:
        entry.weights = _weights(kept)
    for target in targets:
        presence, region = _logistic(frames[target], True), _logistic(proposals[target], False)
        close_up = _logistic(enlarged[target], True) if enlarged[target] else []
        entry.calibration[target] = Calibration(presence, region, close_up)


def _kept_by_candidate(seen: Observation, truth: Truth, target: str) -> Array:
    cues, centres = seen.maps(target), geometry.centres(truth.boxes(target))
    ranked = (measures.ranks(fuse(cues, w, "product"), centres, seen.size) for w in _CANDIDATES)
    return np.column_stack([measures.kept(each, 5) for each in ranked])


def _weights(rows: Sequence[Array]) -> dict[str, float]:
    """The paper's weights, unless others clearly keep more targets in the top 5%."""
    if not rows:
        return PAPER_WEIGHTS
    kept = np.vstack(rows)
    gains = kept - kept[:, [_CANDIDATES.index(PAPER_WEIGHTS)]]
    best = gains.mean(axis=0).argmax()
    clear = gains[:, best].mean() > max(_CLEARLY, 2 * gains[:, best].std() / np.sqrt(len(gains)))
    return _CANDIDATES[best] if clear else PAPER_WEIGHTS


def _frame_rows(seen: Observation, truth: Truth, target: str) -> list[Array]:
    evidence = seen.evidence["features"][target]
    if not seen.seconds or not (truth.of(target) or truth.absent(target)):  # flat, or in doubt
        return []
    inputs = presence_inputs(evidence.raw_scores(), evidence.whole_frame)
    return [np.append(inputs, bool(truth.of(target)))]


def _close_up_rows(seen: Observation, truth: Truth, target: str) -> list[Array]:
    evidence = seen.evidence["features"][target]
    proposals, enlarged = evidence.proposals_in_cells, evidence.enlarged_in_cells
    if proposals is None or enlarged is None or not (truth.of(target) or truth.absent(target)):
        return []
    close_score = close_ups.best_score(proposals, enlarged)
    inputs = close_up_inputs(proposals.scores, evidence.whole_frame, close_score)
    return [np.append(inputs, bool(truth.of(target)))]


def _proposal_rows(seen: Observation, truth: Truth, target: str) -> list[Array]:
    in_cells = seen.evidence["features"][target].proposals_in_cells
    if in_cells is None:
        return []
    boxes = geometry.scale(in_cells.boxes, seen.grid, seen.size)
    hits, counted = judge(boxes, truth.boxes(target), truth.boxes(target, True), 0.3)
    return list(np.column_stack([region_inputs(in_cells), hits])[counted])


def _logistic(samples: Sequence[Sample], balanced: bool) -> list[float]:
    """Coefficients that predict the outcomes. On little data they change little."""
    if len({row[-1] for row, _ in samples}) < 2:
        return list(Calibration().presence)
    rows, weights = map(np.array, zip(*samples, strict=True))
    inputs, outcome = rows[:, :-1], rows[:, -1]
    raw = np.eye(inputs.shape[1])[0]  # the raw score as it is
    if balanced:
        share = np.average(outcome, weights=weights)
        weights = weights * 0.5 / np.where(outcome, share, 1 - share)

    def loss(coefficients: Array) -> float:
        errors = np.logaddexp(0, (1 - 2 * outcome) * (inputs @ coefficients))
        return float(weights @ errors + ((coefficients - raw) ** 2).sum() / 2)

    bounds = [(0.1, None), (0, None), *[(None, None)] * (len(raw) - 2)]
    return minimize(loss, raw, bounds=bounds).x.round(4).tolist()
