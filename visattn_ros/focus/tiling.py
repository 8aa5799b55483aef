"""Lay out looks: the whole frame, and tiles that show small targets enlarged."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes, Size
from visattn_ros.common.images import scaled_size
from visattn_ros.common.merging import merge
from visattn_ros.focus.mosaic import FILL, LETTERBOXES, Layout
from visattn_ros.focus.packing import pack_first, pack_tightly
from visattn_ros.focus.settings import MosaicSettings

# A detector that takes any size often shrinks it to this, so that is what it is taken to see.
_USUAL_INPUT = 640, 640
_LEAST_SIDE = 256  # of the room for a mosaic, however narrow the frame is
# Where tiles would fill more than this share of the canvases, they get less size and surround.
# Tuned on the drone stills, where more tiles beat roomier ones.
_FILLED, _TIGHT_SIZE, _TIGHT_SURROUND = 0.8, 0.9, 0.35
_LEAST_ROOM = 0.7  # of `target_size`, for tiles beside the whole frame
# More targets than these would find no room, and laying them out takes time by their square.
_LEAST_TRIED, _AREA_A_TARGET = 16, 2500
_SEAM = 8  # pixels between the whole frame and the tiles beside it


class Tiles(NamedTuple):
    """Parts of a frame, and the size of each in the look."""

    sources: Boxes
    sizes: Array


def is_small(boxes: Boxes, frame: Size, settings: MosaicSettings) -> Array:
    """Whether each is too small for the whole-frame look, and would be larger in a tile."""
    zoom = _fitting_zoom(frame, settings.canvas_size or _USUAL_INPUT)
    zoom = zoom if settings.canvas else min(zoom, 1)
    small = geometry.sizes(boxes).max(axis=1) * zoom < settings.enlarge_below
    return small & (_zooms(boxes, settings) > 1.25 * zoom)


def spare_room(frame: Size, settings: MosaicSettings) -> Size | None:
    """What a fixed canvas has left below or beside the whole frame, if tiles fit there."""
    if (canvas := settings.canvas_size) is None:
        return None
    width, height = _whole_size(frame, canvas, settings)
    below, beside = (width, canvas[1] - height - _SEAM), (canvas[0] - width - _SEAM, height)
    room = below if width == canvas[0] else beside
    return room if min(room) >= _LEAST_ROOM * settings.target_size else None


def whole_look(targets: Boxes, frame: Size, settings: MosaicSettings) -> Layout:
    """The frame as the detector would see it alone.

    Where a fixed canvas has room left beside it, the first small `targets` are enlarged there.
    """
    whole = np.array([[0, 0, *frame]])
    if (canvas := settings.canvas_size) is None:
        return Layout(frame, frame, whole, whole, is_whole=True)
    width, height = _whole_size(frame, canvas, settings)
    sources, places = whole, np.array([[0, 0, width, height]])
    targets = targets[is_small(targets, frame, settings)]
    if len(targets) and (room := spare_room(frame, settings)):
        corner = canvas[0] - room[0], canvas[1] - room[1]
        tiles = _fitting_tiles(targets, frame, room, settings, 1)
        chosen, corners = pack_first(tiles.sizes, room)
        corners = corners + corner
        sources = np.vstack([sources, tiles.sources[chosen]])
        places = np.vstack([places, np.hstack([corners, corners + tiles.sizes[chosen]])])
    fill = LETTERBOXES.get(settings.letterbox, FILL)
    return Layout(frame, canvas, sources, places, is_whole=True, fill=fill)


def mosaics(
    targets: Boxes, frame: Size, settings: MosaicSettings, most: int, in_stream: bool = False
) -> list[Layout]:
    """Full canvases of tiles, with the first of `targets` on the first.

    In a stream, each costs a detector that takes any size no more than the whole frame does.
    """
    room = settings.canvas_size or _USUAL_INPUT
    if in_stream and not settings.canvas:
        width, height = scaled_size(frame, _fitting_zoom(frame, room))
        room = max(width, _LEAST_SIDE), max(height, _LEAST_SIDE)
    layouts: list[Layout] = []
    sources, sizes = _fitting_tiles(targets, frame, room, settings, most)
    while len(sources) and len(layouts) < most:
        (chosen, corners), size = pack_first(sizes, room), room
        if not settings.canvas:
            corners, size = pack_tightly(sizes[chosen], room)
        places = np.hstack([corners, corners + sizes[chosen]])
        layouts.append(Layout(frame, size, sources[chosen], places))
        sources, sizes = np.delete(sources, chosen, axis=0), np.delete(sizes, chosen, axis=0)
    return layouts


def tiles_around(targets: Boxes, frame: Size, settings: MosaicSettings) -> Boxes:
    """The parts of the frame that mosaics of these targets would show."""
    return _tiles(targets, frame, settings.canvas_size or _USUAL_INPUT, settings).sources


def shown_in(boxes: Boxes, tiles: Boxes) -> Array:
    """Whether each box lies whole in one of the tiles."""
    return geometry.share_inside(boxes, tiles).max(axis=1, initial=0) > 0.95


def _fitting_tiles(
    targets: Boxes, frame: Size, room: Size, settings: MosaicSettings, canvases: int
) -> Tiles:
    """Tiles as the settings ask or, if too many targets would then be left out, tighter ones."""
    area = canvases * room[0] * room[1]
    targets = targets[: _LEAST_TRIED + area // _AREA_A_TARGET]
    tiles = _tiles(targets, frame, room, settings)
    if tiles.sizes.prod(axis=1).sum() <= _FILLED * area:
        return tiles
    size = max(16, round(settings.target_size * _TIGHT_SIZE))
    zoom = max(min(settings.max_zoom, 1), settings.max_zoom * _TIGHT_SIZE)
    surround = settings.surround * _TIGHT_SURROUND
    tight = replace(settings, target_size=size, max_zoom=zoom, surround=surround)
    return _tiles(targets, frame, room, tight)


def _tiles(targets: Boxes, frame: Size, room: Size, settings: MosaicSettings) -> Tiles:
    """In the targets' order. Neighbours share a tile where that takes less room, and fits."""
    zooms = _zooms(targets, settings)
    context = settings.surround * (np.sqrt(geometry.areas(targets)) + settings.padding / zooms)
    own = geometry.clip(geometry.grown(targets, context), frame)
    shared, group = merge(own, zooms**2)
    shared_zooms = np.zeros(len(shared))
    np.maximum.at(shared_zooms, group, zooms)
    fits = np.all(geometry.sizes(shared) * shared_zooms[:, None] <= room, axis=1)[group]
    # Each target stands for its own tile, or the first of a group for the shared one.
    first = np.zeros(len(group), bool)
    first[np.unique(group, return_index=True)[1]] = True
    sources = geometry.to_pixels(np.where(fits[:, None], shared[group], own), frame)
    chosen = (first | ~fits) & (geometry.areas(sources) > 0)
    sources, zooms = sources[chosen], np.where(fits, shared_zooms[group], zooms)[chosen]
    zooms = np.minimum(zooms, (room / geometry.sizes(sources)).min(axis=1))
    sizes = np.rint(geometry.sizes(sources) * zooms[:, None]).astype(np.int64)
    return Tiles(sources, np.maximum(sizes, 1))


def _zooms(boxes: Boxes, settings: MosaicSettings) -> Array:
    extents = np.maximum(geometry.sizes(boxes).max(axis=1), 1e-6)
    return np.minimum(settings.target_size / extents, settings.max_zoom)


def _whole_size(frame: Size, canvas: Size, settings: MosaicSettings) -> Size:
    if settings.letterbox == "stretch":
        return canvas
    return scaled_size(frame, _fitting_zoom(frame, canvas))


def _fitting_zoom(frame: Size, room: Size) -> float:
    return min(room[0] / frame[0], room[1] / frame[1])
