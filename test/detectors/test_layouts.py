import numpy as np
import pytest
from exports import (
    ANCHORS,
    CENTRE_SIZE,
    KEY_POINTS,
    MASK_WEIGHTS,
    PERSON,
    PROTOTYPES,
    columns,
    export,
    rows,
    stated,
    yolox,
)
from hypothesis import given
from hypothesis import strategies as st

from visattn_ros import FocusedDetector, OnnxDetector, VisattnError

PICTURE = np.zeros((320, 320, 3), np.uint8)
FREE = ("batch", 3, "height", "width")
LYING = [160, 160, 160, 80]  # the person, before a quarter turn
SHARES = np.divide(CENTRE_SIZE, 320)
TWO = ("car", "person")
POSE = stated("pose", "Pose", kpt_shape=[17, 3])
RTDETR = stated(head="RTDETRDecoder", names=TWO)

KNOWN = {
    "detect": ([columns([*CENTRE_SIZE, 0.1, 0.9])], stated(names=TWO)),
    "detect, no metadata": ([columns([*CENTRE_SIZE, 0.9, *[0] * 79])], {}),
    "pose": ([columns([*CENTRE_SIZE, 0.9, *KEY_POINTS])], POSE),
    "pose, no kpt_shape": ([columns([*CENTRE_SIZE, 0.9, *KEY_POINTS])], stated("pose", "Pose")),
    "obb": ([columns([*LYING, 0.9, np.pi / 2])], stated("obb", "OBB")),
    "segment": (
        [columns([*CENTRE_SIZE, 0.9, *MASK_WEIGHTS]), PROTOTYPES],
        stated("segment", "Segment"),
    ),
    "segment, no metadata": (
        [columns([*CENTRE_SIZE, 0.9, *[0] * 79, *MASK_WEIGHTS]), PROTOTYPES],
        {},
    ),
    "end to end": ([rows(300, [*PERSON, 0.9, 1])], stated(names=TWO, end2end=True)),
    "end to end, not stated": ([rows(300, [*PERSON, 0.9, 0])], stated()),
    "end-to-end pose": ([rows(300, [*PERSON, 0.9, 0, *KEY_POINTS])], POSE | {"end2end": True}),
    "end-to-end obb": (
        [rows(300, [*LYING, 0.9, 0, np.pi / 2])],
        stated("obb", "OBB26", end2end=True),
    ),
    "segment with its own nms": (
        [rows(ANCHORS, [*PERSON, 0.9, 0, *MASK_WEIGHTS]), PROTOTYPES],
        stated("segment", "Segment", args={"nms": True}),
    ),
    "rt-detr": ([rows(300, [*SHARES, 0.9, 1])], RTDETR),
    "rt-detr, no metadata": ([rows(300, [*SHARES, 0.9, 0])], {}),
    "older rt-detr": ([rows(300, [*SHARES, 0.1, 0.9])], RTDETR | {"head": ""}),
    "yolox": ([yolox()], {}),
    "yolox, decoded": ([yolox(decoded=True)], {}),
    "yolox with a fourth level": ([yolox(anchors=ANCHORS + 25)], {}),
}
UNKNOWN = {
    "yolov5": ([rows(3 * ANCHORS, [*CENTRE_SIZE, 1, *[0.9] * 80])], {}),
    "yolov6": ([np.tile([*CENTRE_SIZE, 1, *[0.01] * 80], (ANCHORS, 1))], {}),
    "a classifier": ([np.zeros(1000)], {}),
    "no count of anchors": ([np.zeros((7, 500))], {}),
    "boxes and scores apart": ([np.zeros((300, 4)), np.zeros((300, 80))], {}),
    "pose, no metadata": ([columns([*CENTRE_SIZE, 0.9, *KEY_POINTS])], {}),
    "other classes than stated": ([columns([*CENTRE_SIZE, 0.9, 0, 0])], stated()),
    "logits": ([columns([*CENTRE_SIZE, -4])], stated()),
    "nan": ([columns([*CENTRE_SIZE, np.nan])], stated()),
    "scores in percent": ([rows(300, [*PERSON, 90, 0])], {}),
    "class before score": ([rows(300, [*PERSON, 0, 0.9])], {}),
    "corners in 0..1": ([rows(300, [*np.divide(PERSON, 320), 0.9, 0])], {}),
    "centres for corners": ([rows(300, [*CENTRE_SIZE, 0.9, 0])], {}),
    "boxes under a pixel": ([columns([*SHARES, 0.9])], stated()),
    "boxes far outside": ([columns([1e5, 1e5, 80, 160, 0.9])], stated()),
    "rt-detr in pixels": ([rows(300, [*PERSON, 0.9, 0])], RTDETR),
}


