import builtins
import json
import shlex
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from samples import cones, constant_model, frames, write_bag

from visattn_ros import Attention
from visattn_ros.attention.cues.network import COARSE_FILE, FINE_FILE
from visattn_ros.attention.model import Model
from visattn_ros.common import boxes as geometry
from visattn_ros.io.labels.labelled import Labelled
from visattn_ros.io.messages import convert as messages

pytestmark = pytest.mark.skipif(
    not (find_spec("sklearn") and find_spec("onnx")), reason="needs the train extra"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return cones(tmp_path_factory.mktemp("data") / "cones", 40)


def kept(model, kind):
    return model.training["validation"][kind]["cone"]["kept@5"]["value"]


def test_an_interrupted_network_resumes_and_learns_a_new_target(
    visattn, folder, tmp_path, monkeypatch
):
    pytest.importorskip("torch", reason="needs the network extra")
    from visattn_ros.training.network import fit, learning

    losses, real_loss = [], fit.loss_of

    def counted(*arguments):
        losses.append(None)
        if len(losses) == 25:
            raise KeyboardInterrupt
        return real_loss(*arguments)

    monkeypatch.setattr(fit, "loss_of", counted)
    monkeypatch.setattr(learning, "CHECKPOINT_STEPS", 20)
    command = "train", folder, "--targets", "cone", "--out", tmp_path / "model", "--steps", 100
    command += "--coarse-steps", 20
    status, printed = visattn(*command)
    assert status == 130 and "resumes" in printed and not (tmp_path / "model").exists()
    interrupted, resumed, on_frames, coarse = 25, 80, 34, 20
    assert visattn(*command)[0] == 0 and len(losses) == interrupted + resumed + on_frames + coarse
    assert [path.name for path in tmp_path.iterdir()] == ["model"]

    assert kept(Model.load(tmp_path / "model"), "network") >= 0.9
    attention = Attention(["cone"], model=tmp_path / "model")
    without, with_cones = (attention(cv2.imread(str(folder / f"{n}.png"))) for n in (0, 1))
    assert with_cones.presence["cone"] > without.presence["cone"] and len(with_cones.boxes)
    assert "64" in (tmp_path / "model" / "MODEL_CARD.md").read_text()
    assert "--overwrite" in visattn(*command)[1]


def test_networks_learn_beside_a_large_one_which_leaves_no_trace_in_the_model(
    visattn, folder, tmp_path, monkeypatch
):
    transformers = pytest.importorskip("transformers", reason="needs the distil extra")
    from visattn_ros.training.network import fit, teacher

    small = transformers.Dinov2Config(hidden_size=16, num_attention_heads=1, patch_size=4)
    transformers.Dinov2Model(small).save_pretrained(tmp_path / "backbone")
    monkeypatch.setattr(teacher, "BACKBONE", tmp_path / "backbone")
    monkeypatch.setattr(teacher, "_NECK", 16)
    monkeypatch.setattr(fit, "_STEPS_A_TEACHERS_STEP", 1)
    command = "train", folder, "--targets", "cone", "--out", tmp_path / "model", "--distil"
    status, printed = visattn(*command, "--steps", 120, "--coarse-steps", 20, "--batch", 6)
    assert status == 0, printed
    model = Model.load(tmp_path / "model")
    assert kept(model, "network") >= 0.8
    assert all(len(model.files[f]) <= len(Model.load().files[f]) for f in (FINE_FILE, COARSE_FILE))
    assert "dinov2" in (tmp_path / "model" / "MODEL_CARD.md").read_text()


def test_the_papers_features_learn_from_a_bags_detections_without_pytorch(
    visattn, folder, tmp_path, monkeypatch
):
    real_import = builtins.__import__

    def without_torch(name, *arguments, **keywords):  # None in sys.modules would trip SciPy
        if name.partition(".")[0] == "torch":
            raise ModuleNotFoundError(name)
        return real_import(name, *arguments, **keywords)

    monkeypatch.setattr(builtins, "__import__", without_torch)
    entries = []
    for index, (frame, truth) in enumerate(Labelled(folder)):
        header, boxes = messages.header(index * 10**8, ""), truth.boxes("cone")
        found = messages.detections(header, boxes, [0.9] * len(boxes), ["0"] * len(boxes))
        entries += [("/image", messages.image(header, frame.image)), ("/found", found)]
    bag, out = write_bag(tmp_path / "bag", entries), tmp_path / "model"
    arguments = "--targets", "cone", "--detector-classes", "cone", "--features", "hog,boosted"
    status, printed = visattn("train", bag, "--teacher", "/found", *arguments, "--out", out)
    assert status == 0, printed
    model = Model.load(out)
    assert model.training["labels"]["cone"] == {"human-labelled": 0, "model-labelled": 64}
    assert kept(model, "hog") >= 0.8 and kept(model, "boosted") >= 0.8


def test_an_onnx_teacher_labels_frames_once(tmp_path):
    from visattn_ros.io.sources.source import Selection
    from visattn_ros.training.dataset import gather
    from visattn_ros.training.settings import TrainingSettings

    rows = [[16, 8, 24, 40, 0.9, 0], [40, 8, 48, 40, 0.3, 0]]
    teacher = constant_model(tmp_path / "teacher.onnx", rows + [[0] * 6] * 298)
    bag = write_bag(tmp_path / "bag", frames(np.zeros((64, 64, 3), np.uint8), 3))
    settings = TrainingSettings(targets="person", teacher=teacher)
    for _ in range(2):
        truth = gather([bag], settings, Selection(), tmp_path)[0][2].truth
        assert [(x.ignored, x.human) for x in truth.labels] == [(False, False), (True, False)]
        assert np.allclose(truth.boxes("person"), geometry.as_boxes(rows[0][:4]))
    assert len((tmp_path / "teacher0.jsonl").read_text().splitlines()) == 3


def test_missing_labels_are_named(visattn, folder, tmp_path):
    def refusal(data, targets, *more):
        status, printed = visattn(
            "train", data, "--targets", targets, *more, "--out", tmp_path / "model"
        )
        assert status == 1 and not list(tmp_path.glob("*model*"))
        return printed

    assert "'pallet' needs at least 20 labelled objects" in refusal(folder, "cone,pallet")
    assert "no source 'yard'" in refusal(folder, "cone", "--context-sources", "yard")
    assert "no source 'yard'" in refusal(folder, "cone", "--source-weights", "yard=2")
    assert "'yard' matches no source" in refusal(folder, "cone", "--leave-out", "yard")
    few = cones(tmp_path / "few", 5)
    assert "but has 8 in 4" in refusal(few, "cone")
    (few / "annotations.json").write_text(json.dumps({}))
    assert "has no labels" in refusal(few, "cone")


def renamed(folder, name):
    document = json.loads((folder / "annotations.json").read_text())
    document["categories"][0]["name"] = name
    (folder / "annotations.json").write_text(json.dumps(document))
    return folder


@pytest.mark.parametrize("base", ["", Path(__file__).parents[1] / "stored" / "format1"])
def test_an_added_target_leaves_the_others_as_they_were(visattn, folder, tmp_path, street, base):
    pytest.importorskip("torch", reason="needs the network extra")
    out = tmp_path / "model"
    options = "--add", "--base", base, "--steps", 120, "--coarse-steps", 20, "--out", out
    status, printed = visattn("train", folder, *options)
    assert status == 0, printed
    assert Model.load(out).targets == [*Model.load(base).targets, "cone"]
    assert kept(Model.load(out), "network") >= 0.9
    for features in ("network", "hog"):
        before, after = (
            Attention("person,car", model=model, features=features)(street) for model in (base, out)
        )
        assert after.presence == pytest.approx(before.presence, abs=0.01)
        assert np.abs(after.boxes[:3] - before.boxes[:3]).max() <= 1
    assert (
        "already knows cone" in visattn("train", folder, *options, "--base", out, "--overwrite")[1]
    )


def test_a_model_that_finds_nothing_is_not_recommended(visattn, folder, tmp_path):
    pytest.importorskip("torch", reason="needs the network extra")
    status, printed = visattn("train", folder, "--steps", 2, "--out", tmp_path / "model")
    assert status == 1 and "Use it with" not in printed
    assert "did not learn 'cone' (covered 0." in printed and "try --steps 1500" in printed
    assert "Do not use" in (tmp_path / "model" / "MODEL_CARD.md").read_text()


def test_a_name_that_cannot_be_chosen_is_refused_before_training(visattn, tmp_path):
    data = renamed(cones(tmp_path / "data", 40), "a,b")
    status, printed = visattn("train", data, "--out", tmp_path / "model")
    assert status == 1 and "'a,b' could not be chosen" in printed
    assert not list(tmp_path.glob("*model*"))


def test_an_odd_name_stays_text_and_what_was_left_out_is_told(visattn, tmp_path):
    data, out = renamed(cones(tmp_path / "data", 44), "<b>a|b"), tmp_path / "model"
    (data / "41.png").unlink()
    (data / "42.png").write_bytes(b"no picture")
    (tmp_path / "test.txt").write_bytes(b"\xef\xbb\xbf40\r\nimages\\43.png\r\n")
    options = "--features", "hog", "--leave-out", tmp_path / "test.txt"
    status, printed = visattn("train", data, *options, "--out", out)
    assert status == 0, printed
    assert "1 frames could not be decoded" in printed and "not found" in printed
    assert "left out 2 frames of" in printed
    assert sum(Model.load(out).training["frames"].values()) == 40

    words = shlex.split(printed.partition("Use it with")[2].splitlines()[0])
    hint = dict(word.split(":=") for word in words)
    assert list(Attention(**hint)(cv2.imread(str(data / "1.png"))).presence) == ["<b>a|b"]
    card = (out / "MODEL_CARD.md").read_text()
    assert "<b>" not in card and "a|b" not in card and "&lt;b&gt;a\\|b" in card
