"""CPU time to decode a frame, and to `visattn run` an input, beside another checkout's."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from common import parser, scenes, show, write_bag

from visattn_ros.io.messages import convert as messages
from visattn_ros.io.messages.types import message_class

ROUNDS, FRAMES = 5, 200
# Run in each checkout. Prints the CPU milliseconds of a frame, opening the input included.
READ = """
import importlib, itertools, json, pathlib, sys, time
files = pathlib.Path("visattn_ros").rglob("*.py")
(file,) = (f for f in files if "def open_source" in f.read_text())
open_source = importlib.import_module(".".join(file.with_suffix("").parts)).open_source
def read(path, most):
    start = time.process_time()
    count = sum(1 for _ in itertools.islice(open_source(pathlib.Path(path)), most))
    return (time.process_time() - start) / count * 1e3
print(json.dumps([(read(path, 1), read(path, int(sys.argv[1])))[1] for path in sys.argv[2:]]))
"""


def write_bags(data: Path, folder: Path) -> dict[str, Path]:
    header, picture = messages.header(0, "camera"), scenes(data, (640, 480), 1000)[0]
    grey = messages.image(header, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
    deep = (grey.data.astype("<u2") * 4).view(np.uint8)
    kinds = {
        "bgr8": messages.image(header, picture),
        "mono16": replace(grey, encoding="mono16", step=2 * grey.width, data=deep),
        "JPEG": message_class("sensor_msgs/CompressedImage")(
            header, "bgr8; jpeg compressed bgr8", cv2.imencode(".jpg", picture)[1]
        ),
    }
    for name, message in kinds.items():
        stamped = ((index * 10**8, message) for index in range(FRAMES))
        write_bag(folder / name, message.__msgtype__, stamped)
    return {f"640x480 {name} bag": folder / name for name in kinds}


def python(checkout: Path, *arguments: object) -> tuple[str, float]:
    """What it printed, and its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.check_output(
        [sys.executable, *map(str, arguments)],
        cwd=checkout,
        env={**os.environ, "PYTHONPATH": str(checkout)},
        stderr=subprocess.DEVNULL,
        text=True,
    )
    return printed, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


options = parser(__doc__)
options.add_argument("--against", type=Path, required=True, help="Another checkout")
arguments = options.parse_args()
data = arguments.data.resolve()
checkouts = {"this": Path(__file__).resolve().parents[1], "other": arguments.against.resolve()}
reading, running = defaultdict(list), defaultdict(list)
with tempfile.TemporaryDirectory() as folder:
    inputs = {
        **write_bags(data, Path(folder)),
        "JPEG folder": data / "scenes" / "test",
        "768x432 H.264": data / "video" / "room.mp4",
        "1080p H.264": data / "video" / "mot16-09.mp4",
    }
    for _ in range(ROUNDS):
        for which, checkout in checkouts.items():
            printed, _ = python(checkout, "-c", READ, FRAMES, *inputs.values())
            for name, milliseconds in zip(inputs, json.loads(printed), strict=True):
                reading[name, which].append(milliseconds)
        for name, path in inputs.items():
            for which, checkout in checkouts.items():
                part = ["--end", 8] * path.is_file()
                with tempfile.TemporaryDirectory() as out:
                    command = ["-m", "visattn_ros.cli.main", "run", path, "--out", out, *part]
                    running[name, which].append(python(checkout, *command)[1])
rows = [
    [name, *(np.median(times[name, which]) for times in (reading, running) for which in checkouts)]
    for name in inputs
]
show(f"Medians of {ROUNDS}", rows, ["", "ms a frame", "the other's", "run, s", "the other's"], 2)
