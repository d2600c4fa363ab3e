"""Kernels' machine code on disk, a file for each.

Numba's own cache misses a change in another file, loads damaged code, and imports the whole compiler to read a file.
"""

import builtins
import hashlib
import os
import pickle
import sys
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.environment import Environment
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from lab.core.machine.sources import SOURCE_ROOT, dependencies, source_of

_SUFFIX = ".kernel"
_CHECKSUM_BYTES = 4


def _short_hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


@cache
def _installation() -> str:
    processor = cpu_target.target_context.codegen().magic_tuple()
    return _short_hash(str(SOURCE_ROOT), sys.version, numba.__version__, *processor)


@cache
def _edition(module: str) -> str:
    return _short_hash(*map(source_of, sorted(dependencies(module))))


def cache_folder(module: str) -> Path:
    """Named after every source that goes into the module's kernels."""
    root = Path(os.environ.get("NATURE_LAB_CACHE") or user_cache_path("nature-lab", appauthor=False))
    return root / _installation() / f"{module}-{_edition(module)}"


def stored_count(module: str) -> int:
    try:
        return len(list(cache_folder(module).glob(f"*{_SUFFIX}")))
    except OSError:  # a cache that may not be read
        return 0


def is_stored(module: str, name: str) -> bool:
    return os.access(cache_folder(module) / f"{name}{_SUFFIX}", os.F_OK)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


def _without_globals(environment: Any) -> Any:
    """Machine code reads none, but loading them would import the helper's module: parts of Numba, and of SciPy."""
    bare = Environment(vars(builtins))
    bare.consts[:] = environment.consts
    bare.env_name = environment.env_name
    return bare


def store(module: str, name: str, code: Any) -> None:
    *fields, environments = code._reduce()
    data = serialize.dumps((*fields, tuple(map(_without_globals, environments))))
    folder = cache_folder(module)
    folder.mkdir(parents=True, exist_ok=True)
    part = folder / f"{name}.{os.getpid()}"
    part.write_bytes(_checksum(data) + data)
    part.replace(folder / f"{name}{_SUFFIX}")


def fetch(module: str, name: str) -> Any | None:
    """None if it is missing or damaged. LLVM would abort the process on damaged machine code."""
    try:
        content = (cache_folder(module) / f"{name}{_SUFFIX}").read_bytes()
    except OSError:
        return None
    data = content[_CHECKSUM_BYTES:]
    if not data or content[:_CHECKSUM_BYTES] != _checksum(data):
        return None
    with global_compiler_lock:
        rtsys.initialize(cpu_target.target_context)
        return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(data))
