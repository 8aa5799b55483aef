"""Add DETR's boxes to labelled pictures, and write all as one COCO file for `visattn train`.

A set that labels only trees then teaches people and cars too, and a person whom the annotators
left out is no longer taught as background. Needs transformers, timm and PyTorch.
"""

import argparse
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from detr import Detr
from tqdm import tqdm

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Image
from visattn_ros.common.detections import Detections
from visattn_ros.common.images import as_bgr, resize, scaled_size, size_of
from visattn_ros.common.targets import target_among
from visattn_ros.io.labels.labelled import Labelled, model_labelled
from visattn_ros.io.labels.truth import Label, Truth
from visattn_ros.training.network.hardware import best_device

TARGETS = "person", "car", "cycle", "animal"
LOOKALIKES = "bus", "truck"  # which training then takes for neither a car nor background
LONGEST = 960  # pixels along a side; far people and cars need that many
DOUBTFUL, SURE = 0.4, 0.9  # between these scores, a box is neither a target nor background
SAME, INSIDE = 0.3, 0.7  # IoU with a known box, and share inside one, from which a box is not new


def completed(truth: Truth, found: Detections) -> Truth:
    known = truth.grouped(TARGETS)
    new = []
    for label in model_labelled(found, TARGETS, sure=SURE).labels:
        target = "car" if label.target in LOOKALIKES else target_among(label.target, TARGETS)
        if target and is_new(label, np.vstack([known.boxes(target), known.boxes(target, True)])):
            new.append(label if label.target in LOOKALIKES else replace(label, target=target))
    return replace(truth, labels=(*truth.labels, *new), labelled=truth.labelled | set(TARGETS))


def is_new(label: Label, known: Any) -> bool:
    box = np.array([label.box])
    return not np.any(
        (geometry.iou(box, known) > SAME) | (geometry.share_inside(box, known) > INSIDE)
    )


def detect(detr: Detr, image: Image) -> Detections:
    """Small pictures are enlarged, in which DETR finds more."""
    size = size_of(image)
    shown = resize(as_bgr(image), scaled_size(size, LONGEST / max(size)))
    return detr(shown).scaled(size_of(shown), size).clipped(size)


def as_coco(pictures: dict[str, Truth]) -> dict[str, Any]:
    names = sorted({label.target for truth in pictures.values() for label in truth.labels})
    images, annotations = [], []
    for number, (file, truth) in enumerate(pictures.items()):
        images.append(
            {
                "id": number,
                "file_name": file,
                "source": truth.source,
                "labelled": sorted(truth.labelled),
            }
        )
        annotations += [
            {
                "image_id": number,
                "category_id": names.index(label.target),
                "bbox": [*label.box[:2], *np.subtract(label.box[2:], label.box[:2])],
                "segmentation": label.polygons,
                "iscrowd": int(label.ignored),
                "origin": "human" if label.human else "model",
            }
            for label in truth.labels
        ]
    categories = [{"id": number, "name": name} for number, name in enumerate(names)]
    return {"images": images, "annotations": annotations, "categories": categories}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path, help="Folders of labelled pictures")
    parser.add_argument("--sources", required=True, help="Those to complete, with commas")
    parser.add_argument("--out", type=Path, required=True, help="In a folder above the inputs")
    arguments = parser.parse_args()
    detr, pictures = Detr(DOUBTFUL, LONGEST, best_device().type), {}
    for path in arguments.inputs:
        for frame, truth in tqdm(Labelled(path), path.name, mininterval=2):
            if truth and frame.path:
                if truth.source in arguments.sources.split(","):
                    truth = completed(truth, detect(detr, frame.image))
                pictures[os.path.relpath(frame.path, arguments.out.parent)] = truth
    with arguments.out.open("x") as file:
        json.dump(as_coco(pictures), file)


if __name__ == "__main__":
    main()
