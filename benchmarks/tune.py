"""`visattn tune`: its predicted saving against the node's, its time, and its memory."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import psutil
from common import parser, show, write_bag
from rig import Rig, isolate, wait

from visattn_ros.io.messages import convert as messages
from visattn_ros.io.messages.types import message_class
from visattn_ros.io.sources.inputs import open_source
from visattn_ros.io.sources.source import Selection
from visattn_ros.nodes.launch_plan import PlannedNode, plan_launch
from visattn_ros.nodes.support.process import node_process

MALL = "mot16-11b.mp4"  # 15 s of 1080p at 30 Hz from a moving camera: the costliest to follow
COMPRESSED = message_class("sensor_msgs/CompressedImage")


class Run(NamedTuple):
    found: dict[str, Any]
    wall: float
    cpu: float
    megabytes: float


def tune(recording: Path) -> Run:
    out = recording.with_suffix(".out")
    command = [sys.executable, "-m", "visattn_ros.cli.main", "tune", recording, "--out", out]
    command += ["--detector", arguments.yolox, "--threads", arguments.threads]
    start, before, peak = time.perf_counter(), psutil.Process().cpu_times(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            peak = max(peak, child.memory_info().rss)
            time.sleep(0.05)
    assert child.returncode == 0
    after = psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system - before.children_user
    found = json.loads((out / "results.json").read_text())["detector"]
    print(found["verdict"], flush=True)
    return Run(found, time.perf_counter() - start, cpu - before.children_system, peak / 1e6)


def jpegs(video: str, width: int, selection: Selection) -> Iterator[Any]:
    for frame in open_source(arguments.data / "video" / video, selection):
        zoom = width / frame.image.shape[1]
        small = cv2.resize(frame.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        yield cv2.imencode(".jpg", small)[1]


def jpeg_bag(path: Path, frames: Iterable[Any], rate: float) -> Path:
    def stamped() -> Iterator[tuple[int, Any]]:
        for index, jpeg in enumerate(frames):
            stamp = round((1 + index / rate) * 1e9)
            yield stamp, COMPRESSED(messages.header(stamp, "camera"), "jpeg", jpeg)

    write_bag(path, COMPRESSED.__msgtype__, stamped())
    return path


def node_figures(bag: Path) -> dict[str, str]:
    """The mosaic node's diagnostics, once the nodes of `detect.launch.py` have played the bag."""

    def start(node: PlannedNode) -> Any:
        wiring = [x for old, new in node.remappings.items() for x in ("-r", f"{old}:={new}")]
        return node_process(node.kind, node.parameters, [*wiring, "--log-level", "error"])

    params = bag.with_suffix(".out") / "params.yaml"
    *nodes, camera = plan_launch("detect", {"params_file": str(params), "bag": str(bag)}).nodes
    rig = Rig()
    rig.listen("mosaic/detections")
    with ExitStack() as running:
        for node in nodes:
            running.enter_context(start(node))
        wait(lambda: len(rig.health) >= len(nodes))
        assert running.enter_context(start(camera)).wait() == 0
        time.sleep(2)  # for the next diagnostics
        figures = next(each for each in rig.health.values() if "detector calls" in each)
    rig.close()
    return figures


def saving(folder: Path) -> None:
    rows = []
    for video, width, rate, end in (
        (MALL, 640, 30, 0),
        ("pets09.avi", 768, 10, 30),
        ("car-park.mp4", 768, 12.5, 0),
    ):
        bag = jpeg_bag(folder / Path(video).stem, jpegs(video, width, Selection(end=end)), rate)
        found = tune(bag).found
        figures = node_figures(bag)
        predicted, made = found["saving"]["value"], found["frames"] / int(figures["detector calls"])
        counts = found["frames"], figures["frames processed"], found["calls_on_all_frames"]
        error = 100 * (predicted / made - 1)
        rows.append([video, *counts, figures["detector calls"], predicted, made, error])
    header = ["frames", "node's", "calls", "node's", "verdict's saving", "node's", "error (%)"]
    show("The saving that tune predicts, and the node's on the same bag", rows, header, 1)


def minute(folder: Path) -> None:
    """The video four times over, without encoding it again."""
    source, looped = str(arguments.data / "video" / MALL), folder / "minute.mp4"
    with av.open(looped, "w") as output:
        for turn in range(4):
            with av.open(source) as video:
                own = video.streams.video[0]
                stream = output.streams[0] if turn else output.add_stream_from_template(own)
                for packet in video.demux(own):
                    if packet.dts is not None:
                        packet.pts += turn * own.duration
                        packet.dts += turn * own.duration
                        packet.stream = stream
                        output.mux(packet)
    run = tune(looped)
    header = ["frames", "wall (s)", "CPU (s)", "peak (MB)"]
    show("A minute of 1080p", [[run.found["frames"], *run[1:]]], header, 0)


def memory(folder: Path) -> None:
    """On few and small frames, which is quicker, and hides no growth behind the frames' size."""
    frames, rows = list(jpegs(MALL, 384, Selection(stride=10))), []
    for minutes in (1, 10):
        run = tune(jpeg_bag(folder / f"m{minutes}", islice(cycle(frames), 180 * minutes), 3))
        rows.append([minutes, run.found["frames"], run.megabytes])
    show("Memory, at 384x216 and 3 Hz", rows, ["minutes", "frames", "peak (MB)"], 0)


PARTS = {part.__name__: part for part in (saving, minute, memory)}
made = parser(__doc__, "yolox")
made.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
made.add_argument("--threads", default="0", help="1 wastes no CPU time on a busy machine")
arguments = made.parse_args()
if "saving" in arguments.only:
    isolate()
for name in arguments.only:
    with tempfile.TemporaryDirectory() as temporary:
        PARTS[name](Path(temporary))
