"""The nodes over real DDS: latency, drops, memory, overload, cameras, starts and the chain."""

import signal
import subprocess
import time
from itertools import islice

import cv2
import numpy as np
import psutil
from common import VIDEOS, labelled, parser, scenes
from rig import Rig, cpu_seconds, isolate, latency, megabytes, packed, wait

from visattn_ros import Attention, AttentionStream, OnnxDetector
from visattn_ros.common.arrays import Image
from visattn_ros.nodes.support.process import node_process

QUIET = ["--log-level", "error"]
REGIONS = "attention/regions"


def moving_frames(size: tuple[int, int]) -> list[Image]:
    """A camera's frames, forth and back: the walk through a mall, or a pan over a drone's view."""
    if size[0] > 1920:
        view = next(labelled(arguments.data / "drone"))[0].image
        frames = [np.roll(view, 12 * index, axis=1) for index in range(30)]
    else:
        video = labelled(arguments.data / "video" / VIDEOS[1])
        frames = [cv2.resize(frame.image, size) for frame, _ in islice(video, 150)]
    return frames + frames[-2:0:-1]


def steady() -> None:
    attention = Attention(threads=2)
    for size, rate in (((640, 480), 30), ((1920, 1080), 30), ((3840, 2160), 15)):
        images, library, stream = moving_frames(size), [], AttentionStream(attention)
        for index, image in enumerate(images[:120]):  # paced: an idle core is slower to start
            time.sleep(0.02)
            start = time.perf_counter()
            stream(image, index / rate)
            library.append(time.perf_counter() - start)
        with node_process("attention", {}, QUIET) as node:
            rig.warm([camera], frames := packed(images), [REGIONS])
            started = time.time_ns()
            rig.play([camera], frames, rate, 15 * rate)
            time.sleep(1.2)
            heard, own = rig.heard[REGIONS], rig.health["/attention: image"]["latency p50 (ms)"]
            later = sum(stamp >= started + 10**9 for stamp, _ in heard)
            print(
                f"{size} at {rate} Hz: {len(heard)} of {15 * rate} frames, "
                f"{later} of {14 * rate} after the first second, "
                f"{megabytes(node.pid):.0f} MB; own latency {own} ms, "
                f"the library's {np.median(library) * 1e3:.2f} ms; "
                f"camera to listener {latency(heard):.1f} ms; "
                f"idle {psutil.Process(node.pid).cpu_percent(2):.1f}% of a core"
            )


def overload() -> None:
    with node_process("attention", {"features": "boosted"}, QUIET):
        rig.warm([camera], vga, [REGIONS])
        rig.play([camera], vga, 2, 8)
        unloaded = float(rig.health["/attention: image"]["features time (ms)"])
        rig.play([camera], vga, rate := 15_000 / unloaded, round(rate * 20))
        health = rig.health["/attention: image"]
        p99, frame = float(health["latency p99 (ms)"]), float(health["features time (ms)"])
        print(
            f"Overload at {rate:.0f} Hz: p99 {p99:.0f} ms, "
            f"{p99 / frame:.2f} times a frame's {frame:.0f} ms"
        )


def cameras() -> None:
    names = ["a", "b", "c", "d"]
    publishers, topics = (
        [rig.camera(f"{n}/image") for n in names],
        [f"attention/{n}/regions" for n in names],
    )
    with node_process("attention", {"cameras": names}, QUIET) as node:
        rig.warm(publishers, vga, topics)
        rig.play(publishers, vga, 15, 300)
        time.sleep(0.5)
        print(
            f"Four cameras at 15 Hz: {[len(rig.heard[t]) for t in topics]} of 300 frames, "
            f"{megabytes(node.pid):.0f} MB"
        )


def starts() -> None:
    ready, gone, faults = [], [], 0
    for count in range(50):
        heard, start = rig.listen(REGIONS), time.monotonic()
        with node_process("attention", {}, stderr=subprocess.PIPE) as node:
            wait(lambda heard=heard: rig.play([camera], vga, 30, 1) or heard, 0.03)
            ready.append(time.monotonic() - start)
            node.send_signal((signal.SIGINT, signal.SIGTERM)[count % 2])
            faults += b"Traceback" in node.communicate(timeout=10)[1] or node.returncode != 0
            gone.append(time.monotonic() - start - ready[-1])
    print(
        f"50 starts: first regions after {np.median(ready):.2f} s (at most {max(ready):.2f}), "
        f"exit within {max(gone):.2f} s, {faults} faults, "
        f"{len(psutil.Process().children(recursive=True))} strays"
    )


def chain() -> None:
    frames = packed(moving_frames((1920, 1080)))

    def measure(name: str, topic: str, *nodes: subprocess.Popen[bytes]) -> None:
        rig.warm([camera], frames, [topic])
        start = cpu_seconds(*nodes)
        rig.play([camera], frames, 30, 450)
        time.sleep(0.1)
        heard, cpu = rig.heard[topic], (cpu_seconds(*nodes) - start) / 450 * 1e3
        once_known = (len(heard) - 1) / (heard[-1][0] - heard[0][0]) * 1e9
        print(
            f"1080p at 30 Hz, {name}: {len(heard) / 15:.1f} Hz, "
            f"{once_known:.1f} Hz from the first answer on, {latency(heard):.1f} ms, "
            f"{cpu:.1f} ms of CPU a frame in the nodes"
        )

    wiring = ["-r", "image:=mosaic/image", "-r", "~/detections:=mosaic/image_detections", *QUIET]
    nano, fitted = (
        {"detector": str(arguments.yolox), "confidence": 0.25},
        {"canvas": "416x416", "letterbox": "grey"},
    )
    with node_process("detector", nano, QUIET) as detector:
        measure("YOLOX-nano alone", "detector/detections", detector)
    with node_process("mosaic", fitted, QUIET) as mosaic:
        with node_process("detector", nano, wiring) as detector:
            measure("behind the mosaic node", "mosaic/detections", mosaic, detector)
        rig.slow_detector(OnnxDetector(arguments.yolox, confidence=0.25, threads=1), 0.3)
        measure("the mosaic node, with answers after 300 ms", "mosaic/detections", mosaic)


PARTS = {part.__name__: part for part in (steady, overload, cameras, starts, chain)}
made = parser(__doc__, "yolox")
made.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
arguments = made.parse_args()
isolate()
rig, vga = Rig(), packed(scenes(arguments.data, (640, 480)))
camera = rig.camera()
for name in arguments.only:
    PARTS[name]()
rig.close()
