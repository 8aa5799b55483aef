"""How far a network's output is from what the labels, or a teacher, want of it."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from visattn_ros.attention.cues.network import CHANNELS
from visattn_ros.attention.frame import CELL
from visattn_ros.training.network.crops import Batch


class Output(NamedTuple):
    cells: Tensor  # (N, targets, CHANNELS, rows, columns)
    presence: Tensor | None  # (N, targets) logits; the fine network has none

    @classmethod
    def of(cls, outputs: list[Tensor], targets: int) -> "Output":
        """Of a network's last targets, which are those that it learns."""
        cells, *presence = (output.float() for output in outputs)
        cells = cells.unflatten(1, (-1, CHANNELS))[:, -targets:]
        return cls(cells, presence[0][:, -targets:] if presence else None)

    @property
    def heat(self) -> Tensor:
        return self.cells[:, :, 0].sigmoid()


class Wanted(NamedTuple):
    """Values, each with a weight that is 0 where nothing is known."""

    heat: Tensor  # (N, targets, rows, columns)
    heat_weight: Tensor
    boxes: Tensor  # (N, targets, 4, rows, columns), as the network gives them
    box_weight: Tensor
    present: Tensor  # (N, targets)
    present_weight: Tensor

    @classmethod
    def by_labels(cls, batch: Batch, device: torch.device) -> "Wanted":
        heat, heat_weight, boxes, box_weight, present = (
            torch.from_numpy(part).to(device) for part in batch[1:6]
        )
        first, last = (boxes.movedim(-1, 2) / CELL).chunk(2, dim=2)
        boxes = torch.cat([(first + last) / 2, (last - first).clamp_min(1e-3).log()], 2)
        chance = present.nan_to_num() * 0.98 + 0.01  # labels miss some objects
        return cls(heat, heat_weight, boxes, box_weight, chance, (~present.isnan()).float())


def loss_of(output: Output, wanted: Wanted, is_area: Tensor) -> Tensor:
    # Centres are rare, so cells that are already right count for little (quality focal loss).
    focus = torch.where(is_area[:, None, None], 0.03, (output.heat - wanted.heat).square() * 2)
    entropy = binary_cross_entropy_with_logits(output.cells[:, :, 0], wanted.heat, reduction="none")
    total = (entropy * focus * wanted.heat_weight).sum() / 3

    shift, growth = (output.cells[:, :, 1:] - wanted.boxes).abs().chunk(2, dim=2)
    error = (2 * shift / (wanted.boxes[:, :, 2:].exp() + 0.5) + growth).sum(2)
    total = total + 0.4 * (error * wanted.box_weight).sum()
    if output.presence is not None:
        total = total + binary_cross_entropy_with_logits(
            output.presence, wanted.present, wanted.present_weight, reduction="sum"
        )
    return total / len(output.cells)
