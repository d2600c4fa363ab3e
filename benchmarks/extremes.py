"""Every setting of every engine at both ends of its range, and at each of its choices."""

import os
import sys
import warnings
from functools import partial
from itertools import pairwise
from pkgutil import resolve_name
from time import perf_counter

from benchmarks.capped import FaultError, in_child, peak_megabytes
from lab.core.errors import LabError, LabWarning
from lab.core.machine.kernels import load_kernels
from lab.engines import descriptor, descriptors, engine_class
from lab.engines.protocols import settings_type_of
from lab.runs.run import Run
from lab.runs.setup import Setup
from lab.views.shell.launch import application

_MEGABYTES, _SECONDS = 4000, 60
# A step that is still pausing between its slices after this long is dropped, as the Pause button would drop it.
_STEP_SECONDS, _STEPS = 3, 2


def extremes(engine):
    """Settings with one at an extreme, and those others changed without which it would have no effect."""
    declared = settings_type_of(engine_class(engine)).declared()

    def enabling(setting):
        needed = {}
        for name, values in setting.shown_if.items():
            needed |= enabling(declared[name])
            if values and declared[name].default not in values:
                needed[name] = values[0]
        return needed

    for setting in declared.values():
        ends = (False, True) if setting.kind is bool else setting.choices or (setting.low, setting.high)
        for value in ("", "?" * 10_000) if None in ends else ends:
            if value != setting.default or enabling(setting):
                settings = enabling(setting) | {setting.name: value}
                lacks_formula = settings.get("function") == "formula" and "formula" not in settings
                yield {"formula": "x"} | settings if lacks_formula else settings


def _trial(engine, settings):
    """How it ended, the longest time for which it could not have been stopped, and the memory that it took."""
    from PySide6.QtCore import QSize

    from lab.views.stage.export.studio import Studio, shoot
    from lab.views.widgets.theme import theme

    warnings.simplefilter("error", RuntimeWarning)
    warnings.simplefilter("ignore", LabWarning)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application()
    theme.start(dark=True)
    studio, outcome, times = Studio(engine, QSize(960, 540)), "ran", [perf_counter()]
    try:
        run = Run(Setup.checked(engine, settings=settings))
        times.append(perf_counter())
        for _ in (pause for _ in range(_STEPS) for pause in run.slices()):
            times.append(perf_counter())
            if times[-1] > times[1] + _STEP_SECONDS:
                outcome = "ran" if run.steps else "dropped"
                break
        times.append(perf_counter())
        studio.picture(shoot([run], studio.viewport))
    except LabError:
        outcome = "refused"
    times.append(perf_counter())
    return outcome, max(later - earlier for earlier, later in pairwise(times)), peak_megabytes()


def every_setting(options):
    yield "Engine", "Cases", "Ran", "Dropped mid-step", "Refused", "Faults", "Longest stretch, s", "Peak MB"
    failed = False
    for engine in descriptors():
        load_kernels(engine_class(engine).__module__)
        resolve_name(descriptor(engine).view)
        results = []
        for settings in extremes(engine):
            try:
                results.append(in_child(partial(_trial, engine, settings), megabytes=_MEGABYTES, seconds=_SECONDS))
            except FaultError as fault:
                print(f"{engine} with {settings!s:.200}: {fault}", file=sys.stderr)
                results.append(("fault", 0, 0))
        outcomes, stretches, peaks = zip(*results, strict=True)
        counts = len(outcomes), *map(outcomes.count, ("ran", "dropped", "refused", "fault"))
        failed |= "fault" in outcomes
        yield engine, *map(str, counts), f"{max(stretches):.1f}", f"{max(peaks):,.0f}"
    if failed:
        sys.exit("Some settings have faults.")
