"""Which vector instructions kernels may count on."""

from functools import cache
from typing import NamedTuple

from llvmlite import binding
from numba import config


class Target(NamedTuple):
    """`lanes` is the rows in a register. With `has_ternary`, any function of three registers is one instruction."""

    cpu: str
    features: str
    lanes: int
    has_ternary: bool


@cache
def target() -> Target:
    """The processor that Numba compiles for."""
    cpu, features = config.CPU_NAME or binding.get_host_cpu_name(), config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    has_ternary = "+avx512f" in features.split(",") or cpu == "x86-64-v4"
    is_wide = "+avx2" in features.split(",") or cpu == "x86-64-v3"
    return Target(cpu, features, 8 if has_ternary else 4 if is_wide else 2, has_ternary)