def assert_sees_the_person(detector, picture=PICTURE, box=PERSON):
    boxes, scores, labels = detector(picture)
    assert labels.tolist() == ["person"]
    assert np.allclose(boxes, [box], atol=0.01) and np.allclose(scores, 0.9, atol=0.001)


@pytest.mark.parametrize("kind", KNOWN)
def test_every_layout_gives_the_person(tmp_path, kind):
    outputs, metadata = KNOWN[kind]
    assert_sees_the_person(OnnxDetector(export(tmp_path / "m.onnx", *outputs, metadata=metadata)))


@pytest.mark.parametrize("kind", UNKNOWN)
def test_other_layouts_and_impossible_values_are_refused_with_the_shapes(tmp_path, kind):
    outputs, metadata = UNKNOWN[kind]
    shape = "x".join(map(str, outputs[0].shape))
    with pytest.raises(VisattnError, match=f"gives 1x{shape} .*1x3x320x320"):
        OnnxDetector(export(tmp_path / "m.onnx", *outputs, metadata=metadata))


def test_impossible_values_that_only_a_real_picture_brings_out_are_refused(tmp_path):
    onnx = pytest.importorskip("onnx")
    model = onnx.load(export(tmp_path / "m.onnx", columns([*CENTRE_SIZE, 0.9]), metadata=stated()))
    model.graph.initializer[1].CopyFrom(onnx.numpy_helper.from_array(np.array(1, "f"), "zero"))
    onnx.save(model, tmp_path / "m.onnx")
    detector = OnnxDetector(tmp_path / "m.onnx")
    with pytest.raises(VisattnError, match=r"1x5x2100 .* a score of 2\.9"):
        detector(PICTURE + 255)


def test_a_doubtful_box_that_is_inside_out_costs_no_frame(tmp_path):
    output = rows(300, [*PERSON, 0.9, 0], [50, 50, 49, 70, 0.35, 0])
    assert_sees_the_person(OnnxDetector(export(tmp_path / "m.onnx", output)))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"metadata": {"task": "classify"}}, "a classify model, which gives no boxes"),
        ({"metadata": {"names": "{0: 'per"}}, "metadata has the names"),
        ({"shape": (2, 3, 320, 320)}, r"takes tensor\(float\) \[2, 3, 320, 320\]"),
        ({"shape": (1, 320, 320, 3)}, r"\[1, 320, 320, 3\]"),
    ],
)
def test_other_tasks_and_inputs_are_named(tmp_path, options, words):
    with pytest.raises(VisattnError, match=words):
        OnnxDetector(export(tmp_path / "m.onnx", yolox(), **options))


def test_turned_boxes_side_by_side_are_both_kept_and_a_repeat_is_not(tmp_path):
    ships = [(150, 170, 0.9), (170, 150, 0.8), (151, 171, 0.7)]
    output = columns(*([x, y, 200, 20, score, np.pi / 4] for x, y, score in ships))
    found = OnnxDetector(export(tmp_path / "m.onnx", output, metadata=stated("obb")))(PICTURE)
    assert np.allclose(found.scores, [0.9, 0.8])
    assert np.allclose(found.boxes[0], np.add([150, 170] * 2, np.array([-1, -1, 1, 1]) * 77.782))


def test_an_end_to_end_model_keeps_people_who_overlap(tmp_path):
    output = rows(300, [125, 80, 205, 240, 0.8, 0], [*PERSON, 0.9, 0])
    found = OnnxDetector(export(tmp_path / "m.onnx", output))(PICTURE)
    assert np.allclose(found.scores, [0.9, 0.8])


