"""The model card that `visattn train` writes beside a model."""

import html
import re
from collections.abc import Callable, Iterable

from visattn_ros.attention.cues import CUES
from visattn_ros.attention.model import Model
from visattn_ros.evaluation.comparison import in_percent
from visattn_ros.evaluation.tables import Table, table
from visattn_ros.training.verdict import failures

CARD = "MODEL_CARD.md"
_COLUMNS = (
    "targets",
    "kept@5",
    "kept@10",
    "kept@20",
    "covered",
    "area",
    "presence_auc",
    "on_mask@5",
)


def _as_text(words: str) -> str:
    """The user's words, so that Markdown shows them as they are."""
    return re.sub(r"[\\|`*\[\]]", r"\\\g<0>", html.escape(" ".join(words.split()), quote=False))


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(_as_text, names))


def scores(model: Model, shown: Callable[[str], str] = str) -> Table:
    rows = {
        f"{shown(target)} ({kind})": figures
        for kind, targets in model.training["validation"].items()
        for target, figures in targets.items()
    }
    return table("## Scores on the validation part", rows, _COLUMNS, intervals=False)


def card(model: Model) -> str:
    facts = model.training
    sources = _listed(f"{name} ({count})" for name, count in facts["sources"].items())
    labels = {_as_text(target): counts for target, counts in facts["labels"].items()}
    weights = "; ".join(
        f"{kind} {in_percent(entry.weights)}" for kind, entry in model.features.items()
    )
    parts = [
        f"# Attention model for {_listed(model.targets)}",
        *(
            f"**Do not use the {kind} features for {_as_text(target)}: {sign} on validation.**"
            for kind, target, sign in failures(model)
        ),
        f"Fusion weights ({', '.join(CUES)}): {weights}.",
        "## Data",
        f"{facts['frames']['training']} frames for training and "
        f"{facts['frames']['validation']} for validation, from {sources}.",
        table("", labels, ("human-labelled", "model-labelled")).markdown(),
        f"Terms: {_as_text(facts['terms']) or 'not stated.'}",
    ]
    if facts["context_sources"]:
        parts.append(f"The context was fitted on {_listed(facts['context_sources'])} alone.")
    if network := facts.get("network"):
        parts.append(
            f"The fine network was trained for {network['steps']} steps and then on frames, and "
            f"the coarse one for {network['coarse_steps']}, from the base "
            f"{_as_text(network['base'])}, whose own data and terms carry over."
        )
        if network["distilled"]:
            parts.append("Both also learnt from facebook/dinov2-small, fine-tuned on this data.")
        if network["kept"]:
            parts.append(f"{_listed(network['kept'])} are kept from the base: see its card.")
    parts += [
        scores(model, _as_text).markdown(),
        "The weights and probabilities were fitted on the same part, and scores against "
        "model-labelled boxes measure agreement with that model. "
        "Check on other recordings with `visattn evaluate`.",
        "## Known failures",
        "Expect misses on views, light and objects unlike those in the data, and on targets under "
        "about 12 pixels at the working resolution. The model is not a safety function.",
    ]
    return "\n\n".join(parts) + "\n"
