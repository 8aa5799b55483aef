"""Orthogonalised momentum (Muon) for convolutions; PyTorch's own takes only 2-D weights."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from visattn_ros.training.network.hardware import half_precision

_LARGE = 30_000  # weights; on smaller matrices, half precision gains nothing


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Any], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.08)
                with half_precision(weight.device, weight.numel() > _LARGE):
                    update = _orthogonal(weight.grad.lerp(momentum, 0.92).flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                # This factor gives the update the size of an AdamW one, so both share a rate.
                size = 0.2 * max(update.shape) ** 0.5
                weight.add_(update.reshape(weight.shape), alpha=-group["lr"] * size)


def _orthogonal(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
