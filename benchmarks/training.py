"""Learn a new target, cars, from 100 labelled pictures and a network that knows only people."""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import parser


def visattn(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "visattn_ros.cli.main", *map(str, arguments)], check=True)


made = parser(__doc__)
made.add_argument(
    "base", type=Path, help="The people-only model; it is trained first if it is missing"
)
arguments = made.parse_args()
scenes = arguments.data.resolve() / "scenes"
if not arguments.base.exists():
    visattn(
        "train",
        scenes / "train",
        "--targets",
        "person",
        "--base",
        "imagenet",
        "--steps",
        3000,
        "--out",
        arguments.base,
    )

document = json.loads((scenes / "train" / "annotations.json").read_text())
car = next(category["id"] for category in document["categories"] if category["name"] == "car")
with_cars = {
    a["image_id"] for a in document["annotations"] if a["category_id"] == car and not a["iscrowd"]
}
chosen = set(random.Random(0).sample(sorted(with_cars), 100))
document["images"] = [
    image | {"source": "cars"} for image in document["images"] if image["id"] in chosen
]
document["annotations"] = [a for a in document["annotations"] if a["image_id"] in chosen]
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "images").mkdir()
    for image in document["images"]:
        Path(folder, image["file_name"]).symlink_to(scenes / "train" / image["file_name"])
    Path(folder, "annotations.json").write_text(json.dumps(document))
    start = time.perf_counter()
    visattn(
        "train", folder, "--targets", "car", "--base", arguments.base, "--out", f"{folder}/model"
    )
    print(f"Trained in {time.perf_counter() - start:.0f} s")
    visattn("evaluate", scenes / "test", "--targets", "car", "--model", f"{folder}/model")
