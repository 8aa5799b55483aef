"""`visattn run`."""

import json
import shutil
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from visattn_ros.attention.overlay import overlay, to_mono8
from visattn_ros.attention.pipeline import Attention
from visattn_ros.attention.result import Result
from visattn_ros.attention.settings import AttentionSettings
from visattn_ros.attention.stream import AttentionStream
from visattn_ros.cli import flags
from visattn_ros.cli.paths import for_workers
from visattn_ros.common.errors import VisattnError
from visattn_ros.common.threads import read_ahead, rest_opencv
from visattn_ros.detectors.settings import DetectorSettings, open_detector
from visattn_ros.evaluation.jobs import JobSettings, run_jobs
from visattn_ros.focus.focused_detector import FocusedDetector
from visattn_ros.focus.overlay import focus_overlay
from visattn_ros.focus.settings import FocusSettings
from visattn_ros.focus.tracks import TrackedDetections
from visattn_ros.io.output.bag_writer import bag_writer
from visattn_ros.io.output.pictures import VideoWriter, write_picture
from visattn_ros.io.output.staging import staged
from visattn_ros.io.sources.inputs import open_source
from visattn_ros.io.sources.pictures import Pictures
from visattn_ros.io.sources.source import Selection, Source, SourceFrame, problems

FORMAT = 1
_REGIONS, _SUMMARY = "regions.jsonl", "summary.json"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="A picture, folder, video or bag"
    )
    flags.add_output(
        parser, "Where the results go; several inputs get a folder each in it", required=True
    )
    parser.add_argument(
        "--overlays", action="store_true", help="Also write overlays: pictures, or a video"
    )
    parser.add_argument("--maps", action="store_true", help="Also write each map and mask as PNG")
    parser.add_argument(
        "--bag", action="store_true", help="Also write a ROS 2 bag with the node's topics"
    )
    flags.add_settings(parser, "frames", Selection)
    flags.add_settings(parser, "attention", AttentionSettings)
    parser.add_argument(
        "--detector",
        default=SUPPRESS,
        help="Also run this detector as the mosaic node does: hog, or an ONNX file",
    )
    parser.add_argument(
        "--no-regions",
        action="store_true",
        help="With --detector, leave out regions and presence, which take most of the time",
    )
    flags.add_settings(parser, "detector, with --detector", DetectorSettings, ("detector",))
    flags.add_settings(parser, "focus, with --detector", FocusSettings)
    flags.add_settings(parser, "many inputs", JobSettings)


def main(arguments: Namespace) -> int:
    settings, selection = (
        flags.settings(AttentionSettings, arguments),
        flags.settings(Selection, arguments),
    )
    detecting = _detector_settings(arguments)
    if arguments.no_regions and (not detecting or arguments.maps or arguments.bag):
        raise VisattnError("--no-regions needs --detector, and cannot go with --maps or --bag")
    inputs, out = list(dict.fromkeys(arguments.inputs)), arguments.out
    for path in inputs:
        if (arguments.overlays or arguments.maps) and out.resolve().is_relative_to(path.resolve()):
            raise VisattnError(
                f"--out must lie outside {path}, or its pictures would be taken as input"
            )
    with staged(out, _names(inputs, arguments), arguments.overwrite, inputs) as folder:
        places = {
            path.absolute(): folder.absolute() / name
            for path, name in zip(inputs, _folders(inputs), strict=True)
        }
        job = partial(_run, for_workers(arguments), places)
        outcomes = run_jobs(job, inputs, flags.settings(JobSettings, arguments))
        if len(inputs) == 1 and isinstance(outcomes[0], VisattnError):
            raise outcomes[0]
        entries = []
        for path, outcome in zip(inputs, outcomes, strict=True):
            place, failed = places[path.absolute()], isinstance(outcome, VisattnError)
            if failed:
                shutil.rmtree(place, ignore_errors=True)
            figures = {"error": str(outcome)} if isinstance(outcome, VisattnError) else outcome
            entries.append(
                {"input": str(path), "folder": place.name if len(inputs) > 1 else ".", **figures}
            )
        summary = {
            "format": FORMAT,
            "settings": asdict(settings) | asdict(selection) | detecting,
            "inputs": entries,
        }
        (folder / _SUMMARY).write_text(json.dumps(summary, indent=1) + "\n")
    for entry in entries:
        if "error" not in entry:
            counts = [] if arguments.no_regions else [f"{entry['regions']} regions"]
            counts += [f"{entry['detector_calls']} detector calls"] if detecting else []
            print(
                f"{entry['input']}: {' and '.join(counts)} "
                f"in {entry['frames']} frames, in {out / entry['folder']}"
            )
        for problem in problems(entry):
            print(f"visattn: {entry['input']}: {problem}", file=sys.stderr)
    return int(any("error" in entry for entry in entries))


