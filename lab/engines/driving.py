"""Stepping an engine, and intervening in it."""

from collections.abc import Generator

import numpy as np

from lab.core.errors import LabError
from lab.core.state import Arrays
from lab.core.threads import finish
from lab.engines.contract import AnyEngine, Slices
from lab.engines.interventions import Adjust, Intervention
from lab.engines.protocols import Leaping, Planning
from lab.engines.snapshots import Snapshot


def slices_of(engine: AnyEngine, most: int = 1) -> Slices:
    """One step, or a leap of up to `most`. Dropping the iterator early leaves the engine where it was."""
    if isinstance(engine, Leaping):
        taken = yield from engine.leap(most)
    else:
        yield from engine.work()
        taken = 1
    engine.steps += taken


def stride_of(engine: AnyEngine) -> int:
    return engine.stride if isinstance(engine, Leaping) else 1


def planned(engine: AnyEngine, intervention: Intervention) -> Generator[None, None, Intervention]:
    return (yield from engine.plan(intervention)) if isinstance(engine, Planning) else intervention


def intervene(engine: AnyEngine, intervention: Intervention) -> Intervention:
    """Returns it as planned."""
    intervention = finish(planned(engine, intervention))
    if isinstance(intervention, Adjust):
        settings = engine.settings.changed(intervention.changes)
        for name in intervention.changes:
            if not settings.declared()[name].live:
                raise LabError(f"{name} cannot change during a run. Start a new one.")
        engine.settings = settings
        engine.adjusted()
    elif isinstance(intervention, engine.interventions):
        engine.react(intervention)
    else:
        raise LabError(f"{type(intervention).__name__} does not apply to {engine.name}.")
    return intervention


def restore_saved(engine: AnyEngine, snapshot: Snapshot) -> None:
    """`restore` for a state from outside. If it is refused, this engine must not be used again."""

    def layout(arrays: Arrays) -> dict[str, object]:
        if arrays["steps"].dtype.kind == "U":  # too many for 64 bits
            arrays = arrays | {"steps": np.zeros_like(arrays["steps"], np.int64)}
        return {
            name: (a.dtype, a.ndim, name.startswith(engine.resizable) or a.shape[name.startswith(engine.growing) :])
            for name, a in arrays.items()
        }

    live = {name for name, setting in engine.settings.declared().items() if setting.live}
    engine.precheck(snapshot)
    intervene(engine, Adjust(changes=snapshot.settings.model_dump(include=live)))
    # A growing array that the file has never heard of is empty.
    arrays = {name: a[:0] for name, a in engine.arrays().items() if name.startswith(engine.growing)} | snapshot.arrays
    if engine.settings == snapshot.settings and (engine.is_free_form or layout(arrays) == layout(engine.arrays())):
        snapshot.arrays.update(arrays)
        engine.restore(snapshot)
        if engine.is_sound():
            return
    raise LabError("its state does not fit its settings, so it is damaged.")
