"""Choose a reference detector."""

from dataclasses import dataclass

from visattn_ros.common.settings import Settings, names, option
from visattn_ros.common.threads import limit_process
from visattn_ros.detectors.hog import HogDetector
from visattn_ros.detectors.onnx_detector import OnnxDetector


@dataclass(frozen=True)
class DetectorSettings(Settings):
    detector: str = option("hog", "`hog`, or an ONNX file with YOLOX or Ultralytics outputs")
    classes: tuple[str, ...] = option(
        (),
        "Names for numbered classes, in order; empty for the file's own",
        parse=names,
        takes="names, as a list or with commas",
    )
    confidence: float = option(0.3, "Detections scored lower are dropped", limits=(0, 1))


def open_detector(
    settings: DetectorSettings, threads: int = 0, device: str = "cpu"
) -> HogDetector | OnnxDetector:
    if settings.detector == "hog":
        limit_process(threads)  # it is the one user of OpenCV's pool that gains from it
        return HogDetector(settings.confidence)
    return OnnxDetector(settings.detector, settings.classes, settings.confidence, threads, device)
