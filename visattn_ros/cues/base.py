"""What every cue takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from visattn_ros import boxes as geometry
from visattn_ros.arrays import Array, Map, Size
from visattn_ros.frame import Frame
from visattn_ros.model import Model
from visattn_ros.regions import Scored
from visattn_ros.threads import Pool


@dataclass(frozen=True)
class Resources:
    model: Model
    pool: Pool
    device: str = "cpu"


@dataclass(frozen=True)
class Evidence:
    """A cue's map for one target, at the frame's grid or finer.

    Feature cues propose objects as well: boxes in cells with raw 0..1 scores, best first.
    Targets that are areas have no proposals.
    """

    map: Map
    proposals: Scored | None = None

    def raw_scores(self) -> Array:
        """The highest scores in the frame, best first."""
        if self.proposals is None:
            return np.sort(self.map, axis=None)[::-8]
        return self.proposals.scores


class Cue(Protocol):
    def __call__(self, frame: Frame, targets: Sequence[str]) -> dict[str, Evidence]: ...


def peaks(values: Map, least: float, limit: int) -> tuple[Array, Array]:
    """Rows and columns of the highest local maxima, best first."""
    rows, columns = np.nonzero(values >= np.maximum(cv2.dilate(values, None), least))
    order = np.argsort(-values[rows, columns], kind="stable")[:limit]
    return rows[order], columns[order]


def distinct(parts: Sequence[Scored], grid: Size, overlap: float) -> Scored:
    """Several scales' proposals in one list, without those that repeat a better one."""
    boxes, scores = (np.concatenate(part) for part in zip(*parts, strict=True))
    boxes = geometry.clip(boxes, grid)
    found = Scored(boxes, scores).where(geometry.areas(boxes) > 0).best_first()
    repeats = np.triu(geometry.iou(found.boxes, found.boxes), 1).max(axis=0, initial=0)
    return found.where(repeats <= overlap)
