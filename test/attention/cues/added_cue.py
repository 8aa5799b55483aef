"""Adds a fourth cue as a developer would, and prints what became of it. Run by a test."""

import json

import numpy as np

from visattn_ros.attention import cues
from visattn_ros.attention.cues.base import Evidence


class Rightmost:
    def __init__(self, resources):
        pass

    def __call__(self, frame, targets):
        columns, rows = frame.grid
        ramp = np.tile(np.arange(columns, dtype=np.float32), (rows, 1))
        return dict.fromkeys(targets, Evidence(ramp))


def main():
    cues.CUES["rightmost"] = cues.CueKind(Rightmost, 0.5, 0.2)
    cues.PAPER_WEIGHTS["rightmost"] = 0.5  # as it is made from `CUES`

    from planted import planted, scene

    from visattn_ros.attention.calibration import Calibration
    from visattn_ros.evaluation.comparison import WEIGHTS
    from visattn_ros.evaluation.scoring import score
    from visattn_ros.evaluation.summary import summarise
    from visattn_ros.io.labels.truth import Label, Truth
    from visattn_ros.io.messages.topics import TOPICS
    from visattn_ros.io.sources.source import SourceFrame

    left, right = (16, 96, 32, 112), (304, 96, 320, 112)
    unsure = Calibration(presence=(0, 0, -5))  # a likely target would not need the mask
    image, attention = scene(person=[left, right]), planted(calibration=unsure, top_percent=0.25)
    truth = Truth((Label("person", right),), frozenset(["person"]))
    scores = score("", [(SourceFrame(image, 0, ""), truth)], attention, compare=True)
    outcome = {
        "cues": list(attention(image).cues),
        "found": attention(image).proposals.boxes.tolist(),
        "found without": len(attention.changed(weights="1-1-1-0")(image).proposals.boxes),
        "compared": list(summarise([scores])["targets"]["person"]["maps"]),
        "weights tried": [weights["rightmost"] for weights in WEIGHTS],
        "topics": list(TOPICS),
    }
    print(json.dumps(outcome))


if __name__ == "__main__":
    main()
