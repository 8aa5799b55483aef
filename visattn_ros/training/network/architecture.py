"""The feature networks: a MobileNetV4 trunk, thinned or whole, and small top-down heads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, interpolate

from visattn_ros.attention.cues.network import CHANNELS
from visattn_ros.training.network.depthwise import depthwise

GREY = 114
# For each block of the second and of the third stage: its depthwise kernel sizes.
_SECOND_KERNELS = ((5, 5), (0, 3), (0, 3), (0, 3), (0, 3), (3, 0))
_THIRD_KERNELS = ((3, 3), (5, 5), (0, 5), (0, 5), (0, 3), (0, 3))


class Widths(NamedTuple):
    """Channels inside a trunk, in which stored networks differ."""

    stem: int  # of the layer that reaches stride 8
    second: tuple[int, ...]  # of each block of that stage
    third: tuple[int, ...]
    top: int = 0  # of the last layer, which the thin trunk lacks


THIN = Widths(48, (80, 64, 64, 64, 64, 64), (144, 192))
WIDE = Widths(96, (192, 192, 192, 192, 192, 384), (576, 512, 512, 384, 512, 512), 960)


class Layer(nn.Module):
    """Convolution, batch norm, and perhaps ReLU."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        groups: int = 1,
        relu: bool = True,
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, 1, groups, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs, momentum=0.03)
        self.relu = relu

    def forward(self, x: Tensor) -> Tensor:
        is_slow = self.training and self.conv.groups > 1 and x.is_cpu
        x = self.norm(depthwise(self.conv, x) if is_slow else self.conv(x))
        return x.relu_() if self.relu else x

    def adopt(self, weight: Tensor, bias: Tensor, sample: Tensor) -> None:
        """Compute what a plain convolution with these values does, on inputs like `sample`."""
        assert isinstance(self.norm, nn.BatchNorm2d)
        size = weight.flatten(1).norm(dim=1).clamp_min(1e-8)
        self.conv.weight.data.copy_(weight / size[:, None, None, None])
        variance, mean = torch.var_mean(self.conv(sample), dim=(0, 2, 3))
        self.norm.load_state_dict(
            {
                "running_mean": mean,
                "running_var": variance,
                "weight": (variance + self.norm.eps).sqrt() * size,
                "bias": mean * size + bias,
            },
            strict=False,
        )

    def fold(self) -> None:
        """Merge the batch norm into the convolution, for export."""
        assert isinstance(self.norm, nn.BatchNorm2d)
        self.conv = nn.utils.fuse_conv_bn_eval(self.conv, self.norm)
        self.norm = nn.Identity()


class Block(nn.ModuleDict):
    """An inverted bottleneck. `start` and `mid` are its depthwise kernel sizes, 0 for none."""

    def __init__(
        self, inputs: int, wide: int, outputs: int, start: int, mid: int, stride: int = 1
    ) -> None:
        super().__init__()
        if start:
            self["dw_start"] = Layer(inputs, inputs, start, groups=inputs, relu=False)
        self["pw_exp"] = Layer(inputs, wide)
        if mid:
            self["dw_mid"] = Layer(wide, wide, mid, stride, groups=wide)
        self["pw_proj"] = Layer(wide, outputs, relu=False)
        self.residual = stride == 1

    def forward(self, x: Tensor) -> Tensor:
        y = x
        for layer in self.values():
            y = layer(y)
        return x + y if self.residual else y


def trunk(thin: bool, widths: Widths) -> nn.ModuleList:
    """Three stages, ending at strides 8, 16 and 32. With `WIDE`, they are MobileNetV4-small's."""
    a, c, d, e = (16, 48, 64, 96) if thin else (32, 64, 96, 128)
    b = widths.stem
    first = Layer(3, a, 3, 2), Layer(a, a, 3, 2), Layer(a, a), Layer(a, b, 3, 2), Layer(b, c)
    second = _stage(c, widths.second, d, _SECOND_KERNELS)
    third = _stage(d, widths.third, e, _THIRD_KERNELS)
    if widths.top:
        third.append(Layer(e, widths.top))
    return nn.ModuleList([nn.Sequential(*first), second, third])


