import cv2
import numpy as np

from visattn_ros.attention.shadows import gamma_for, lifted
from visattn_ros.common import boxes as geometry


def test_a_well_lit_frame_and_a_lens_caps_noise_are_left_alone(street):
    noise = np.random.default_rng(0).integers(0, 40, street.shape, np.uint8)
    for image in (cv2.convertScaleAbs(street, beta=25), noise):
        assert lifted(image, gamma_for(image)) is image


def test_a_target_in_the_shade_under_a_bright_sky_is_found(attention, street):
    backlit = street // 5
    backlit[:60] = 255
    assert np.median(lifted(backlit, gamma_for(backlit))) > 3 * np.median(backlit)
    expected, found = attention(street).proposals, attention(backlit).proposals
    assert geometry.iou(expected.boxes[:1], found.boxes[:3]).max() > 0.6
