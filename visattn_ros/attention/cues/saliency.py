"""Bottom-up saliency, after Itti, Koch and Niebur (1998).

Pyramid level 2 has one pixel for each cell of the map. Every level is a stack of seven planes:
intensity, red-green, blue-yellow and four orientations.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from visattn_ros.attention.cues.base import Evidence
from visattn_ros.attention.cues.gabor import oriented_energy
from visattn_ros.attention.cues.pyramid import enlarged, halved
from visattn_ros.attention.frame import Frame
from visattn_ros.common.arrays import Array, Image, Map
from visattn_ros.common.images import size_of

_LEVELS = 7  # 2 to 8
_CENTRES, _SURROUNDS = (0, 1, 2), (3, 4)
_BLUR = 1.8  # cells
_NOISE = 1e-4
_LEAST_PEAK = 0.3  # of the highest
_OPPONENCY = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -1, 1], [1, -0.5, -0.5]], np.float32) / 255


class Saliency:
    def __call__(self, frame: Frame, targets: Sequence[str]) -> dict[str, Evidence]:
        return dict.fromkeys(targets, Evidence(saliency(frame.cells)))


def saliency(image: Image) -> Map:
    """A map of the picture's size."""
    pyramid = _pyramid(image)
    total = np.zeros((9, *image.shape[:2]), np.float32)
    for level in _CENTRES:
        centre = pyramid[level]
        size = centre.shape[2], centre.shape[1]
        contrasts = np.empty((len(_SURROUNDS), 9, *centre.shape[1:]), np.float32)
        for maps, gap in zip(contrasts, _SURROUNDS, strict=True):
            np.subtract(centre, enlarged(pyramid[level + gap], size), out=maps[2:])
        # Each colour map is split by sign, or one red item would look like all the green ones.
        np.negative(contrasts[:, 3:5], out=contrasts[:, :2])
        np.abs(contrasts[:, 2], out=contrasts[:, 2])
        np.maximum(contrasts, 0, out=contrasts)
        # Coarser centres count for less, or the sky outweighs every object.
        promotion = _promotion(contrasts.reshape(-1, *centre.shape[1:])) / 2**level
        summed = np.einsum("sp,spyx->pyx", promotion.reshape(-1, 9), contrasts)
        total += enlarged(summed, size_of(image))
    orientation = np.einsum("p,pyx->yx", _promotion(total[5:]), total[5:])
    conspicuity = np.stack([total[2], total[0] + total[1] + total[3] + total[4], orientation])
    highest = conspicuity.max(axis=(1, 2))
    weights = _promotion(conspicuity) * (highest > _NOISE) / np.maximum(highest, _NOISE)
    average = np.einsum("p,pyx->yx", weights / 3, conspicuity)
    # Blurring against zeros also fades the border, where surrounds are only guessed.
    return cv2.GaussianBlur(average, (0, 0), _BLUR, borderType=cv2.BORDER_CONSTANT)


def _pyramid(image: Image) -> list[Array]:
    colours = (_OPPONENCY @ image.reshape(-1, 3).T).reshape(3, *image.shape[:2])
    intensity = colours[0]
    # Hue apart from brightness, and none where it is too dark to be seen.
    colours[1:] *= (intensity > 0.1 * intensity.max()) / np.maximum(intensity, 0.05)
    levels = [colours]
    while len(levels) < _LEVELS:
        levels.append(halved(levels[-1], cv2.BORDER_REFLECT))
    return [np.concatenate([each, oriented_energy(each[0], 4).swapaxes(0, 1)]) for each in levels]


def _promotion(planes: Array) -> Array:
    """For each plane, (1 - the mean of its other local maxima) squared, with its highest as 1."""
    flat = planes.reshape(len(planes), -1)
    highest = flat.max(axis=1) + 1e-12
    around = cv2.dilate(planes.reshape(-1, planes.shape[2]), None).reshape(flat.shape)
    peaks = np.flatnonzero(flat >= np.maximum(around, _LEAST_PEAK * highest[:, None]))
    owner = peaks // flat.shape[1]
    heights = np.bincount(owner, flat.ravel()[peaks], len(flat)) / highest
    others = (heights - 1) / np.maximum(np.bincount(owner, None, len(flat)) - 1, 1)
    return np.square(1 - np.maximum(others, 0), dtype=np.float32)
