"""The engine contract as checks, for the tests of your own model or experiment. Each raises `AssertionError`."""

import itertools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.core.errors import LabError
from lab.core.threads import using_threads
from lab.engines.contract import AnyEngine
from lab.engines.driving import intervene, slices_of
from lab.engines.interventions import Adjust, Intervention
from lab.runs.lab_file import read_lab, write_lab
from lab.runs.limits import Limits
from lab.runs.own_code import code_in, typed_setup
from lab.runs.session import Session
from lab.runs.setup import Setup

__all__ = ["CHECKS", "Case", "check"]


@dataclass(frozen=True)
class Case:
    """An experiment's name, or a model or its file; settings to try; and a use of each intervention."""

    name: Any
    settings: Mapping[str, Any] = field(default_factory=dict)
    actions: Sequence[Intervention] = ()

    def setup(self, seed: int = 3) -> Setup:
        return typed_setup(self.name, None, seed, None, self.settings)

    def fresh(self) -> AnyEngine:
        return self.setup().build()

    def played(self, engine: AnyEngine, between: Callable[[AnyEngine], object] = lambda _: None) -> AnyEngine:
        actions: Sequence[Intervention | None] = [*self.actions] if self.actions else [None]
        for action in actions:
            _step(engine)
            if action:
                intervene(engine, action)
            between(engine)
        return _step(engine, 3)


def _step(engine: AnyEngine, count: int = 1) -> AnyEngine:
    for _ in range(count):
        for _ in slices_of(engine):
            pass
    return engine


def arrays_in(value: object) -> Iterator[NDArray[Any]]:
    if isinstance(value, np.ndarray):
        yield value
    elif is_dataclass(value):
        for each in fields(value):
            yield from arrays_in(getattr(value, each.name))
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)


def the_seed_decides_the_course(case: Case) -> None:
    digests = set()
    for threads in (1, 2, 5):
        with using_threads(threads):
            digests.add(case.played(case.fresh()).digest())
    assert len(digests) == 1, "The same seed gives different runs."


def each_action_changes_the_state(case: Case) -> None:
    engine = _step(case.fresh())
    for action in case.actions:
        before = engine.snapshot()
        untouched = _step(engine, 2).digest()
        engine.restore(before)
        intervene(engine, action)
        assert _step(engine, 2).digest() != untouched or isinstance(action, Adjust), f"{action!r} changes nothing."
        assert type(action).model_validate_json(action.model_dump_json()) == action, f"{action!r} cannot be saved."


def a_snapshot_carries_on_in_another_engine(case: Case) -> None:
    def compare(engine: AnyEngine) -> None:
        snapshot, metrics = engine.snapshot(), engine.metrics()
        copy = _step(case.fresh())
        copy.restore(snapshot)
        complaint = "Something that is not in the state affects the run."
        assert copy.metrics().keys() == metrics.keys(), complaint
        assert np.allclose([*map(copy.metrics().__getitem__, metrics)], [*metrics.values()], 1e-6, 1e-12, True), (
            complaint
        )
        assert _step(copy, 2).digest() == _step(engine, 2).digest(), complaint

    case.played(case.fresh(), compare)


def a_step_dropped_at_any_pause_leaves_no_trace(case: Case) -> None:
    def drop_steps(engine: AnyEngine) -> None:
        before, digest = engine.snapshot(), engine.digest()
        for count in itertools.count(1):
            if len(list(itertools.islice(slices_of(engine), count))) < count:
                break
            assert engine.digest() == digest, "The state changes before the step's last yield."
        assert count > 1, "A step must yield at least once."
        after = engine.digest()
        engine.restore(before)
        assert _step(engine).digest() == after, "A dropped step changes the next one."
        engine.restore(before)

    assert case.played(case.fresh(), drop_steps).digest() == case.played(case.fresh()).digest()


def frames_change_nothing_and_share_no_memory(case: Case) -> None:
    def look(engine: AnyEngine) -> None:
        viewport = engine.viewport_type(321, 203)
        for size in (viewport, replace(viewport, width=1, height=1), replace(viewport, zoom=50.0, centre=(5.0, 9.0))):
            shown = list(arrays_in(engine.frame(size)))
            assert shown, "A frame has no arrays."
            pairs = itertools.product(shown, engine.arrays().values())
            assert not any(np.may_share_memory(*pair) for pair in pairs), "A frame shares memory with the state."

    assert case.played(case.fresh(), look).digest() == case.played(case.fresh()).digest(), "Drawing changes the run."


def a_bad_intervention_changes_nothing(case: Case) -> None:
    class Foreign(Intervention):
        pass

    engine = _step(case.fresh())
    before = engine.digest(), engine.settings
    declared = engine.settings.declared().values()
    wrong: list[dict[str, Any]] = [{"no such setting": 1}]
    wrong += [{each.name: "?"} for each in declared if each.live and (each.kind is not str or each.choices)][:1]
    wrong += [{each.name: each.default} for each in declared if not each.live][:1]
    for action in (Foreign(), *(Adjust(changes=changes) for changes in wrong)):
        try:
            intervene(engine, action)
        except LabError:
            continue
        raise AssertionError(f"{action!r} was not refused.")
    assert (engine.digest(), engine.settings) == before, "A refused intervention changed the run."


def a_saved_run_goes_on_the_same(case: Case) -> None:
    session = Session(setup := case.setup(), rewindable=False)
    session.advance(Limits(2), lambda _: True)
    with TemporaryDirectory() as folder:
        write_lab(path := Path(folder, "run.lab"), session.capture())
        again = Session(read_lab(path).given(*filter(None, code_in(setup).values())), rewindable=False)
    for each in (session, again):
        each.advance(Limits(2), lambda _: True)
        json.dumps(each.run.result(), allow_nan=False)
    assert again.run.engine.digest() == session.run.engine.digest(), "A saved run goes on differently."


CHECKS = (
    the_seed_decides_the_course,
    each_action_changes_the_state,
    a_snapshot_carries_on_in_another_engine,
    a_step_dropped_at_any_pause_leaves_no_trace,
    frames_change_nothing_and_share_no_memory,
    a_bad_intervention_changes_nothing,
    a_saved_run_goes_on_the_same,
)


def check(experiment: Any, actions: Sequence[Intervention] = (), /, **settings: Any) -> None:
    """Run all the `CHECKS` on a model, its file, or an experiment by its name."""
    for each in CHECKS:
        each(Case(experiment, settings, actions))
