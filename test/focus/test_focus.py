import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import planted
from world import box_at, detector, frame, play

from visattn_ros import Focus, VisattnError
from visattn_ros.common import boxes as geometry
from visattn_ros.io.output.pictures import write_picture

LARGE = 1280, 1024


@pytest.fixture
def focus():
    return Focus(planted())


def overlap(found, box):
    return geometry.iou(geometry.as_boxes(box), found.boxes).max(initial=0)


def test_nothing_is_known_before_the_first_answer(focus):
    assert not len(focus.detections.boxes) and not focus.is_current
    image = frame(person=box_at(50))
    (look,) = focus.see(image, 0)
    assert look.image is image and not focus.is_current and not len(focus.detections.boxes)
    focus.answer(look, [box_at(50)], [0.7], [3], ["mine"])
    boxes, scores, labels, ids, ages, extras = (column.tolist() for column in focus.detections)
    assert (boxes, scores, labels) == ([list(box_at(50))], [0.7], [3]) and focus.is_current
    assert (ids, ages, extras) == ([1], [0], ["mine"])


@pytest.mark.parametrize("plain", [False, True], ids=["textured", "plain"])
@pytest.mark.parametrize("label", ["person", "kite"])
@pytest.mark.parametrize("pan", [0, 3])
def test_any_class_is_carried_between_few_looks(focus, label, plain, pan):
    places = [box_at(30 + 3 * n) for n in range(75)]
    frames = (frame(pan * n, plain=plain, **{label: box}) for n, box in enumerate(places))
    results, looked = play(focus, frames)
    assert min(map(overlap, results, places)) > 0.7 and len(looked) <= 75 / (7 if pan else 12)
    assert {(*found.labels, *found.ids) for found in results} == {(label, 1)}
    assert results[looked[1] - 1].ages[0] == pytest.approx((looked[1] - 1) / 30)


def test_a_box_keeps_to_its_object_when_the_camera_jerks(focus):
    play(focus, [frame(kite=box_at(150))] * 3)
    focus.follow(frame(24, kite=box_at(126)), 0.1)
    assert overlap(focus.detections, box_at(126)) > 0.9


def test_a_still_view_gets_only_the_max_wait_looks_and_attention_rests(monkeypatch):
    attention, rng, runs = planted(), np.random.default_rng(0), []
    propose = attention.propose
    monkeypatch.setattr(attention, "propose", lambda *given: runs.append(1) or propose(*given))
    image = frame(person=box_at(50), kite=box_at(200))
    noisy = (
        image + np.uint8([0, 1, 0]) * (rng.random(image.shape) < 0.5) * (image < 200)
        for _ in range(61)
    )
    results, looked = play(Focus(attention, max_wait=0.5), noisy)
    assert looked == [0, 15, 30, 45, 60] and len(runs) == 5
    assert results[-2].scores == pytest.approx([0.9, 0.9], abs=0.01)


@pytest.mark.parametrize("start", [32, 37, 41, 49])
@pytest.mark.parametrize("pan", [0, 2])
def test_an_unknown_object_that_enters_is_reported_within_a_fifth_of_a_second(focus, start, pan):
    places = [box_at(-50 + 4 * max(n - start, 0), width=50) for n in range(start + 12)]
    frames = [frame(pan * n, kite=box) for n, box in enumerate(places)]
    alone = next(n for n, image in enumerate(frames) if detector(image)[0])
    assert "kite" in play(focus, frames)[0][alone + 6].labels


def test_change_inside_a_followed_box_earns_looks(focus):
    def fidgeting(index):
        image = frame(kite=box_at(80, 40, 160, 180))
        image[45:70, 85:235, 1] = 255 if index // 2 % 2 else 200  # its own colours, and no points
        return image

    assert len(play(focus, map(fidgeting, range(90)))[1]) > 5


def test_an_object_that_vanishes_is_soon_dropped(focus):
    results, _ = play(focus, [frame(kite=box_at(50))] * 10 + [frame()] * 20)
    assert len(results[9].boxes) == 1 and not len(results[-1].boxes)


