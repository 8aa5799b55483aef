import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from planted import planted, scene

from visattn_ros import Attention, VisattnError
from visattn_ros.attention.calibration import Calibration
from visattn_ros.attention.cues import CUES, network
from visattn_ros.common import boxes as geometry


def test_a_result_has_the_documented_form(attention, street):
    result = attention(street)
    assert result.map.dtype == np.float32 and 0 <= result.map.min() < result.map.max() == 1
    assert result.mask.dtype == bool and result.mask.shape == result.map.shape
    assert result.boxes.dtype.kind == "i"
    assert len(result.boxes) == len(result.scores) == len(result.targets)
    assert list(result.scores) == sorted(result.scores, reverse=True)
    assert result.targets[0] == "person" and list(result.presence) == ["person", "car"]
    assert result.presence["person"] > 0.5
    assert {name: cue.shape for name, cue in result.cues.items()} == dict.fromkeys(
        ("features", "context", "saliency"), result.map.shape
    )


def test_several_targets_give_the_maximum_map_and_the_union_mask(attention, street):
    person, car = (attention.changed(targets=[name])(street) for name in ("person", "car"))
    both = attention(street)
    assert person.mask.sum() == round(person.mask.size * 0.05)
    assert np.array_equal(both.map, np.maximum(person.map, car.map))
    assert np.array_equal(both.mask, person.mask | car.mask)


@pytest.mark.parametrize("targets", [[], None, "none", ""])
def test_no_target_means_saliency_alone(targets, street):
    result = Attention(targets)(street)
    assert result.presence == {} and np.array_equal(result.map, result.cues["saliency"])
    assert set(result.targets) == {"salient"}


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("targets", ["person,car,tree", "none"])
def test_a_flat_frame_has_an_exact_mask_and_no_regions(attention, level, targets):
    result = attention.changed(targets=targets)(np.full((480, 640, 3), level, np.uint8))
    assert np.isfinite(result.map).all() and 0.049 < result.mask.mean() < 0.151
    assert result.boxes.shape == (0, 4)
    assert max(result.presence.values(), default=0) < 0.2


@pytest.mark.parametrize("size", [(1, 1), (2, 2), (480, 640), (1242, 375), (333, 77), (5000, 3)])
@pytest.mark.parametrize("features", ["network", "hog", "boosted"])
def test_regions_lie_inside_frames_of_any_shape(street, size, features):
    boxes = Attention(features=features, min_score=0)(cv2.resize(street, size)).boxes
    assert len(boxes) or min(size) < 300
    assert np.array_equal(boxes, geometry.clip(boxes, size))
    assert (geometry.areas(boxes) > 0).all()


def test_grey_equals_its_three_channel_form(attention, street):
    grey = cv2.cvtColor(street, cv2.COLOR_BGR2GRAY)
    assert np.array_equal(attention(grey).map, attention(np.dstack([grey] * 3)).map)


def test_results_depend_on_neither_history_nor_threads(attention, street):
    expected = attention(street).boxes
    assert len(expected)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(attention, [street, street[::-1], street[:99]] * 3))
    assert all(np.array_equal(result.boxes, expected) for result in results[::3])
    assert np.array_equal(Attention(["person", "car"], threads=1)(street).boxes, expected)


def test_chunks_leave_no_seams(street, monkeypatch):
    image, attention = np.tile(street, (3, 3, 1)), Attention(resolution=1920)
    chunked = attention(image).cues["features"]
    monkeypatch.setattr(network, "_CHUNK", 10_000)
    assert np.abs(chunked - attention(image).cues["features"]).max() < 0.02


