"""Target features after Dalal and Triggs (2005): a linear template over gradient histograms."""

import cv2
import numpy as np

from visattn_ros.arrays import Array, Image, Map
from visattn_ros.cues.scanning import STRIDE, Scanner

_CELL, _BLOCK = (STRIDE, STRIDE), (2 * STRIDE, 2 * STRIDE)
_HOG = cv2.HOGDescriptor(_BLOCK, _BLOCK, _CELL, _CELL, 9, 1, -1, 0, 0.2, True)


def blocks(grey: Image) -> Array:
    """(36, rows, columns): the normalised histograms of every 2x2 block of cells."""
    rows, columns = grey.shape[0] // STRIDE - 1, grey.shape[1] // STRIDE - 1
    return _HOG.compute(grey, _CELL).reshape(rows, columns, -1).transpose(2, 0, 1)


class Features(Scanner):
    file, zoom = "hog.npz", 1.8

    def planes(self, grey: Image, target: str) -> Array:
        return blocks(grey)

    def logits(self, planes: Array, template: dict[str, Array], rows: int, columns: int) -> Map:
        votes = np.tensordot(template["weights"], planes, (0, 0))
        total = np.full((rows, columns), template["bias"], np.float32)
        for y, x in np.ndindex(votes.shape[:2]):
            total += votes[y, x, y : y + rows, x : x + columns]
        return total
