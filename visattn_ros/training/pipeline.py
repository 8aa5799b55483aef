"""From labelled frames to a model: features, context, tuning and scores."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from visattn_ros.attention.cues.network import COARSE_FILE, FINE_FILE
from visattn_ros.attention.model import Model
from visattn_ros.attention.pipeline import Attention
from visattn_ros.evaluation.scoring import score
from visattn_ros.evaluation.summary import summarise
from visattn_ros.io.sources.source import SourceFrame
from visattn_ros.training.examples import Example, evenly
from visattn_ros.training.paper import boosted, hog
from visattn_ros.training.paper.context import fit_context
from visattn_ros.training.plan import Plan
from visattn_ros.training.tuning import tune

_MOST_SCANNED = 60  # validation frames with a target, for the slow sliding-window features


def train(plan: Plan, work: Path) -> Model:
    """Progress is kept under `work`, and taken up again if the data and settings are the same."""
    settings, model = plan.settings, plan.start()
    work = work / _fingerprint(plan)
    work.mkdir(exist_ok=True)
    for kind in settings.features:
        finished = work / kind
        if not finished.exists():
            part = Model(model.targets, model.areas, files=dict(model.files))
            _fit_features(kind, plan, part, work)
            part.save(unfinished := Path(mkdtemp(dir=work)))
            unfinished.rename(finished)
        model.files |= Model.load(finished).files
    fit_context(plan.like_the_camera(plan.training), plan.learnt, model)
    figures = {kind: _tune_and_score(kind, plan, model) for kind in settings.features}
    model.training = _record(plan) | {"validation": figures}
    return model


def _fit_features(kind: str, plan: Plan, model: Model, work: Path) -> None:
    if kind != "network":
        fit_target = {"boosted": boosted.fit_target, "hog": hog.fit_target}[kind]
        for target in plan.learnt_by(kind):
            fit_target(plan.like_the_camera(plan.training), target, model)
        return
    from visattn_ros.training.network.fit import Recipe, fit_network  # the only user of PyTorch

    settings = plan.settings
    for file, steps in plan.steps.items():
        recipe = Recipe(
            coarse=file == COARSE_FILE,
            steps=steps,
            batch=settings.batch,
            base=plan.base,
            keep=settings.add,
            distil=settings.distil,
            source_weights=settings.weight_by_source,
        )
        checkpoint = (work / file).with_suffix(".pt")
        model.files[file] = fit_network(plan.training, model, recipe, checkpoint)


def _tune_and_score(kind: str, plan: Plan, model: Model) -> dict[str, Any]:
    targets, validation = plan.learnt_by(kind), plan.validation
    if kind != "network":
        validation = evenly(
            plan.like_the_camera(validation), targets, _MOST_SCANNED, and_without=True
        )
    tune(model, kind, targets, validation, plan.settings.weight_by_source)
    frames = ((SourceFrame(e.image, i, str(i)), e.truth) for i, e in enumerate(validation))
    attention = Attention(targets, model=model, features=kind)
    summary = summarise([score("validation", frames, attention)])
    return {target: values["all"] for target, values in summary["targets"].items()}


def _fingerprint(plan: Plan) -> str:
    settings, base = plan.settings, plan.base
    recipe = settings.add, settings.source_weights, settings.context_sources
    digest = hashlib.sha256(repr((plan.learnt, plan.learnt_by("hog"), settings.areas)).encode())
    digest.update(repr((plan.steps, settings.batch, settings.distil, recipe)).encode())
    digest.update(base.files.get(FINE_FILE, b"") if base else b"")
    for example in plan.training:
        digest.update(example.image[::16, ::16].tobytes())
        digest.update(repr((example.truth.labels, sorted(example.truth.labelled))).encode())
    return digest.hexdigest()[:16]


def _record(plan: Plan) -> dict[str, Any]:
    """How the model was made, for its manifest and card."""
    settings, examples = plan.settings, [*plan.training, *plan.validation]
    record = {
        "frames": {"training": len(plan.training), "validation": len(plan.validation)},
        "sources": dict(Counter(example.truth.source or "unnamed" for example in examples)),
        "labels": {target: _origins(examples, target) for target in plan.learnt},
        "terms": settings.terms,
        "context_sources": list(settings.context_sources),
    }
    if "network" in settings.features:
        record["network"] = {
            "base": Path(settings.base).name or "bundled",
            "steps": plan.steps[FINE_FILE],
            "coarse_steps": plan.steps.get(COARSE_FILE, 0),
            "batch": settings.batch,
            "distilled": settings.distil,
            "source_weights": settings.weight_by_source,
            "kept": plan.kept,
        }
    return record


def _origins(examples: Sequence[Example], target: str) -> dict[str, int]:
    by_human = Counter(label.human for example in examples for label in example.truth.of(target))
    return {"human-labelled": by_human[True], "model-labelled": by_human[False]}
