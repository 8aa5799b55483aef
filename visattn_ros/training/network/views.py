"""Which part of which picture a network is shown next, and how large."""

from collections.abc import Mapping, Sequence
from multiprocessing import RawArray
from typing import NamedTuple

import numpy as np

from visattn_ros.attention.cues.network import COARSE_SIZE
from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Boxes, Size
from visattn_ros.training.examples import Example


class Scale(NamedTuple):
    """What one network learns. Lengths are an object's longer side, in the crop's pixels."""

    size: Size  # of a crop
    smallest: float
    largest: float
    too_large: float  # past this it is background, and the coarse network's to find
    usual: tuple[float, float]  # for an object that a crop is placed on
    most_blur: float  # a Gaussian's deviation
    collages: float = 0  # share of the crops that are made of four views
    mirrors: bool = False  # whether mirror images, which are taught nothing, fill the crop


FINE = Scale((160, 160), 9, 144, 210, (12, 100), 1.7, collages=0.152)
COARSE = Scale(COARSE_SIZE, 14, np.inf, np.inf, (30, 120), 0.7)
TO_HALVE = FINE._replace(smallest=24, largest=288, usual=(24, 110))  # for a quarter of a collage
# Nearly what the fine network runs on. A picture seldom fills it.
FRAME = FINE._replace(size=(384, 288), usual=(12, 130), collages=0, mirrors=True)

_ON_TARGET = 0.68  # share of the fine network's fresh crops that are placed on an object
_ON_MISTAKE = 0.15  # share of the crops that are placed on a recent false alarm
_LEAST_MISTAKES, _MOST_MISTAKES = 100, 3000
_LOW_CAMERA = 0.1  # share of the crops on an object that show only its lower part
_ZOOMS = 0.27, 1.7  # below, a crop is mostly padding; above, it is blurred


class View(NamedTuple):
    example: int
    affine: Array  # (2, 3), from the picture's pixels to the crop's

    @property
    def zoom(self) -> float:
        (a, b, _), (c, d, _) = self.affine.tolist()
        return float(abs(a * d - b * c) ** 0.5)


