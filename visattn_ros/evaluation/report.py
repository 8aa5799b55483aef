"""One self-contained HTML page about an evaluation."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Template

from visattn_ros.evaluation.gallery import worst
from visattn_ros.evaluation.plots import plots
from visattn_ros.evaluation.scoring import Scores
from visattn_ros.evaluation.tables import notes, tables


def render(results: Mapping[str, Any], inputs: Sequence[Scores]) -> str:
    page = Path(__file__).with_name("report.html.j2").read_text("utf-8")
    return Template(page, autoescape=True).render(
        results=results,
        notes=notes(results),
        tables=tables(results),
        plots=list(plots(results, inputs)),
        misses=worst([miss for scores in inputs for miss in scores.gallery.misses]),
        base64=lambda data: b64encode(data).decode(),
    )
