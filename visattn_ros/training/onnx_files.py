"""Move the network between PyTorch and its ONNX file, which is the only stored copy."""

import copy
import io
import warnings
from collections.abc import Sequence

import onnx
import torch
from torch import Tensor

from visattn_ros.cues.network import CHANNELS
from visattn_ros.model import Model
from visattn_ros.training.architecture import Network


def export(network: Network) -> bytes:
    network = copy.deepcopy(network).eval()
    for _, layer in network.layers():
        layer.fold()
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network,
            (torch.zeros((1, 64, 64, 3), dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=["cells"],
            dynamic_axes={"image": {1: "height", 2: "width"}, "cells": {2: "rows", 3: "columns"}},
            opset_version=13,
            dynamo=False,
        )
    return file.getvalue()


@torch.no_grad()
def start_from(model: Model, network: Network, targets: Sequence[str], images: Tensor) -> None:
    """Copy a model's weights. A target that it knows keeps its outputs; a new one starts afresh."""
    stored = {
        tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in onnx.load_from_string(model.read("network.onnx")).graph.initializer
    }
    hooks = [
        layer.register_forward_pre_hook(
            lambda layer, inputs, name=name: layer.adopt(
                stored[f"{name}.conv.weight"], stored[f"{name}.conv.bias"], inputs[0]
            )
        )
        for name, layer in network.layers()
    ]
    network.eval()(images)
    for hook in hooks:
        hook.remove()
    for name, values in network.out.named_parameters():
        ours = values.unflatten(0, (-1, CHANNELS))
        theirs = stored[f"out.{name}"].unflatten(0, (-1, CHANNELS))
        for index, target in enumerate(targets):
            if target in model.targets:
                ours[index] = theirs[model.targets.index(target)]
