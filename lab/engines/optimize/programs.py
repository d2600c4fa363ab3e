"""The user's own Python function. One from a file runs in processes that can be killed."""

import math
import sys
import threading
import weakref
from collections.abc import Generator
from concurrent.futures import BrokenExecutor, wait
from contextlib import redirect_stdout
from time import perf_counter
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.errors import LabError
from lab.core.threads import CORES, thread_count
from lab.usercode.code import Code
from lab.usercode.failures import guarded
from lab.usercode.hosts import is_expendable

_SLICE_SECONDS, _SLOW_SECONDS = 0.02, 0.001


def _answers(function: Code, points: Floats2, vectorised: bool) -> Any:
    call = function.load()
    return call(points) if vectorised else [call(point) for point in points]


def _call(function: Code, points: Floats2, vectorised: bool) -> Floats:
    answers = guarded(function, _answers, function, points, vectorised)
    try:
        if any(answer is None for answer in answers):
            raise TypeError
        return np.array(answers, np.float64).reshape(len(points))
    except (TypeError, ValueError, OverflowError):
        wanted = "a number for each row" if vectorised else "one number. If it takes many rows at once, set vectorised"
        raise LabError(f"Your function must return {wanted}.") from None


def _call_in_child(function: Code, points: Floats2, vectorised: bool) -> Floats:
    # What it prints must not get into a result on standard output.
    with redirect_stdout(sys.stderr):
        return _call(function, points, vectorised)


class Program:
    """The clock decides only where a point is scored, and never the score."""

    def __init__(self, function: Code, *, vectorised: bool) -> None:
        self._function = function
        self._is_apart = function.path is not None and not is_expendable.get()
        self._vectorised = vectorised
        self._seconds_each = math.inf
        self._pool = None
        self._lock = threading.Lock()
        self._has_tried_here = False
        self._can_travel = True

    def __call__(self, points: Floats2) -> Generator[None, None, Floats]:
        scores, done = np.empty(len(points)), 0
        while done < len(points):
            is_slow = self._has_tried_here and self._seconds_each > _SLOW_SECONDS and thread_count() > 1
            if self._is_apart or (is_slow and self._travels()):
                scores[done:] = yield from self._in_children(points[done:])
                break
            count = len(points) if self._vectorised else max(1, int(_SLICE_SECONDS / self._seconds_each))
            began, batch = perf_counter(), points[done : done + count]
            scores[done : done + count] = _call(self._function, batch, self._vectorised)
            self._seconds_each = max(perf_counter() - began, 1e-9) / len(batch)
            self._has_tried_here = True
            done += len(batch)
            yield
        return scores

    def _travels(self) -> bool:
        """A function that holds an open file, say, cannot go to another process."""
        import cloudpickle

        if self._can_travel and self._pool is None:
            try:
                cloudpickle.dumps(self._function)
            except Exception:
                self._can_travel = False
        return self._can_travel

    def _in_children(self, points: Floats2) -> Generator[None, None, Floats]:
        from loky import ProcessPoolExecutor

        with self._lock:
            pool: Any = self._pool or ProcessPoolExecutor(thread_count())
            if self._pool is None:
                self._pool = pool
                weakref.finalize(self, pool.shutdown, wait=False, kill_workers=True)
        is_quick = self._seconds_each * len(points) < 4 * _SLOW_SECONDS
        pieces, began = np.array_split(points, 1 if is_quick else min(len(points), 2 * CORES)), perf_counter()
        try:
            tasks = [pool.submit(_call_in_child, self._function, piece, self._vectorised) for piece in pieces]
            while wait(tasks, _SLICE_SECONDS).not_done:
                yield
            if self._is_apart:
                self._seconds_each = (perf_counter() - began) / len(points)
            return np.concatenate([task.result() for task in tasks])
        except (GeneratorExit, BrokenExecutor) as cause:
            self._pool = None
            pool.shutdown(wait=False, kill_workers=True)
            if isinstance(cause, BrokenExecutor):
                raise LabError("The process that ran your function has died.") from None
            raise
