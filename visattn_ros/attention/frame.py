"""A frame at the size that the cues work at, with the pyramid that they share."""

import math
from functools import cached_property

import cv2
import numpy as np

from visattn_ros.attention.contrast import Levels
from visattn_ros.attention.ignoring import Ignoring
from visattn_ros.attention.shadows import gamma_for
from visattn_ros.common.arrays import Image, Size
from visattn_ros.common.images import ALIGN, aligned, resize, size_of
from visattn_ros.common.upright import Upright

CELL = 8  # working pixels along the side of one map cell
MAX_ENLARGEMENT = 1.5
_USUAL_RESOLUTION = 416


def working_size(size: Size, resolution: int = 0) -> Size:
    """With about as many pixels as a 4:3 picture that is `resolution` wide."""
    budget = (resolution or _USUAL_RESOLUTION) ** 2 * 3 / 4
    zoom = min(math.sqrt(budget / math.prod(size)), MAX_ENLARGEMENT, budget / ALIGN / max(size))
    return aligned(size[0] * zoom), aligned(size[1] * zoom)


class Frame:
    """`image` is the working picture: upright, blank where ignored, with its contrast restored.

    `half` and `quarter` are smaller copies, and `cells` has one pixel for each cell of the map.
    """

    def __init__(
        self, image: Image | Upright, resolution: int = 0, ignoring: Ignoring | None = None
    ) -> None:
        self.upright = image if isinstance(image, Upright) else Upright(image)
        self.size = self.upright.size
        plain = self.upright.resized(working_size(self.size, resolution))
        if ignoring and (ignored := ignoring.at(size_of(plain))) is not None:
            plain = plain.copy()
            plain[ignored] = cv2.mean(plain, (~ignored).view(np.uint8))[:3]
        self.grid = plain.shape[1] // CELL, plain.shape[0] // CELL
        half = resize(plain, (self.grid[0] * 4, self.grid[1] * 4))
        quarter = resize(half, (self.grid[0] * 2, self.grid[1] * 2))
        self.levels = Levels.of(plain, quarter)
        self.image, self.half, self.quarter = map(self.levels.applied, (plain, half, quarter))
        self.gamma = gamma_for(self.image)  # with which the networks see it

    @cached_property
    def cells(self) -> Image:
        return resize(self.quarter, self.grid)

    @property
    def is_flat(self) -> bool:
        """Whether the frame is one colour all over, as behind a lens cap."""
        middle = self.image[len(self.image) // 2]
        return bool((middle == middle[0]).all() and (self.image == middle).all())
