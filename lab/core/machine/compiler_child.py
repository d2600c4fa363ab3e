"""The process that compiles. It reads a module and a kernel from each line, stores that kernel, and answers.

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
from lab.core.machine.shortcuts import skip_needless_work
from lab.core.machine.stored_code import cache_folder, is_stored, store

# Garbage is left until there is about 250 MB, so that a tab which is waiting seldom pays for its collection.
_MOST_NEW_OBJECTS = 700_000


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


def _compile(module: str, name: str) -> None:
    import_module(module)
    folder = cache_folder(module)
    for outdated in set(folder.parent.glob(f"{module}-*")) - {folder}:
        shutil.rmtree(outdated, ignore_errors=True)
    if not is_stored(module, name):  # another lab may have been quicker
        store(module, name, next(each for each in KERNELS[module] if each.name == name).compile())


def _serve() -> None:
    if sys.platform != "win32":
        os.nice(5)
    gc.disable()  # a tenth of the time would go on looking through Numba's many objects
    skip_needless_work()
    _make_no_code_for_helpers()
    for line in sys.stdin:
        _compile(*line.split())
        print(flush=True)
        if gc.get_count()[0] > _MOST_NEW_OBJECTS:
            gc.collect()
            gc.freeze()


if __name__ == "__main__":
    _serve()
