import cv2
import numpy as np
import pytest

from visattn_ros.attention.cues.gabor import _kernels, oriented_energy


@pytest.mark.parametrize("shape", [(1, 1), (2, 7), (9, 3), (40, 52)])
def test_the_energy_is_that_of_opencvs_own_filtering(shape):
    grey = np.random.default_rng(0).random(shape, np.float32)
    even, odd = np.split(
        np.stack(
            [
                cv2.filter2D(grey, -1, kernel.reshape(5, 5), borderType=cv2.BORDER_REFLECT)
                for kernel in _kernels(4)
            ],
            axis=1,
        ),
        2,
        axis=1,
    )
    assert np.allclose(oriented_energy(grey, 4), np.hypot(even, odd), atol=1e-5)
