"""A detector behind `Focus` on video: calls, accuracy and CPU time, beside the detector alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from common import VIDEOS, ap, labelled, parser, show, still_reported, timed, timed_in_turn
from matplotlib.figure import Figure

from visattn_ros import Attention, Focus, FocusedDetector, OnnxDetector
from visattn_ros.common.arrays import Image
from visattn_ros.common.detections import Detector
from visattn_ros.focus.baseline import FixedInterval
from visattn_ros.io.sources.inputs import open_source

LATE = 10  # frames that each look takes the detector
STARTS = (0, 5, 10, 15, 20)  # frames left out, which changes those that get a look
SIGNS_AT_A_START = 3
EFFORTS = (0.25, 0.5, 1, 2, 3)


@cache
def load(name: str) -> tuple[list[Image], list[float], list[Any]]:
    frames = list(labelled(arguments.data / "video" / name))
    return [f.image for f, _ in frames], [f.time for f, _ in frames], [truth for _, truth in frames]


@cache
def alone(name: str) -> list[Any]:
    return list(map(nano, load(name)[0]))


def answered_at_once(
    detector: Detector, images: Sequence[Image], times: Sequence[float]
) -> list[Any]:
    return list(map(FocusedDetector(detector, attention, video=True), images, times))


def answered_late(images: Sequence[Image], times: Sequence[float]) -> Iterator[Any]:
    """What is known when each frame comes, with one look at a time."""
    focus, due = Focus(attention, **nano.mosaic_settings), []
    for index, (image, time) in enumerate(zip(images, times, strict=True)):
        while due and due[0][0] <= index:
            look = due.pop(0)[1]
            focus.answer(look, *nano(look.image))
        for look in focus.see(image, time):
            due.append(((due[-1][0] if due else index) + LATE, look))
        yield focus.detections


def accuracy() -> None:
    rows, kept, legs = [], [], ([], [])
    for name in VIDEOS:
        images, times, truths = load(name)
        detect = FocusedDetector(nano, attention, video=True)
        ways = {"alone": lambda image, _: nano(image), "Focus": detect}
        lone, focused = timed_in_turn(ways, images, times).values()
        runs = {"alone": (*lone, 1.0), "Focus": (*focused, len(images) / detect.calls)}
        baseline = FixedInterval(nano, runs["Focus"][2])
        runs["baseline"] = *timed(baseline, images, times), len(images) / baseline.calls
        cv2.setNumThreads(1)
        resting = FocusedDetector(nano, attention, video=True)
        runs["Focus, OpenCV on one thread"] = *timed(resting, images, times), None
        cv2.setNumThreads(arguments.threads)
        runs["Focus, late"] = list(answered_late(images, times)), None, None
        for way, (found, cpu, saving) in runs.items():
            boxes = sum(len(each.scores) for each in found) / len(found)
            rows.append([name, way, saving, ap(found, truths), ap(found, truths, 0.75), boxes, cpu])
        if name.startswith("pets"):
            share = still_reported(runs["Focus"][0], runs["alone"][0], lambda x: x != "person")
            kept.append([f"{name}, other classes", share])
        else:
            low = [image[round(0.55 * len(image)) :] for image in images]
            found = answered_at_once(nano, low, times)
            lone = list(map(nano, low))
            share = still_reported(found, lone, lambda x: x == "person")
            legs = legs[0] + found, legs[1] + lone
            kept.append([f"{name}, people in the bottom 45%", share])
    kept.append(["both, people in the bottom 45%", still_reported(*legs, lambda x: x == "person")])
    show("People", rows, ["", "", "saving", "AP50", "AP75", "boxes a frame", "CPU ms"])
    show("Still reported", kept)


def losses_over_starts(
    follow: Callable[..., Iterable[Any]], name: str, lone: Sequence[Any], stride: int = 1
) -> list[float]:
    """The mean, least and most AP50 lost to the `lone` detections, and the mean AP75 lost.

    Every `stride`th frame is scored. Which frames get a look is partly luck, so this shows how far
    one run can be off.
    """
    losses = []
    for start in STARTS:
        images, times, truths = (column[start:] for column in load(name))
        found, truths = list(follow(images, times))[::stride], truths[::stride]
        theirs = lone[start // stride :]
        losses.append([ap(theirs, truths, iou) - ap(found, truths, iou) for iou in (0.5, 0.75)])
    at_50, at_75 = np.transpose(losses)
    return [at_50.mean(), at_50.min(), at_50.max(), at_75.mean()]


def starts() -> None:
    ways = {"Focus": partial(answered_at_once, nano), "Focus, late": answered_late}
    rows = [
        [name, way, *losses_over_starts(follow, name, alone(name))]
        for name in VIDEOS
        for way, follow in ways.items()
    ]
    show("AP50 lost, over several starts", rows, ["", "", "mean", "least", "most", "AP75"])


def stop_sign(side: int) -> tuple[Image, Image]:
    """A class that attention does not know: its picture, and its mask."""
    angles = np.arange(8) * np.pi / 4 + np.pi / 8
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) * 1.08
    image = np.zeros((400, 400, 3), np.uint8)
    for radius, colour in ((200, (245, 245, 245)), (186, (35, 30, 200))):
        cv2.fillPoly(image, [np.int32(200 + radius * corners)], colour)
    letters = np.zeros((100, 340), np.uint8)
    cv2.putText(letters, "STOP", (8, 88), cv2.FONT_HERSHEY_SIMPLEX, 3.6, 255, 14)
    x, y, width, height = cv2.boundingRect(letters)
    image[135:265, 45:355][cv2.resize(letters[y : y + height, x : x + width], (310, 130)) > 127] = (
        245
    )
    image = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
    return image, image.any(axis=2)


def entering() -> None:
    """A stop sign slides in from a side of the moving camera's view, after a second without it."""
    (images, times, _), rng, delays = load(VIDEOS[1]), np.random.default_rng(1), []
    for start in [*range(0, len(images) - 70, 10)] * SIGNS_AT_A_START:
        side, speed = int(rng.uniform(150, 300)), rng.uniform(12, 35)
        top, from_left, (sign, mask) = (
            int(rng.uniform(50, 1030 - side)),
            start % 20,
            stop_sign(side),
        )
        detect, first_alone = FocusedDetector(nano, attention, video=True), None
        for index in range(70):
            image, inside = images[start + index], int((index - 30) * speed)
            if inside > 0:
                image, left = image.copy(), inside - side if from_left else 1920 - inside
                low, high = max(left, 0), min(left + side, 1920)
                part = np.s_[:, low - left : high - left]
                image[top : top + side, low:high][mask[part]] = sign[part][mask[part]]
                if first_alone is None and "stop sign" in nano(image).labels:
                    first_alone = index
            if "stop sign" in detect(image, times[start + index]).labels or index == 69:
                delays += [] if first_alone is None else [(index - first_alone) / 30]
                break
    row = [len(delays), np.median(delays), np.mean(np.array(delays) <= 0.2), max(delays)]
    show("Seconds after the lone detector", [row], ["signs", "median", "within 0.2 s", "most"])


