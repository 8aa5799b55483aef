"""A detector in an ONNX file: fit the picture to its input, run it, and decode by its layout."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Array, Image, Size
from visattn_ros.common.detections import Detections
from visattn_ros.common.errors import VisattnError
from visattn_ros.common.images import ALIGN, LETTERBOX_GREY, as_bgr, resize, scaled_size, size_of
from visattn_ros.common.runtime import open_session, quiet_run_options
from visattn_ros.common.settings import names
from visattn_ros.common.threads import resolve
from visattn_ros.detectors.coco_classes import COCO_CLASSES
from visattn_ros.detectors.layouts import TASKS, recognise
from visattn_ros.detectors.layouts.base import Layout, Probe, are_probabilities
from visattn_ros.detectors.metadata import Metadata

_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_PROBE_SIDE = 320  # for a free input; a multiple of 64
_SURE = 0.5  # a working model gives no impossible box with this score
_OVERHANG = 2048  # pixels; twice the furthest that a YOLO head of stride 64 reaches


class OnnxDetector:
    """Call it with a BGR picture, to get boxes (xyxy), scores and class names, best first.

    A model with a fixed input gets the picture letterboxed; any other gets it at its own size.
    `classes` names the numbered classes in order, in place of the file's own names.
    """

    def __init__(
        self,
        path: str | Path,
        classes: Sequence[str] = (),
        confidence: float = 0.3,
        threads: int = 0,
        device: str = "cpu",
    ) -> None:
        self._path = path = Path(path).expanduser()
        if not path.is_file():
            raise VisattnError(f"detector must be hog or an ONNX file, and {path} is neither")
        self._session = open_session(path, str(path), resolve(threads), device)
        self._options = quiet_run_options()
        self._confidence = confidence
        metadata = self._read_metadata()
        self._size = self._read_input()
        self._stride = max(ALIGN, metadata.stride)
        self._layout = self._probe(metadata)
        if self._layout.stretches:  # it has learnt one size, even if it takes others
            self._size = self._size or metadata.size
        if not self._size and not metadata.stride and not self._takes(_PROBE_SIDE + ALIGN):
            self._stride = 2 * ALIGN

        is_coco = self._layout.class_count in (None, len(COCO_CLASSES))
        own = metadata.names or dict(enumerate(COCO_CLASSES if is_coco else ()))
        self._names = dict(enumerate(names(classes))) or own
        self.classes = tuple(self._names.values())  # empty if they only have numbers
        self.mosaic_settings: dict[str, Any] = {}
        if self._size:
            self.mosaic_settings["canvas"] = f"{self._size[0]}x{self._size[1]}"
            self.mosaic_settings["letterbox"] = "stretch" if self._layout.stretches else "grey"

    def __call__(self, image: Image) -> Detections:
        image = as_bgr(image)
        size = size_of(image)
        room, shown = self._fit(size)
        planes = _planes(resize(image, shown), room, self._layout.takes_rgb)
        outputs = self._run(planes, self._output_names[:1])
        boxes, scores, numbers = self._decode(self._layout, outputs, room, self._confidence)
        labels = np.array([self._names.get(number, number) for number in numbers.tolist()], str)
        return Detections(boxes, scores, labels).scaled(shown, size).clipped(size)

    def _fit(self, size: Size) -> tuple[Size, Size]:
        """The size of the input, and of the picture in its top left corner."""
        if self._size:
            zoom = min(self._size[0] / size[0], self._size[1] / size[1])
            room, shown = self._size, scaled_size(size, zoom)
        else:
            width = _rounded_up(size[0], self._stride)
            height = _rounded_up(max(size[1], self._layout.least_pixels / width), self._stride)
            room, shown = (width, height), size
        return room, room if self._layout.stretches else shown

    def _run(self, planes: Array, wanted: list[str]) -> list[Array]:
        feed: dict[str, Array] = {self._input_name: planes.astype(self._input_type, copy=False)}
        try:
            return list(self._session.run(wanted, feed, self._options))
        except Exception as error:  # the runtime's errors share no other base class
            raise VisattnError(
                f"{self._path} fails on an input of {_shapes([planes])}: {error}"
            ) from error

    def _decode(
        self, layout: Layout, outputs: Sequence[Array], room: Size, confidence: float
    ) -> Detections:
        """Refuses an answer that shows the layout to be another than it seemed."""
        with np.errstate(all="ignore"):
            found = layout.decode(np.asarray(outputs[0][0], np.float32), room, confidence)
            sizes = geometry.sizes(found.boxes)
            possible = (sizes.min(axis=1) >= 0) & (sizes.max(axis=1) >= 1)
            possible &= np.abs(found.boxes).max(axis=1) <= max(room) + _OVERHANG
        sure = found.scores >= _SURE
        if not are_probabilities(found.scores):
            raise self._unknown(outputs, room, f"a score of {found.scores.max():.3g}")
        if possible.all():
            return found
        if (sure & ~possible).sum() > (sure & possible).sum():
            corners = ", ".join(f"{value:.4g}" for value in found.boxes[sure & ~possible][0])
            raise self._unknown(outputs, room, f"a box at {corners}")
        return found.where(possible)  # a head without bounds turns the odd doubtful box inside out

    def _read_metadata(self) -> Metadata:
        try:
            metadata = Metadata.read(self._session.get_modelmeta().custom_metadata_map)
        except ValueError as error:
            raise VisattnError(f"{self._path}: {error}; export it again") from error
        if metadata.task and metadata.task not in TASKS:
            raise VisattnError(
                f"{self._path} is a {metadata.task} model, which gives no boxes; "
                f"the tasks that are read are {', '.join(TASKS)}"
            )
        return metadata

    def _read_input(self) -> Size | None:
        """The input's size, if it is fixed."""
        inputs = self._session.get_inputs()
        shape = [x if isinstance(x, int) else None for each in inputs for x in each.shape]
        is_picture = len(shape) == 4 and shape[0] in (1, None) and shape[1] in (3, None)
        if len(inputs) != 1 or not is_picture or inputs[0].type not in _INPUT_TYPES:
            takes = " and ".join(f"{each.type} {each.shape}" for each in inputs) or "nothing"
            raise VisattnError(
                f"{self._path} takes {takes}, but a detector must take one picture, "
                "as floats of the shape [1, 3, height, width]"
            )
        self._input_name, self._input_type = inputs[0].name, _INPUT_TYPES[inputs[0].type]
        self._output_names = [output.name for output in self._session.get_outputs()]
        height, width = shape[2:]
        return (width, height) if width and height else None

    def _probe(self, metadata: Metadata) -> Layout:
        side = _rounded_up(_PROBE_SIDE, self._stride)
        size = self._size or metadata.size or (side, side)
        black = np.zeros((1, 3, size[1], size[0]), np.float32)
        outputs = [np.asarray(output) for output in self._run(black, self._output_names)]
        if not (layout := recognise(Probe(outputs, size, metadata))):
            first = outputs[0]
            numeric = first.size and first.dtype.kind in "fiu"
            values = (
                f"values from {first.min():.3g} to {first.max():.3g}" if numeric else "no values"
            )
            raise self._unknown(outputs, size, values)
        self._decode(layout, outputs, size, _SURE)
        return layout

    def _takes(self, side: int) -> bool:
        try:
            self._run(np.zeros((1, 3, side, side), np.float32), self._output_names[:1])
        except VisattnError:
            return False
        return True

    def _unknown(self, outputs: Sequence[Array], size: Size, evidence: str) -> VisattnError:
        return VisattnError(
            f"{self._path} gives {_shapes(outputs)} for an input of 1x3x{size[1]}x{size[0]}, with "
            f"{evidence}: neither YOLOX's nor Ultralytics' layout. Export it with its own "
            "project's exporter, and keep the metadata"
        )


def _planes(image: Image, room: Size, rgb: bool) -> Array:
    """(1, 3, height, width): RGB in 0..1 or BGR in 0..255, padded at the right and below."""
    width, height = size_of(image)
    planes = np.empty((1, 3, room[1], room[0]), np.float32)
    planes[..., height:, :] = planes[..., :height, width:] = LETTERBOX_GREY
    planes[0, :, :height, :width] = image.transpose(2, 0, 1)[:: -1 if rgb else 1]
    if rgb:
        planes /= 255
    return planes


def _rounded_up(length: float, stride: int) -> int:
    return int(-(-length // stride)) * stride


def _shapes(arrays: Sequence[Array]) -> str:
    return " and ".join("x".join(map(str, array.shape)) for array in arrays)
