"""Environment variables for the nodes' processes. Imports no ROS."""

import os
import secrets
import shutil
from collections.abc import Mapping
from importlib.metadata import distributions
from pathlib import Path

PROFILE = Path(__file__).with_name("fastdds.xml")
LOCALHOST_PROFILE = PROFILE.with_name("fastdds_localhost.xml")
# Keep two freed 4K frames in the heap: most of the cost of receiving one is otherwise page faults.
_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": "67108864", "MALLOC_MMAP_THRESHOLD_": "33554432"}
_OWN_TRANSPORT = (
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_BUILTIN_TRANSPORTS",
    "ROS_DISCOVERY_SERVER",
)
_OWN_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_SHARED_MEMORY = Path("/dev/shm")


def profile_for(current: Mapping[str, str]) -> Path:
    """The Fast DDS profile that suits the discovery range. Humble knows no such range."""
    is_local = current.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    return LOCALHOST_PROFILE if is_local and current.get("ROS_DISTRO") != "humble" else PROFILE


def large_image_settings(current: Mapping[str, str]) -> dict[str, str]:
    """What to add to `current` to make large images cheap. The user's own choices stay."""
    added = {name: value for name, value in _ALLOCATOR.items() if name not in current}
    chosen = any(current.get(name) for name in _OWN_TRANSPORT) or any(
        map(os.path.exists, _OWN_FILES)
    )
    # Humble confines traffic by a transport of its own, which the profile's UDP would bypass.
    confined = current.get("ROS_LOCALHOST_ONLY") == "1"
    roomy = _SHARED_MEMORY.is_dir() and shutil.disk_usage(_SHARED_MEMORY).free >= 256 << 20
    if roomy and not chosen and not confined:
        library = "FASTDDS" if _is_kilted_or_later(current) else "FASTRTPS"
        added[f"{library}_DEFAULT_PROFILES_FILE"] = str(profile_for(current))
    return added


def _is_kilted_or_later(current: Mapping[str, str]) -> bool:
    """The wheels do not set ROS_DISTRO; Kilted's rclpy is version 9."""
    if name := current.get("ROS_DISTRO"):
        return name >= "kilted"
    return any(int(wheel.version.split(".")[0]) >= 9 for wheel in distributions(name="ros-rclpy"))


def private_graph(current: Mapping[str, str]) -> dict[str, str]:
    """What to add so that nodes meet only each other: this machine, and a domain of their own."""
    humble = current.get("ROS_DISTRO") == "humble"
    taken = int(current.get("ROS_DOMAIN_ID") or 0)
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "ROS_DOMAIN_ID": str(secrets.choice([id for id in range(50, 100) if id != taken])),
        **({"ROS_LOCALHOST_ONLY": "1"} if humble else {}),
    }
