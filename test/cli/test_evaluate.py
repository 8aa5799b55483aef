import json
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import clip, frames, write_bag

from visattn_ros.io.messages import convert as messages
from visattn_ros.io.output.pictures import write_picture

CYCLIST = (380, 110, 476, 372)  # in `street`


@pytest.fixture
def evaluate(visattn, tmp_path):
    def run(*arguments, status=0):
        outcome = visattn("evaluate", *arguments, "--out", tmp_path / "out", "--overwrite")
        assert outcome[0] == status, outcome[1]
        return json.loads((tmp_path / "out" / "results.json").read_text())

    return run


@pytest.fixture
def labelled_bag(tmp_path, street, attention):
    """Four frames: two with one real person and one made up, one without people, one unlabelled."""

    def write(name, repeat=1, person=None):
        person = person or attention.changed(targets="person")(street).proposals.boxes[0]
        boxes, entries = np.array([person, [5, 5, 25, 60]]), []
        for index, (topic, image) in enumerate(frames(street, 4 * repeat)):
            count = 2 * (index % 4 < 2)
            entries.append((topic, image if count else messages.image(image.header, street * 0)))
            if index % 4 < 3:
                found = messages.detections(
                    image.header, boxes[:count], [1] * count, ["Person"] * count
                )
                entries.append(("/truth", found))
        return write_bag(tmp_path / name, entries)

    return write


def test_a_bag_is_scored_against_its_detections(evaluate, labelled_bag, tmp_path):
    results = evaluate(labelled_bag("<b>$x^$"), "--truth", "/truth", "--compare")
    person = results["targets"]["person"]
    figures = {name: v["value"] if isinstance(v, dict) else v for name, v in person["all"].items()}
    expected = {
        "targets": 4,
        "kept@5": 0.5,
        "covered": 0.5,
        "presence_auc": 1,
        "area_without": 0,
        "frames": 3,
    }
    assert expected.items() <= figures.items()
    assert results["inputs"][0]["unlabelled"] == 1 and person["human_labelled"]["targets"] == 0
    assert len(person["maps"]) == 14 and person["curves"]["kept"]["fixed band"][
        -1
    ] == pytest.approx(1)
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page and "http" not in page.split("base64")[0]
    assert "timeline" in page and "1 of 2 not covered" in page


def test_fail_under(evaluate, visattn, labelled_bag):
    bag = labelled_bag("bag")
    evaluate(bag, "--truth", "/truth", "--fail-under", "0.5,presence_auc=0.9")
    evaluate(bag, "--truth", "/truth", "--fail-under", "covered=0.6", status=3)
    status, printed = visattn("evaluate", bag, "--fail-under", 0.1)
    assert status == 3 and "could not be measured" in printed


def test_without_truth_there_is_area_presence_and_time(evaluate):
    results = evaluate(clip(), "--stride", 25)
    figures = results["targets"]["person"]["all"]
    assert figures["kept@5"] is None and figures["area"]["value"] > 0 and figures["presence"]
    assert results["frames"] == 10 and results["time_ms"]["median"] > 0


def test_a_detector_is_tried_with_and_without_attention(evaluate, labelled_bag):
    bag = labelled_bag("bag", person=CYCLIST)
    results = evaluate(bag, "--truth", "/truth", "--detector", "hog", "--scales", "0.1,1")
    points = results["targets"]["person"]["detector"]["points"]
    # Half of the labelled people are real, and at a tenth of the size they are too small for HOG.
    assert [point["recall"] for point in points if not point["focused"]] == [0, 0.5]
    assert max(point["recall"] for point in points if point["focused"]) == 0.5
    assert all(point["ms"] > 0 for point in points)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(evaluate, labelled_bag, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "bad.db3").write_text("junk")
    inputs = [
        *(labelled_bag(f"bag{n}", 3 + n) for n in range(4)),
        tmp_path / "bad.db3",
        "--truth",
        "/truth",
    ]
    local = evaluate(*inputs, "--jobs", 2, status=1)

    def kill_a_busy_worker(cluster):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            for nanny in cluster.workers.values():
                if cluster.scheduler.workers[nanny.worker_address].processing:
                    nanny.process.process._process.kill()
                    return True
            time.sleep(0.02)
        return False

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster, ThreadPoolExecutor() as pool:
        killed = pool.submit(kill_a_busy_worker, cluster)
        remote = evaluate(*inputs, "--scheduler", cluster.scheduler_address, status=1)
        assert killed.result()
    assert remote["targets"] == local["targets"] and remote["frames"] == 72
    assert ["error" in entry for entry in remote["inputs"]] == [False] * 4 + [True]


def test_csv_fixations_are_scored_by_task(evaluate, tmp_path, street, attention):
    x0, y0, x1, y1 = attention.changed(targets="person")(street).proposals.boxes[0]
    rows = ["Image,Observer,X,Y,Target Present"]
    for name, present, point in (
        ("a.png", 1, f"{(x0 + x1) / 2},{(y0 + y1) / 2}"),
        ("b.png", 0, "9,9"),
    ):
        write_picture(tmp_path / "in" / name, street)
        rows += [f"{name},{who},{at},{present}" for who in "AB" for at in ("320,240", point)]
    write_picture(tmp_path / "in" / "unseen.png", street)
    (tmp_path / "f.csv").write_text("\r\n".join(rows), "utf-8-sig")
    results = evaluate(tmp_path / "in", "--fixations", tmp_path / "f.csv")["fixations"]
    scores = {
        task: t["maps"]["as set"]["fixations@5"]["value"] for task, t in results["tasks"].items()
    }
    assert scores == {"target present": 1, "target absent": 0}
    assert results["skipped"]["pictures without fixations"] == 1


def test_ehingers_observers_agree_as_published(evaluate, data):
    tasks = evaluate("--fixations", data / "fixations" / "ehinger")["fixations"]["tasks"]
    agreement = tasks["target present"]["maps"]["observers' agreement"]
    values = [agreement[name]["value"] for name in ("auc", "fixations@10", "fixations@20")]
    assert values == pytest.approx([0.955, 0.880, 0.952], abs=0.02)


def test_saliency_predicts_free_viewing(evaluate, data):
    osie = data / "fixations" / "osie"
    maps = evaluate(osie / "stimuli", "--fixations", osie)["fixations"]["tasks"]["free viewing"][
        "maps"
    ]
    assert maps["saliency"]["auc"]["value"] >= 0.72


def test_the_bundled_model_keeps_its_targets(evaluate, data):
    targets = evaluate(data / "scenes" / "test", "--targets", "person,car,tree")["targets"]
    assert targets["person"]["all"]["kept@5"]["value"] >= 0.92
    assert targets["car"]["all"]["kept@5"]["value"] >= 0.88
    assert targets["tree"]["all"]["on_mask@5"]["value"] >= 0.80
