"""Compiled kernels and their cache on disk.

A kernel has exactly one signature, read from its annotations. So a child process can compile a whole module ahead of
use, and a call with the wrong types fails instead of stalling the window with a second compilation.
"""

import hashlib
import os
import re
import shutil
import sys
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast, get_args, get_type_hints

import numba
from llvmlite.binding import get_host_cpu_name
from platformdirs import user_cache_path

P = ParamSpec("P")
R = TypeVar("R")

SOURCE_ROOT = Path(__file__).parents[3]
_IMPORT = re.compile(r"^from (lab[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}
# NumPy's error model drops the test for zero before each division, which would stop loops from vectorising.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_loading = threading.Lock()


class Kernel(Generic[P, R]):
    """A function that Python calls and Numba runs, loaded or compiled at its first call."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        self._compiled: Callable[P, R] | None = None
        update_wrapper(self, function)
        KERNELS[function.__module__].append(self)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return (self._compiled or self.load())(*args, **kwargs)

    def load(self) -> Callable[P, R]:
        with _loading:
            if self._compiled is None:
                folder = cache_folder(self._function.__module__)
                try:
                    self._compiled = self._compile(folder)
                except Exception:
                    # A damaged cache file can raise anything. A fault in the kernel itself just raises again.
                    shutil.rmtree(folder, ignore_errors=True)
                    self._compiled = self._compile(folder)
            return self._compiled

    def _compile(self, folder: Path) -> Callable[P, R]:
        hints = get_type_hints(self._function, include_extras=True)
        signature = tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        # LLVM aborts the process on damaged machine code, so that must never be loaded.
        record = folder / f"{self._function.__name__}.crc"
        with suppress(OSError):
            if record.read_text() != self._checksum(folder):
                for file in (record, *self._files(folder)):
                    file.unlink()
        # Numba reads its cache folder when a function is decorated, and has no argument for it.
        usual = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(folder)
        try:
            compiled = numba.njit(cache=os.access(folder, os.W_OK), **_OPTIONS)(self._function)
        finally:
            numba.config.CACHE_DIR = usual
        compiled.compile(signature)
        compiled.disable_compile()
        # Numba keeps a copy of the code for other kernels to link to, and none does. In all that is 40 MB.
        compiled.overloads[signature].library._shared_module = None
        with suppress(OSError):
            if compiled.stats.cache_misses:
                record.write_text(self._checksum(folder))
        return cast(Callable[P, R], compiled)

    def _files(self, folder: Path) -> list[Path]:
        return sorted(folder.glob(f"*/*.{self._function.__name__}-*.nb[ci]"))

    def _checksum(self, folder: Path) -> str:
        return str(zlib.crc32(b"".join(file.read_bytes() for file in self._files(folder))))


KERNELS: defaultdict[str, list[Kernel[..., Any]]] = defaultdict(list)
kernel = Kernel


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A helper that only kernels call. It is compiled into each of them."""
    return cast(Callable[P, R], numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def lean(function: Callable[P, R]) -> Callable[P, R]:
    """`inlined`, for a helper that makes and returns no array. It counts no references, which in branchy code on
    tuples of arrays would cost more than the work."""
    return cast(Callable[P, R], numba.njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function))


def subroutine(function: Callable[P, R]) -> Callable[P, R]:
    """`lean`, but called and not copied, so that a long helper is compiled once."""
    return cast(
        Callable[P, R], numba.njit(forceinline=False, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)
    )


def uncompiled(helper: Callable[P, R]) -> Callable[P, R]:
    """A helper of kernels, as Python can call it."""
    return cast(Callable[P, R], cast(Any, helper).py_func)


def _numba_type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if hasattr(hint, "_fields"):
        members = [_numba_type(member) for member in get_type_hints(hint, include_extras=True).values()]
        return numba.types.BaseTuple.from_types(members, hint)
    _, element, dimensions = get_args(hint)
    return numba.types.Array(getattr(numba, element), dimensions, "C")


@cache
def source_of(module: str) -> str:
    """The text of one of our modules; empty for a package, or for a name that is no module."""
    path = SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_text(encoding="utf-8") if path.is_file() else ""


@cache
def _imports(module: str) -> frozenset[str]:
    found = set()
    for parent, names in _IMPORT.findall(source_of(module)):
        imported = [parent] if source_of(parent) else [f"{parent}.{name}" for name in re.findall(r"\w+", names)]
        if not all(map(source_of, imported)):  # something that the package itself defines, perhaps from all its modules
            imported = [f"{parent}.{file.stem}" for file in SOURCE_ROOT.joinpath(*parent.split(".")).glob("[!_]*.py")]
        found.update(imported)
    return frozenset(found)


@cache
def dependencies(module: str) -> frozenset[str]:
    """A module and all of ours that it imports, directly or not."""
    found, new = set[str](), {module}
    while new:
        found |= new
        new = set().union(*map(_imports, new)) - found
    return frozenset(found)


def _short_hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


def cache_folder(module: str) -> Path:
    """Named after every source that goes into the module's kernels: Numba alone would miss a change in a helper."""
    root = Path(os.environ.get("NATURE_LAB_CACHE") or user_cache_path("nature-lab", appauthor=False))
    installation = _short_hash(str(SOURCE_ROOT), sys.version, numba.__version__, get_host_cpu_name())
    return root / installation / f"{module}-{_short_hash(*map(source_of, sorted(dependencies(module))))}"


def kernel_modules(module: str) -> list[str]:
    """The modules with kernels that an imported module needs."""
    return sorted(dependencies(module) & KERNELS.keys())


def load_kernels(module: str) -> None:
    for needed in kernel_modules(module):
        for each in KERNELS[needed]:
            each.load()