def test_a_late_answer_is_carried_to_the_newest_frame_and_nothing_queues(focus):
    places = [box_at(20 + 4 * n) for n in range(50)]
    results, looked = play(focus, (frame(kite=box) for box in places), delay=10)
    assert not any(len(found.boxes) for found in results[:10])
    assert min(map(overlap, results[10:], places[10:])) > 0.7 and min(np.diff(looked)) >= 10
    assert results[10].ages == pytest.approx([10 / 30])


def test_a_very_late_answer_is_carried_through_thinned_frames():
    places = [box_at(20 + n) for n in range(150)]
    frames = (frame(n, kite=box) for n, box in enumerate(places))
    results, looked = play(Focus(planted(), reply_timeout=60), frames, delay=149)
    assert looked == [0] and overlap(results[-1], places[-1]) > 0.6


def test_detections_expire_when_the_detector_falls_silent_and_return_with_it(focus):
    image = frame(kite=box_at(50))
    play(focus, [image])
    looks = [(n, look) for n in range(1, 92) for look in focus.see(image, n / 30)]
    assert [n for n, _ in looks] == [30, 90]
    assert not focus.is_current and not len(focus.detections.boxes)
    assert focus.answer(looks[0][1], *detector(image)) is None and not focus.is_current
    focus.answer(looks[1][1], *detector(image))
    assert focus.is_current and len(focus.detections.boxes) == 1


@pytest.mark.parametrize(
    ("time", "image"),
    [
        (5.0, frame(kite=box_at(50))),
        (4.9, frame(kite=box_at(50))),
        (7.0, frame(kite=box_at(50))),
        (5.03, frame(size=(320, 240), kite=box_at(50))),
        (5.03, frame(ground=1)),
        (5.03, frame() * 0),
    ],
    ids=["repeat", "back", "jump", "size", "cut", "black"],
)
def test_no_box_is_carried_onto_another_scene(focus, time, image):
    play(focus, [frame(kite=box_at(50))], start=5)
    (look,) = focus.see(image, time)
    assert not len(focus.detections.boxes) and not focus.is_current
    focus.answer(look, [box_at(50)], [1], ["kite"])
    assert focus.detections.ids.tolist() == [2]


def test_an_answer_from_before_a_cut_speaks_only_for_its_own_frame(focus):
    (look,) = focus.see(frame(kite=box_at(50)), 0)
    assert focus.see(frame(ground=1), 0.03) == []
    assert focus.answer(look, *detector(look.image)).boxes.tolist() == [list(box_at(50))]
    assert not len(focus.detections.boxes) and not focus.is_current
    assert len(focus.see(frame(ground=1), 0.06)) == 1


def test_a_change_of_exposure_is_no_cut(focus):
    image = frame(kite=box_at(50))
    results, _ = play(
        focus, [image] * 4 + [np.uint8(image * 0.6)] * 4, detect=lambda _: detector(image)
    )
    assert [found.ids.tolist() for found in results] == [[1]] * 8


def test_an_id_never_crosses_classes():
    answers = iter([["rider"], ["bicycle"], ["bicycle", "rider"]])

    def detect(_):
        labels = next(answers)
        return [box_at(50)] * len(labels), [0.9] * len(labels), labels

    results, _ = play(Focus(planted(), schedule="every_frame"), [frame()] * 3, detect=detect)
    named = [dict(zip(found.labels, found.ids, strict=True)) for found in results]
    assert named == [{"rider": 1}, {"bicycle": 2}, {"rider": 1, "bicycle": 2}]


def test_every_frame_gives_the_detectors_own_answers():
    frames = [frame(n, kite=box_at(20 + 7 * n), person=box_at(200)) for n in range(8)] + [frame(8)]
    results, looked = play(Focus(planted(), schedule="every_frame"), frames)
    assert looked == list(range(9))
    for image, found in zip(frames, results, strict=True):
        assert sorted(map(tuple, found.boxes.tolist())) == sorted(detector(image)[0])


