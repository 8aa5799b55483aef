"""What the benchmarks share: arguments, data, timing and the peers."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from tabulate import tabulate

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Image, Map
from visattn_ros.common.gaussian import bumps
from visattn_ros.common.images import size_of
from visattn_ros.common.opencv_hog import hog_descriptor
from visattn_ros.detectors.onnx_detector import OnnxDetector
from visattn_ros.evaluation.detection import match, recall_and_ap
from visattn_ros.io.labels.labelled import Labelled
from visattn_ros.io.labels.truth import Truth
from visattn_ros.io.messages.types import serialize, typestore
from visattn_ros.io.sources.source import Selection, SourceFrame

TURN = 15  # pictures
VIDEOS = ("mot16-09.mp4", "mot16-11b.mp4", "pets09.avi")
_PEERS = {"yolox": "yolox_nano.onnx", "pysaliency": "A checkout of akisatok/pySaliencyMap"}


def parser(doc: str | None, *peers: str, data: bool = True) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=doc)
    if data:
        made.add_argument("data", type=Path, help="The folder with scenes/, video/ and fixations/")
    for peer in peers:
        made.add_argument(f"--{peer}", type=Path, required=True, help=_PEERS[peer])
    return made


def labelled(
    path: Path, target: str = "person", stride: int = 1
) -> Iterator[tuple[SourceFrame, Truth]]:
    for frame, truth in Labelled(path, selection=Selection(stride=stride)):
        if truth and target in truth.labelled:
            yield frame, truth


def scenes(data: Path, size: tuple[int, int], stride: int = 8) -> list[Image]:
    return [cv2.resize(f.image, size) for f, _ in labelled(data / "scenes" / "test", stride=stride)]


def write_bag(path: Path, msgtype: str, stamped: Iterable[tuple[int, Any]]) -> None:
    """An MCAP bag of these messages on `/image`, each at its time in nanoseconds."""
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        topic = bag.add_connection("/image", msgtype, typestore=typestore())
        for stamp, message in stamped:
            bag.write(topic, stamp, serialize(message))


def race(
    runners: Mapping[str, tuple[Callable[[Image], Any], Sequence[Image]]], rounds: int = 3
) -> dict[str, tuple[float, float]]:
    """Median wall and mean CPU milliseconds. Runners take turns, so drift touches all alike."""
    wall: dict[str, list[float]] = {name: [] for name in runners}
    cpu = dict.fromkeys(runners, 0.0)
    for _ in range(rounds):
        for name, (run, images) in runners.items():
            run(images[0])
            cpu[name] -= time.process_time()
            for image in images:
                start = time.perf_counter()
                run(image)
                wall[name].append(time.perf_counter() - start)
            cpu[name] += time.process_time()
    return {n: (float(np.median(w)) * 1e3, cpu[n] / len(w) * 1e3) for n, w in wall.items()}


def timed(run: Callable[..., Any], *columns: Sequence[Any]) -> tuple[list[Any], float]:
    """The result for each row of arguments, and the mean CPU milliseconds of all threads."""
    start = time.process_time()
    results = list(map(run, *columns))
    return results, (time.process_time() - start) / len(results) * 1e3


def timed_in_turn(
    runs: Mapping[str, Callable[..., Any]], *columns: Sequence[Any]
) -> dict[str, tuple[list[Any], float]]:
    """`timed` for each. They take turns every few rows, so that drift touches all alike."""
    results: dict[str, list[Any]] = {name: [] for name in runs}
    cpu = dict.fromkeys(runs, 0.0)
    for first in range(0, len(columns[0]), TURN):
        for name, run in runs.items():
            found, mean = timed(run, *(column[first : first + TURN] for column in columns))
            results[name] += found
            cpu[name] += mean * len(found) / len(columns[0])
    return {name: (results[name], cpu[name]) for name in runs}


def people_rows(found: Sequence[Any], truths: Sequence[Truth], iou: float = 0.5) -> tuple[Any, int]:
    """Score and hit of each detected person, and the number of labelled ones."""
    rows = []
    for each, truth in zip(found, truths, strict=True):
        own, ignored = each.labels == "person", truth.boxes("person", ignored=True)
        rows.append(match(each.boxes[own], each.scores[own], truth.boxes("person"), ignored, iou))
    return np.vstack(rows), sum(len(truth.of("person")) for truth in truths)


def ap(found: Sequence[Any], truths: Sequence[Truth], iou: float = 0.5) -> float:
    return recall_and_ap(*people_rows(found, truths, iou), precision=0)[1]


def still_reported(
    found: Sequence[Any], alone: Sequence[Any], chosen: Callable[[Any], Any]
) -> float:
    """The share given, at IoU .4, of the lone detector's `chosen` boxes scored .6 or more."""
    kept = []
    for ours, theirs in zip(found, alone, strict=True):
        sure = theirs.where((theirs.scores >= 0.6) & chosen(theirs.labels))
        overlap = geometry.iou(sure.boxes, ours.boxes) * (sure.labels[:, None] == ours.labels)
        kept += list(overlap.max(axis=1, initial=0) >= 0.4)
    return float(np.mean(kept))


def show(
    title: str, rows: Sequence[Sequence[Any]], header: Sequence[str] = (), digits: int = 3
) -> None:
    print(f"\n{title}\n\n{tabulate(rows, header, 'github', f'.{digits}f')}", flush=True)


def any_size(path: Path, folder: str) -> Path:
    """A copy of a YOLOX model that takes every multiple of 32."""
    import onnx

    model = onnx.load(path)
    for axis, name in ((2, "height"), (3, "width")):
        model.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = name
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_param = "anchors"
    del model.graph.value_info[:]
    onnx.save(model, copy := Path(folder, path.name))
    return copy


def yolox(path: Path, threads: int = 2, confidence: float = 0.02) -> OnnxDetector:
    with tempfile.TemporaryDirectory() as folder:
        return OnnxDetector(any_size(path, folder), confidence=confidence, threads=threads)


def opencv_hog() -> Any:
    hog = hog_descriptor()
    hog.setSVMDetector(cv2.HOGDescriptor.getDefaultPeopleDetector())
    return hog


def box_map(boxes: Any, scores: Any, size: tuple[int, int]) -> Map:
    """Detections as a map: a Gaussian on each box, weighted by its score."""
    values = np.zeros((size[1] // 4, size[0] // 4), np.float32)
    for centre, spread, score in zip(
        geometry.centres(boxes) / 4, geometry.sizes(boxes) / 24 + 0.5, scores, strict=True
    ):
        across, down = (bumps(n, centre[i], spread[i]) for i, n in enumerate(values.shape[::-1]))
        np.maximum(values, score * np.outer(down, across), out=values)
    return values


def hog_map(image: Image) -> Map:
    """OpenCV's people detector on the doubled frame, as a map."""
    windows, margins = opencv_hog().detectMultiScale(
        cv2.resize(image, None, fx=2, fy=2), hitThreshold=-0.5, winStride=(8, 8), groupThreshold=0
    )
    return box_map(geometry.from_xywh(windows) / 2, np.exp(np.ravel(margins)), size_of(image))


def pysaliency(folder: Path) -> Callable[[Image], Map]:
    sys.path.insert(0, str(folder))
    cv2.waitKey = lambda _: -1  # it would sleep 10 ms a frame, which is not its work
    from pySaliencyMap import pySaliencyMap

    return lambda image: pySaliencyMap(*size_of(image)).SMGetSM(image)
