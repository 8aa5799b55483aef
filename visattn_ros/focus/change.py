"""The motion cue: change that neither the camera's motion nor a followed object explains.

The constants were tuned to notice objects pasted into a benchmark video from a walking camera.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Image, Map, Size
from visattn_ros.common.images import size_of
from visattn_ros.focus.colours import Colours
from visattn_ros.focus.flow import CameraMotion
from visattn_ros.focus.tracks import Tracks
from visattn_ros.focus.view import View

_LAG = 0.06  # least seconds between the frames compared, so that slow motion shows too
# A pixel has changed if its colour is this many levels outside those that were within reach of it.
_NOISE = 14
_REACH, _REACH_IN_OBJECTS = 1, 6  # thumbnail pixels: for parallax, and for limbs
_OBJECT_MARGIN = 0.06  # of a followed box's size
_NEW_STEPS = 4  # frames after it is first confirmed, in which an object explains all in its box
_BLOB = 11  # thumbnail pixels: change counts by how much of a square of this side it fills
_KEEP_SECONDS = 0.3  # for which the background under a changed patch is remembered
_HABIT_SECONDS, _HABIT_WEIGHT = 1.5, 2.0
# A cut: this much has changed, the pictures correlate less than this, and few points were followed.
_CUT_CHANGE, _CUT_LIKENESS, _CUT_FOLLOWED = 0.2, 0.75, 0.25


class Change(NamedTuple):
    anywhere: float = 0.0  # share of the frame, followed objects included
    novel: float = 0.0  # 1 for a solid patch that nothing explains, where there seldom is one
    revealed: float = 0.0  # share of the frame that the camera's motion has brought in
    seconds: float = 0.0  # between the frames compared
    is_cut: bool = False


class _Zone(NamedTuple):
    """Where a followed object is in the thumbnail, as slices."""

    now: tuple[slice, slice]
    before: tuple[slice, slice]
    shift: Array  # its own, since the reference
    is_new: bool


class MotionCue:
    """Compares each frame with one a moment ago, moved as the background has moved since.

    A place that changes all the time, such as a screen or leaves, soon counts for little.
    """

    def __init__(self, view: View) -> None:
        self._reference, self._time = view.thumbnail, view.time
        self._flow = np.zeros_like(CameraMotion.none().parallax)  # since the reference
        self._habit = np.zeros(view.thumbnail.shape[:2], np.float32)
        self._kept_for = self._habit.copy()
        self._colours = Colours(view.thumbnail)

    def measure(
        self, view: View, camera: CameraMotion, objects: Tracks, ignored: Array | None
    ) -> Change:
        """`ignored` is a mask of the thumbnail's shape."""
        self._flow += camera.flow_across(view)
        seconds, size = view.time - self._time, size_of(view.thumbnail)
        in_objects = geometry.areas(objects.boxes) @ objects.agreement / math.prod(view.size)
        is_lost = camera.followed + in_objects < _CUT_FOLLOWED  # a near object can fill the view
        if seconds < _LAG and not is_lost:
            return Change()
        flow = cv2.resize(self._flow * np.divide(size, view.size, dtype=np.float32), size)
        zones = _zones(objects, view, seconds)
        background = _pixel_grid(size) - flow
        sources = background.copy()
        for zone in zones:
            sources[zone.now] = background[zone.now] - zone.shift
        expected = _warp(self._reference, sources)
        changed = _outside_range(view.thumbnail, expected, _REACH)
        if ignored is not None:
            changed[ignored] = 0
        anywhere = cv2.countNonZero(changed) / changed.size
        if is_lost and anywhere > _CUT_CHANGE and _differ(view.thumbnail, expected):
            return Change(is_cut=True)
        if seconds < _LAG:
            return Change()

        seen_before = cv2.inRange(background, (-0.5, -0.5), (size[0] - 0.5, size[1] - 0.5))
        unexplained = _outside_objects(changed & seen_before, view.thumbnail, expected, zones)
        unexplained |= self._colours.strange(view.thumbnail, seconds)
        for zone in zones:
            if zone.is_new:
                unexplained[zone.now] = 0
        if ignored is not None:
            unexplained[ignored] = 0
        solid = cv2.erode(unexplained, _square(2))  # without the thin lines that edges leave
        novel = self._novelty(solid, background, seconds)
        self._renew(view, expected, solid, sources)
        return Change(
            anywhere, novel, 1 - cv2.countNonZero(seen_before) / seen_before.size, seconds
        )

    def _novelty(self, solid: Array, sources: Array, seconds: float) -> float:
        blobs = (
            cv2.boxFilter(solid, cv2.CV_32F, (_BLOB, _BLOB), borderType=cv2.BORDER_REFLECT) / 255
        )
        habit = _warp(self._habit, sources)
        self._habit = habit + np.float32(min(1, seconds / _HABIT_SECONDS)) * (blobs - habit)
        return max(0.0, float((blobs - _HABIT_WEIGHT * habit).max()))

    def _renew(self, view: View, expected: Image, solid: Array, sources: Array) -> None:
        """Take this frame as the reference, but for new patches, which would explain themselves."""
        patches = solid & cv2.inRange(cv2.blur(solid, (5, 5)), 70, 255)
        kept_for = _warp(self._kept_for, sources) + np.float32(view.time - self._time)
        kept = (cv2.dilate(patches, _square(7)) > 0) & (kept_for < _KEEP_SECONDS)
        self._reference = cv2.copyTo(expected, kept.view(np.uint8), view.thumbnail.copy())
        self._kept_for, self._time = kept_for * kept, view.time
        self._flow[:] = 0