def test_rt_detr_gets_the_picture_stretched_to_the_size_it_has_learnt(tmp_path):
    outputs, metadata = KNOWN["rt-detr"]
    path = export(
        tmp_path / "m.onnx", *outputs, metadata=metadata | {"imgsz": [256, 320]}, shape=FREE
    )
    detector = OnnxDetector(path)
    assert detector.mosaic_settings["canvas"] == "320x256"
    assert_sees_the_person(detector, np.zeros((160, 640, 3), np.uint8), [240, 40, 400, 120])


def test_weights_in_a_file_beside_the_graph_are_loaded(tmp_path):
    path = export(tmp_path / "m.onnx", yolox(), save_as_external_data=True, location="m.onnx.data")
    assert_sees_the_person(OnnxDetector(path))
    (tmp_path / "m.onnx.data").unlink()
    with pytest.raises(VisattnError, match=r"m\.onnx\.data"):
        OnnxDetector(path)


def test_half_precision_is_fed_and_read(tmp_path):
    assert_sees_the_person(OnnxDetector(export(tmp_path / "m.onnx", yolox(True), half=True)))


@pytest.mark.parametrize("metadata", [stated(stride=64), {}], ids=["stated", "not stated"])
def test_a_free_input_of_stride_64_takes_every_size(tmp_path, metadata):
    output = columns([*CENTRE_SIZE, 0.9])
    path = export(tmp_path / "m.onnx", output, metadata=metadata, shape=FREE, multiple=64)
    detector = OnnxDetector(path, ["person"])
    assert "canvas" not in detector.mosaic_settings

    @given(st.integers(1, 500), st.integers(1, 500))
    def check(width, height):
        box = np.minimum(PERSON, [width, height] * 2)
        assert_sees_the_person(detector, np.zeros((height, width), np.uint8), box)

    check()


@pytest.mark.parametrize(
    ("output", "classes", "name"),
    [
        (yolox(kind=33), (), "kite"),
        (yolox(kind=79), (), "toothbrush"),
        (yolox(kind=1, classes=3), (), "1"),
        (yolox(kind=1, classes=3), ("cone", "pallet", "door"), "pallet"),
    ],
)
def test_classes_are_named_by_the_user_or_as_cocos(tmp_path, output, classes, name):
    detector = OnnxDetector(export(tmp_path / "m.onnx", output), classes)
    assert detector(PICTURE).labels.tolist() == [name]


@pytest.mark.parametrize(("kind", "scale"), [("detect", 255), ("yolox", 1)])
def test_each_family_gets_its_own_colours_and_grey_padding(tmp_path, monkeypatch, kind, scale):
    outputs, metadata = KNOWN[kind]
    detector = OnnxDetector(export(tmp_path / "m.onnx", *outputs, metadata=metadata))
    fed, run = [], detector._session.run
    monkeypatch.setattr(detector._session, "run", lambda *a: fed.append(a[1]["images"]) or run(*a))
    for shape in ((160, 320, 3), (320, 160, 3)):
        detector(np.full(shape, (10, 20, 30), np.uint8))
        colour = [10, 20, 30] if kind == "yolox" else [30, 20, 10]
        expected = np.full((320, 320, 3), 114)
        expected[: shape[0], : shape[1]] = colour
        assert np.allclose(fed[-1][0].transpose(1, 2, 0) * scale, expected)


@pytest.mark.parametrize("kind", ["detect", "yolox", "rt-detr"])
@pytest.mark.parametrize("shape", [(360, 640, 3), (700, 300, 3)])
def test_behind_focus_the_model_is_fed_the_whole_frame_as_it_is_alone(
    tmp_path, monkeypatch, kind, shape
):
    outputs, metadata = KNOWN[kind]
    detector = OnnxDetector(export(tmp_path / "m.onnx", *outputs, metadata=metadata))
    fed, run = [], detector._session.run
    monkeypatch.setattr(detector._session, "run", lambda *a: fed.append(a[1]["images"]) or run(*a))
    image = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    alone, focused = detector(image), FocusedDetector(detector, enlarge_below=0)(image)
    assert len(fed) == 2 and np.array_equal(*fed)
    assert len(alone.boxes) and np.allclose(alone.boxes, focused.boxes)
