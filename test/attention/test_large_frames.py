from itertools import count

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import planted, scene

from visattn_ros import Attention, AttentionStream
from visattn_ros.attention import fine_search
from visattn_ros.attention.cues.network import NetworkFeatures
from visattn_ros.common import boxes as geometry
from visattn_ros.evaluation import measures

UHD = 3840, 2160


@pytest.fixture(scope="module")
def people():
    return Attention()


@pytest.fixture(scope="module")
def far_cyclist(people, street):
    """Makes a 4K frame of mottled ground with the cyclist, 56 pixels tall, at a place."""
    box = people(street).proposals.boxes[0]
    zoom = 56 / (box[3] - box[1])
    small = cv2.resize(street[104:376], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    noise = np.random.default_rng(0).integers(70, 170, (54, 96, 1), np.uint8)
    ground = cv2.resize(noise.repeat(3, axis=2), UHD, interpolation=cv2.INTER_CUBIC)

    def make(x, y):
        image = ground.copy()
        image[y : y + small.shape[0], x : x + small.shape[1]] = small
        return image, ((box - (0, 104, 0, 104)) * zoom + (x, y, x, y))[None]

    return make


@pytest.fixture
def passes(monkeypatch):
    """Fills with the pictures that the fine search gives the network."""
    seen, real = [], NetworkFeatures.one_pass
    monkeypatch.setattr(
        NetworkFeatures, "one_pass", lambda *given: seen.append(given[1]) or real(*given)
    )
    return seen


def test_a_far_target_in_a_4k_frame_gets_a_small_region(people, far_cyclist):
    image, cyclist = far_cyclist(2700, 1500)
    result = people(image)
    assert measures.covered(cyclist, result.boxes[:3]).all()
    assert geometry.areas(result.boxes[:1]) < 400**2 and result.mask.mean() == pytest.approx(
        0.05, abs=1e-3
    )


@pytest.mark.parametrize("settings", [{"resolution": 416}, {"min_size": 200}])
def test_the_users_resolution_or_size_is_obeyed(far_cyclist, passes, settings):
    Attention(**settings)(far_cyclist(0, 0)[0])
    assert not passes


def test_a_small_frame_and_flat_sky_need_no_fine_search(people, street, passes):
    people(street)
    assert not passes
    sky = np.full((2160, 3840, 3), 200, np.uint8)
    sky[:100, :100] = street[200:300, 200:300]
    people(sky)
    assert len(passes) == 1


@given(st.integers(1, 9000), st.integers(1, 7000), st.integers(8, 60))
def test_patches_cover_the_frame_once_and_suit_the_network(width, height, min_size):
    if zoom := fine_search.zoom_for((width, height), min_size):
        cores = fine_search._cores((width, height), zoom)
        assert geometry.areas(cores).sum() == width * height
        for core in cores[:: max(1, len(cores) // 5)]:
            patch, size = fine_search._patch(core, (width, height), zoom)
            assert (
                geometry.share_inside(core[None], patch[None]) == 1 and not np.mod(size, 32).any()
            )
            assert np.array_equal(patch, geometry.clip(patch, (width, height)))


def test_a_stream_searches_a_part_of_each_frame_and_keeps_its_targets(people, far_cyclist, passes):
    stream, counts = AttentionStream(people), []
    image, cyclist = far_cyclist(2000, 1500)
    for index in range(6):  # the camera pans
        result = stream(np.roll(image, 24 * index, axis=1), index / 30)
        assert measures.covered(cyclist + (24 * index, 0) * 2, result.boxes).all()
        counts.append(len(passes) - sum(counts))
    assert max(counts[1:]) <= counts[0] / 3
    assert not measures.covered(cyclist + (120, 0) * 2, stream(image[::-1, ::-1], 0.2).boxes).any()


def test_dropped_frames_add_no_work_until_the_sweep_would_take_a_second(
    people, far_cyclist, passes
):
    stream, (image, cyclist) = AttentionStream(people), far_cyclist(2000, 1500)

    def patches(time, dropped):
        passes.clear()
        assert measures.covered(cyclist, stream(image, time, dropped).boxes).all()
        return len(passes)

    whole, usual = patches(0, 0), patches(0.07, 0)
    assert patches(0.35, 3) == usual < whole / 3
    assert patches(1.4, 14) == whole


@pytest.mark.parametrize(("trouble", "frames"), [({"dropped": 1}, 10), ({"waited": True}, 25)])
def test_after_falling_behind_each_frame_gets_less_of_the_search_for_a_while(
    people, far_cyclist, passes, trouble, frames
):
    stream, (image, _), times = AttentionStream(people), far_cyclist(2000, 1500), count(0, 0.07)

    def patches(**trouble):
        passes.clear()
        stream(image, next(times), **trouble)
        return len(passes)

    patches()
    usual = patches()
    for _ in range(frames):
        patches(**trouble)
    assert patches() < usual / 2
    for _ in range(500):
        stream(np.zeros((32, 32, 3), np.uint8), next(times))
    patches()
    assert patches() == usual


@pytest.mark.parametrize("limit", [1, 2, 7, 64, 256])
def test_in_a_crowd_every_confident_target_lies_in_a_region(limit):
    boxes = [(x, y, x + 16, y + 16) for x in range(0, 320, 24) for y in range(8, 250, 24)]
    result = planted(margin=0, max_regions=limit)(scene(person=[(*box, 0.9) for box in boxes]))
    assert len(result.boxes) <= limit and result.mask.mean() == pytest.approx(0.05, abs=1e-3)
    assert measures.covered(geometry.clip(geometry.as_boxes(boxes), (320, 256)), result.boxes).all()
