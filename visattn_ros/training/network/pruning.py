"""Start a trunk from ImageNet's MobileNetV4-small.

For the thin trunk, keep the channels of each layer that best span the wide network's activations,
and refit the weights by least squares so that those channels come out as they did.
"""

from collections.abc import Iterator

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from scipy.linalg import qr
from torch import Tensor, nn
from torch.nn.functional import unfold

from visattn_ros.training.network.architecture import (
    GREY,
    WIDE,
    Block,
    Layer,
    Network,
    centred,
    trunk,
)

BACKBONE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_FIRST_STAGE = ("blocks.0.0", "blocks.0.1", "blocks.1.0", "blocks.1.1")
MEAN, DEVIATION = (
    255 * torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
)


@torch.no_grad()
def start_from_imagenet(network: Network, images: Tensor) -> None:
    """Set the trunk's weights, using `images` (uint8 BGR crops) to see what matters."""
    network.eval()
    if network.coarse:
        network.trunk.load_state_dict(_wide_trunk().state_dict())
        return
    wide = thin = centred(images)
    kept = torch.arange(3)
    for ours, theirs in zip(_parts(network.trunk), _parts(_wide_trunk()), strict=False):
        skip = (thin, wide, kept) if isinstance(ours, Block) and ours.residual else None
        layers = list(zip(_layers(ours), _layers(theirs), strict=True))
        for layer, original in layers:
            wide = original.norm(original.conv(wide))
            last_of_residual = skip is not None and layer is layers[-1][0]
            if skip is not None and last_of_residual:
                wide, kept = wide + skip[1], skip[2]
                wanted = wide[:, kept] - skip[0]
            else:
                if layer.conv.groups == 1:
                    kept = _spanning(wide.relu() if layer.relu else wide, layer.conv.out_channels)
                wanted = wide[:, kept]
            layer.adopt(*_least_squares(layer.conv, thin, wanted), thin)
            thin = layer(thin) + (skip[0] if skip is not None and last_of_residual else 0)
            wide = wide.relu() if layer.relu else wide


def _parts(stages: nn.ModuleList) -> Iterator[nn.Module]:
    return (part for stage in stages for part in stage.children())


def _layers(part: nn.Module) -> list[Layer]:
    return [module for module in part.modules() if isinstance(module, Layer)]


def _wide_trunk() -> nn.ModuleList:
    weights = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
    stages = trunk(False, WIDE).eval()
    names = [("conv_stem", "bn1"), *((f"{n}.conv", f"{n}.bn1") for n in _FIRST_STAGE)]
    names += [
        (f"blocks.{stage + 1}.{index}.{name}.conv", f"blocks.{stage + 1}.{index}.{name}.bn")
        for stage in (1, 2)
        for index, block in stages[stage].named_children()
        for name, _ in block.named_children()
        if isinstance(block, Block)
    ]
    names.append(("blocks.4.0.conv", "blocks.4.0.bn1"))
    for layer, (conv, norm) in zip(_layers(stages), names, strict=True):
        layer.conv.load_state_dict({"weight": weights[f"{conv}.weight"]})
        layer.norm.load_state_dict({k: weights[f"{norm}.{k}"] for k in layer.norm.state_dict()})
    # It was trained on normalised RGB, and will be given centred BGR.
    first = _layers(stages)[0]
    first.conv.weight.data = (first.conv.weight.data / DEVIATION).flip(1)
    shift = (first.conv.weight.data * (MEAN - GREY).flip(0)).sum((1, 2, 3))
    first.norm.get_buffer("running_mean").add_(shift)
    return stages


def _spanning(activations: Tensor, count: int) -> Tensor:
    rows = activations.permute(0, 2, 3, 1).flatten(0, 2)
    rows = rows[:: max(1, len(rows) // 20_000) | 1]
    return torch.from_numpy(qr((rows - rows.mean(0)).numpy(), mode="r", pivoting=True)[1][:count])


def _least_squares(conv: nn.Conv2d, inputs: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """Weight and bias with which `conv` comes closest to `wanted`."""
    kernel, groups = conv.kernel_size[0], conv.groups
    x = unfold(inputs, kernel, padding=kernel // 2, stride=conv.stride[0])
    x = x.transpose(0, 1).reshape(groups, x.shape[1] // groups, -1)
    y = wanted.transpose(0, 1).reshape(groups, conv.out_channels // groups, -1)
    x_mean, y_mean = x.mean(2, keepdim=True), y.mean(2, keepdim=True)
    x = x - x_mean
    gram = (x @ x.mT).double()
    ridge = 1e-4 * gram.diagonal(dim1=1, dim2=2).mean(1)[:, None, None] + 1e-6
    weight = torch.linalg.solve(
        gram + ridge * torch.eye(x.shape[1]), (x @ y.mT).double()
    ).mT.float()
    return weight.reshape(conv.weight.shape), (y_mean - weight @ x_mean).flatten()