def idle() -> None:
    """A second is quiet if no pixel, at a quarter of the size, jumps in it or the one before."""
    rows = []
    for name in ("room.mp4", "car-park.mp4"):
        source = open_source(arguments.data / "video" / name)
        detect, looks, smalls = FocusedDetector(nano, attention, video=True), [], []
        for frame in source:
            detect(frame.image, frame.time)
            looks.append(detect.calls)
            smalls.append(cv2.resize(frame.image, None, None, 0.25, 0.25, cv2.INTER_AREA))
        step = round(source.rate)
        quiet = [
            looks[end] - looks[end - step]
            for end in range(2 * step, len(looks), step)
            if max(
                map(
                    np.max,
                    map(cv2.absdiff, smalls[end - 2 * step : end], smalls[end - 2 * step + 1 :]),
                )
            )
            < 40
        ]
        seconds = len(quiet) * step / source.rate
        rows.append([name, len(looks) / looks[-1], seconds, sum(quiet), sum(quiet) / seconds])
    show("Fixed cameras", rows, ["", "saving", "quiet seconds", "looks in them", "a second"], 2)


def detr() -> None:
    """The lone detector is scored on every fifth frame, and so is `Focus`, which sees them all."""
    from detr import Detr

    detector, rows = Detr(0.5), []
    for name in VIDEOS[:2]:
        images, times, truths = load(name)
        lone, lone_cpu = timed(detector, images[::5])
        detect = FocusedDetector(detector, attention, video=True)
        found, cpu = timed(detect, images, times)
        scores = ap(lone, truths[::5]), ap(found[::5], truths[::5])
        spread = losses_over_starts(partial(answered_at_once, detector), name, lone, stride=5)
        rows.append([name, *scores, len(images) / detect.calls, lone_cpu, cpu, *spread])
    headers = ["", "AP50 alone", "Focus", "saving", "CPU ms alone", "Focus"]
    show("DETR", rows, [*headers, "mean loss over starts", "least", "most", "AP75"])


def chart() -> None:
    figure = Figure((10, 3.1), layout="constrained")
    titles = "Fixed camera, 30 Hz", "Moving camera, 30 Hz", "Fixed camera, 10 Hz"
    for axes, name, title in zip(figure.subplots(1, 3), VIDEOS, titles, strict=True):
        (images, times, truths), points = load(name), []
        for effort in EFFORTS:
            detect = FocusedDetector(nano, attention, video=True, effort=effort)
            ours = ap(list(map(detect, images, times)), truths)
            baseline = FixedInterval(nano, len(images) / detect.calls)
            points.append(
                (
                    100 * detect.calls / len(images),
                    ours,
                    ap(list(map(baseline, images, times)), truths),
                )
            )
        calls, ours, plain = zip(*points, strict=True)
        axes.axhline(ap(alone(name), truths), color="black", lw=1, label="every frame")
        axes.plot(calls, plain, "s--", color="grey", ms=4, label="fixed interval and flow")
        axes.plot(calls, ours, "o-", ms=4, label="visattn_ros")
        axes.plot(
            *points[EFFORTS.index(1)][:2], "o", color="C0", ms=10, mfc="none", label="default"
        )
        axes.set(title=title, xlabel="detector calls (% of frames)", xlim=(0, None))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("AP50 of people")
    figure.axes[0].legend(loc="lower right")
    figure.savefig(arguments.chart, dpi=100)


PARTS = {part.__name__: part for part in (accuracy, starts, entering, idle, detr, chart)}
made = parser(__doc__, "yolox")
made.add_argument(
    "--only", nargs="+", choices=PARTS, default=["accuracy", "starts", "entering", "idle"]
)
made.add_argument("--threads", type=int, default=2)
made.add_argument("--model", default="", help="A model folder, in place of the bundled one")
made.add_argument("--chart", type=Path, default="calls.png", help="Where `chart` draws")
arguments = made.parse_args()
attention = Attention(threads=arguments.threads, model=arguments.model)
nano = OnnxDetector(arguments.yolox, confidence=0.25, threads=arguments.threads)
for part in arguments.only:
    PARTS[part]()
