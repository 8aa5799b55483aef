"""Draw the figures that detectors.py kept: python curves.py OUT.png 'A title.json' ..."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

from visattn_ros.evaluation.plots import draw_detector

out, *files = map(Path, sys.argv[1:])
rows = -(-len(files) // 3)
figure = Figure((11, 3.1 * rows), layout="constrained")
for index, file in enumerate(files, 1):
    axes = figure.add_subplot(rows, 3, index, title=file.stem)
    draw_detector(axes, json.loads(file.read_text()), "recall")
figure.savefig(out, dpi=90)
