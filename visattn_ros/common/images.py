"""Checking and resizing pictures."""

import cv2
import numpy as np

from visattn_ros.common.arrays import Image, Size
from visattn_ros.common.errors import VisattnError

ALIGN = 32  # the coarsest stride of our network, and of most detectors
LETTERBOX_GREY = 114  # what the YOLO family pads a picture with
MAX_PIXELS = 64_000_000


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


def scaled_size(size: Size, zoom: float) -> Size:
    return max(1, round(size[0] * zoom)), max(1, round(size[1] * zoom))


def aligned(length: float) -> int:
    return max(1, round(length / ALIGN)) * ALIGN


def resize(image: Image, size: Size) -> Image:
    """Resize without aliasing. Exact halvings are far cheaper than one averaging resize."""
    if size_of(image) == (1, 1):  # OpenCV 4.5.4 refuses one colour pixel
        return image.repeat(size[1], 0).repeat(size[0], 1)
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        half = image.shape[1] // 2, image.shape[0] // 2
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    return image if size_of(image) == size else cv2.resize(image, size)
