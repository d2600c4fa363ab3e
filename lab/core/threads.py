"""The threads that all kernels share.

Numba's own `parallel=True` aborts the process when two threads enter such kernels without OpenMP or TBB.
"""

import os
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from time import perf_counter_ns
from typing import Any, Concatenate, ParamSpec, TypeVar

from lab.core.errors import LabError

P = ParamSpec("P")
T = TypeVar("T")

MAX_THREADS = 256
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Handing work to another thread costs about 50 microseconds, so smaller pieces than this are not worth it.
_PIECE_NANOSECONDS = 150_000
_PIECES_PER_THREAD = 32
# A thread takes a third of its share of the pieces that are left.
_HELPINGS = 3
_SLICE_NANOSECONDS = 20_000_000
# Should cheap items give way to dear ones, a slice takes at most this many times too long.
_MOST_GROWTH = 8

_threads = ContextVar("threads", default=CORES)


@cache
def _pool(helpers: int) -> ThreadPoolExecutor:
    """With no spare threads. They would take the work in turn, each with a cold cache."""
    return ThreadPoolExecutor(helpers, thread_name_prefix="kernel")


def thread_count() -> int:
    return _threads.get()


def check_threads(count: int | None) -> int | None:
    if count is not None and count not in range(1, MAX_THREADS + 1):
        raise LabError(f"The number of threads must be from 1 to {MAX_THREADS}, not {count}.")
    return count


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Set how many threads the calling thread's kernels may use. None leaves it as it is."""
    token = _threads.set(count or thread_count())
    try:
        yield
    finally:
        _threads.reset(token)


class _Pieces:
    """Threads take many at first and one at a time at last, so they seldom need the GIL and yet finish together."""

    def __init__(self, items: range, count: int, threads: int) -> None:
        self._items = items
        self._count = count
        self._helpings = _HELPINGS * threads
        self._left = range(count)
        self._lock = threading.Lock()

    def take(self, *, from_end: bool) -> range:
        """The items of the next pieces. There are none once all are taken."""
        with self._lock:
            left = self._left
            size = max(1, len(left) // self._helpings)
            taken, self._left = (left[-size:], left[:-size]) if from_end else (left[:size], left[size:])
        total = len(self._items)
        return self._items[total * taken.start // self._count : total * taken.stop // self._count]


def spread(
    work: Callable[Concatenate[int, int, P], object], items: range, cost: float, *args: P.args, **kwargs: P.kwargs
) -> None:
    """Call `work(start, stop, *args)` on pieces of `items`, in parallel if that pays.

    `cost` is a rough figure for one item, in nanoseconds. How the items are cut must not change the result.
    """
    threads = thread_count()
    count = min(int(len(items) * cost / _PIECE_NANOSECONDS), threads * _PIECES_PER_THREAD, len(items))
    if threads == 1 or count < 2:
        work(items.start, items.stop, *args, **kwargs)
        return
    pieces = _Pieces(items, count - count % threads if count > threads else count, threads)

    def take_pieces(*, from_end: bool) -> None:
        with using_threads(1):  # the cores are taken, so work that could spread further should not
            while taken := pieces.take(from_end=from_end):
                work(taken.start, taken.stop, *args, **kwargs)

    # Working from opposite ends, a thread meets the same items each time, and finds them in its cache.
    helpers = [_pool(threads - 1).submit(take_pieces, from_end=True) for _ in range(min(threads, count) - 1)]
    try:
        take_pieces(from_end=False)
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def sliced(
    work: Callable[Concatenate[int, int, P], object], count: int, cost: float, *args: P.args, **kwargs: P.kwargs
) -> Iterator[None]:
    """`spread` over `range(count)`, pausing after every 20 ms or so of work so that the caller can give up."""
    usual = size = max(1, int(_SLICE_NANOSECONDS / cost)) * thread_count()
    left = range(count)
    while left:
        began = perf_counter_ns()
        spread(work, left[:size], cost, *args, **kwargs)
        left = left[size:]
        # Items may cost far less than feared, as plants do that die young. Threads gain little on so short a slice.
        is_short = perf_counter_ns() - began < _SLICE_NANOSECONDS / 2
        size = min(2 * size, _MOST_GROWTH * usual) if is_short else max(size // 2, usual)
        if left:
            yield


def finish(work: Generator[Any, None, T]) -> T:
    """Run sliced work to its end."""
    try:
        while True:
            next(work)
    except StopIteration as end:
        result: T = end.value
        return result
