"""A camera's frame as it looks upright, however the camera is mounted."""

import cv2
import numpy as np

from visattn_ros.common.arrays import Array, Boxes, Image, Size
from visattn_ros.common.images import as_bgr, resize, size_of

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Upright:
    """The frame turned clockwise by `rotation`. Only the parts asked for are really turned."""

    def __init__(self, image: Image, rotation: int = 0) -> None:
        self.camera_image, self.rotation = as_bgr(image), rotation
        self._shrunken = {1: self.camera_image}  # by factor: the dear first step, which sizes share
        self.size = turned_size(size_of(self.camera_image), rotation)

    def is_like(self, other: "Upright") -> bool:
        return (self.size, self.rotation) == (other.size, other.rotation)

    def resized(self, size: Size) -> Image:
        """The whole frame, for our own cues. Shrinking it by four or more reads every other row.

        That takes half the time, and a lens leaves little detail so fine that it would alias.
        """
        size, (width, height) = turned_size(size, self.rotation), size_of(self.camera_image)
        ratio = min(width / size[0], height / size[1])
        factor = 4 if ratio >= 4 else 2 if ratio >= 2 else 1
        if factor not in self._shrunken:
            rows = self.camera_image[:: factor // 2]
            half = resize(rows, (width // 2, height // factor))
            self._shrunken[factor] = resize(half, (width // factor, height // factor))
        return turned(resize(self._shrunken[factor], size), self.rotation)

    def crop(self, box: Array, size: Size) -> Image:
        """An upright box of whole pixels, at this size."""
        left, top, right, bottom = self.to_camera(box[None])[0].tolist()
        part = self.camera_image[top:bottom, left:right]
        return turned(resize(part, turned_size(size, self.rotation)), self.rotation)

    def to_camera(self, boxes: Boxes) -> Boxes:
        return turned_boxes(boxes, self.size, -self.rotation)


def turned(image: Array, degrees: int) -> Array:
    """A picture, map or mask, turned clockwise."""
    if degrees % 360 == 0:
        return image
    if image.dtype == bool:
        return turned(image.view(np.uint8), degrees).view(bool)
    return cv2.rotate(image, _TURNS[degrees % 360])


def turned_size(size: Size, degrees: int) -> Size:
    return (size[1], size[0]) if degrees % 180 else size


def turned_boxes(boxes: Boxes, size: Size, degrees: int) -> Boxes:
    """Boxes in a picture of this size, once that is turned clockwise."""
    for _ in range(degrees % 360 // 90):
        left, top, right, bottom = boxes.T
        boxes = np.column_stack([size[1] - bottom, left, size[1] - top, right])
        size = turned_size(size, 90)
    return boxes
