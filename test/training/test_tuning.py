import cv2
import numpy as np
import pytest

pytest.importorskip("scipy")

from visattn_ros import Attention
from visattn_ros.attention.calibration import Calibration
from visattn_ros.attention.model import Model
from visattn_ros.io.labels.truth import Label, Truth
from visattn_ros.training.examples import Example
from visattn_ros.training.tuning import tune


def example(image, *labels):
    return Example(lambda: image, (640, 480), Truth(labels, frozenset({"person", "car"})))


def test_tuning_fits_the_close_ups_for_people_alone(street):
    cyclist = Label("person", Attention()(street).proposals.boxes[0])
    mottled = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    empty = cv2.resize(mottled, (640, 480))
    model = Model.load()
    fitted = model.features["network"].calibration
    fitted["person"] = Calibration()
    tune(model, "network", ["person", "car"], [example(street, cyclist), example(empty)] * 5, {})
    assert len(fitted["person"].close_ups) == len(fitted["person"].presence) + 1
    assert not fitted["car"].close_ups
    tuned = Attention(model=model)
    assert tuned(street).presence["person"] > 0.5 > tuned(empty).presence["person"]
