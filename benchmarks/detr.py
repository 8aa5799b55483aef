"""facebook/detr-resnet-50 as a detector. Needs transformers, timm and PyTorch."""

import numpy as np
import torch
from transformers import DetrForObjectDetection

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Image
from visattn_ros.common.detections import Detections
from visattn_ros.common.images import resize, scaled_size, size_of

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Detr:
    """`longest` is the most pixels that it is shown along a side."""

    def __init__(self, confidence: float, longest: int = 640, device: str = "cpu") -> None:
        self._model = DetrForObjectDetection.from_pretrained(
            "facebook/detr-resnet-50", use_kernels=False
        ).to(device)
        self._confidence, self._longest, self._device = confidence, longest, device

    @torch.inference_mode()
    def __call__(self, image: Image) -> Detections:
        size = size_of(image)
        shown = resize(image, scaled_size(size, min(1, self._longest / max(size))))
        pixels = torch.tensor(shown, device=self._device).flip(2) / 255
        pixels = (pixels - pixels.new_tensor(MEAN)) / pixels.new_tensor(DEVIATION)
        output = self._model(pixels.permute(2, 0, 1)[None])
        scores, classes = output.logits[0].cpu().softmax(1)[:, :-1].max(1)
        values = output.pred_boxes[0].cpu().numpy() * (size * 2)
        boxes = geometry.from_centres(values[:, :2], values[:, 2:])
        labels = np.array([self._model.config.id2label[number] for number in classes.tolist()])
        return Detections(boxes, scores.numpy(), labels).where(scores.numpy() >= self._confidence)
