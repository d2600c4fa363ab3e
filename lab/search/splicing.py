"""The splice, or two-point crossover, for genes of any kind."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.core.machine.kernels import lean, uncompiled


@lean
def splice(outer: NDArray[Any], inner: NDArray[Any], first: int, last: int, child: NDArray[Any]) -> None:
    """The inner parent gives the genes from `first` to `last`, round the end if `last` comes first."""
    for gene in range(len(child)):
        inside = (gene >= first) & (gene <= last) if first <= last else (gene >= first) | (gene <= last)
        child[gene] = inner[gene] if inside else outer[gene]


def spliced(outer: NDArray[Any], inner: NDArray[Any], first: int, last: int) -> NDArray[Any]:
    """`splice` for one short genome, outside a kernel."""
    child = np.empty_like(outer)
    uncompiled(splice)(outer, inner, first, last, child)
    return child
