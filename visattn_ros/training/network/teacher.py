"""A large network with the feature networks' outputs, for them to learn from."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from visattn_ros.attention.frame import CELL
from visattn_ros.training.network.architecture import Layer, Outputs
from visattn_ros.training.network.pruning import DEVIATION, MEAN

BACKBONE = "facebook/dinov2-small"
_READ_LAYERS = 3, 6, 9, 12
_NECK = 192  # channels


class Teacher(nn.Module):
    """DINOv2, which sees a crop enlarged so that each of its patches is one cell."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, targets: int, coarse: bool) -> None:
        from transformers import Dinov2Model  # only those who distil need to install it

        super().__init__()
        self.trunk = Dinov2Model.from_pretrained(BACKBONE)
        self.trunk.embeddings.requires_grad_(False)
        self.register_buffer("mean", MEAN.clone())
        self.register_buffer("deviation", DEVIATION.clone())
        config: Any = self.trunk.config
        self.width, self._patch = config.hidden_size, config.patch_size
        self.neck = nn.Sequential(
            Layer(self.width * len(_READ_LAYERS), _NECK),
            Layer(_NECK, _NECK, 3),
            Layer(_NECK, _NECK, 3),
        )
        self.outputs = Outputs(_NECK, self.width if coarse else 0, targets)

    def stages(self, images: Tensor) -> list[Tensor]:
        rows, columns = images.shape[1] // CELL, images.shape[2] // CELL
        pixels = (images.permute(0, 3, 1, 2).flip(1) - self.mean) / self.deviation
        pixels = interpolate(pixels, (rows * self._patch, columns * self._patch), mode="bilinear")
        states = self.trunk(pixels, output_hidden_states=True).hidden_states
        patches = (self.trunk.layernorm(states[layer][:, 1:]) for layer in _READ_LAYERS)
        return [each.unflatten(1, (rows, columns)).permute(0, 3, 1, 2) for each in patches]

    def read(self, stages: list[Tensor]) -> list[Tensor]:
        return self.outputs.read(self.neck(torch.cat(stages, 1)), stages[-1])
