"""`Focus`: ask a detector only when there is a need, and carry its answers from frame to frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from visattn_ros.attention.pipeline import Attention
from visattn_ros.attention.result import SALIENT
from visattn_ros.common.arrays import Image
from visattn_ros.common.detections import Detections
from visattn_ros.common.errors import VisattnError
from visattn_ros.common.upright import Upright, turned_boxes
from visattn_ros.focus import schedule, tracking
from visattn_ros.focus.budget import Budget
from visattn_ros.focus.mosaic import Layout
from visattn_ros.focus.question import Question
from visattn_ros.focus.scene import Scene
from visattn_ros.focus.settings import FocusSettings
from visattn_ros.focus.tracks import TrackedDetections, Tracks
from visattn_ros.focus.view import View

USUAL_PERIOD = 1 / 30  # seconds between frames whose times do not tell
_JUMP_SECONDS = 1.0
# Beside the frames that are looked at, attention runs this often while something moves. In a large
# frame its fine search goes on whether or not, since the motion cue misses the smallest objects.
_ATTEND_SECONDS, _SEARCH_SECONDS = 0.125, 0.6
_ROUNDING = 1e-6  # of times


@dataclass(frozen=True, eq=False)
class Look:
    """One picture for the detector."""

    image: Image
    layout: Layout


class Focus:
    """Stands between one camera and a detector. It has no threads and no clock of its own.

    The keyword arguments are the fields of `FocusSettings`. Inside, all boxes are upright.
    """

    def __init__(self, attention: Attention | None = None, **settings: Any) -> None:
        self.attention, self.settings = attention or Attention(), FocusSettings(**settings)
        self._ids, self._budget = count(1), Budget()
        self._frame: Upright | None = None
        self._scene: Scene | None = None
        self._is_still = False
        self.last_look: Look | None = None
        self._unanswered: dict[Look, Question] = {}
        self._waited = 0.0  # seconds since the detector was last asked or heard from

    def see(self, image: Image, time: float | None = None) -> list[Look]:
        """Take the next frame, and give the looks that the detector should answer. Often none.

        `time` is the frame's, in seconds. Without it, the frame is a still, searched by itself.
        """
        self.follow(image, time)
        if self._waited >= self.settings.reply_timeout - _ROUNDING:
            self.give_up()
        return self.ask()

    def follow(self, image: Image, time: float | None = None) -> None:
        """The first half of `see`: move the detections into this frame."""
        if time is not None and not math.isfinite(time):
            raise VisattnError(f"a frame's time must be a number of seconds, not {time}")
        frame, scene = self.attention.upright(image), self._scene
        view = View.of(frame, float(time or 0))
        gap = view.time - scene.view.time if scene else 0.0
        seconds = gap if gap > 0 else USUAL_PERIOD
        self._budget.earn(seconds, self.settings.effort)
        self._waited += seconds * bool(self._unanswered)

        unbroken = time is not None and not self._is_still and 0 < gap <= _JUMP_SECONDS + _ROUNDING
        unbroken &= self._frame is not None and self._frame.is_like(frame)
        self._frame, self._is_still = frame, time is None
        if not (scene and unbroken and scene.advance(view, self.attention.ignoring)):
            self._scene = Scene(view)
        else:
            has_stirred, time = scene.stirred_at > scene.attended_at, view.time
            searches = time - scene.search.time >= _SEARCH_SECONDS
            searches &= self.attention.fine_zoom(frame.size) is not None
            if searches or (has_stirred and time - scene.attended_at >= _ATTEND_SECONDS):
                self._attend(finely=searches)

    def ask(self) -> list[Look]:
        """The second half of `see`. Call it by itself when a shared detector is free."""
        scene, frame, settings = self._scene, self._frame, self.settings
        if not scene or not frame or self._unanswered or scene.asked_at == scene.view.time:
            return []
        if layouts := self._plan(scene):
            self._budget.spend(len(layouts), on_new_scene=not scene.is_known)
            scene.note_looks(layouts, settings)
            scene.question = Question(scene.tracks, scene.step, self._ids)
            self._unanswered = {Look(each.render(frame), each): scene.question for each in layouts}
            self.last_look, self._waited = next(iter(self._unanswered)), 0.0
        return list(self._unanswered)

    def answer(
        self, look: Look, boxes: Any, scores: Any, labels: Any, extras: Sequence[Any] | None = None
    ) -> TrackedDetections | None:
        """Take what the detector found in the look's own pixels, now or frames later.

        `extras` are any values, one for each box, that should stay with their detections.
        Gives the detections in the look's frame; None if the look was given up or answered before.
        """
        found = Detections.from_detector((boxes, scores, labels))
        extras = [None] * len(found.scores) if extras is None else extras
        if len(extras) != len(found.scores):
            raise VisattnError(f"there are {len(found.scores)} boxes, but {len(extras)} extras")
        if (question := self._unanswered.pop(look, None)) is None:
            return None
        self._waited = 0.0
        question.add_answer(look.layout, found, extras)
        tracks = question.confirmed(self.settings, self.attention.ignoring)
        if (scene := self._scene) and scene.question is question:  # or a cut came between
            scene.tracks, scene.is_known = question.followed_on(tracks), True
            scene.question = question if self._unanswered else None
        return self._report(tracks, question.view)

    def give_up(self) -> None:
        """Stop waiting for the unanswered looks. If there were any, the detections expire."""
        if self._unanswered:
            self.expire()

    def expire(self) -> None:
        """The detector has stopped answering: drop the detections, and start over."""
        self._unanswered, self._waited = {}, 0.0
        if self._scene:
            self._scene.forget()

    @property
    def detections(self) -> TrackedDetections:
        """What the detector has confirmed, where it is in the newest frame, best first."""
        scene = self._scene
        return self._report(scene.tracks, scene.view) if scene else TrackedDetections.empty()

    @property
    def is_current(self) -> bool:
        """Whether `detections` speaks for the newest frame.

        It does not until the first answer, after a cut, or once a look has been given up.
        """
        return bool(self._scene and self._scene.is_known)

    @property
    def is_waiting(self) -> bool:
        """Whether any look is unanswered."""
        return bool(self._unanswered)

    @property
    def proposals(self) -> Detections:
        """Attention's own guesses for the newest frame. Reading them makes attention run."""
        if not self._frame:
            return Detections.empty()
        found = self._attend()
        found = found.where([label in self._targets for label in found.labels])
        return found.with_boxes(self._frame.to_camera(found.boxes))

    @property
    def _targets(self) -> Sequence[str]:
        return self.attention.settings.targets or (SALIENT,)

    def _plan(self, scene: Scene) -> list[Layout]:
        settings, targets = self.settings, self._targets
        is_due = scene.view.time - scene.whole_look_at >= settings.max_wait - _ROUNDING
        if self._is_still or settings.schedule == "every_frame" or math.isinf(scene.asked_at):
            self._attend()
            whole = not settings.only_targets or (is_due and not self._is_still)
            layouts = schedule.all_looks(scene, settings, targets, whole, self._is_still)
            scene.is_known |= not layouts and self._is_still
            return layouts
        need = schedule.need(scene, settings, targets)
        if not is_due and not self._budget.allows(max(need), settings.effort):
            return []
        self._attend()
        return schedule.one_look(scene, settings, targets, is_due or need.whole > need.tiles)

    def _attend(self, finely: bool = True) -> Detections:
        """Attention's proposals for the newest frame, which it makes only once."""
        assert self._scene and self._frame
        scene, others = self._scene, not self.settings.only_targets and not self._is_still
        if scene.step.proposals is None:
            if finely:
                scene.search.expect(scene.view.time)
            scene.step.proposals = self.attention.propose(self._frame, others, finely, scene.search)
            scene.attend(scene.step.proposals, self.settings)
        return scene.step.proposals

    def _report(self, tracks: Tracks, view: View) -> TrackedDetections:
        verbatim = self._is_still or self.settings.schedule == "every_frame"
        found = tracking.report(tracks, view, self._targets, verbatim)
        rotation = self.attention.settings.rotation
        return found._replace(boxes=turned_boxes(found.boxes, view.size, -rotation))
