"""facebook/detr-resnet-50 as a detector. Needs transformers, timm and PyTorch."""

import numpy as np
import torch
from transformers import DetrForObjectDetection

from visattn_ros.common import boxes as geometry
from visattn_ros.common.arrays import Image
from visattn_ros.common.detections import Detections
from visattn_ros.common.images import resize, scaled_size, size_of

LONGEST = 640  # pixels that it is shown at most


class Detr:
    def __init__(self, confidence: float) -> None:
        self._model = DetrForObjectDetection.from_pretrained(
            "facebook/detr-resnet-50", use_kernels=False
        ).eval()
        self._confidence = confidence

    @torch.inference_mode()
    def __call__(self, image: Image) -> Detections:
        size = size_of(image)
        shown = resize(image, scaled_size(size, min(1, LONGEST / max(size))))
        pixels = (shown[..., ::-1] / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        output = self._model(torch.from_numpy(pixels).float().permute(2, 0, 1)[None])
        scores, classes = output.logits[0].float().softmax(1)[:, :-1].max(1)
        values = output.pred_boxes[0].float().numpy() * (size * 2)
        boxes = geometry.from_centres(values[:, :2], values[:, 2:])
        labels = np.array([self._model.config.id2label[number] for number in classes.tolist()])
        return Detections(boxes, scores.numpy(), labels).where(scores.numpy() >= self._confidence)
