"""ROS 2 message classes that need no ROS, and their wire format. Nodes and bags share them."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from visattn_ros.common.errors import VisattnError

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
DETECTIONS = "vision_msgs/msg/Detection2DArray"
CLASSIFICATION = "vision_msgs/msg/Classification"
IMAGE_TYPES = (IMAGE, COMPRESSED_IMAGE)

# The fields of the vision_msgs (version 4) types in use.
VISION_MSGS = {
    "Point2D": ("float64 x", "float64 y"),
    "Pose2D": ("vision_msgs/Point2D position", "float64 theta"),
    "BoundingBox2D": ("vision_msgs/Pose2D center", "float64 size_x", "float64 size_y"),
    "ObjectHypothesis": ("string class_id", "float64 score"),
    "ObjectHypothesisWithPose": (
        "vision_msgs/ObjectHypothesis hypothesis",
        "geometry_msgs/PoseWithCovariance pose",
    ),
    "Detection2D": (
        "std_msgs/Header header",
        "vision_msgs/ObjectHypothesisWithPose[] results",
        "vision_msgs/BoundingBox2D bbox",
        "string id",
    ),
    "Detection2DArray": ("std_msgs/Header header", "vision_msgs/Detection2D[] detections"),
    "Classification": ("std_msgs/Header header", "vision_msgs/ObjectHypothesis[] results"),
}


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, fields in VISION_MSGS.items():
        store.register(get_types_from_msg("\n".join(fields), f"vision_msgs/msg/{name}"))
    return store


def register(msgtype: str, fields: Iterable[str]) -> None:
    """Add a type, from the lines of its `.msg` file."""
    typestore().register(get_types_from_msg("\n".join(fields), msgtype))


@cache
def _ros1_typestore() -> Typestore:
    return get_typestore(Stores.ROS1_NOETIC)


def message_class(name: str) -> Any:
    """`name` is like `std_msgs/Header`."""
    return typestore().types[name.replace("/", "/msg/")]


def serialize(message: Any) -> bytes:
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


def deserialize(data: bytes, msgtype: str, ros1: bool = False) -> Any:
    """A message whose arrays are views of `data`, not copies."""
    try:
        if ros1:
            return _ros1_typestore().deserialize_ros1(data, msgtype)
        return typestore().deserialize_cdr(memoryview(data), msgtype)  # it slices off a header
    except MemoryError:
        raise
    except Exception as error:  # damaged bytes fail in many ways inside the generated readers
        raise VisattnError(f"{len(data)} bytes are not a whole {msgtype} message") from error
