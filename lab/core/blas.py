"""Matrix products that give the same digits however the program was started."""

from collections.abc import Generator
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Y = TypeVar("Y")
T = TypeVar("T")


@cache
def _controller() -> Any:
    return ThreadpoolController()


def on_one_blas_thread(work: Generator[Y, None, T]) -> Generator[Y, None, T]:
    """The order of BLAS's sums depends on its number of threads. Between slices, a script has its own number back."""
    try:
        while True:
            with _controller().limit(limits=1, user_api="blas"):
                pause = next(work)
            yield pause
    except StopIteration as end:
        result: T = end.value
        return result
    finally:
        work.close()
