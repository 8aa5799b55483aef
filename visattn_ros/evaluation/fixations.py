"""Score maps against where people looked, as Ehinger et al. (2009) did."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from visattn_ros.attention.pipeline import Attention
from visattn_ros.common.arrays import Array, Map, Size
from visattn_ros.common.errors import VisattnError
from visattn_ros.common.gaussian import bumps
from visattn_ros.common.images import scaled_size, size_of
from visattn_ros.evaluation import measures
from visattn_ros.evaluation.comparison import AS_SET, baselines, variants
from visattn_ros.evaluation.measures import PERCENTS
from visattn_ros.io.labels.fixations import FREE, SHARES, Viewing
from visattn_ros.io.labels.pairing import pair
from visattn_ros.io.labels.reporting import first_few
from visattn_ros.io.sources.pictures import read_picture

COLUMNS = (*(f"fixations@{percent}" for percent in PERCENTS), "auc", "nss")
AGREEMENT, CONTROL = "observers' agreement", "cross-image control"
_SEARCH_FIXATIONS = 3
_BLUR = 18.7 / 800  # of the picture's width
_GRID = 160  # columns of the observers' maps
_UNSEEN, _NO_PICTURE = "pictures without fixations", "fixations without a picture"
_OUTSIDE = "fixations outside their picture"


def score_fixations(
    viewings: Mapping[Path, Viewing], pictures: Iterable[Path], attention: Attention, compare: bool
) -> dict[str, Any]:
    """Figures for each task. Agreement and the control need no pictures; attention's maps do."""
    pictures = list(pictures)
    picture_of = {name: picture for picture, name in pair(viewings, pictures).items()}
    if pictures and not picture_of:
        raise VisattnError(f"the fixations name none of the pictures; one names {min(viewings)}")
    rows: dict[str, dict[str, list[Array]]] = defaultdict(lambda: defaultdict(list))
    looked: dict[str, list[tuple[list[Array], Size]]] = defaultdict(list)
    skipped: dict[str, list[Path]] = {
        _UNSEEN: sorted(set(pictures) - set(picture_of.values())),
        _NO_PICTURE: [],
        _OUTSIDE: [],
    }
    for name, viewing in sorted(viewings.items()):
        image = read_picture(picture_of[name]) if name in picture_of else None
        size = viewing.size or (None if image is None else size_of(image))
        skipped[_NO_PICTURE] += [name] * (image is None)
        if size is None:
            continue
        observers, outside = _observers(viewing, size)
        skipped[_OUTSIDE] += [name] * outside
        if not observers:
            skipped[_UNSEEN].append(name)
            continue
        if size == SHARES and image is not None:
            size = size_of(image)  # from here on, only its shape counts
        looked[viewing.task].append((observers, size))
        if image is not None:
            for variant, values in _maps(attention, image, viewing.task, compare).items():
                rows[viewing.task][variant].append(_figures([(values, np.vstack(observers))]))
    if not looked:
        raise VisattnError(
            "no fixations can be scored: each scanpath needs one after its start, inside a picture "
            "of known size (name the pictures, or add width and height columns)"
        )
    for task, images in looked.items():
        _add_observers(images, rows[task])
    tasks = {
        task: {
            "images": len(looked[task]),
            "maps": {name: _means(np.array(r)) for name, r in maps.items()},
        }
        for task, maps in rows.items()
    }
    return {
        "tasks": tasks,
        "skipped": {kind: len(names) for kind, names in skipped.items()},
        "skipped_names": {
            kind: first_few([name.name for name in names]) for kind, names in skipped.items()
        },
    }


def _observers(viewing: Viewing, size: Size) -> tuple[list[Array], int]:
    """Each observer's counted fixations, as shares of the picture's size; and how many miss it."""
    stop = None if viewing.task == FREE else 1 + _SEARCH_FIXATIONS
    paths = [path[1:stop] / size for path in viewing.scanpaths]
    inside = [path[((path >= 0) & (path <= 1)).all(axis=1)] for path in paths]
    return [path for path in inside if len(path)], sum(map(len, paths)) - sum(map(len, inside))


def _maps(attention: Attention, image: Array, task: str, compare: bool) -> dict[str, Map]:
    if task == FREE or not attention.settings.targets:
        values = attention.changed(targets=())(image).map
        return {"saliency": values, **(baselines(values.shape) if compare else {})}
    seen = attention.observe(image)
    others = variants(seen.maps_as_mounted(attention.settings.targets[0])) if compare else {}
    return {AS_SET: attention.decide(seen).map, **others}


def _add_observers(images: list[tuple[list[Array], Size]], rows: dict[str, list[Array]]) -> None:
    others = np.random.default_rng(0).permutation(len(images))
    partner = dict(zip(others.tolist(), np.roll(others, 1).tolist(), strict=True))
    for index, (observers, size) in enumerate(images):
        if len(observers) > 1:
            rest = (np.vstack(observers[:i] + observers[i + 1 :]) for i in range(len(observers)))
            maps = (_density(points, size) for points in rest)
            rows[AGREEMENT].append(_figures(zip(maps, observers, strict=True)))
        if partner[index] != index:
            elsewhere = _density(np.vstack(images[partner[index]][0]), size)
            rows[CONTROL].append(_figures([(elsewhere, np.vstack(observers))]))


def _density(points: Array, size: Size) -> Map:
    columns, rows = scaled_size(size, _GRID / size[0])
    across = bumps(columns, points[:, 0] * columns, _BLUR * columns)
    down = bumps(rows, points[:, 1] * rows, _BLUR * columns)
    return down.T @ across


def _figures(pairs: Iterable[tuple[Map, Array]]) -> Array:
    """One picture's `COLUMNS`, averaged over its fixations."""
    rows = []
    for values, points in pairs:
        ranked = measures.ranks(values, points, SHARES)
        kept = (measures.kept(ranked, percent) for percent in PERCENTS)
        rows.append(
            np.column_stack(
                [*kept, measures.point_auc(ranked), measures.nss(values, points, SHARES)]
            )
        )
    return np.vstack(rows).mean(axis=0)


def _means(rows: Array) -> dict[str, Any]:
    figures = {
        name: measures.mean(column, np.arange(len(rows)))
        for name, column in zip(COLUMNS, rows.T, strict=True)
    }
    return {"images": len(rows), **figures}