def _zones(objects: Tracks, view: View, seconds: float) -> list[_Zone]:
    """From the farthest object to the nearest."""
    size = size_of(view.thumbnail)
    grown = geometry.grown(objects.boxes, _OBJECT_MARGIN * np.sqrt(geometry.areas(objects.boxes)))
    boxes = geometry.scale(grown, view.size, size)
    shifts = (objects.velocities * seconds * size / view.size).astype(np.float32)
    now, before = (
        [np.s_[y0:y1, x0:x1] for x0, y0, x1, y1 in geometry.to_pixels(each, size).tolist()]
        for each in (boxes, boxes - np.tile(shifts, 2))
    )
    zones = list(map(_Zone, now, before, shifts, objects.steps < _NEW_STEPS))
    return [zones[index] for index in np.argsort(boxes[:, 3])]


def _outside_objects(changed: Array, image: Image, expected: Image, zones: list[_Zone]) -> Array:
    """What an object has uncovered does not count, and in it only colours foreign to it do."""
    if not zones:
        return changed
    foreign = changed & _outside_range(image, expected, _REACH_IN_OBJECTS)
    for zone in zones:
        changed[zone.before] = 0
    for zone in zones:
        changed[zone.now] = foreign[zone.now]
    return changed


def _outside_range(image: Image, expected: Image, reach: int) -> Array:
    """255 where a colour lies outside those expected within `reach`, else 0."""
    around = _square(2 * reach + 1)
    above = cv2.subtract(image, cv2.dilate(expected, around))
    below = cv2.subtract(cv2.erode(expected, around), image)
    return cv2.bitwise_not(cv2.inRange(cv2.max(above, below), (0, 0, 0), (_NOISE,) * 3))


def _differ(image: Image, other: Image) -> bool:
    """By their correlation, which a change of exposure leaves high."""
    if not cv2.meanStdDev(other)[1].any():  # OpenCV gives a flat picture a correlation of 1
        return True
    return bool(cv2.matchTemplate(image, other, cv2.TM_CCOEFF_NORMED)[0, 0] < _CUT_LIKENESS)


def _warp(image: Image | Map, sources: Array) -> Array:
    # With float maps, OpenCV 5 wakes its threads even for a thumbnail.
    whole, fractions = cv2.convertMaps(sources, None, cv2.CV_16SC2)
    return cv2.remap(image, whole, fractions, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@cache
def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)


@lru_cache(maxsize=8)
def _pixel_grid(size: Size) -> Array:
    return np.ascontiguousarray(np.indices(size[::-1], np.float32)[::-1].transpose(1, 2, 0))
