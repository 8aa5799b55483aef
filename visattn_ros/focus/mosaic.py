"""Which parts of a frame a look shows, and where. Draws it, and maps its detections back."""

from dataclasses import dataclass

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes, Image, Size
from visattn_ros.common.detections import Detections
from visattn_ros.common.images import LETTERBOX_GREY
from visattn_ros.common.upright import Upright

# Detectors pad with black, or with a grey near their data's mean, which DETR has learnt to take
# for the picture's end. It then stretches every box.
FILL = 48, 16, 16
# Beside the whole frame, any colour but the detector's own costs it a tenth of its weak boxes.
LETTERBOXES = {"grey": (LETTERBOX_GREY,) * 3, "black": (0, 0, 0)}
_MOST_OUTSIDE = 0.2  # of a detection, beyond its tile
_AT_EDGE = 2  # pixels of the look
_SAME, PART = 0.5, 0.7  # IoU of two views of an object; share of a cut-off view in a whole one


@dataclass(frozen=True)
class Layout:
    """Tile `i` shows the frame's box `sources[i]` at `places[i]`.

    With `is_whole`, the first is the whole frame, and any others lie in the room that it leaves.
    """

    frame_size: Size
    size: Size
    sources: Boxes
    places: Boxes
    is_whole: bool = False
    fill: tuple[int, int, int] = FILL

    @property
    def tiles(self) -> Boxes:
        """The parts of the frame that are shown on their own."""
        return self.sources[int(self.is_whole) :]

    def render(self, frame: Upright) -> Image:
        if self.is_whole and self.size == self.frame_size and not len(self.tiles):
            return frame.resized(self.size)
        canvas = np.empty((self.size[1], self.size[0], 3), np.uint8)
        canvas[0] = self.fill
        canvas[1:] = canvas[0]
        for source, (left, top, right, bottom) in zip(
            self.sources, self.places.tolist(), strict=True
        ):
            canvas[top:bottom, left:right] = frame.crop(source, (right - left, bottom - top))
        return canvas

    def restore(self, found: Detections, first_row: int = 0) -> "Sightings":
        """Detections on the look, in the frame's pixels. Those that straddle tiles are dropped."""
        boxes = geometry.clip(np.nan_to_num(found.boxes), self.size)
        inside = geometry.share_inside(boxes, self.places)
        alone = len(self.places) == 1  # a box that reaches into the letterbox is only clipped
        index = np.flatnonzero(inside.max(axis=1) > (0 if alone else 1 - _MOST_OUTSIDE))
        tiles = inside[index].argmax(axis=1)
        places, sources = self.places[tiles], self.sources[tiles]
        boxes = np.clip(boxes[index], np.tile(places[:, :2], 2), np.tile(places[:, 2:], 2))
        inner_edges = sources != (0, 0, *self.frame_size)
        return Sightings(
            found.where(index).with_boxes(_mapped(boxes, places, sources)).clipped(self.frame_size),
            first_row + index,
            tiles,
            enlarged=tiles >= self.is_whole,
            cut_off=((np.abs(boxes - places) <= _AT_EDGE) & inner_edges).any(axis=1),
        )


@dataclass(frozen=True)
class Sightings:
    """Detections in one frame, each with the tile that it was seen in."""

    detections: Detections
    rows: Array  # of each in the detector's answers
    tiles: Array
    enlarged: Array  # it was seen in a tile, not in the whole frame
    cut_off: Array  # by its tile's edge

    @classmethod
    def joined(cls, parts: "list[Sightings]") -> "Sightings":
        """Of several looks at one frame."""
        return cls(
            Detections.joined(part.detections for part in parts),
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.tiles * len(parts) + look for look, part in enumerate(parts)]),
            np.concatenate([part.enlarged for part in parts]),
            np.concatenate([part.cut_off for part in parts]),
        )

    def where(self, index: Array) -> "Sightings":
        return Sightings(
            self.detections.where(index),
            self.rows[index],
            self.tiles[index],
            self.enlarged[index],
            self.cut_off[index],
        )

    def merged(self) -> "Sightings":
        """Best first, with one view of each object.

        The whole frame's view wins, since that is what the detector reports alone. Next comes the
        best that is not cut off.
        """
        seen = self.where(np.argsort(-self.detections.scores, kind="stable"))
        boxes, _, labels = seen.detections
        same = geometry.iou(boxes, boxes) > _SAME
        same |= (seen.cut_off[:, None] | seen.enlarged[:, None] & ~seen.enlarged) & (
            geometry.share_inside(boxes, boxes) > PART
        )
        same &= (seen.tiles[:, None] != seen.tiles) & (labels[:, None] == labels)
        kept: Array = ~np.any(same, axis=1)
        by_trust = np.lexsort((seen.enlarged, seen.cut_off))
        for candidate in by_trust[~kept[by_trust]]:
            kept[candidate] = not (same[candidate] & kept).any()
        return seen.where(kept)


def _mapped(boxes: Boxes, old: Boxes, new: Boxes) -> Boxes:
    """Each box as it lies in `new`, where it lay so in `old`."""
    zoom = np.tile(geometry.sizes(new) / geometry.sizes(old), 2)
    return (boxes - np.tile(old[:, :2], 2)) * zoom + np.tile(new[:, :2], 2)
