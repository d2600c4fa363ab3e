"""The process that compiles. It reads the names of modules, one to a line, and stores their kernels.

It runs none of them, so it can leave out work that Numba does to make each helper callable.
"""

import gc
import os
import shutil
import sys
from importlib import import_module
from typing import Any

from numba.core.codegen import JITCodeLibrary, JITCPUCodegen
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from lab.core.machine.kernels import KERNELS
from lab.core.machine.stored_code import cache_folder, fetch, store


def _is_kernel(library: Any) -> bool:
    return any(library.name == each.name for kernels in KERNELS.values() for each in kernels)


def _make_no_code_for_helpers() -> None:
    """A kernel links in its helpers' LLVM text and optimises the whole. It never calls their own machine code."""
    rtsys.initialize(cpu_target.target_context)  # Numba's runtime is the one thing that is called by address
    optimise = JITCodeLibrary._optimize_final_module
    make_code = JITCodeLibrary._finalize_final_module

    def finalize(library: Any) -> None:
        if _is_kernel(library):
            optimise(library)
            make_code(library)
        else:
            library._finalized = True

    JITCodeLibrary._optimize_final_module = lambda _: None
    JITCodeLibrary._finalize_final_module = finalize
    JITCPUCodegen.set_env = lambda *_: None


def _compile(module: str) -> None:
    import_module(module)
    folder = cache_folder(module)
    for outdated in set(folder.parent.glob(f"{module}-*")) - {folder}:
        shutil.rmtree(outdated, ignore_errors=True)
    for each in KERNELS[module]:
        if fetch(module, each.name) is None:
            store(module, each.name, each.compile())
            gc.collect()
            gc.freeze()


def _serve() -> None:
    if sys.platform != "win32":
        os.nice(5)
    gc.disable()  # a tenth of the time would go on looking through Numba's many objects
    _make_no_code_for_helpers()
    for line in sys.stdin:
        _compile(line.strip())


if __name__ == "__main__":
    _serve()
