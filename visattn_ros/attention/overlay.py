"""Pictures of a result, for people to look at."""

import math
from collections.abc import Mapping

import cv2
import numpy as np

from visattn_ros.attention.result import Result
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes, Image, Map, Size
from visattn_ros.common.images import as_bgr, resize, scaled_size, size_of

Colour = tuple[int, int, int]

_COLOURS = ((80, 255, 80), (255, 200, 40), (40, 220, 255), (255, 120, 255), (80, 140, 255))
_WHITE = 255, 255, 255
_STRONG = 0.5  # a region with this score is drawn in full, and labelled
# Shares of full brightness: the frame outside the regions, the glow there, and a weak outline.
_DIMMED, _STRAY_GLOW, _WEAK_OUTLINE = 0.55, 0.15, 0.5
_LARGEST_FIGURE = 960  # pixels, on the longer side of the picture in `beside_maps`


def to_mono8(values: Map) -> Image:
    """A 0..1 map or a mask as 0..255."""
    return cv2.convertScaleAbs(values.astype(np.float32), alpha=255)


def overlay(image: Image, result: Result) -> Image:
    """The frame, dimmed outside the regions, with the map glowing inside the mask.

    A region's light, outline and glow all fade with its score.
    """
    image = as_bgr(image)
    canvas = cv2.convertScaleAbs(image, alpha=_DIMMED)
    strengths = np.sqrt(np.minimum(result.scores / _STRONG, 1)).tolist()
    weakest_first = np.argsort(result.scores, kind="stable")
    for index in weakest_first:
        x0, y0, x1, y1 = result.boxes[index]
        light = _DIMMED + (1 - _DIMMED) * strengths[index]
        canvas[y0:y1, x0:x1] = cv2.convertScaleAbs(image[y0:y1, x0:x1], alpha=light)
    canvas = cv2.addWeighted(canvas, 1, _glow(result, strengths, size_of(image)), 0.4, 0)
    kinds = list(result.maps)
    for index in weakest_first:
        box, score, target = result.boxes[index], result.scores[index], result.targets[index]
        colour = _COLOURS[kinds.index(target) % len(_COLOURS)]
        if score >= _STRONG:
            draw_boxes(canvas, box[None], colour, f"{target} {score:.2f}")
        else:
            _draw_faint_box(canvas, box, colour, strengths[index] * _WEAK_OUTLINE)
    return canvas


def beside_maps(picture: Image, cues: Mapping[str, Image], fused: Image) -> Image:
    """The picture, and beside it each cue's map and the fused one. The maps are 0..255."""
    maps = {**cues, "fused": fused}
    zoom = min(1, _LARGEST_FIGURE / max(size_of(picture)))
    width, height = (max(2, side) for side in scaled_size(size_of(picture), zoom / 2))
    figure = np.zeros((2 * height, (2 + math.ceil(len(maps) / 2)) * width, 3), np.uint8)
    figure[:, : 2 * width] = resize(picture, (2 * width, 2 * height))
    for index, (name, values) in enumerate(maps.items()):
        tile = cv2.applyColorMap(resize(values, (width, height)), cv2.COLORMAP_INFERNO)
        cv2.rectangle(tile, (0, 0), (width, height), _WHITE)
        for colour, thickness in (((0, 0, 0), 3), (_WHITE, 1)):
            cv2.putText(tile, name, (6, 16), 0, 0.45, colour, thickness, cv2.LINE_AA)
        column, row = divmod(index, 2)
        left, top = (2 + column) * width, row * height
        figure[top : top + height, left : left + width] = tile
    return figure


def explained(image: Image, result: Result) -> Image:
    """The overlay, beside the maps that it comes from."""
    cues = {name: to_mono8(values) for name, values in result.cues.items()}
    return beside_maps(overlay(image, result), cues, to_mono8(result.map))


def _glow(result: Result, strengths: list[float], size: Size) -> Image:
    values = np.max([m * result.presence.get(t, 1.0) for t, m in result.maps.items()], axis=0)
    grid = size_of(values)
    shown = np.full_like(values, _STRAY_GLOW)
    spans = geometry.to_pixels(geometry.scale(result.boxes, size, grid), grid)
    for (x0, y0, x1, y1), strength in zip(spans, strengths, strict=True):
        inside = shown[y0:y1, x0:x1]
        inside[inside < strength] = strength
    glow = cv2.applyColorMap(to_mono8(values * shown * result.mask), cv2.COLORMAP_HOT)
    return cv2.resize(glow, size)


def _draw_faint_box(canvas: Image, box: Array, colour: Colour, opacity: float) -> None:
    x0, y0, x1, y1 = box
    inside, line = canvas[y0:y1, x0:x1], round(_zoom(canvas))
    between = inside[line:-line]
    for edge in (inside[:line], inside[-line:], between[:, :line], between[:, -line:]):
        edge[:] = edge * (1 - opacity) + np.multiply(colour, opacity)


def _zoom(canvas: Image) -> float:
    return max(1.0, len(canvas) / 600)


def draw_boxes(canvas: Image, boxes: Boxes, colour: Colour, text: str = "") -> None:
    zoom = _zoom(canvas)
    for x0, y0, x1, y1 in np.rint(boxes).astype(int).tolist():
        cv2.rectangle(canvas, (x0, y0), (x1 - 1, y1 - 1), colour, round(zoom))
        if text:
            corner = x0, max(round(10 * zoom), y0 - 3)
            cv2.putText(canvas, text, corner, 0, 0.4 * zoom, colour, round(zoom), cv2.LINE_AA)
