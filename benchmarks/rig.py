"""The other side of the ROS benchmarks: cameras and listeners, in a loopback-only namespace."""

import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from visattn_ros.common.arrays import Image
from visattn_ros.common.detections import Detector
from visattn_ros.io.messages import convert as messages
from visattn_ros.io.messages.encodings import decode
from visattn_ros.io.messages.types import DETECTIONS, IMAGE, deserialize, serialize
from visattn_ros.nodes.environment import large_image_settings, private_graph
from visattn_ros.nodes.support.pub_sub import ros_class


def isolate() -> None:
    """Start this script again with only a loopback interface, and the launch files' settings."""
    if [name for _, name in socket.if_nameindex()] != ["lo"] or "ISOLATED" not in os.environ:
        added = {**private_graph(os.environ), **large_image_settings(os.environ), "ISOLATED": "1"}
        script = ["sh", "-c", 'ip link set lo up && exec "$@"', "-", sys.executable, *sys.argv]
        os.execvpe(
            "unshare", ["unshare", "--net", "--map-root-user", *script], {**os.environ, **added}
        )


@contextmanager
def room_for_4k() -> Iterator[None]:
    """The profile that the manual gives a 4K camera. The nodes under test keep the usual one."""
    usual = {name: path for name, path in os.environ.items() if name.endswith("PROFILES_FILE")}
    with tempfile.TemporaryDirectory() as folder:
        for name, path in usual.items():
            roomy = Path(folder, name)
            roomy.write_text(Path(path).read_text().replace("33554432", "134217728"))
            os.environ[name] = str(roomy)
        yield
    os.environ.update(usual)


def packed(images: Sequence[Image]) -> list[bytes]:
    return [serialize(messages.image(messages.header(0, "camera"), image)) for image in images]


def megabytes(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / 1e6


def cpu_seconds(*nodes: "subprocess.Popen[bytes]") -> float:
    return sum(sum(psutil.Process(node.pid).cpu_times()[:2]) for node in nodes)


class Rig:
    def __init__(self) -> None:
        with room_for_4k():
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
            self.node = rclpy.create_node("rig")
        self.heard: dict[str, list[tuple[int, int]]] = defaultdict(list)  # stamp, arrival
        self.health: dict[str, dict[str, str]] = {}
        self._subscriptions: dict[str, Any] = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._note, 10)
        self._running = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self.node)
        while self._running:
            executor.spin_once(timeout_sec=0.2)

    def close(self) -> None:
        self._running = False
        self._thread.join()
        self.node.destroy_node()
        rclpy.shutdown()

    def _note(self, report: DiagnosticArray) -> None:
        for status in report.status:
            self.health[status.name] = {pair.key: pair.value for pair in status.values}

    def listen(self, topic: str) -> list[tuple[int, int]]:
        def hear(data: bytes) -> None:
            seconds, nanoseconds = struct.unpack_from("<iI", data, 4)
            self.heard[topic].append((seconds * 10**9 + nanoseconds, time.time_ns()))

        if topic not in self._subscriptions:
            self._subscriptions[topic] = self.node.create_subscription(
                ros_class(DETECTIONS), topic, hear, 100, raw=True
            )
        self.heard[topic].clear()
        return self.heard[topic]

    def slow_detector(self, detector: Detector, seconds: float) -> None:
        """Answer the mosaic node's looks, each after this long, as on a slow accelerator."""
        publisher = self.node.create_publisher(ros_class(DETECTIONS), "mosaic/image_detections", 10)
        worker = ThreadPoolExecutor(1)

        def answer(data: bytes, due: float) -> None:
            look = deserialize(data, IMAGE)
            reply = serialize(messages.detections(look.header, *detector(decode(look))))
            time.sleep(max(0, due - time.monotonic()))
            if self._running:
                publisher.publish(reply)

        def take(data: bytes) -> None:
            worker.submit(answer, data, time.monotonic() + seconds)

        self.node.create_subscription(ros_class(IMAGE), "mosaic/image", take, 10, raw=True)

    def camera(self, topic: str = "image") -> Any:
        return self.node.create_publisher(ros_class(IMAGE), topic, 5)

    def play(
        self, cameras: Sequence[Any], frames: Sequence[bytes], rate: float, count: int
    ) -> None:
        start = time.monotonic()
        for index in range(count):
            time.sleep(max(0, start + index / rate - time.monotonic()))
            for camera in cameras:
                send(camera, frames[index % len(frames)])

    def warm(self, cameras: Sequence[Any], frames: Sequence[bytes], topics: Sequence[str]) -> None:
        """Send frames until every topic answers, then forget the answers."""
        heard = [self.listen(topic) for topic in topics]
        wait(lambda: self.play(cameras, frames, 30, 1) or all(heard), 0.1)
        time.sleep(1)
        for each in heard:
            each.clear()


def send(camera: Any, frame: bytes) -> None:
    stamp = struct.pack("<iI", *divmod(time.time_ns(), 10**9))
    camera.publish(b"".join([frame[:4], stamp, memoryview(frame)[12:]]))


def wait(condition: Callable[[], Any], step: float = 0.02) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(step)


def latency(heard: Sequence[tuple[int, int]]) -> float:
    """Median milliseconds from the camera's stamp to the answer's arrival."""
    return float(np.median([arrival - stamp for stamp, arrival in heard])) / 1e6
