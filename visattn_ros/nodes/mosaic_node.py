"""`mosaic_node`: stands between cameras and an unmodified detector.

Frames, replies and time-outs are all handled on the worker's thread, so nothing here is locked.
"""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from rclpy.parameter import Parameter

from visattn_ros.attention.settings import MOST_REGIONS, AttentionSettings
from visattn_ros.common.arrays import Image
from visattn_ros.common.detections import Detector
from visattn_ros.common.errors import VisattnError
from visattn_ros.common.images import size_of
from visattn_ros.detectors.settings import open_detector
from visattn_ros.focus import attachments, tiling
from visattn_ros.focus.focus import Focus
from visattn_ros.focus.overlay import focus_overlay
from visattn_ros.focus.settings import FocusSettings
from visattn_ros.focus.sharing import Camera, FrameTag, Request, SharedDetector
from visattn_ros.focus.tracks import TrackedDetections
from visattn_ros.io.messages import convert as messages
from visattn_ros.io.messages.adapters.known import ADAPTERS
from visattn_ros.io.messages.types import CAMERA_INFO, DETECTIONS, IMAGE
from visattn_ros.nodes.settings import LinkSettings, NodeSettings
from visattn_ros.nodes.support.attending import AttendingNode
from visattn_ros.nodes.support.detector_health import DetectorHealth
from visattn_ros.nodes.support.detector_links import Reply, RosLink, ThreadLink
from visattn_ros.nodes.support.pub_sub import Output
from visattn_ros.nodes.support.stream import Stream
from visattn_ros.nodes.support.worker import Worker

_NATIVE = "native_detections"  # in the detector's own type


@dataclass(eq=False)
class _Detector:
    """One detector, and the cameras that share it."""

    link: RosLink | ThreadLink
    turns: SharedDetector = field(default_factory=SharedDetector)
    feeds: dict[Camera, "_Feed"] = field(default_factory=dict)
    msgtype: str = ""  # of the replies that the present detections came from
    was_ready: bool = False  # when the last look went out


@dataclass
class _Feed:
    """One camera, from its topics to its detector."""

    stream: Stream
    camera: Camera
    detector: _Detector
    reply_topic: str  # empty if the detector runs in this node
    health: DetectorHealth = field(default_factory=DetectorHealth)
    published: int = 0  # the number of the last frame that got detections

    @property
    def heard_results(self) -> list[Output]:
        outputs = (self.stream.outputs.get(name) for name in ("detections", _NATIVE))
        return [output for output in outputs if output and output.listeners]

    @property
    def is_ready(self) -> bool:
        """Whether a look would reach the detector, and its reply come back."""
        reaches = not self.reply_topic or self.stream.outputs["image"].listeners > 0
        return reaches and self.detector.link.is_ready


