"""`visattn run` on a bag: its speed beside decoding and the pipeline alone, and its memory."""

import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import cv2
import psutil
from common import parser, scenes, show, write_bag

from visattn_ros import Attention
from visattn_ros.io.messages import convert as messages
from visattn_ros.io.messages.encodings import decode
from visattn_ros.io.messages.types import deserialize, message_class, serialize


def run(bag: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of the whole command."""
    command = [sys.executable, "-m", "visattn_ros.cli.main", "run", bag, "--out", f"{bag}.out"]
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6


data, attention, rows = parser(__doc__).parse_args().data, Attention(threads=2), []
header, compressed = messages.header(0, "camera"), message_class("sensor_msgs/CompressedImage")
kinds = {
    "640x480 raw": (200, [messages.image(header, image) for image in scenes(data, (640, 480))]),
    "1080p JPEG": (
        100,
        [
            compressed(header, "jpeg", cv2.imencode(".jpg", image)[1])
            for image in scenes(data, (1920, 1080))
        ],
    ),
}
for name, (count, frames) in kinds.items():
    kind = frames[0].__msgtype__
    with tempfile.TemporaryDirectory() as folder:
        for length in (count, 10 * count):
            stamped = zip(range(0, length * 10**8, 10**8), cycle(frames))
            write_bag(Path(folder, str(length)), kind, stamped)
        (short_seconds, short_memory), (seconds, memory) = (
            run(Path(folder, str(n))) for n in (count, 10 * count)
        )
    stored, start = [serialize(frame) for frame in frames], time.perf_counter()
    for message in islice(cycle(stored), 10 * count):
        attention(decode(deserialize(message, kind)))
    alone = time.perf_counter() - start
    shares = alone / seconds, 0.9 * alone / (seconds - short_seconds)
    rows.append([name, 10 * count, 10 * count / seconds, *shares, short_memory, memory])
show(
    "Start-up included",
    rows,
    ["", "frames", "frames/s", "of the most possible", "without start-up", "MB at a tenth", "MB"],
    2,
)
