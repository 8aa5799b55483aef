"""Parse the command line, and turn errors into one line and an exit status."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from visattn_ros.common.errors import VisattnError

COMMANDS = {
    "demo": "Play a clip through the real ROS nodes, and record the overlay",
    "run": "Find the regions in pictures, videos and bags, without ROS",
    "tune": "Find what your detector gains on a recording, and with which settings",
    "evaluate": "Score attention against labels, fixations or a detector",
    "train": "Make a model for your own targets",
}
_EXTRAS = {
    "jazzy": ("rclpy", "sensor_msgs", "diagnostic_msgs"),
    "evaluate": ("matplotlib", "scipy"),
    "dask": ("distributed",),
    "train": ("onnx", "sklearn"),
    "network": ("torch", "huggingface_hub", "safetensors"),
    "distil": ("transformers",),
}


def parser_for(command: str) -> argparse.ArgumentParser:
    """Only the chosen command's module is imported, which keeps the others' libraries optional."""
    parser = argparse.ArgumentParser(
        "visattn", description="Tell a robot's detectors where to look."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, text in COMMANDS.items():
        own = commands.add_parser(name, help=text, description=text)
        if name == command:
            import_module(f"{__package__}.{name}").add_arguments(own)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # our own messages name the cause
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        arguments = parser_for(argv[0] if argv else "").parse_args(argv)
        return int(import_module(f"{__package__}.{arguments.command}").main(arguments))
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except (VisattnError, OSError) as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("memory ran out")
    except ModuleNotFoundError as error:
        for extra, modules in _EXTRAS.items():
            if (error.name or "").partition(".")[0] in modules:
                return _fail(
                    f"this needs {error.name}; in the checkout and a virtual environment "
                    f"(docs/install.md), run: pip install '.[{extra}]'"
                )
        raise


def _fail(message: str, status: int = 1) -> int:
    print(f"visattn: {' '.join(message.splitlines())}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