@pytest.mark.parametrize(
    "frame",
    [
        None,
        np.zeros((4, 4, 3)),
        np.zeros((4, 4, 4), np.uint8),
        np.zeros((0, 4), np.uint8),
        np.broadcast_to(np.uint8(0), (9000, 9000)),
    ],
)
def test_unusable_frames_are_refused(attention, frame):
    with pytest.raises(VisattnError, match=r"frame|64 megapixels"):
        attention(frame)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"top_percent": 0}, "top_percent must be a number from 0.01 to 100"),
        ({"top_percent": float("nan")}, "top_percent"),
        ({"threads": 1.5}, "threads must be a whole number"),
        ({"weights": (0, 0, 0)}, "weights"),
        ({"weights": (1, -1, 1)}, "weights"),
        ({"fusion": "mean"}, "one of product, sum"),
        ({"targets": ["unicorn"]}, "know person, .* but not 'unicorn'"),
        ({"targets": ["tree"], "features": "hog"}, "not 'tree'"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, message):
    with pytest.raises(VisattnError, match=message):
        Attention(**settings)


def test_weights_choose_among_the_cues(attention, street):
    result = attention.changed(targets="Pedestrian", weights="0-0-1", fusion="sum")(street)
    assert np.allclose(result.map, result.cues["saliency"])


def test_running_needs_no_heavy_library_and_sends_no_telemetry(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)  # this process has set it
    program = (
        "import os, sys, numpy, visattn_ros;"
        "print(*sorted(visattn_ros.Attention()(255 * numpy.eye(99, dtype='uint8')).seconds));"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], {'torch', 'scipy', 'rclpy'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.splitlines() == [" ".join(sorted(CUES)), "1 set()"]


LEFT, RIGHT, LOW = (16, 32, 48, 96), (256, 32, 288, 96), (128, 192, 192, 224)


def test_proposals_are_in_the_frames_pixels_and_regions_leave_room_around_them():
    image = scene(person=[(*LEFT, 0.6), RIGHT], car=[(*LOW, 0.8)]).repeat(2, 0).repeat(2, 1)
    result = planted("person,car", top_percent=10)(image)
    assert np.array_equal(result.proposals.boxes, 2 * np.array([RIGHT, LOW, LEFT]))
    assert result.targets == ["person", "car", "person"]
    assert (result.boxes[:, :2] < result.proposals.boxes[:, :2]).all()
    assert (result.boxes[:, 2:] > result.proposals.boxes[:, 2:]).all()
    assert result.cues["features"][16, 68] == result.cues["features"][52, 40] == 1


def test_a_score_is_the_calibrated_chance_times_the_frames_presence():
    half_as_likely = Calibration(presence=(0, 0, 0), region=(1, 0, np.log(6)))
    result = planted("person,tree", half_as_likely)(scene(person=[(*LEFT, 0.4)], tree=[LOW]))
    assert result.presence == {"person": 0.5, "tree": 0.5}
    assert result.targets == ["tree", "person"] and result.scores == pytest.approx([0.5, 0.4])


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        *((target, {"min_score": 0.7}) for target in ("person", "tree")),
        *((target, {"max_regions": 1}) for target in ("person", "tree")),
        ("tree", {"top_percent": 1}),  # a likely object stays, whatever the mask
    ],
)
def test_the_weaker_region_is_the_one_that_goes(target, settings):
    image, attention = scene(**{target: [(*LEFT, 0.14), RIGHT]}), planted(target, top_percent=10)
    assert attention(image).boxes[:, 0].min() < LEFT[2]
    assert attention.changed(**settings)(image).boxes[:, 0].min() > LEFT[2]


def test_only_live_settings_change_and_only_in_the_copy():
    attention, image = planted(), scene(person=[RIGHT])
    wider = attention.changed(margin=1)
    assert geometry.areas(wider(image).boxes)[0] > geometry.areas(attention(image).boxes)[0]
    with pytest.raises(VisattnError, match="resolution is fixed"):
        attention.changed(resolution=640)


def test_proposing_without_the_map_finds_the_same_confident_targets(attention, street):
    expected = attention(street).proposals
    found = attention.propose(attention.upright(street), others=True, finely=True, memory=None)
    found = found.where(found.labels == "person")
    count = np.count_nonzero(expected.scores >= 0.15)
    assert count and np.allclose(found.boxes[:count], expected.boxes[:count])
    assert np.allclose(found.scores[:count], expected.scores[:count], atol=0.02)  # no close-ups
