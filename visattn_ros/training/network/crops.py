"""Random crops for a network, with the heat maps and boxes that it should give for them."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from visattn_ros.attention.frame import CELL
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes, Image, Size
from visattn_ros.common.gaussian import bumps
from visattn_ros.common.images import size_of
from visattn_ros.training.examples import Example
from visattn_ros.training.network.architecture import GREY
from visattn_ros.training.network.augment import degrade, lens_cap
from visattn_ros.training.network.views import TO_HALVE, Scale, View, Views

_FALSE_ALARM = 0.3
_LENS_CAPS = 0.008  # share of the crops
_MADE_UP = -1
_LEAST_VISIBLE = 0.27  # of an object: a pair of legs is a person


class Batch(NamedTuple):
    images: Array  # (N, height, width, 3) uint8
    heat: Array  # (N, targets, rows, columns)
    heat_weight: Array  # 0 where the labels say nothing
    boxes: Array  # (N, targets, rows, columns, 4): xyxy, from the cell's centre
    box_weight: Array
    present: Array  # (N, targets): 1, 0, or NaN where the labels do not say
    examples: Array  # (N,) that each crop was cut from; `_MADE_UP` for a collage or a lens cap
    affines: Array  # (N, 2, 3) of their views


class Crops:
    """Draws batches. `areas` are the targets that are learnt as masks, not as centres."""

    def __init__(
        self,
        examples: Sequence[Example],
        targets: Sequence[str],
        areas: Collection[str],
        scale: Scale,
        source_weights: Mapping[str, float],
    ) -> None:
        self._examples, self._targets, self._areas, self._scale = examples, targets, areas, scale
        self.is_area = [target in areas for target in targets]
        objects = [target for target in targets if target not in areas]
        self._views = Views(examples, objects, scale, source_weights)
        self._to_halve = Views(examples, objects, TO_HALVE, source_weights)

    def batch(self, count: int, rng: np.random.Generator) -> Batch:
        width, height = self._scale.size
        shape = (count, len(self._targets), height // CELL, width // CELL)
        batch = Batch(
            np.empty((count, height, width, 3), np.uint8),
            np.zeros(shape, np.float32),
            np.zeros(shape, np.float32),
            np.zeros((*shape, 4), np.float32),
            np.zeros(shape, np.float32),
            np.full(shape[:2], np.nan, np.float32),
            np.full(count, _MADE_UP),
            np.zeros((count, 2, 3)),
        )
        for slot, kind in enumerate(rng.random(count)):
            crop = Batch(*(part[slot] for part in batch))
            if kind < _LENS_CAPS:
                crop.images[:] = lens_cap(self._scale.size, rng)
                crop.heat_weight[:], crop.present[:] = 1, 0
            elif kind < _LENS_CAPS + self._scale.collages:
                self._paint_collage(crop, rng)
            else:
                view = self._views.draw(rng)
                batch.examples[slot], batch.affines[slot] = view
                self._paint(crop, view, rng)
        return batch

    def note_false_alarms(self, batch: Batch, alarms: Array) -> None:
        """Remember the worst of each crop's (rows, columns) scores in plain background."""
        is_wrong = (alarms.max(axis=(1, 2)) > _FALSE_ALARM) & (batch.examples != _MADE_UP)
        for slot in np.flatnonzero(is_wrong):
            row, column = divmod(int(alarms[slot].argmax()), alarms.shape[2])
            view = View(batch.examples[slot], batch.affines[slot])
            self._views.note_mistake(view, (np.array([column, row]) + 0.5) * CELL)

    def _paint_collage(self, crop: Batch, rng: np.random.Generator) -> None:
        """Four views at half their size, in which near objects stand in for far ones."""
        side = self._scale.size[0] // 2
        for y, x in product((0, side), repeat=2):
            cells = np.s_[:, y // CELL : (y + side) // CELL, x // CELL : (x + side) // CELL]
            quarter = crop._replace(
                images=crop.images[y : y + side, x : x + side],
                heat=crop.heat[cells],
                heat_weight=crop.heat_weight[cells],
                boxes=crop.boxes[cells],
                box_weight=crop.box_weight[cells],
            )
            view = self._to_halve.draw(rng)
            self._paint(quarter, View(view.example, view.affine / 2), rng)
        crop.present[:] = np.nan

    def _paint(self, crop: Batch, view: View, rng: np.random.Generator) -> None:
        example, affine, zoom = self._examples[view.example], view.affine, view.zoom
        image = example.image
        while zoom < 0.55 and min(image.shape[:2]) > 1:  # halve it first, or it would alias
            even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
            image = cv2.resize(even, None, fx=0.5, fy=0.5)
            affine, zoom = affine * (2, 2, 1), zoom * 2
        border = cv2.BORDER_REFLECT if self._scale.mirrors else cv2.BORDER_CONSTANT
        image = _warp(image, affine, size_of(crop.images), GREY, border)
        crop.images[:] = degrade(image, rng, self._scale.most_blur)
        for channel, target in enumerate(self._targets):
            if target in example.truth.labelled:
                self._draw(view, target, crop, channel)
        if self._scale.mirrors:
            picture, grid = np.ones(example.size[::-1], np.uint8), size_of(crop.heat[0])
            crop.heat_weight[:] *= _warp(picture, view.affine / CELL, grid, 0)

    def _draw(self, view: View, target: str, crop: Batch, at: int) -> None:
        example, scale = self._examples[view.example], self._scale
        heat, heat_weight = crop.heat[at], crop.heat_weight[at]
        size, grid = size_of(crop.images), size_of(heat)
        heat_weight[:] = 1
        if example.truth.absent(target):
            crop.present[at] = 0
            return
        doubtful = _moved(example.truth.boxes(target, ignored=True), view.affine)
        if target in self._areas:
            half = size[0] // 2, size[1] // 2
            mask = _warp(example.truth.mask(target, example.size), view.affine / 2, half, 0)
            heat[:] = cv2.resize(mask.astype(np.float32), grid, interpolation=cv2.INTER_AREA)
            _ignore(heat_weight, doubtful)
            crop.present[at] = 1 if heat.mean() > 0.005 else np.nan if heat.any() else 0
            return

        whole = _moved(example.truth.boxes(target), view.affine)
        seen = geometry.clip(whole, size)
        extent = geometry.sizes(seen).max(axis=1)
        visible = geometry.areas(seen) / geometry.areas(whole)
        usable = (extent >= scale.smallest) & (extent <= scale.largest) & (visible > _LEAST_VISIBLE)
        too_large = geometry.sizes(whole).max(axis=1) > scale.too_large
        _ignore(heat_weight, np.vstack([doubtful, whole[~usable & ~too_large]]))
        crop.present[at] = 1 if usable.any() else 0 if heat_weight.all() else np.nan
        for box in seen[usable]:
            (x, y), (width, height) = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
            bump = np.outer(_bell(len(heat), y, 0.1 * height), _bell(grid[0], x, 0.14 * width))
            mass = bump.sum()
            rows, columns = np.nonzero((bump > heat) & (bump > 0.1))
            cell_centres = (np.column_stack([columns, rows, columns, rows]) + 0.5) * CELL
            crop.boxes[at][rows, columns] = box - cell_centres
            crop.box_weight[at][rows, columns] = bump[rows, columns] / np.sqrt(2 * mass)
            # Small objects have few cells, so each counts for more.
            heat_weight[rows, columns] = max(1.0, np.sqrt(10 / mass))
            np.maximum(heat, bump, out=heat)


def _ignore(heat_weight: Array, boxes: Boxes) -> None:
    for x0, y0, x1, y1 in geometry.to_pixels(boxes / CELL, size_of(heat_weight)).tolist():
        heat_weight[y0:y1, x0:x1] = 0


def _bell(cells: int, centre: float, spread: float) -> Array:
    bell = bumps(cells, centre / CELL, np.hypot(spread / CELL, 0.5))
    return bell / bell.max()


def _moved(boxes: Boxes, affine: Array) -> Boxes:
    """A box's corners are mostly background, so it turns as the ellipse inside it would."""
    centres = geometry.centres(boxes) @ affine[:, :2].T + affine[:, 2]
    return geometry.from_centres(
        centres, np.sqrt(geometry.sizes(boxes) ** 2 @ affine[:, :2].T ** 2)
    )


def _warp(
    image: Image, affine: Array, size: Size, fill: int, border: int = cv2.BORDER_CONSTANT
) -> Image:
    on_pixel_centres = affine.copy()
    on_pixel_centres[:, 2] += affine[:, :2].sum(axis=1) / 2 - 0.5
    return cv2.warpAffine(image, on_pixel_centres, size, borderMode=border, borderValue=(fill,) * 3)
