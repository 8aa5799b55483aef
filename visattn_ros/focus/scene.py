"""What is known about an unbroken run of frames."""

import math
from functools import cached_property

import numpy as np

from visattn_ros.attention.ignoring import Ignoring
from visattn_ros.attention.search_memory import SearchMemory
from visattn_ros.common.detections import Detections
from visattn_ros.common.images import size_of
from visattn_ros.focus import steering, tiling, tracking
from visattn_ros.focus.candidates import Candidates
from visattn_ros.focus.change import MotionCue
from visattn_ros.focus.flow import CAMERA_GRID, CameraMotion, across_frame, camera_motion, follow
from visattn_ros.focus.mosaic import Layout
from visattn_ros.focus.question import Question, Step
from visattn_ros.focus.settings import FocusSettings
from visattn_ros.focus.tracks import Tracks
from visattn_ros.focus.view import View

_STIRRING = 0.0003  # share of the frame that must change, or nothing is taken to move
_SWEEP_SECONDS = 2.0  # in which the fine search covers a large frame


class Scene:
    def __init__(self, view: View) -> None:
        self.step = Step(view, CameraMotion.none())
        self.tracks, self.candidates = Tracks.empty(), Candidates.empty()
        self.question: Question | None = None  # while it has unanswered looks
        self.is_known = False  # whether the detector has answered about it
        self.attended_at = self.asked_at = self.whole_look_at = self.stirred_at = -math.inf
        self.tiles_shown_at = view.time
        self.novel_change = self.revealed = self.activity = 0.0  # since the last whole-frame look
        self.search = SearchMemory(_SWEEP_SECONDS, carries=False)

    @cached_property
    def _motion_cue(self) -> MotionCue:
        """Made when the second frame comes, which for a still is never."""
        return MotionCue(self.view)

    @property
    def view(self) -> View:
        return self.step.view

    def advance(self, view: View, ignoring: Ignoring) -> bool:
        """Follow everything into the next frame. False if there is a cut, which ends the scene."""
        camera, tracks = self._carried_into(view, ignoring)
        objects, ignored = tracks.where(tracks.misses == 0), ignoring.at(size_of(view.thumbnail))
        change = self._motion_cue.measure(view, camera, objects, ignored)
        if change.is_cut:
            return False
        self.tracks = tracks
        self.candidates = self.candidates._replace(boxes=camera.carry(self.candidates.boxes))
        self.novel_change = max(self.novel_change, change.novel)
        self.revealed += change.revealed
        # By its extent, not its area, so that a small object's turning counts too.
        self.activity += math.sqrt(change.anywhere) * change.seconds
        if change.anywhere + change.revealed > _STIRRING or tracking.are_moving(tracks).any():
            self.stirred_at = view.time
        self.step = Step(view, camera)
        if self.question:
            self.question.add_step(self.step)
        return True

    def attend(self, proposals: Detections, settings: FocusSettings) -> None:
        """Take in attention's proposals for the newest frame."""
        self.attended_at = self.view.time
        steering.steer(self.tracks, proposals, self.view)
        small = tiling.is_small(self.candidates.boxes, self.view.size, settings)
        self.candidates = self.candidates.renewed(proposals, self.view.time, lasting=small)

    def note_looks(self, layouts: list[Layout], settings: FocusSettings) -> None:
        """These looks at the newest frame go to the detector."""
        boxes, self.asked_at = self.candidates.boxes, self.view.time
        shown = tiling.shown_in(boxes, np.vstack([layout.tiles for layout in layouts]))
        if any(len(layout.tiles) for layout in layouts):
            self.tiles_shown_at = self.asked_at
        if layouts[0].is_whole:
            shown |= ~tiling.is_small(boxes, self.view.size, settings)
            self.whole_look_at = self.asked_at
            self.novel_change = self.revealed = self.activity = 0.0
        self.candidates = self.candidates.asked(shown, self.asked_at)

    def forget(self) -> None:
        """The detector has stopped answering, so nothing can be vouched for."""
        self.tracks, self.candidates = (
            Tracks.empty(),
            self.candidates.asked(np.array(True), -math.inf),
        )
        self.question, self.is_known = None, False
        self.asked_at = self.whole_look_at = -math.inf

    def _carried_into(self, view: View, ignoring: Ignoring) -> tuple[CameraMotion, Tracks]:
        """The camera is guessed to move as it last did. After a jerk, boxes are followed anew."""
        before, last, tracks = self.view, self.step.camera, self.tracks
        guesses = across_frame(view, last), tracking.guess(tracks, before, view, last)
        background, in_boxes = follow(before, view, *guesses)
        objects = tracks.boxes[tracks.misses == 0]
        camera = camera_motion(before, background, objects, ignoring.at(CAMERA_GRID))
        usable = None if camera.is_jerk_after(last, view) else in_boxes
        return camera, tracking.carry(tracks, before, view, camera, usable)