class Views:
    """Draws views. `weights` say how much more often than others a source's pictures come up."""

    def __init__(
        self,
        examples: Sequence[Example],
        objects: Sequence[str],
        scale: Scale,
        weights: Mapping[str, float],
    ) -> None:
        self._examples, self._scale = examples, scale
        by_picture = [weights.get(example.truth.source, 1.0) for example in examples]
        self._picture_odds = np.cumsum(by_picture)
        self._objects, odds = [], []
        for target in objects:
            own = []
            for index, example in enumerate(examples):
                boxes = example.truth.boxes(target)
                worth = _worth(boxes, example.size, scale) * by_picture[index]
                self._objects += [(index, box) for box in boxes[worth > 0]]
                own += worth[worth > 0].tolist()
            odds += (np.array(own) / np.sqrt(sum(own))).tolist()  # rare targets come up more
        self._object_odds = np.cumsum(odds)
        # Example, x, y and zoom, in a ring that the processes which cut crops share.
        self._mistakes = np.frombuffer(RawArray("d", 4 * _MOST_MISTAKES)).reshape(-1, 4)
        self._mistakes_noted = RawArray("q", 1)

    def note_mistake(self, view: View, place: Array) -> None:
        """Show this place of a crop again soon."""
        in_picture = np.linalg.solve(view.affine[:, :2], place - view.affine[:, 2])
        row = self._mistakes_noted[0] % _MOST_MISTAKES
        self._mistakes[row] = view.example, *in_picture, view.zoom
        self._mistakes_noted[0] += 1

    def draw(self, rng: np.random.Generator) -> View:
        crop = np.array(self._scale.size)
        on_target = 0.3 if self._scale is COARSE else _ON_TARGET
        mistakes = min(self._mistakes_noted[0], _MOST_MISTAKES)
        if mistakes > _LEAST_MISTAKES and rng.random() < _ON_MISTAKE:
            mistake = self._mistakes[rng.integers(mistakes)].copy()
            index, place = int(mistake[0]), mistake[1:3]
            zoom = mistake[3] * _log_uniform(rng, 0.86, 1.16)
            centre = self._inside(index, zoom, place + rng.uniform(-0.35, 0.35, 2) * crop / zoom)
        elif self._objects and rng.random() < on_target:
            index, box = self._objects[_pick(self._object_odds, rng)]
            zoom, centre = self._on_object(index, box, rng)
        else:
            index = _pick(self._picture_odds, rng)
            zoom = self._usual_zoom(index, rng)
            centre = self._inside(index, zoom, rng.random(2) * self._examples[index].size)

        turn = rng.random()
        tilt = rng.normal(0, 0.08) if turn < 0.25 else 0.0
        if turn > 0.96:  # lying down, or seen from above
            tilt = rng.uniform(-1.7, 1.7)
        stretch = _log_uniform(rng, 0.88, 1.13)
        linear = np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]])
        linear = linear * (zoom * stretch * (1 if rng.random() < 0.5 else -1), zoom / stretch)
        return View(index, np.column_stack([linear, crop / 2 - linear @ centre]))

    def _inside(self, index: int, zoom: float, centre: Array) -> Array:
        """The nearest centre for which the crop shows as much of the picture as it can."""
        first = np.array(self._scale.size) / 2 / zoom
        last = self._examples[index].size - first
        return np.clip(centre, np.minimum(first, last), np.maximum(first, last))

    def _usual_zoom(self, index: int, rng: np.random.Generator) -> float:
        """Near that at which a frame is seen at the default resolution."""
        whole = float(np.sqrt(np.prod(COARSE_SIZE) / np.prod(self._examples[index].size)))
        if self._scale is COARSE:
            return whole * _log_uniform(rng, 0.9, 1.45)
        return min(whole * _log_uniform(rng, 1.8, 4.65), _ZOOMS[1])

    def _on_object(self, index: int, box: Array, rng: np.random.Generator) -> tuple[float, Array]:
        """A zoom, and the place in the picture for the crop's centre."""
        scale, crop = self._scale, np.array(self._scale.size)
        width, height = box[2:] - box[:2]
        lower_part = height > max(60, 1.5 * width) and rng.random() < _LOW_CAMERA
        shown = height * rng.uniform(0.3, 0.6) if lower_part else height
        extent = max(width, shown)
        if scale is COARSE:
            least = self._usual_zoom(index, rng) * 0.9
            zoom = max(min(_log_uniform(rng, *scale.usual) / extent, _ZOOMS[1]), least)
        else:
            zoom = self._usual_zoom(index, rng)
            if not scale.smallest < extent * zoom < scale.largest or rng.random() < 0.5:
                zoom = float(np.clip(_log_uniform(rng, *scale.usual) / extent, *_ZOOMS))
        centre = (box[:2] + box[2:]) / 2 + rng.uniform(-0.4, 0.4, 2) * crop / zoom
        centre = self._inside(index, zoom, centre)
        if lower_part:  # the crop must start at the cut, so it may reach below the picture
            centre[1] = box[3] - shown + crop[1] / 2 / zoom
        return zoom, centre


def _worth(boxes: Boxes, size: Size, scale: Scale) -> Array:
    """The odds that a crop is placed on each of a picture's objects of one target."""
    extents = geometry.sizes(boxes).max(axis=1)
    if scale is COARSE:
        worth = np.where(extents > 0.12 * max(size), 1.0, 0.0)
    else:  # what is far away in the picture looks most like what the fine network must find
        worth = np.where(extents < 6, 0.0, np.minimum(1, scale.largest / extents) ** 1.5)
    # A crowd counts for less than its number, so that a few pictures cannot dominate.
    return worth * max(int(np.count_nonzero(worth)), 1) ** -0.35


def _pick(cumulative_odds: Array, rng: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative_odds, rng.random() * cumulative_odds[-1]))


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())