def test_effort_bounds_the_calls_in_a_restless_scene():
    rng = np.random.default_rng(0)
    frames = [frame(2 * n, kite=box_at(int(rng.integers(200)), height=90)) for n in range(180)]
    calls = [len(play(Focus(planted(), effort=e), frames)[1]) for e in (0.5, 1, 2)]
    assert calls[0] < calls[1] < calls[2] and calls[1] <= 180 / 9 + 5


@pytest.mark.parametrize("canvas", ["320x256", "320x400"], ids=["no room", "room beside"])
def test_a_small_target_is_enlarged_and_outlives_looks_that_cannot_show_it(canvas):
    small, large = box_at(640, 320, 36, 44), box_at(100, 500, 200, 300)
    image = frame(size=LARGE, person=small, kite=large)
    focus = Focus(planted(), canvas=canvas, max_wait=0.2)
    results, looked = play(focus, [image] * 40)
    assert len(looked) >= 7 and focus.last_look.image.shape[1::-1] == focus.settings.canvas_size
    for found in results[10:]:
        assert len(found.boxes) == 2 and min(overlap(found, small), overlap(found, large)) > 0.85


def test_only_targets_leaves_other_classes_to_the_max_wait_looks():
    frames = [frame(person=box_at(200), kite=box_at(-50 + 4 * n)) for n in range(32)]
    results, looked = play(Focus(planted(), only_targets=True), frames)
    assert [found.labels.tolist() for found in results[:30]] == [["person"]] * 30
    assert 30 in looked and "kite" in results[30].labels


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_the_detector_gets_upright_looks_and_answers_are_in_the_cameras_pixels(rotation):
    upright = [
        frame(size=LARGE, person=box_at(640 + n, 320, 36, 44), kite=box_at(9, 9, 99, 300))
        for n in range(3)
    ]
    turned = [np.ascontiguousarray(np.rot90(image, rotation // 90)) for image in upright]
    plain, mounted = (Focus(planted(rotation=r), canvas="320x400") for r in (0, rotation))
    play(plain, upright)
    found = play(mounted, turned)[0][-1]
    assert np.abs(mounted.last_look.image.astype(int) - plain.last_look.image).max() <= 2
    assert len(found.boxes) == 2 and all(
        overlap(found, box) > 0.8 for box in detector(turned[-1])[0]
    )


def test_what_is_ignored_earns_no_look_and_is_not_reported(tmp_path):
    mask = np.zeros((256, 320), np.uint8)
    mask[:, :160] = 255
    write_picture(tmp_path / "mask.png", mask)
    frames = [frame(person=box_at(10 + 7 * (n % 12)), kite=box_at(240)) for n in range(30)]
    results, looked = play(Focus(planted(ignore=tmp_path / "mask.png")), frames)
    assert looked == [0] and results[-1].labels.tolist() == ["kite"]


def test_bad_input_is_named(focus):
    with pytest.raises(VisattnError, match="time must be"):
        focus.see(frame(), float("nan"))
    (look,) = focus.see(frame(), 0)
    with pytest.raises(VisattnError, match="a detector must return"):
        focus.answer(look, [box_at(0)], [], [])
    assert focus.answer(look, [], [], []) is not None


odd_numbers = st.sampled_from([-50.0, 0, 1, 30, 31, 90, 500, 1e9, float("nan"), float("inf")])
odd_boxes = st.lists(st.tuples(*[odd_numbers] * 4), max_size=4)
odd_sizes = st.sampled_from([(1, 1), (2, 2), (900, 3), (3, 900), (33, 77), (320, 256)])


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(
    odd_sizes,
    st.sampled_from(["", "64x96"]),
    st.lists(st.tuples(st.integers(0, 40), odd_boxes), max_size=6),
)
def test_any_frames_and_answers_give_boxes_inside_the_frame(size, canvas, steps):
    focus = Focus(planted(), canvas=canvas, max_wait=0.1)
    for index, (pan, boxes) in enumerate(steps):
        for look in focus.see(frame(pan, size), index * 0.07):
            focus.answer(look, boxes, [0.5] * len(boxes), ["a"] * len(boxes))
        found = focus.detections
        assert np.array_equal(found.boxes, geometry.clip(found.boxes, size))
        assert len(set(found.ids)) == len(found.ids) and np.isfinite(found.scores).all()