def _detector_settings(arguments: Namespace) -> dict[str, Any]:
    """Those given, checked. Empty without a detector."""
    checked = asdict(flags.settings(DetectorSettings, arguments))
    checked |= asdict(flags.settings(FocusSettings, arguments))
    given = {name: value for name, value in checked.items() if name in arguments}
    if given and "detector" not in given:
        raise VisattnError(f"--{next(iter(given)).replace('_', '-')} needs --detector")
    return given


def _folders(inputs: Sequence[Path]) -> list[str]:
    """A folder name for each of several inputs. The number keeps namesakes apart."""
    return (
        [f"{n}_{path.resolve().stem}" for n, path in enumerate(inputs, 1)]
        if len(inputs) > 1
        else [""]
    )


def _names(inputs: Sequence[Path], arguments: Namespace) -> list[str]:
    """What the run may write directly in the output folder."""
    if len(inputs) > 1:
        return [_SUMMARY, *_folders(inputs)]
    extras = {"overlays": ["overlays", "overlay.mp4"], "maps": ["maps", "masks"], "bag": ["bag"]}
    return [
        _SUMMARY,
        _REGIONS,
        *(n for flag, names in extras.items() if getattr(arguments, flag) for n in names),
    ]


def _focused(wanted: Namespace, attention: Attention, source: Source) -> FocusedDetector:
    compute = attention.settings
    detector = open_detector(
        flags.settings(DetectorSettings, wanted), compute.threads, compute.device
    )
    is_video = not isinstance(source, Pictures)
    return FocusedDetector(detector, attention, is_video, **flags.given(FocusSettings, wanted))


def _run(wanted: Namespace, places: Mapping[Path, Path], path: Path, alone: bool) -> dict[str, Any]:
    selection = flags.settings(Selection, wanted)
    source = open_source(path, selection)
    attention = flags.attention_for(flags.settings(AttentionSettings, wanted), alone)
    rest_opencv()
    attend = AttentionStream(attention)
    detect = _focused(wanted, attention, source) if "detector" in wanted else None
    folder = places[path.absolute()]
    shutil.rmtree(folder, ignore_errors=True)  # what a worker that died on this input left
    folder.mkdir()
    frames = regions = 0
    with ExitStack() as stack:
        lines = stack.enter_context((folder / _REGIONS).open("w"))
        add_to_bag = (
            stack.enter_context(bag_writer(folder / "bag", wanted.overlays)) if wanted.bag else None
        )
        video = stack.enter_context(
            closing(VideoWriter(folder / "overlay.mp4", source.rate / selection.stride))
        )
        decoded = source if attention.settings.threads == 1 else read_ahead(source)
        for frame in tqdm(
            decoded, path.name, source.expected, unit="frame", disable=not alone, mininterval=1
        ):
            frames, line = frames + 1, _about(frame)
            if not wanted.no_regions:
                result = attend(frame.image, frame.time)
                regions, line = regions + len(result.boxes), line | _regions(result)
            if detect:
                line["detections"] = _detections(detect.track(frame.image, frame.time))
            print(json.dumps(line), file=lines)
            if add_to_bag:
                add_to_bag(frame, result)
            if wanted.overlays:
                image = frame.image
                drawn = focus_overlay(image, detect.focus) if detect else overlay(image, result)
                if isinstance(source, Pictures):
                    write_picture(folder / "overlays" / f"{frame.name}.jpg", drawn)
                else:
                    video.write(drawn)
            if wanted.maps:
                write_picture(folder / "maps" / f"{frame.name}.png", to_mono8(result.map))
                write_picture(folder / "masks" / f"{frame.name}.png", to_mono8(result.mask))
    counts = {} if wanted.no_regions else {"regions": regions}
    counts |= {"detector_calls": detect.calls} if detect else {}
    return {"frames": frames, **counts, **source.health()}


def _about(frame: SourceFrame) -> dict[str, Any]:
    return {
        "frame": frame.index,
        "name": frame.name,
        "time": frame.time,
        "stamp_ns": None if frame.time is None else frame.stamp,
        "width": frame.image.shape[1],
        "height": frame.image.shape[0],
    }


def _regions(result: Result) -> dict[str, Any]:
    rows = zip(result.boxes.tolist(), result.scores.tolist(), result.targets, strict=True)
    return {
        "presence": {target: round(value, 4) for target, value in result.presence.items()},
        "regions": [
            {"box": box, "score": round(score, 4), "target": target} for box, score, target in rows
        ],
    }


def _detections(found: TrackedDetections) -> list[dict[str, Any]]:
    columns = {
        "box": found.boxes.round(1),
        "score": found.scores.round(4),
        "label": found.labels,
        "id": found.ids,
        "age": found.ages.round(4),
    }
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
