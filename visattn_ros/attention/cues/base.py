"""What every cue takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from visattn_ros.attention.frame import Frame
from visattn_ros.attention.model import Model
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Map, Size
from visattn_ros.common.detections import Detections
from visattn_ros.common.threads import Pool

_AREA_SAMPLING = 8  # an area's best cells are neighbours, so only every nth is evidence of its own


@dataclass(frozen=True)
class Resources:
    model: Model
    pool: Pool
    features: str  # the kind of feature model
    device: str = "cpu"


@dataclass(frozen=True)
class Evidence:
    """A cue's map for one target, at the frame's grid or finer.

    Feature cues propose objects as well: boxes in cells with raw 0..1 scores, best first.
    Targets that are areas have no proposals. `whole_frame` holds any logits that judge the frame
    as a whole, for the target's presence. `enlarged_in_cells` are the proposals that got a
    close-up, with its scores.
    """

    map: Map
    proposals_in_cells: Detections | None = None
    whole_frame: tuple[float, ...] = ()
    enlarged_in_cells: Detections | None = None

    def raw_scores(self) -> Array:
        """The highest scores in the frame, best first."""
        if self.proposals_in_cells is None:
            return np.sort(self.map, axis=None)[::-_AREA_SAMPLING]
        return self.proposals_in_cells.scores


class Cue(Protocol):
    def __call__(self, frame: Frame, targets: Sequence[str]) -> dict[str, Evidence]: ...


def is_peak(values: Map, least: float, around: Array | None = None) -> Array:
    """A mask of the maxima of 3x3 cells, or of the shape `around`, that reach `least`."""
    return np.asarray(values >= np.maximum(cv2.dilate(values, around), least))


def peaks(
    values: Map, least: float, limit: int, around: Array | None = None
) -> tuple[Array, Array]:
    """Rows and columns of the highest peaks, best first."""
    cells = is_peak(values, least, around).ravel().nonzero()[0]
    order = (-values.take(cells)).argsort(kind="stable")[:limit]
    return divmod(cells[order], values.shape[1])


def non_max_suppression(parts: Sequence[Detections], grid: Size, overlap: float) -> Detections:
    """Several scales' proposals in one list, without those that repeat a better one."""
    found = Detections.joined(parts).clipped(grid)
    found = found.where(geometry.areas(found.boxes) > 0).best_first()
    if len(found.scores) < 2:
        return found
    best_alike = (geometry.iou(found.boxes, found.boxes) > overlap).argmax(axis=1)
    return found.where(best_alike == np.arange(len(best_alike)))
