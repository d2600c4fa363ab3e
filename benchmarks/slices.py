"""How long a run cannot be paused: the longest slice of a step, with each setting at its extremes."""

import warnings
from time import perf_counter

from benchmarks.extremes import extremes
from lab.core.errors import LabError
from lab.core.machine.kernels import load_kernels
from lab.engines import descriptor, descriptors
from lab.runs.run import Run
from lab.runs.setup import Setup

_SECONDS_EACH, _STEPS = 0.5, 2


def _longest_slice(run):
    began = last = perf_counter()
    longest = 0.0
    for _ in range(_STEPS):
        slices = run.slices()
        is_over = False
        while not is_over and last < began + _SECONDS_EACH:
            is_over = next(slices, StopIteration) is StopIteration
            longest = max(longest, perf_counter() - last)
            last = perf_counter()
    return longest


def longest(options):
    yield "Engine", "Longest slice, ms", "With"
    warnings.simplefilter("ignore")
    for engine in descriptors():
        load_kernels(descriptor(engine).module)
        found = []
        for settings in extremes(engine):
            try:
                found.append((_longest_slice(Run(Setup.checked(engine, settings=settings))), settings))
            except LabError:
                continue
        seconds, settings = max(found, key=lambda each: each[0])
        yield engine, f"{1000 * seconds:,.0f}", ", ".join(f"{name} {value}" for name, value in settings.items())
