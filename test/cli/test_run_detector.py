import json

import numpy as np
import pytest
from samples import clip, constant_model, read_lines

from visattn_ros import FocusedDetector, OnnxDetector
from visattn_ros.io.sources.inputs import open_source
from visattn_ros.io.sources.source import Selection


def test_each_line_has_the_librarys_detections(visattn, tmp_path):
    rows = [[20, 10, 40, 50, 0.9, 0]] + [[0] * 6] * 299
    model, out = constant_model(tmp_path / "m.onnx", rows, (128, 128)), tmp_path / "out"
    arguments = "--detector", model, "--end", 0.8, "--effort", 0.5, "--overlays"
    status, printed = visattn("run", clip(), "--out", out, *arguments)
    assert status == 0 and "detector calls" in printed

    detect = FocusedDetector(OnnxDetector(model), video=True, effort=0.5)
    for frame, line in zip(open_source(clip(), Selection(end=0.8)), read_lines(out), strict=True):
        expected, written = detect.track(frame.image, frame.time), line["detections"]
        assert np.allclose([each["box"] for each in written], expected.boxes, atol=0.1)
        assert [each["id"] for each in written] == expected.ids.tolist() and written
        assert written[0]["label"] == "person" and "regions" in line
    (entry,) = json.loads((out / "summary.json").read_text())["inputs"]
    assert entry["detector_calls"] == detect.calls < entry["frames"] / 3


def test_focus_settings_without_a_detector_are_refused(visattn, tmp_path):
    status, printed = visattn("run", clip(), "--out", tmp_path, "--max-wait", 2)
    assert status == 1 and "--max-wait needs --detector" in printed


def test_without_regions_the_detections_are_the_same(visattn, tmp_path):
    rows = [[20, 10, 40, 50, 0.9, 0]] + [[0] * 6] * 299
    arguments = clip(), "--detector", constant_model(tmp_path / "m.onnx", rows, (128, 128))
    for out, flags in (("all", ()), ("few", ("--no-regions", "--overlays"))):
        assert visattn("run", *arguments, "--end", 0.4, "--out", tmp_path / out, *flags)[0] == 0
    for full, short in zip(read_lines(tmp_path / "all"), read_lines(tmp_path / "few"), strict=True):
        del full["regions"], full["presence"]
        assert full == short and short["detections"]
    (entry,) = json.loads((tmp_path / "few" / "summary.json").read_text())["inputs"]
    assert "regions" not in entry and entry["detector_calls"]


@pytest.mark.parametrize("flags", [(), ("--detector", "hog", "--maps")])
def test_regions_are_not_left_out_where_they_are_the_output(visattn, tmp_path, flags):
    status, printed = visattn("run", clip(), "--out", tmp_path, "--no-regions", *flags)
    assert status == 1 and "--no-regions needs --detector" in printed
