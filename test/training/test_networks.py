import multiprocessing
from dataclasses import replace

import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the network extra")

from visattn_ros.common import boxes as geometry  # noqa: E402
from visattn_ros.common.runtime import open_session  # noqa: E402
from visattn_ros.io.labels.truth import Label, Truth  # noqa: E402
from visattn_ros.training.examples import Example  # noqa: E402
from visattn_ros.training.network import crops, onnx_files  # noqa: E402
from visattn_ros.training.network.architecture import Network, Widths  # noqa: E402
from visattn_ros.training.network.depthwise import depthwise  # noqa: E402
from visattn_ros.training.network.views import COARSE, FINE, FRAME, View, Views  # noqa: E402


@pytest.mark.parametrize(("side", "stride"), [(3, 1), (3, 2), (5, 1), (5, 2)])
def test_the_fast_depthwise_gradients_are_pytorchs(side, stride):
    torch.manual_seed(0)
    conv = torch.nn.Conv2d(8, 8, side, stride, side // 2, groups=8, bias=False)
    x = torch.randn(2, 8, 4, 7, requires_grad=True)
    towards = torch.randn_like(conv(x))
    plain, fast = (
        torch.autograd.grad(y, [x, conv.weight], towards) for y in (conv(x), depthwise(conv, x))
    )
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("coarse", [False, True])
def test_a_network_survives_its_file_and_a_further_head(coarse):
    torch.manual_seed(0)
    images = torch.randint(0, 256, (8, 64, 96, 3), dtype=torch.uint8)
    widths = Widths(8, (16, 24, 8, 16, 24, 32), (40, 16, 8), 48 if coarse else 0)
    first = Network([2, 1], coarse, widths)
    with torch.no_grad():
        for _, layer in first.layers():
            layer.norm.momentum = 1
        first(images)
        expected = first.eval()(images[:1])
    stored = onnx_files.read_weights(onnx_files.export(first))
    assert onnx_files.head_sizes(stored) == [2, 1]
    second = Network([2, 1, 1], coarse, onnx_files.widths(stored))
    onnx_files.copy_weights(stored, list("abc"), second, list("abcd"), images)
    session = open_session(onnx_files.export(second), "the copy", 1)
    for found, wanted in zip(
        session.run(None, {"image": images[:1].numpy()}), expected, strict=True
    ):
        assert found.shape[1] == wanted.shape[1] * 4 // 3
        assert np.abs(found[:, : wanted.shape[1]] - wanted.numpy()).max() < 0.05


@pytest.mark.parametrize("scale", [FINE, COARSE])
def test_a_crops_boxes_lie_on_the_object_and_unlabelled_targets_teach_nothing(scale, monkeypatch):
    monkeypatch.setattr(crops, "degrade", lambda image, *_: image)
    image = np.zeros((240, 320, 3), np.uint8)
    image[90:170, 140:180] = 255
    truth = Truth((Label("cone", (140, 90, 180, 170)),), frozenset(["cone"]))
    made = crops.Crops([Example(lambda: image, (320, 240), truth)], ["cone", "car"], [], scale, {})
    batch = made.batch(64, np.random.default_rng(0))
    errors = []
    for slot, row, column in zip(*np.nonzero(batch.heat[:, 0] == 1), strict=True):
        box = batch.boxes[slot, 0, row, column] + (np.array([column, row] * 2) + 0.5) * 8
        stats = cv2.connectedComponentsWithStats(np.uint8(batch.images[slot, ..., 0] > 127))[2]
        errors.append((slot, np.abs(geometry.from_xywh(stats[1:, :4]) - box).max(axis=1).min()))
    slots, errors = map(np.array, zip(*errors, strict=True))
    in_collage = batch.examples[slots] < 0
    assert len(errors) > 40 and np.median(errors[~in_collage]) < 1
    assert (batch.present[slots[~in_collage], 0] == 1).all()
    if scale is FINE:
        assert in_collage.sum() > 10 and np.median(errors[in_collage]) < 1
    real = batch.examples >= 0
    assert not batch.heat_weight[real, 1].any() and np.isnan(batch.present[real, 1]).all()


def test_mirror_images_fill_a_frame_sized_crop_and_teach_nothing(monkeypatch):
    monkeypatch.setattr(crops, "degrade", lambda image, *_: image)
    image = np.zeros((100, 120, 3), np.uint8)
    image[30:70, 45:75] = 255
    truth = Truth((Label("cone", (45, 30, 75, 70)),), frozenset(["cone"]))
    made = crops.Crops([Example(lambda: image, (120, 100), truth)], ["cone"], [], FRAME, {})
    batch = made.batch(16, np.random.default_rng(0))
    for slot in np.flatnonzero(batch.examples >= 0):
        is_cone = cv2.erode(batch.images[slot, 4::8, 4::8, 0], np.ones((2, 2))) > 127
        heat, is_taught = batch.heat[slot, 0], batch.heat_weight[slot, 0] > 0
        assert np.median(batch.images[slot]) == 0 and (is_cone & ~is_taught).any()
        assert is_taught[heat == 1].all() and (heat[is_cone & is_taught] > 1e-6).all()
        assert is_taught[~is_cone].any()


def test_a_false_alarm_is_shown_again_by_a_process_that_was_forked_before_it():
    truth = Truth((), frozenset(["cone"]), "rare")
    examples = [Example(None, (320, 240), replace(truth, source=s)) for s in ("usual", "rare")]
    views, rng = Views(examples, ["cone"], FINE, {"rare": 1e-9}), np.random.default_rng(0)
    forking = multiprocessing.get_context("fork")
    noted, shown = forking.Event(), forking.Value("i", -1)

    def draw():
        noted.wait()
        shown.value = sum(views.draw(rng).example for _ in range(400))

    worker = forking.Process(target=draw, daemon=True)
    worker.start()
    for _ in range(200):
        views.note_mistake(View(1, np.eye(2, 3)), np.array([50.0, 50.0]))
    noted.set()
    worker.join(60)
    assert 30 < shown.value < 90
