"""Torralba's gist: a coarse layout of oriented energy, which tells kinds of view apart."""

import cv2
import numpy as np

from visattn_ros.attention.cues.gabor import oriented_energy
from visattn_ros.attention.cues.pyramid import halved
from visattn_ros.common.arrays import Array, Image
from visattn_ros.common.images import resize

SIDE, SCALES, ORIENTATIONS, GRID = 64, 4, 8, 4


def gist(image: Image) -> Array:
    """512 values for the whole picture, whatever its shape."""
    grey = resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (SIDE, SIDE))
    level = np.log1p(grey, dtype=np.float32)
    level -= cv2.blur(level, (15, 15))
    level /= 0.2 + np.sqrt(np.abs(cv2.blur(level * level, (15, 15))))
    values = []
    for _ in range(SCALES):
        block = len(level) // GRID
        bands = oriented_energy(level, ORIENTATIONS).reshape(GRID, block, -1).sum(axis=1)
        values.append(bands.reshape(-1, block).sum(axis=1) / block**2)
        level = halved(level, cv2.BORDER_REFLECT_101)
    return np.sqrt(np.concatenate(values))
