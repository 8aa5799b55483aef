"""The ONNX graph that correlates a picture with a dictionary of patches."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from visattn_ros.arrays import Array

_SLOPE = np.outer([1, 2, 1], [-1, 0, 1]) / 4
# Grey, the x and y derivatives, and the Laplacian.
FILTERS = np.array(
    [np.pad([[1]], 1), _SLOPE, _SLOPE.T, [[0, -1, 0], [-1, 4, -1], [0, -1, 0]]], np.float32
)
_LEAST_VARIANCE = 4.0  # keeps noise in flat places from matching


class Patch(NamedTuple):
    channel: int  # which of `FILTERS` it was cut from
    pixels: Array
    place: tuple[int, int]  # row and column in the window, in steps

    @property
    def group(self) -> tuple[int, int]:
        return self.channel, len(self.pixels)


def patch_graph(patches: Sequence[Patch]) -> bytes:
    """uint8 (N, 1, H, W) to (N, patches, H / 4, W / 4): normalised correlation, cubed and blurred.

    Patches of one `group` must be next to each other.
    """
    nodes: list[Any] = []
    constants: list[Any] = []

    def constant(values: Any) -> str:
        constants.append(
            numpy_helper.from_array(np.asarray(values, np.float32), f"c{len(constants)}")
        )
        return constants[-1].name

    def node(kind: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def local_mean(plane: str, side: int) -> str:
        reach, weights = side // 2, np.full((1, 1, side, 1), 1 / side)
        down = node("Conv", plane, constant(weights), strides=[2, 1], pads=[reach, 0] * 2)
        return node(
            "Conv", down, constant(weights.swapaxes(2, 3)), strides=[1, 2], pads=[0, reach] * 2
        )

    grey = node("Sub", node("Cast", "grey", to=TensorProto.FLOAT), constant(128))
    planes: dict[int, str] = {}
    responses = []
    for (channel, side), members in groupby(patches, lambda patch: patch.group):
        if channel not in planes:
            planes[channel] = node(
                "Conv", grey, constant(FILTERS[channel][None, None]), pads=[1] * 4
            )
        plane = planes[channel]
        kernels = np.array([patch.pixels - patch.pixels.mean() for patch in members])[:, None]
        kernels /= side * np.sqrt((kernels**2).sum(axis=(2, 3), keepdims=True)) + 1e-6
        mean = local_mean(plane, side)
        variance = node("Sub", local_mean(node("Mul", plane, plane), side), node("Mul", mean, mean))
        scale = node("Reciprocal", node("Sqrt", node("Add", variance, constant(_LEAST_VARIANCE))))
        products = node("Conv", plane, constant(kernels), strides=[2, 2], pads=[side // 2] * 4)
        match = node("Mul", node("Relu", products), scale)
        responses.append(node("Mul", node("Mul", match, match), match))
    blur = np.tile(np.outer([1, 2, 1], [1, 2, 1]) / 16, (len(patches), 1, 1, 1))
    cubes = node("Concat", *responses, axis=1)
    output = node(
        "Conv", cubes, constant(blur), group=len(patches), strides=[2, 2], pads=[0, 0, 1, 1]
    )
    graph = helper.make_graph(
        nodes,
        "patches",
        [helper.make_tensor_value_info("grey", TensorProto.UINT8, ["n", 1, "height", "width"])],
        [
            helper.make_tensor_value_info(
                output, TensorProto.FLOAT, ["n", len(patches), "rows", "columns"]
            )
        ],
        constants,
    )
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
    return bytes(model.SerializeToString())
