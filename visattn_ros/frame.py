"""A frame at the size that the cues work at, with the pyramid that they share."""

import math
from functools import cached_property

import cv2
import numpy as np

from visattn_ros.arrays import Image, Size
from visattn_ros.errors import VisattnError

CELL = 8  # working pixels along the side of one map cell
ALIGN = 32  # the network's coarsest stride
MAX_PIXELS = 64_000_000
MAX_ENLARGEMENT = 1.5


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise VisattnError(f"the frame is empty ({width}x{height})")
    if width * height > MAX_PIXELS:
        raise VisattnError(f"{width}x{height} is more than the limit of 64 megapixels")


def as_bgr(image: Image) -> Image:
    """A checked (H, W, 3) picture."""
    shape: tuple[int, ...] = getattr(image, "shape", ())
    usable = isinstance(image, np.ndarray) and image.dtype == np.uint8
    if not usable or len(shape) < 2 or shape[2:] not in ((), (1,), (3,)):
        found = f"{image.dtype} {shape}" if isinstance(image, np.ndarray) else type(image).__name__
        raise VisattnError(f"a frame must be a uint8 array, (H, W, 3) BGR or (H, W), not {found}")
    check_size(shape[1], shape[0])
    return image if shape[2:] == (3,) else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def size_of(image: Image) -> Size:
    return image.shape[1], image.shape[0]


def aligned(length: float) -> int:
    return max(1, round(length / ALIGN)) * ALIGN


def resize(image: Image, size: Size) -> Image:
    """Resize without aliasing. Exact halvings are far cheaper than one averaging resize."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        half = image.shape[1] // 2, image.shape[0] // 2
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    return image if size_of(image) == size else cv2.resize(image, size)


class Frame:
    """`image` is the working picture, and `cells` has one pixel for each cell of the map."""

    def __init__(self, image: Image, resolution: int) -> None:
        self.original = as_bgr(image)
        self.size = width, height = size_of(self.original)
        budget = resolution**2 * 3 / 4
        zoom = min(math.sqrt(budget / (width * height)), MAX_ENLARGEMENT)
        zoom = min(zoom, budget / ALIGN / max(width, height))
        self.image = resize(self.original, (aligned(width * zoom), aligned(height * zoom)))
        self.grid = self.image.shape[1] // CELL, self.image.shape[0] // CELL

    # The smaller levels are made by whichever cue first needs them, while the network runs.
    @cached_property
    def half(self) -> Image:
        return resize(self.image, (self.grid[0] * 4, self.grid[1] * 4))

    @cached_property
    def quarter(self) -> Image:
        return resize(self.half, (self.grid[0] * 2, self.grid[1] * 2))

    @cached_property
    def cells(self) -> Image:
        return resize(self.quarter, self.grid)

    @property
    def is_flat(self) -> bool:
        """Whether the frame is one colour all over, as behind a lens cap."""
        middle = self.image[len(self.image) // 2]
        return bool((middle == middle[0]).all() and (self.image == middle).all())
