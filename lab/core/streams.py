"""Random numbers without a moving state.

A draw is a hash of a key and a counter (SplitMix64). Keys are derived from the seed, the step and the item, so results
do not depend on threads, and there is no generator to save.
"""

import math

import numpy as np

from lab.core.machine.kernels import inlined, kernel


def generator(seed: int, *path: int) -> np.random.Generator:
    """A NumPy generator for set-up and rare events, independent for each path under a seed."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=path))


@inlined
def derive(key: int, counter: int) -> int:
    """64 random bits, which can serve as a further key."""
    bits = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits ^ (bits >> np.uint64(31))))


@inlined
def uniform(key: int, counter: int) -> float:
    """In [0, 1)."""
    return (derive(key, counter) & (2**53 - 1)) * 2.0**-53


@inlined
def below(key: int, counter: int, count: int) -> int:
    """One of 0 to count - 1."""
    return int(uniform(key, counter) * count)


@inlined
def normal(key: int, counter: int) -> float:
    """Mean 0, deviation 1, by Box and Muller."""
    pair = derive(key, counter)
    return math.sqrt(-2 * math.log(1 - uniform(pair, 0))) * math.cos(2 * math.pi * uniform(pair, 1))


@kernel
def subkey(key: int, counter: int) -> int:
    """`derive`, for Python."""
    return derive(key, counter)
