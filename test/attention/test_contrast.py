import cv2
import numpy as np
import pytest

from visattn_ros.attention.contrast import Levels
from visattn_ros.attention.frame import Frame
from visattn_ros.common import boxes as geometry


def lens_cap(level, noise, seed=0):
    rng = np.random.default_rng(seed)
    return np.clip(rng.normal(level, noise, (480, 640, 3)), 0, 255).astype(np.uint8)


def test_a_frame_with_enough_contrast_is_left_alone(street):
    assert Frame(street).levels.applied(street) is street


@pytest.mark.parametrize("offset", [0, 110, 215])
def test_dark_and_foggy_frames_give_the_clear_frames_best_target(attention, street, offset):
    dull = cv2.convertScaleAbs(street, alpha=0.14, beta=offset)
    restored = Frame(dull).levels.applied(dull)
    assert np.ptp(restored) >= 190 and np.corrcoef(restored.ravel(), dull.ravel())[0, 1] > 0.999
    expected, found = attention(street).proposals, attention(dull).proposals
    assert geometry.iou(expected.boxes[:1], found.boxes[:5]).max() > 0.7


@pytest.mark.parametrize(("level", "noise"), [(2, 1), (8, 3), (30, 10), (128, 2)])
def test_a_lens_caps_noise_is_not_stretched_into_regions(attention, level, noise):
    image = lens_cap(level, noise)
    assert Frame(image).levels == Levels()
    assert not len(attention(image).boxes)
