"""A feature network learns from a teacher's outputs and features, as well as from the labels.

The teacher says something of every cell and target, where labels are sparse or silent.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, batch_norm, mse_loss

from visattn_ros.training.network.architecture import Layer, Network
from visattn_ros.training.network.losses import Output, Wanted, loss_of
from visattn_ros.training.network.teacher import Teacher

_TEACHERS_SHARE = 0.65  # of the loss on the outputs; the labels have the rest
_UNLABELLED = 0.5  # weight of a cell of which only the teacher says something
# The coarse network is large enough to learn the pictures by heart. So it copies the teacher's
# features more closely, and some of its crops are blends of two, which only the teacher can label.
_FINE_FEATURES, _COARSE_FEATURES, _BLENDED = 1.0, 4.0, 0.35


class Distillation(nn.Module):
    """Its own weights turn the network's deeper stages into the teacher's features."""

    def __init__(self, teacher: Teacher, network: Network, sample: Tensor) -> None:
        super().__init__()
        teacher.eval().requires_grad_(False)
        if teacher.mean.is_cuda:
            teacher.half()
        # As a method, so that the teacher is no part of what is trained and saved.
        self._teachers_stages: Callable[[Tensor], list[Tensor]] = teacher.stages
        self._teachers_outputs: Callable[[list[Tensor]], list[Tensor]] = teacher.read
        self._coarse = network.coarse
        width = teacher.width
        self.projections = nn.ModuleList(
            nn.Sequential(Layer(stage.shape[1], width), nn.Conv2d(width, width, 1))
            for stage in network.stages(sample[:2])[1:]
        )

    def blended(self, images: Tensor, labels: Wanted) -> Tensor:
        """The crops to show. The labels of those that are changed lose their weight."""
        count = round(_BLENDED * len(images)) * self._coarse
        share = 0.5 * torch.rand(count, 1, 1, 1, device=images.device)
        blends = torch.lerp(images[:count].float(), images.flip(0)[:count].float(), share)
        for weight in (labels.heat_weight, labels.box_weight, labels.present_weight):
            weight[:count] = 0
        return torch.cat([blends.round().to(images.dtype), images[count:]])

    @torch.no_grad()
    def taught(self, images: Tensor, labels: Wanted) -> tuple[Wanted, Tensor]:
        """What the teacher wants of these crops, and its features with a deviation of 1."""
        stages = self._teachers_stages(images)
        output = Output.of(self._teachers_outputs(stages), labels.heat.shape[1])
        heat = output.heat
        wanted = Wanted(
            heat,
            torch.where(labels.heat_weight > 0, labels.heat_weight, _UNLABELLED),
            output.cells[:, :, 1:],
            torch.where(labels.box_weight > 0, labels.box_weight, 0.25 * heat**2 * (heat > 0.1)),
            labels.present if output.presence is None else output.presence.sigmoid(),
            torch.ones_like(labels.present),
        )
        return wanted, batch_norm(stages[-1].float(), None, None, training=True)

    def loss(
        self,
        stages: list[Tensor],
        output: Output,
        labels: Wanted,
        taught: tuple[Wanted, Tensor],
        is_area: Tensor,
    ) -> Tensor:
        wanted, features = taught
        wanted = wanted._replace(box_weight=wanted.box_weight * ~is_area[:, None, None])
        total = torch.lerp(
            loss_of(output, labels, is_area), loss_of(output, wanted, is_area), _TEACHERS_SHARE
        )
        weight = (_COARSE_FEATURES if self._coarse else _FINE_FEATURES) / len(self.projections)
        for stage, projection in zip(stages[1:], self.projections, strict=True):
            features = avg_pool2d(features, 2)
            total = total + weight * mse_loss(projection(stage).float(), features)
        return total
