"""Tell a robot's detectors where to look."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from visattn_ros.attention import Attention
    from visattn_ros.errors import VisattnError
    from visattn_ros.focus import FocusedDetector
    from visattn_ros.result import Result

__all__ = ["Attention", "FocusedDetector", "Result", "VisattnError"]
_HOMES = dict(zip(__all__, ("attention", "focus", "result", "errors"), strict=True))


def __getattr__(name: str) -> Any:
    """Load on first use, so that executables can set up signals and threads before NumPy loads."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
