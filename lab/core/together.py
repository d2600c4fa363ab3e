"""Several pieces of sliced work at once."""

from collections.abc import Generator, Sequence
from typing import Any, TypeVar

from lab.core.threads import spread

T = TypeVar("T")


def together(works: Sequence[Generator[Any, None, T]], cost: float) -> Generator[None, None, list[T]]:
    """Each takes a slice on a thread, until all have ended. `cost` is a rough figure for one, in nanoseconds."""
    results: dict[int, T] = {}

    def take_slices(start: int, stop: int, waiting: list[int]) -> None:
        for index in waiting[start:stop]:
            try:
                next(works[index])
            except StopIteration as end:
                results[index] = end.value

    while waiting := [index for index in range(len(works)) if index not in results]:
        spread(take_slices, range(len(waiting)), cost, waiting)
        yield
    return [results[index] for index in range(len(works))]