class MosaicNode(AttendingNode):
    def __init__(self) -> None:
        self._feeds: dict[str, _Feed] = {}
        self._detectors: dict[str, _Detector] = {}  # by the topic that each takes
        self._own_detector: Detector | None = None
        self._detector_thread = Worker("detector")
        super().__init__("mosaic")

    def load(self) -> None:
        self._feeds, self._detectors = {}, {}
        super().load()
        if (chosen := self.settings[LinkSettings]).runs_in_node:
            compute = self.settings[AttentionSettings]
            self._own_detector = detector = open_detector(chosen, compute.threads, compute.device)
            self.facts["detector"] = chosen.detector
            self._suit(detector.mosaic_settings)

    def connect(self, stream: Stream) -> None:
        stream.follow_camera_info()
        stream.add_output("image", IMAGE, 3)
        stream.add_output("camera_info", CAMERA_INFO, 3)
        stream.add_output("detections", DETECTIONS, MOST_REGIONS)
        stream.add_output("regions", DETECTIONS)
        stream.add_output("overlay", IMAGE, 3)
        stream.add_output("crop/image", IMAGE, MOST_REGIONS)
        stream.add_output("crop/camera_info", CAMERA_INFO, MOST_REGIONS)
        stream.health.dropped |= {"unanswered": 0, "late reply": 0}

        camera = Camera(Focus(self.attention_of(stream), **asdict(self.settings[FocusSettings])))
        detector, reply_topic = self._detector_for(stream), ""
        if isinstance(detector.link, RosLink):
            name = "/".join(filter(None, ("~", stream.camera, "image_detections")))
            reply_topic = detector.link.listen_on(name)
        detector.turns.cameras.append(camera)
        feed = _Feed(stream, camera, detector, reply_topic)
        self._feeds[stream.camera] = detector.feeds[camera] = feed

    def process(self, stream: Stream, header: Any, image: Image) -> dict[str, float]:
        feed, start = self._feeds[stream.camera], time.perf_counter()
        focus = feed.camera.focus
        focus.attention, focus.settings = self.attention_of(stream), self.settings[FocusSettings]
        feed.camera.follow(image, messages.stamp_of(header), header.frame_id)
        if focus.is_current:
            self._publish(feed, feed.camera.newest, focus.detections)
        self._send_next_look(feed.detector)
        if (overlay := stream.outputs["overlay"]).listeners:
            overlay.send(messages.image(header, focus_overlay(image, focus)))
        self._send_regions(stream, header, image, focus)
        return {"focus": time.perf_counter() - start}

    def poll(self, stream: Stream) -> None:
        if (feed := self._feeds.get(stream.camera)) is None:  # `connect` has failed
            return
        lazy = self.settings[NodeSettings].lazy
        detector, link = feed.detector, feed.detector.link
        link.refresh(
            any(
                f.stream.listening and (not lazy or f.heard_results)
                for f in detector.feeds.values()
            )
        )
        self._offer_native(stream, link.msgtype)
        self.submit(stream, partial(self._watch, detector), queue=(stream, "watch"))
        stream.figures = feed.health.figures()
        if feed.reply_topic:
            stream.figures["detector type"] = link.msgtype
        is_wanted = feed.heard_results or (feed.health.has_answered and not lazy)
        error = feed.health.error(stream.outputs["image"].topic, feed.reply_topic)
        stream.error = link.problem or (error if is_wanted and stream.listening else "")

    def stop(self) -> bool:
        return super().stop() and self._detector_thread.stop(0.7)

    def _suit(self, suited: dict[str, Any]) -> None:
        """Take on the settings that suit the detector, where the user has chosen none."""
        settings, declared = self.settings[FocusSettings], FocusSettings.options()
        self.set_parameters_atomically(
            [
                Parameter(name, value=value)
                for name, value in suited.items()
                if name not in self._parameter_overrides
                and getattr(settings, name) == declared[name].default
            ]
        )

    def _detector_for(self, stream: Stream) -> _Detector:
        topic = "" if self._own_detector else stream.outputs["image"].topic
        if topic not in self._detectors:
            on_reply = partial(self._on_reply, topic)
            self._detectors[topic] = _Detector(
                ThreadLink(self._own_detector, self._detector_thread, on_reply)
                if self._own_detector
                else RosLink(self, on_reply)
            )
        return self._detectors[topic]

    def _offer_native(self, stream: Stream, msgtype: str) -> None:
        """Keep an output of the detector's type, unless that is the type of `~/detections`."""
        output = stream.outputs.get(_NATIVE)
        if output and output.msgtype != msgtype:  # DDS needs it gone before the next one comes
            self.destroy_publisher(stream.outputs.pop(_NATIVE).publisher)
        elif not output and msgtype not in ("", DETECTIONS):
            stream.add_output(_NATIVE, msgtype)

    def _on_reply(self, topic: str, read: Callable[[], Reply]) -> None:
        feeds = list(self._detectors[topic].feeds.values()) if topic in self._detectors else []
        if feed := next((feed for feed in feeds if feed.stream.listening), None):
            self.submit(feed.stream, partial(self._take_reply, feed.detector, read))

    def _take_reply(self, detector: _Detector, read: Callable[[], Reply]) -> None:
        try:
            reply = read()
        except VisattnError as error:
            for feed in detector.feeds.values():
                feed.stream.health.drop("undecodable", f"Dropped a reply of the detector: {error}")
            return
        if detector.msgtype not in ("", reply.msgtype):  # another detector has taken over
            detector.turns.give_up()
        detector.msgtype = reply.msgtype
        if request := detector.turns.claim(reply.stamp, reply.frame_id):
            for feed in detector.feeds.values():
                feed.health.answered(time.monotonic() - request.sent_at)
            asker = detector.feeds[request.camera]
            self._answer(asker, request, reply)
            # A frame that came meanwhile goes first: it makes a fresher look, and is not dropped.
            self.submit(asker.stream, partial(self._send_next_look, detector))
            return
        is_late = detector.turns.was_given_up(reply.stamp)
        for feed in detector.feeds.values():
            feed.stream.health.dropped["late reply"] += is_late
            feed.health.is_slow |= is_late
            feed.health.has_other_stamps |= feed.health.is_silent and not is_late

    def _answer(self, feed: _Feed, request: Request, reply: Reply) -> None:
        focus, newest = feed.camera.focus, feed.camera.newest
        then = attachments.answer(focus, request.look, reply.found)
        if focus.is_current and not (focus.is_waiting and newest == request.frame):
            self._publish(feed, newest, focus.detections)
        elif then and not focus.is_waiting:  # a cut came between, as among unrelated pictures
            self._publish(feed, request.frame, then)

    def _watch(self, detector: _Detector) -> None:
        """Send a look again to a detector that has just come, or give up on a silent one."""
        if (request := detector.turns.sent) is None:
            return
        feed = detector.feeds[request.camera]
        if feed.is_ready and not detector.was_ready:
            request.sent_at = time.monotonic()
            self._send(feed, request)
        elif time.monotonic() - request.sent_at >= self.settings[FocusSettings].reply_timeout:
            feed.stream.health.dropped["unanswered"] += 1
            detector.turns.give_up()
            for other in detector.feeds.values():
                other.health.is_silent = True

    def _send_next_look(self, detector: _Detector) -> None:
        if request := detector.turns.next_request(time.monotonic()):
            feed = detector.feeds[request.camera]
            feed.health.called(request.sent_at)
            self._send(feed, request)

    def _send(self, feed: _Feed, request: Request) -> None:
        feed.detector.was_ready = feed.is_ready
        feed.detector.link.ask(request)
        header, pixels = messages.header(request.stamp, request.frame.frame_id), request.look.image
        if (info := feed.stream.outputs["camera_info"]).listeners:
            info.send(messages.uncalibrated_info(header, size_of(pixels)))
        if (image := feed.stream.outputs["image"]).listeners:
            image.send(messages.image(header, pixels, self.settings[LinkSettings].look_encoding))

    def _publish(self, feed: _Feed, frame: FrameTag, found: TrackedDetections) -> None:
        """Each frame gets at most one message on each topic, in order."""
        if frame.number <= feed.published:
            return
        feed.published, feed.health.oldest_detection = frame.number, found.ages.max(initial=0)
        header, moved = messages.header(frame.stamp, frame.frame_id), attachments.moved(found)
        for output in feed.heard_results:
            if output.msgtype in (DETECTIONS, feed.detector.msgtype):
                output.send(ADAPTERS[output.msgtype].write(header, moved))

    def _send_regions(self, stream: Stream, header: Any, image: Image, focus: Focus) -> None:
        """Attention's own guesses, and a crop around each."""
        regions, crops, infos = (
            stream.outputs[n] for n in ("regions", "crop/image", "crop/camera_info")
        )
        if not (regions.listeners or crops.listeners or infos.listeners):
            return
        likely = focus.proposals
        likely = likely.where(likely.scores >= focus.settings.tile_score)
        regions.send(messages.detections(header, *likely, focus.detections.ids_at(likely)))
        if crops.listeners or infos.listeners:
            boxes = tiling.tiles_around(likely.boxes, size_of(image), focus.settings)
            described = messages.region_infos(header, boxes, size_of(image), stream.camera_info)
            for (x0, y0, x1, y1), info in zip(boxes, described, strict=True):
                crops.send(messages.image(header, image[y0:y1, x0:x1]))
                infos.send(info)
