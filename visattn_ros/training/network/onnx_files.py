"""Move a network between PyTorch and its ONNX file, which is the only stored copy."""

import copy
import fnmatch
import io
import re
import warnings
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import onnx
import torch
from torch import Tensor

from visattn_ros.attention.cues.network import CHANNELS
from visattn_ros.common.arrays import Array
from visattn_ros.training.network.architecture import GREY, Layer, Network, Widths

_FIRST_WEIGHT = "trunk.0.0.conv.weight"
_HALF = ".float16"


def export(network: Network) -> bytes:
    network = copy.deepcopy(network).eval()
    for _, layer in network.layers():
        layer.fold()
    file = io.BytesIO()
    outputs = ["cells", "presence"] if network.coarse else ["cells"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network,
            (torch.zeros((1, 64, 64, 3), dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=outputs,
            dynamic_axes={"image": {1: "height", 2: "width"}, "cells": {2: "rows", 3: "columns"}},
            opset_version=13,
            dynamo=False,
            keep_initializers_as_inputs=True,  # or equal weights would be merged under one name
        )
    model = onnx.load_from_string(file.getvalue())
    del model.graph.input[1:]
    _read_interleaved_colours(model.graph)
    if network.coarse:
        _store_as_halves(model.graph)
    return bytes(model.SerializeToString())


def _read_interleaved_colours(graph: onnx.GraphProto) -> None:
    """Let the first layer read interleaved BGR as one plane three times as wide.

    The result is the same, without the passes that would split and convert the colours.
    """
    nodes = list(graph.node)
    first = next(index for index, node in enumerate(nodes) if node.op_type == "Conv")
    weight = next(tensor for tensor in graph.initializer if tensor.name == _FIRST_WEIGHT)
    interleaved = onnx.numpy_helper.to_array(weight).transpose(0, 2, 3, 1).reshape(-1, 1, 3, 9)
    weight.CopyFrom(onnx.numpy_helper.from_array(interleaved, _FIRST_WEIGHT))
    constants: dict[str, Array] = {
        "shape": np.array([1, 0, -1]),
        "axis": np.array([0]),
        "one": np.array(1, np.float32),
        "grey": np.array(GREY, np.uint8),
    }
    graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in constants.items())
    make, conv = onnx.helper.make_node, nodes[first]
    del graph.node[:]
    graph.node.extend(
        [
            make("Reshape", ["image", "shape"], ["rows_of_bytes"]),
            make("Unsqueeze", ["rows_of_bytes", "axis"], ["bytes"]),
            make("DequantizeLinear", ["bytes", "one", "grey"], ["plane"]),
            make(
                "Conv", ["plane", *conv.input[1:]], conv.output, strides=[2, 6], pads=[1, 3, 1, 3]
            ),
            *nodes[first + 1 :],
        ]
    )


def _store_as_halves(graph: onnx.GraphProto) -> None:
    """Halve the file. The runtime turns the weights back into float32 once, as it loads them."""
    for tensor in graph.initializer:
        if len(tensor.dims) == 4 and tensor.name != _FIRST_WEIGHT:  # those are tiny numbers
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, name + _HALF))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)


def read_weights(graph: bytes) -> dict[str, Tensor]:
    """A stored network's weights, under the names that `Network` gives them."""
    stored = {}
    for tensor in onnx.load_from_string(graph).graph.initializer:
        name = tensor.name.removesuffix(_HALF)
        if not name.startswith(("trunk.", "heads.")):  # format 1 has one head, which is not named
            name = f"heads.0.{name}"
        stored[name] = torch.tensor(onnx.numpy_helper.to_array(tensor)).float()
    stored[_FIRST_WEIGHT] = stored[_FIRST_WEIGHT].reshape(-1, 3, 3, 3).permute(0, 3, 1, 2)
    return stored


def head_sizes(stored: Mapping[str, Tensor]) -> list[int]:
    """How many targets each stored head has."""
    count = sum(name.endswith(".out.bias") for name in stored)
    return [len(stored[f"heads.{index}.out.bias"]) // CHANNELS for index in range(count)]


def widths(stored: Mapping[str, Tensor]) -> Widths:
    def of(layers: str) -> tuple[int, ...]:
        names = sorted(fnmatch.filter(stored, f"trunk.{layers}.conv.weight"))
        return tuple(len(stored[name]) for name in names)

    return Widths(of("0.3")[0], of("1.?.pw_exp"), of("2.?.pw_exp"), *of("2.?"))


@torch.no_grad()
def copy_weights(
    stored: Mapping[str, Tensor],
    stored_targets: Sequence[str],
    network: Network,
    targets: Sequence[str],
    images: Tensor,
) -> None:
    """A target that its head knew keeps its outputs. A new head starts as a copy of the first."""

    def adopt(layer: Layer, inputs: tuple[Tensor], name: str) -> None:
        if f"{name}.conv.weight" not in stored:
            name = re.sub(r"^heads\.\d+", "heads.0", name)
        layer.adopt(stored[f"{name}.conv.weight"], stored[f"{name}.conv.bias"], inputs[0])

    hooks = [
        layer.register_forward_pre_hook(partial(adopt, name=name))
        for name, layer in network.layers()
    ]
    network.eval()(images)
    for hook in hooks:
        hook.remove()

    ours = dict(network.named_parameters())
    stored_places = dict(zip(stored_targets, _places(stored), strict=True))
    for target, (head, row) in zip(targets, _places(ours), strict=True):
        stored_head, stored_row = stored_places.get(target, (-1, -1))
        for layer, width in (("out", CHANNELS), ("scene", 2)):
            for name in (f"heads.{head}.{layer}.weight", f"heads.{head}.{layer}.bias"):
                if stored_head == head and name in ours:
                    rows = stored[name].unflatten(0, (-1, width))[stored_row]
                    ours[name].unflatten(0, (-1, width))[row] = rows


def _places(weights: Mapping[str, Tensor]) -> list[tuple[int, int]]:
    """For each target, its head and its place among that head's targets."""
    return [(head, row) for head, size in enumerate(head_sizes(weights)) for row in range(size)]
