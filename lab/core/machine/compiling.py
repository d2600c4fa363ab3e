"""Compiling kernels in child processes, so that the parent stays responsive and can quit at any moment."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from lab.core.machine.kernels import KERNELS, SOURCE_ROOT, cache_folder, dependencies, source_of
from lab.core.threads import thread_count


def _cached_count(module: str) -> int:
    try:
        return len(list(cache_folder(module).glob("*/*.nbc")))
    except OSError:  # a cache that may not be read
        return 0


def _compiled_count(module: str) -> int:
    return min(_cached_count(module), len(KERNELS[module]))


@cache
def looks_compiled(module: str) -> bool:
    """By the text of all that it imports, so that a usual launch imports no engine that is not shown."""
    counts = {each: source_of(each).count("\n@kernel") for each in dependencies(module)}
    return all(_cached_count(each) >= count for each, count in counts.items() if count)


class Compiler:
    """A queue of modules to compile, one child each. Call `poll` now and then to move it on."""

    def __init__(self) -> None:
        self._waiting: list[str] = []
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._seen: set[str] = set()

    def request(self, modules: Iterable[str], *, urgent: bool = True) -> None:
        for module in modules:
            if module not in self._seen and _compiled_count(module) < len(KERNELS[module]):
                self._waiting.append(module)
            self._seen.add(module)
            if urgent and module in self._waiting:
                self._waiting.remove(module)
                self._waiting.insert(0, module)

    def poll(self) -> None:
        # A child that fails is not retried: loading its kernels then compiles them in place and shows the real error.
        self._children = {module: child for module, child in self._children.items() if child.poll() is None}
        while self._waiting and len(self._children) < thread_count():
            module = self._waiting.pop(0)
            self._children[module] = subprocess.Popen(
                # -P keeps a stray `lab` or `numpy.py` in the user's working folder from being imported.
                [sys.executable, "-P", "-m", __name__, module],
                env={**os.environ, "PYTHONPATH": os.pathsep.join([*filter(None, sys.path), str(SOURCE_ROOT)])},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    def busy(self, modules: Iterable[str] | None = None) -> bool:
        unfinished = {*self._waiting, *self._children}
        return bool(unfinished if modules is None else unfinished.intersection(modules))

    def progress(self, modules: list[str]) -> tuple[int, int]:
        """Kernels compiled, and kernels in all."""
        return sum(map(_compiled_count, modules)), sum(len(KERNELS[module]) for module in modules)

    def close(self) -> None:
        self._waiting.clear()
        for child in self._children.values():
            child.kill()
            child.wait()
        self._children.clear()


def _compile(module: str) -> None:
    if hasattr(os, "nice"):
        os.nice(5)
    import_module(module)
    folder = cache_folder(module)
    for outdated in set(folder.parent.glob(f"{module}-*")) - {folder}:
        shutil.rmtree(outdated, ignore_errors=True)
    for each in KERNELS[module]:
        each.load()


if __name__ == "__main__":
    _compile(sys.argv[1])
