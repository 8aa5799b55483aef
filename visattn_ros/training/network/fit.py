"""Train a feature network: from labels, and perhaps from a teacher that is trained first."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from visattn_ros.attention.cues.network import COARSE_FILE, FINE_FILE
from visattn_ros.attention.model import Model
from visattn_ros.training.examples import Example
from visattn_ros.training.network import onnx_files
from visattn_ros.training.network.architecture import Network
from visattn_ros.training.network.crops import Batch, Crops
from visattn_ros.training.network.distillation import Distillation
from visattn_ros.training.network.hardware import best_device, half_precision
from visattn_ros.training.network.learning import Course, learn
from visattn_ros.training.network.losses import Output, Wanted, loss_of
from visattn_ros.training.network.pruning import start_from_imagenet
from visattn_ros.training.network.teacher import Teacher
from visattn_ros.training.network.views import COARSE, FINE, FRAME

# Shares of the rate, for trunks that come whole from other data and should forget little.
_COARSE_TRUNK_RATE, _TEACHERS_TRUNK_RATE = 0.2, 0.012
_STEPS_A_TEACHERS_STEP = 16
# Small crops teach fastest, but in them every cell is near a border, and a network that has seen
# nothing else misjudges the middle of a frame. So the fine one ends on a few frame-sized crops.
_STEPS_A_FRAME_STEP, _CROPS_A_FRAME, _FRAME_RATE = 3, 4, 0.4

Module = TypeVar("Module", bound=nn.Module)


class Recipe(NamedTuple):
    coarse: bool  # which of the two networks
    steps: int
    batch: int
    base: Model | None  # None for ImageNet
    keep: bool  # whether the base stays as it is, and the further targets get a head of their own
    distil: bool
    source_weights: dict[str, float]


class _Objective:
    """A network's loss on a batch. It notes the false alarms too, which the crops show again."""

    def __init__(
        self, network: Network | Teacher, crops: Crops, distillation: Distillation | None = None
    ) -> None:
        self._network, self._crops, self._distillation = network, crops, distillation
        self._device = best_device()
        self._is_area = torch.tensor(crops.is_area, device=self._device)

    def __call__(self, batch: Batch) -> Tensor:
        images = torch.from_numpy(batch.images).to(self._device)
        labels = Wanted.by_labels(batch, self._device)
        if self._distillation:
            images = self._distillation.blended(images, labels)
            taught = self._distillation.taught(images, labels)
        with half_precision(self._device):
            stages = self._network.stages(images)
            output = Output.of(self._network.read(stages), len(self._is_area))
            if self._distillation:
                loss = self._distillation.loss(stages, output, labels, taught, self._is_area)
            else:
                loss = loss_of(output, labels, self._is_area)
        in_background = output.heat.detach() * (labels.heat < 0.001) * (labels.heat_weight > 0)
        alarms = (in_background * ~self._is_area[:, None, None]).amax(1)
        self._crops.note_false_alarms(batch, alarms.cpu().numpy())
        return loss


def fit_network(
    examples: Sequence[Example], model: Model, recipe: Recipe, checkpoint: Path
) -> bytes:
    """The network for the model's targets, as ONNX."""
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    learnt = model.targets[len(recipe.base.targets) if recipe.base and recipe.keep else 0 :]
    scale = COARSE if recipe.coarse else FINE
    crops = Crops(examples, learnt, model.areas, scale, recipe.source_weights)
    sample = torch.from_numpy(crops.batch(96, np.random.default_rng(0)).images)
    network = _start(model.targets, recipe, sample).eval().requires_grad_(False)
    rate_shares: list[tuple[nn.Module, float]] = [(network.heads[-1], 1.0)]
    if not recipe.keep:
        rate_shares.append((network.trunk, _COARSE_TRUNK_RATE if recipe.coarse else 1.0))

    name, distillation = "coarse network" if recipe.coarse else "fine network", None
    if recipe.distil:
        teacher = _fit_teacher(
            crops, recipe, name, checkpoint.with_stem(f"{checkpoint.stem}-teacher")
        )
        distillation = _placed(Distillation(teacher, network, sample))
        rate_shares.append((distillation, 1.0))
    for part, _ in rate_shares:
        part.train().requires_grad_(True)
    objective = _Objective(_placed(network), crops, distillation)
    course = Course(name, recipe.steps, recipe.batch, checkpoint, rate_shares, objective)
    learn(network, crops, course)
    if not recipe.coarse:
        frames = Crops(examples, learnt, model.areas, FRAME, recipe.source_weights)
        _finish_on_frames(network, frames, course, distillation)
    return onnx_files.export(network.cpu())


def _finish_on_frames(
    network: Network, frames: Crops, before: Course, distillation: Distillation | None
) -> None:
    for _, layer in network.layers():
        layer.norm.eval()  # so few pictures in a batch give no steady statistics
    course = Course(
        f"{before.name} on frames",
        -(-before.steps // _STEPS_A_FRAME_STEP),
        -(-before.batch // _CROPS_A_FRAME),
        before.checkpoint.with_stem(f"{before.checkpoint.stem}-frames"),
        [(part, share * _FRAME_RATE) for part, share in before.rate_shares],
        _Objective(network, frames, distillation),
    )
    learn(network, frames, course)


def _fit_teacher(crops: Crops, recipe: Recipe, pupil: str, checkpoint: Path) -> Teacher:
    teacher = _placed(Teacher(len(crops.is_area), recipe.coarse)).train()
    rate_shares = [(teacher.trunk, _TEACHERS_TRUNK_RATE), (teacher.neck, 1), (teacher.outputs, 1)]
    steps = -(-recipe.steps // _STEPS_A_TEACHERS_STEP)
    objective = _Objective(teacher, crops)
    course = Course(f"{pupil}'s teacher", steps, recipe.batch, checkpoint, rate_shares, objective)
    learn(teacher, crops, course)
    return teacher


def _placed(module: Module) -> Module:
    return module.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def _start(targets: Sequence[str], recipe: Recipe, sample: Tensor) -> Network:
    if recipe.base is None:
        network = Network([len(targets)], recipe.coarse)
        start_from_imagenet(network, sample)
        return network
    stored = onnx_files.read_weights(recipe.base.read(COARSE_FILE if recipe.coarse else FINE_FILE))
    kept = onnx_files.head_sizes(stored) if recipe.keep else []
    network = Network([*kept, len(targets) - sum(kept)], recipe.coarse, onnx_files.widths(stored))
    onnx_files.copy_weights(stored, recipe.base.targets, network, targets, sample)
    return network
