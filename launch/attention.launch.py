"""Start the attention node."""

from launch import LaunchDescription
from launch_ros.actions import Node

from visattn_ros.nodes.launching import Launcher, description


def _nodes(launcher: Launcher) -> list[Node]:
    return [
        launcher.node("attention", launcher.given("targets", "model"), launcher.camera_topics())
    ]


def generate_launch_description() -> LaunchDescription:
    return description(_nodes, "attention.yaml")
