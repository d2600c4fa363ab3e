"""Timing the racers of one engine apart."""

from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")


def as_racer(name: str, work: Generator[None, None, T]) -> Generator[str, None, T]:
    """Put sliced work on a racer's clock."""
    try:
        while True:
            next(work)
            yield name
    except StopIteration as end:
        result: T = end.value
    finally:
        work.close()
    yield name
    return result
