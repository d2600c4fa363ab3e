"""What, besides a run's own set-up, decides how its numbers are rounded."""

import platform
from functools import cache
from importlib.metadata import version

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name


@cache
def lab_version() -> str:
    return version("nature-lab")


def processor() -> str:
    """The one that kernels are compiled for."""
    return f"{platform.machine()} {numba.config.CPU_NAME or get_host_cpu_name()}"


def libraries() -> str:
    return f"{platform.system()}, NumPy {np.__version__}, Numba {numba.__version__}"
