"""Convolution with round kernels on a torus, by the fast Fourier transform."""

import math
from collections.abc import Callable

import numpy as np

from lab.core.arrays import Floats2
from lab.engines.fields.singles import Singles2, Singles3


def spectrum(profile: Callable[[Floats2], Floats2], radius: float, rows: int, columns: int) -> Singles2:
    """Of the kernel that is `profile` of the distance over `radius`, scaled to sum to 1.

    It is real, as the kernel is symmetric. Each number comes twice, for the two parts of a complex one.
    """
    from scipy import fft

    offsets = np.arange(-math.ceil(radius), math.ceil(radius) + 1)
    distances = np.hypot(offsets[:, None], offsets) / radius
    weights = np.where(distances < 1, profile(np.minimum(distances, 1)), 0)
    wrapped = np.zeros((rows, columns))
    np.add.at(wrapped, (offsets[:, None] % rows, offsets % columns), weights / max(weights.sum(), 1e-30))
    doubled: Singles2 = fft.rfft2(wrapped).real.astype(np.float32).repeat(2, axis=1)
    return doubled


def transformed(fields: Singles3) -> Singles3:
    """In the form that `spectrum` has, so that the two can be multiplied."""
    from scipy import fft

    waves: Singles3 = fft.rfft2(fields).view(np.float32)
    return waves


def restored(waves: Singles3, columns: int) -> Singles3:
    """The reverse of `transformed`. It overwrites `waves`, which is faster than `irfft2`."""
    from scipy import fft

    half_way = fft.ifft(waves.view(np.complex64), axis=-2, overwrite_x=True)
    fields: Singles3 = fft.irfft(half_way, columns, overwrite_x=True)
    return fields
