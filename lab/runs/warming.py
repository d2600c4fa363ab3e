"""Having an engine's kernels compiled."""

import time
from contextlib import closing

from lab.core.machine.compiling import Compiler
from lab.core.machine.kernels import AnyKernel, kernels_of
from lab.engines import descriptor, engine_class
from lab.runs.run import CarryOn


def engine_kernels(engine: str, *, only_first: bool = False) -> list[AnyKernel]:
    return kernels_of(engine_class(engine).__module__, descriptor(engine).first_kernels if only_first else ())


def request_kernels(compiler: Compiler, engine: str, *, urgent: bool = True) -> None:
    compiler.request(engine_kernels(engine, only_first=True), engine_kernels(engine), urgent=urgent)


def compile_kernels(*engines: str, carry_on: CarryOn = lambda _: True) -> None:
    """Wait for all of them, away from a window."""
    kernels = {each for engine in engines for each in engine_kernels(engine)}
    with closing(Compiler()) as compiler:
        compiler.request(kernels)
        while (progress := compiler.progress(kernels)) and carry_on(progress[0] / progress[1]):
            time.sleep(0.02)