def _stage(
    inputs: int, widths: Sequence[int], outputs: int, kernels: Sequence[tuple[int, int]]
) -> nn.Sequential:
    stage = nn.Sequential(Block(inputs, widths[0], outputs, *kernels[0], stride=2))
    for wide, (start, mid) in zip(widths[1:], kernels[1:], strict=False):
        stage.append(Block(outputs, wide, outputs, start, mid))
    return stage


def _separable(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        Layer(inputs, inputs, 3, groups=inputs, relu=False), Layer(inputs, outputs)
    )


class Outputs(nn.Module):
    """The last layers: some targets' cells, and with `scene_inputs` their logits of presence."""

    def __init__(self, inputs: int, scene_inputs: int, targets: int) -> None:
        super().__init__()
        self.out = nn.Conv2d(inputs, CHANNELS * targets, 1)
        self.out.weight.data *= 0.1
        assert self.out.bias is not None
        self.out.bias.data.copy_(torch.tensor([-4.0, 0, 0, 1, 1.5]).repeat(targets))
        self.scene = nn.Conv2d(scene_inputs, 2 * targets, 1) if scene_inputs else None

    def read(self, cells: Tensor, scene: Tensor) -> list[Tensor]:
        kind = self.out.weight.dtype
        with torch.autocast(cells.device.type, enabled=False):  # boxes need more digits than bf16's
            outputs = [self.out(cells.to(kind))]
            if self.scene is not None:
                votes = self.scene(dropout(scene.to(kind), 0.2, self.training))
                outputs.append(votes[:, 0::2].mean((2, 3)) + votes[:, 1::2].amax((2, 3)))
        return outputs


class Head(Outputs):
    """From the trunk's three stages to some targets' outputs."""

    def __init__(self, targets: int, coarse: bool, top: int) -> None:
        at_8, at_16, at_32, last = (64, 96, top, 48) if coarse else (48, 64, 96, 32)
        super().__init__(last, at_32 if coarse else 0, targets)
        self.from_32 = Layer(at_32, at_16, relu=False)
        self.at_16 = _separable(at_16, at_8)
        self.at_8 = nn.Sequential(_separable(at_8, last), _separable(last, last))

    def forward(self, x8: Tensor, x16: Tensor, x32: Tensor) -> list[Tensor]:
        x16 = self.at_16(x16 + interpolate(self.from_32(x32), scale_factor=2.0))
        x8 = self.at_8(x8 + interpolate(x16, scale_factor=2.0))
        return self.read(x8, x32)


class Network(nn.Module):
    """uint8 BGR (N, H, W, 3) to cells (N, 5 * targets, H / 8, W / 8); H, W are multiples of 32.

    The coarse network has the whole trunk, and gives (N, targets) logits of presence as well.
    `heads` counts each head's targets: those that were added to a model have a head of their own.
    """

    def __init__(self, heads: Sequence[int], coarse: bool, widths: Widths | None = None) -> None:
        super().__init__()
        self.coarse = coarse
        widths = widths or (WIDE if coarse else THIN)
        self.trunk = trunk(not coarse, widths)
        self.heads = nn.ModuleList(Head(targets, coarse, widths.top) for targets in heads)

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.read(self.stages(images))

    def stages(self, images: Tensor) -> list[Tensor]:
        x8 = self.trunk[0](centred(images))
        x16 = self.trunk[1](x8)
        return [x8, x16, self.trunk[2](x16)]

    def read(self, stages: list[Tensor]) -> list[Tensor]:
        by_head = [head(*stages) for head in self.heads]
        if len(by_head) == 1:
            return by_head[0]
        return [torch.cat(parts, 1) for parts in zip(*by_head, strict=True)]

    def layers(self) -> Iterator[tuple[str, Layer]]:
        return ((name, m) for name, m in self.named_modules() if isinstance(m, Layer))


def centred(images: Tensor) -> Tensor:
    """Channels first and mid-grey at zero, so that padding looks like a plain background."""
    return images.permute(0, 3, 1, 2).float() - GREY
