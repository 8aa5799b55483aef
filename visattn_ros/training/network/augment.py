"""Camera faults to train against: darkness, fog, colour casts, grey, blur and noise."""

import cv2
import numpy as np

from visattn_ros.attention.contrast import Levels
from visattn_ros.attention.shadows import gamma_for, lifted
from visattn_ros.common.arrays import Image, Size
from visattn_ros.common.images import resize, scaled_size, size_of

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]


def degrade(image: Image, rng: np.random.Generator, most_blur: float) -> Image:
    """The same view through another camera. `most_blur` is a deviation, in pixels."""
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    # Grey stays grey: a tinted thermal picture would teach that any bright speck is a person.
    is_grey = np.array_equal(image[::8, ::8], grey[::8, ::8]) or rng.random() < 0.18
    colour = 0.0 if is_grey else rng.uniform(0.5, 1.4)
    if rng.random() < 0.06:
        image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    image = cv2.addWeighted(image, colour, grey, 1 - colour, 0)

    fault = rng.random()
    if fault < 0.2:
        image = cv2.GaussianBlur(image, (9, 9), rng.uniform(0.3, 1) * most_blur)
    elif fault < 0.25:  # motion
        image = cv2.blur(image, (2 * round(rng.uniform(0.6, 1.5) * most_blur) + 1, 1))
    elif fault < 0.35:
        image = cv2.addWeighted(image, 1.7, cv2.blur(image, (3, 3)), -0.7, 0)

    light = rng.random()
    gain = rng.uniform(0.75, 1.35) if light > 0.22 else np.exp(rng.uniform(np.log(0.1), -0.3))
    tint = np.ones(3) if is_grey else rng.uniform(0.92, 1.08, 3)
    curve = _LEVELS ** np.exp(rng.uniform(-0.4, 0.5)) * gain * tint
    curve += rng.uniform(-0.08, 0.08) * gain
    if light < 0.07:  # fog
        curve += rng.uniform(0.4, 0.8) * (1 - gain)
    image = cv2.LUT(image, np.clip(curve * 255, 0, 255).astype(np.uint8)[None])

    if rng.random() < 0.15:
        image = _noisy(image, max(1, round(rng.uniform(3, 14) * gain)), rng)
    # A frame is stretched as a whole, so a dull part of it, such as a shadow, may stay dull.
    return _restored(image) if gain < 0.15 or rng.random() < 0.3 else image


def lens_cap(size: Size, rng: np.random.Generator) -> Image:
    """Nothing but uneven light and the sensor's noise."""
    light = rng.normal(rng.random() ** 2 * 255, rng.exponential(3), (3, 3, 1))
    grain = rng.uniform(1, 3)
    shape = round(size[0] / grain), round(size[1] / grain)
    image = cv2.resize(np.clip(light + rng.normal(0, 2, 3), 0, 255), shape).astype(np.uint8)
    return _restored(cv2.resize(_noisy(image, 1 + int(rng.exponential(6)) % 60, rng), size))


def _noisy(image: Image, reach: int, rng: np.random.Generator) -> Image:
    noise = rng.integers(0, 2 * reach + 1, image.shape, np.uint8)
    return cv2.addWeighted(image, 1, noise, 1, -reach)


def _restored(image: Image) -> Image:
    image = Levels.of(image, resize(image, scaled_size(size_of(image), 0.25))).applied(image)
    return lifted(image, gamma_for(image))
