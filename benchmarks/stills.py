"""A detector behind `Focus` on unrelated pictures: street scenes, and 4K pictures from a drone."""

from functools import partial
from typing import Any

import cv2
import numpy as np
from common import (
    ap,
    labelled,
    parser,
    people_rows,
    show,
    still_reported,
    timed,
    timed_in_turn,
    yolox,
)

from visattn_ros import Attention, FocusedDetector, OnnxDetector
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Image
from visattn_ros.common.detections import Detections
from visattn_ros.common.images import size_of
from visattn_ros.common.upright import turned, turned_boxes
from visattn_ros.evaluation import measures
from visattn_ros.evaluation.detection import at_scale, recall_and_ap

SCALES = (0.75, 1, 1.25, 1.5, 2)
SLICE, OVERLAP = 624, 0.2


def load(name: str) -> tuple[list[Image], list[Any]]:
    frames = list(labelled(arguments.data / name))
    return [frame.image for frame, _ in frames], [truth for _, truth in frames]


def streets() -> None:
    images, truths = load("scenes/test")
    detect = FocusedDetector(nano, attention)
    runs = timed_in_turn({"alone": nano, "Focus": detect}, images)
    (alone, lone_cpu), (found, cpu) = runs.values()
    kept = still_reported(found, alone, lambda labels: labels != "")
    rows = [
        ["alone", 1, ap(alone, truths), lone_cpu],
        ["Focus", detect.calls / len(images), ap(found, truths), cpu, kept],
    ]
    show("Street scenes, fixed input", rows, ["", "calls", "AP50", "CPU ms", "still reported"])


def only_targets() -> None:
    (images, truths), free = load("scenes/test"), yolox(arguments.yolox, arguments.threads)
    ways = {f"whole frame x{scale}": partial(at_scale, free, scale) for scale in SCALES}
    ways["only_targets"] = FocusedDetector(free, attention, only_targets=True)
    ways["only_targets, max_zoom 2"] = FocusedDetector(
        free, attention, only_targets=True, max_zoom=2
    )
    rows = [
        [name, *recall_and_ap(*people_rows(found, truths), precision=0.8), cpu]
        for name, (found, cpu) in timed_in_turn(ways, images).items()
    ]
    show("Street scenes, free input", rows, ["", "recall at precision .8", "AP50", "CPU ms"])


def sliced_by_sahi() -> tuple[Any, list[None]]:
    """The `sahi` package around the reference detector, and a list that grows with its calls."""
    from sahi.models.base import DetectionModel
    from sahi.predict import get_sliced_prediction
    from sahi.prediction import ObjectPrediction

    calls: list[None] = []

    class Nano(DetectionModel):
        def load_model(self) -> None:
            self.model = nano

        def perform_inference(self, image: Image) -> None:
            calls.append(None)
            self._original_predictions = nano(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))

        def _create_object_prediction_list_from_original_predictions(
            self, shift_amount_list: Any = None, full_shape_list: Any = None
        ) -> None:
            found = self._original_predictions
            found = found.where((found.labels == "person") & (geometry.areas(found.boxes) > 0))
            place = {
                "shift_amount": np.ravel(shift_amount_list).tolist(),
                "full_shape": np.ravel(full_shape_list).tolist(),
            }
            self._object_prediction_list_per_image = [
                [
                    ObjectPrediction(box, 0, "person", score=score, **place)
                    for box, score in zip(found.boxes.tolist(), found.scores.tolist(), strict=True)
                ]
            ]

    model = Nano(confidence_threshold=0.05, device="cpu")

    def detect(image: Image) -> Detections:
        found = get_sliced_prediction(
            cv2.cvtColor(image, cv2.COLOR_BGR2RGB),
            model,
            slice_height=SLICE,
            slice_width=SLICE,
            overlap_height_ratio=OVERLAP,
            overlap_width_ratio=OVERLAP,
            verbose=0,
        ).object_prediction_list
        boxes = geometry.as_boxes([each.bbox.to_xyxy() for each in found])
        return Detections.of_label("person", boxes, np.array([each.score.value for each in found]))

    return detect, calls


def drone() -> None:
    (images, truths), (sliced, calls) = load("drone"), sliced_by_sahi()
    sliced(images[0])
    calls.clear()
    runs = {
        "alone": (*timed(nano, images), len(images)),
        "sahi": (*timed(sliced, images), len(calls)),
    }
    for effort in (1, 0.5):
        detect = FocusedDetector(nano, attention, effort=effort)
        runs[f"Focus, effort {effort}"] = *timed(detect, images), detect.calls
    rows = [
        [name, ap(found, truths), n / len(images), cpu] for name, (found, cpu, n) in runs.items()
    ]
    show("4K from a drone", rows, ["", "AP50", "calls", "CPU ms"])

    regions = [attention(image).boxes for image in images]
    covered = [measures.covered(t.boxes("person"), r) for t, r in zip(truths, regions, strict=True)]
    area = np.mean([measures.area(boxes, size_of(images[0])) for boxes in regions])
    show("Its regions", [[np.concatenate(covered).mean(), area]], ["covered", "area"])


def crowd() -> None:
    """130 people from the test scenes, each 100 pixels tall, pasted in rows into a 1080p frame."""
    cut_out, people = [], []
    for image, truth in zip(*load("scenes/test"), strict=True):
        for x0, y0, x1, y1 in geometry.to_pixels(truth.boxes("person"), size_of(image)).tolist():
            if y1 - y0 >= 60 and 2 * (x1 - x0) <= y1 - y0:
                cut_out.append(cv2.resize(image[y0:y1, x0:x1], (100 * (x1 - x0) // (y1 - y0), 100)))
    frame = np.full((1080, 1920, 3), 120, np.uint8)
    for index in range(130):
        person, x, y = (
            cut_out[index % len(cut_out)],
            30 + 117 * (index % 16),
            10 + 119 * (index // 16),
        )
        frame[y : y + 100, x : x + person.shape[1]] = person
        people.append((x, y, x + person.shape[1], y + 100))
    regions = attention(frame).boxes
    row = (
        measures.covered(geometry.as_boxes(people), regions).mean(),
        len(regions),
        measures.area(regions, (1920, 1080)),
    )
    show("A crowd", [row], ["covered", "regions", "area"])


def sideways() -> None:
    (images, truths), rows = load("scenes/test"), []
    for rotation in (0, 90):
        mounted, covered = attention.changed(rotation=rotation), []
        for image, truth in zip(images, truths, strict=True):
            people = turned_boxes(truth.boxes("person"), size_of(image), -90)
            covered += list(measures.covered(people, mounted(turned(image, -90)).boxes))
        rows.append([rotation, np.mean(covered)])
    show("The test scenes from a camera on its side", rows, ["rotation", "people covered"])


PARTS = {part.__name__: part for part in (streets, only_targets, drone, crowd, sideways)}
made = parser(__doc__, "yolox")
made.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
made.add_argument("--threads", type=int, default=2)
made.add_argument("--model", default="", help="A model folder, in place of the bundled one")
arguments = made.parse_args()
attention = Attention(threads=arguments.threads, model=arguments.model)
nano = OnnxDetector(arguments.yolox, confidence=0.05, threads=arguments.threads)
for part in arguments.only:
    PARTS[part]()
