"""The training loop, with checkpoints to resume from."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from visattn_ros.common import threads
from visattn_ros.training.network.architecture import Layer
from visattn_ros.training.network.crops import Batch, Crops
from visattn_ros.training.network.hardware import best_device
from visattn_ros.training.network.optimiser import Muon

CHECKPOINT_STEPS = 200
_RATE = 1e-3  # for one crop a step; it grows with the fourth root of their number
_AVERAGED_EVERY = 4  # steps


class Course(NamedTuple):
    name: str
    steps: int
    batch: int
    checkpoint: Path
    rate_shares: Sequence[tuple[nn.Module, float]]  # the parts that learn, and how fast
    loss: Callable[[Batch], Tensor]


def learn(network: nn.Module, crops: Crops, course: Course) -> None:
    """Leaves the network with the running average of its weights."""
    steps, device = course.steps, best_device()
    decay = 1 - _AVERAGED_EVERY / max(_AVERAGED_EVERY, min(500, steps / 20))
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    optimisers = _optimisers(course.rate_shares)
    learning = nn.ModuleList(part for part, _ in course.rate_shares)
    saved: list[nn.Module | torch.optim.Optimizer] = [network, learning, average, *optimisers]
    done = 0
    if course.checkpoint.exists():
        done, states = torch.load(course.checkpoint, "cpu", weights_only=True)
        for part, state in zip(saved, states, strict=True):
            part.load_state_dict(state)

    weights = [weight for weight in learning.parameters() if weight.requires_grad]
    batches = _batches(crops, course.batch, range(done, steps), device)
    progress = tqdm(batches, course.name, steps, initial=done, mininterval=2, smoothing=0)
    for step, batch in enumerate(progress, done):
        loss = course.loss(batch)
        learning.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 10, foreach=True)
        rate = _RATE * course.batch**0.25 * min((step + 1) / 50, 1, (steps - step) / (0.6 * steps))
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * group["share"]
            optimiser.step()
        if (steps - 1 - step) % _AVERAGED_EVERY == 0:
            average.update_parameters(network)
        if step % 20 == 0:  # reading it makes the processor wait for a GPU
            progress.set_postfix(loss=f"{loss.item():.2f}", refresh=False)
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            unfinished = course.checkpoint.with_suffix(".new")
            torch.save((step + 1, [part.state_dict() for part in saved]), unfinished)
            unfinished.replace(course.checkpoint)
    network.load_state_dict(average.module.state_dict())


def _optimisers(rate_shares: Sequence[tuple[nn.Module, float]]) -> list[torch.optim.Optimizer]:
    """Muon for the dense convolutions, and AdamW for the rest. A group has a share of the rate."""
    dense, others = [], []
    for part, share in rate_shares:
        learning = [weight for weight in part.parameters() if weight.requires_grad]
        layers = (layer for layer in part.modules() if isinstance(layer, Layer))
        is_dense = {id(layer.conv.weight) for layer in layers if layer.conv.groups == 1}
        dense.append({"params": [w for w in learning if id(w) in is_dense], "share": share})
        others.append({"params": [w for w in learning if id(w) not in is_dense], "share": share})
    return [Muon(dense, _RATE, 0.05), torch.optim.AdamW(others, _RATE, (0.9, 0.99), fused=True)]


class _BatchByStep(Dataset[Batch]):
    def __init__(self, crops: Crops, size: int) -> None:
        self._crops, self._size = crops, size

    def __getitem__(self, step: int) -> Batch:
        return self._crops.batch(self._size, np.random.default_rng([1, step]))


def _batches(crops: Crops, size: int, steps: range, device: torch.device) -> Iterator[Batch]:
    """With a GPU, the other cores cut the crops. They send tensors, which travel faster."""
    workers = threads.cores() - 1 if device.type == "cuda" else 0
    if workers:
        threads.rest_opencv()  # its threads would not survive the fork
    loader = DataLoader(
        _BatchByStep(crops, size),
        batch_size=None,
        sampler=steps,
        num_workers=workers,
        pin_memory=bool(workers),
        multiprocessing_context="fork" if workers else None,
    )
    return (Batch(*(part.numpy() for part in batch)) for batch in loader)
