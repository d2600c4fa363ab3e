"""Compiling kernels in child processes, so that the parent stays responsive and can quit at any moment."""

import os
import subprocess
import sys
import threading
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any

from lab.core.machine.kernels import SUPPLIERS, AnyKernel
from lab.core.machine.sources import SOURCE_ROOT, dependencies, source_of
from lab.core.machine.stored_code import is_stored, stored_count
from lab.core.threads import thread_count

# Each can grow to 700 MB.
_MOST_CHILDREN = 4


@cache
def looks_compiled(module: str) -> bool:
    """By the text of all that it imports, so that a usual launch imports no engine that is not shown."""
    counts = {each: source_of(each).count("\n@kernel") for each in dependencies(module)}
    return all(stored_count(each) >= count for each, count in counts.items() if count)


def _size(functions: Iterable[Any]) -> int:
    """A rough guide to how long they take to compile."""
    return sum(len(each.__code__.co_code) for each in functions)


class _Child:
    """It takes kernel after kernel, so that it starts Numba, and compiles each shared helper, only once."""

    kernel: AnyKernel

    def __init__(self) -> None:
        # All that it has been given to compile.
        self.functions: set[Any] = set()
        self.process = subprocess.Popen(
            # -P keeps a stray `lab` or `numpy.py` in the user's working folder from being imported.
            [sys.executable, "-P", "-m", "lab.core.machine.compiler_child"],
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join([*filter(None, sys.path), str(SOURCE_ROOT)]),
                # Numba colours thousands of messages that it then throws away.
                "NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING": "1",
            },
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def compile(self) -> bool:
        """Returns whether it has lived to answer."""
        assert self.process.stdin and self.process.stdout
        with suppress(OSError):
            self.process.stdin.write(f"{self.kernel.module} {self.kernel.name}\n".encode())
            return bool(self.process.stdout.readline())
        return False

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # leaving it closes the pipes, and waits
            pass


class Compiler:
    """A queue of kernels to compile. Until it is closed, a thread that calls one of them waits for it."""

    def __init__(self) -> None:
        self._most_children = min(thread_count(), _MOST_CHILDREN)
        self._changed = threading.Condition()
        self._waiting: list[set[AnyKernel]] = []
        self._children: list[_Child] = []
        self._feeders: list[threading.Thread] = []
        self._seen: set[AnyKernel] = set()
        # What threads are waiting for.
        self.awaited: list[AnyKernel] = []
        SUPPLIERS.append(self)

    def request(self, *groups: Iterable[AnyKernel], urgent: bool = True) -> None:
        """One group after another. For `urgent` ones, children drop any other work."""
        with self._changed:
            wanted = [set(group) for group in groups]
            every = set[AnyKernel]().union(*wanted)
            waiting = every.intersection(chain(*self._waiting))
            waiting |= {each for each in every - self._seen if not is_stored(each.module, each.name)}
            self._seen |= every
            wanted = [group & waiting for group in wanted]
            if urgent:
                others = [child for child in self._children if child.kernel not in (*every, *self.awaited)]
                for child in others[: len(waiting)]:
                    wanted.append({child.kernel})
                    self._dismiss(child)
            groups = (*wanted, *self._waiting) if urgent else (*self._waiting, *wanted)
            self._waiting = [set(group) for group in groups if group]
            self._hire()

    def _assign(self, child: _Child) -> None:
        """The longest go first, so that the children finish together. But each keeps to the helpers that it has."""
        elsewhere = set[Any]().union(*(each.functions for each in self._children)) - child.functions
        choice = set(self.awaited).intersection(chain(*self._waiting)) or self._waiting[0]
        child.kernel = max(
            choice, key=lambda each: (_size(each.functions) - 2 * _size(each.functions & elsewhere), each.name)
        )
        child.functions |= child.kernel.functions
        self._waiting = [rest for group in self._waiting if (rest := group - {child.kernel})]

    def _hire(self) -> None:
        while self._waiting and len(self._children) < self._most_children:
            self._assign(child := _Child())
            self._children.append(child)
            self._feeders.append(threading.Thread(target=self._feed, args=[child], name="compiling", daemon=True))
            self._feeders[-1].start()

    def _feed(self, child: _Child) -> None:
        while child in self._children:
            is_alive = child.compile()
            with self._changed:
                if child not in self._children:
                    break
                if is_alive and self._waiting:
                    self._assign(child)
                else:
                    # A failure is not retried: loading the kernel then compiles it in place, and shows the real error.
                    self._dismiss(child)
                    self._hire()
                self._changed.notify_all()
        child.close()

    def _dismiss(self, child: _Child) -> None:
        self._children.remove(child)
        child.process.kill()

    def _unfinished(self) -> set[AnyKernel]:
        with self._changed:
            return {*chain(*self._waiting), *(child.kernel for child in self._children)}

    def is_compiling(self, kernel: AnyKernel) -> bool:
        return kernel in self._unfinished()

    def wait_for(self, kernel: AnyKernel) -> None:
        with self._changed:
            while self.is_compiling(kernel):
                self.awaited.append(kernel)
                try:
                    self._changed.wait()
                finally:
                    self.awaited.remove(kernel)

    def busy(self) -> bool:
        return bool(self._unfinished())

    def progress(self, kernels: Collection[AnyKernel]) -> tuple[int, int] | None:
        """How many of them are compiled, and how many there are, or None once all are."""
        left = len(self._unfinished().intersection(kernels))
        return (len(kernels) - left, len(kernels)) if left else None

    def close(self) -> None:
        with self._changed:
            self._waiting.clear()
            for child in self._children.copy():
                self._dismiss(child)
            self._changed.notify_all()
        for feeder in self._feeders:
            feeder.join()
        if self in SUPPLIERS:
            SUPPLIERS.remove(self)
