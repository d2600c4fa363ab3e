"""Places in long Python loops where whoever began the work may hold it up, or end it by raising."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_pause: ContextVar[Callable[[], object]] = ContextVar("pause", default=lambda: None)


@contextmanager
def pausing(pause: Callable[[], object]) -> Iterator[None]:
    """Meanwhile, this thread calls `pause` at each such place."""
    token = _pause.set(pause)
    try:
        yield
    finally:
        _pause.reset(token)


def with_pauses(items: Iterable[T]) -> Iterator[T]:
    pause = _pause.get()
    for item in items:
        pause()
        yield item
