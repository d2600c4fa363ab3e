"""Convolution with round kernels on a torus, by the fast Fourier transform."""

import math
from collections.abc import Callable

import numpy as np

from lab.core.arrays import Floats2, Ints
from lab.engines.fields import fourier
from lab.engines.fields.singles import Singles2, Singles3


def spectrum(profile: Callable[[Floats2], Floats2], radius: float, rows: int, columns: int) -> Singles2:
    """Of the kernel that is `profile` of the distance over `radius`, scaled to sum to 1, as `convolved` takes it."""
    from scipy import fft

    offsets = np.arange(-math.ceil(radius), math.ceil(radius) + 1)
    distances = np.hypot(offsets[:, None], offsets) / radius
    weights = np.where(distances < 1, profile(np.minimum(distances, 1)), 0)
    wrapped = np.zeros((rows, columns))
    np.add.at(wrapped, (offsets[:, None] % rows, offsets % columns), weights / max(weights.sum(), 1e-30))
    # It is real, as the kernel is symmetric.
    half: Singles2 = fft.rfft2(wrapped).real.astype(np.float32)
    if fourier.suits(rows, columns):
        return fourier.arranged(np.hstack([half, half[:, -2:0:-1]]))
    return half.repeat(2, axis=1)


def convolved(fields: Singles3, sources: Ints, kernels: Singles3) -> Singles3:
    """Each kernel with the field that is its source. Kernels with one source should stand together."""
    from scipy import fft

    _, rows, columns = fields.shape
    if not len(sources):
        return fields[:0]
    if fourier.suits(rows, columns):
        return fourier.convolved(fields, sources, kernels)
    waves = fft.rfft2(fields).view(np.float32)
    waves = waves if len(sources) == len(fields) == 1 else waves[sources]
    waves *= kernels
    # Two steps that overwrite their input are faster than `irfft2`.
    half_way = fft.ifft(waves.view(np.complex64), axis=-2, overwrite_x=True)
    potentials: Singles3 = fft.irfft(half_way, columns, overwrite_x=True)
    return potentials
