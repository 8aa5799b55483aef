"""Oriented energy, which saliency and gist both start from."""

from functools import cache

import cv2
import numpy as np

from visattn_ros.common.arrays import Array, Map

_SIDE = 5


@cache
def _kernels(orientations: int) -> Array:
    """Even filters, then odd ones, as rows. None responds to a flat field."""
    kernels = np.array(
        [
            cv2.getGaborKernel((_SIDE, _SIDE), 1.3, np.pi * turn / orientations, 4, 1, phase)
            for phase in (0, np.pi / 2)
            for turn in range(orientations)
        ],
        np.float32,
    ).reshape(-1, _SIDE**2)
    kernels -= kernels.mean(axis=1, keepdims=True)
    return kernels / np.abs(kernels).sum(axis=1, keepdims=True)


def oriented_energy(grey: Map, orientations: int) -> Array:
    """(rows, orientations, columns) magnitudes of quadrature Gabor pairs."""
    rows, columns = grey.shape
    padded = cv2.copyMakeBorder(grey, *(_SIDE // 2,) * 4, cv2.BORDER_REFLECT)
    # With each row's sideways shifts stored in turn, a row's neighbourhoods are one run of memory.
    shifted = _view(
        padded, (len(padded), _SIDE, columns), (*padded.strides, padded.itemsize)
    ).copy()
    around = _view(shifted, (rows, _SIDE**2, columns), shifted.strides)
    # One small product for each row: these stay below the size at which BLAS starts threads.
    squares = _kernels(orientations) @ around
    squares *= squares
    energy = squares[:, :orientations] + squares[:, orientations:]
    return np.sqrt(energy, out=energy)  # cv2.magnitude's last digit changes from run to run


def _view(values: Array, shape: tuple[int, ...], strides: tuple[int, ...]) -> Array:
    """As `as_strided`, at a fraction of its cost, and checked against the array's bounds."""
    return np.ndarray(shape, values.dtype, values, 0, strides)
