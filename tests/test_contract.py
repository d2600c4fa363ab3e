"""What holds for every engine."""

import itertools
import json
from contextlib import nullcontext
from dataclasses import fields, is_dataclass, replace
from pkgutil import resolve_name

import numpy as np
import pytest
from cases import CASES
from cases.case import Effect
from helpers import engine, step

from benchmarks.extremes import extremes
from lab.core.errors import LabError
from lab.core.threads import using_threads
from lab.engines import descriptor, descriptors, engine_class
from lab.engines.driving import intervene, slices_of
from lab.engines.interventions import Adjust, Intervention
from lab.engines.presets import presets
from lab.engines.protocols import Exporting, Searching
from lab.runs.limits import Limits
from lab.runs.run import Run
from lab.runs.setup import Setup
from lab.views.stage.canvas import Canvas

pytestmark = [pytest.mark.parametrize("name", descriptors()), pytest.mark.usefixtures("small_trials")]


def fresh(name, seed=3):
    return engine(name, seed=seed, **CASES[name].settings)


def play(name, subject, between=lambda subject: None):
    for intervention in CASES[name].actions:
        intervene(step(subject), intervention)
        between(subject)
    return step(subject, 3)


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif is_dataclass(value):
        for field in fields(value):
            yield from arrays_in(getattr(value, field.name))
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)


def test_its_descriptor_fits_it_and_it_has_a_case_for_each_intervention(name):
    described, kind = descriptor(name), engine_class(name)
    assert kind.name == name and issubclass(resolve_name(described.view), Canvas)
    assert "Things to try" in described.explanation
    assert bool(described.outputs) == issubclass(kind, Exporting)
    assert bool(described.study.baseline) == issubclass(kind, Searching)
    rules = described.restarts
    named = {*rules.replaced_by_input, *rules.tied_to_input, *rules.cleared_by, *rules.resets}
    assert named.union(*rules.resets.values(), described.study.problem) <= kind.settings_type.declared().keys()
    assert set(rules.redone) <= {each.kind() for each in kind.interventions}
    assert {type(each) for each in CASES[name].actions} == {Adjust, *kind.interventions}


def test_every_setting_is_declared_with_help_and_a_valid_default(name):
    model = engine_class(name).settings_type
    assert model.declared().keys() == model.model_fields.keys()
    assert model.checked(model().model_dump()) == model()
    reserved = "steps seconds evaluations stop_at threads json save image record seed preset rate input engine"
    for setting in model.declared().values():
        assert setting.help and setting.label and setting.name not in reserved.split()
        assert setting.kind in (bool, str) or setting.low < setting.high


def test_the_seed_decides_the_course_whatever_the_threads(name):
    digests = set()
    for threads in (1, 2, 5):
        with using_threads(threads):
            digests.add(play(name, fresh(name)).digest())
    assert len(digests) == 1
    assert play(name, fresh(name, seed=4)).digest() not in digests


def test_each_action_changes_the_state(name):
    subject = step(fresh(name))
    for intervention in CASES[name].actions:
        before = subject.snapshot()
        untouched = step(subject, 2).digest()
        subject.restore(before)
        intervene(subject, intervention)
        assert step(subject, 2).digest() != untouched or isinstance(intervention, Adjust), intervention


def showing(declared, name, settings):
    """These settings, changed as little as it takes for the form to show one."""
    for other, values in declared[name].shown_if.items():
        if settings.get(other, declared[other].default) not in values:
            settings = settings | {other: values[0]}
        settings = showing(declared, other, settings)
    return settings


def another_value(setting, present):
    if setting.kind is bool:
        return not present
    if setting.choices:
        return next(value for value in reversed(setting.choices) if value != present)
    return setting.kind(max(setting.low, setting.high, key=lambda end: abs(end - present)))


def test_every_live_setting_has_an_effect(name):
    case, ignored = CASES[name], []
    declared = engine_class(name).settings_type.declared()
    for setting in (each for each in declared.values() if each.live):
        effect = case.effects.get(setting.name, Effect())
        subject = step(
            engine(name, seed=3, **showing(declared, setting.name, case.small or case.settings) | effect.settings)
        )
        before, seen = subject.snapshot(), []
        present = getattr(subject.settings, setting.name)
        for value in (present, another_value(setting, present) if effect.value is None else effect.value):
            subject.restore(before)
            for intervention in (Adjust(changes={setting.name: value}), *effect.then):
                intervene(subject, intervention)
            step(subject, effect.steps)
            seen.append(effect.shows_in(subject) if effect.shows_in else subject.digest())
        if seen[0] == seen[1]:
            ignored.append(setting.name)
    assert not ignored


def test_a_long_step_is_cut_into_slices(name, monkeypatch):
    """Slices are cut by an estimate of their work, here a tenth of the usual. `benchmarks slices` times real ones."""
    monkeypatch.setattr("lab.core.threads._SLICE_NANOSECONDS", 2_000_000)
    if CASES[name].long_step is None:
        pytest.skip("even its largest step is short")
    settings, fewest = CASES[name].long_step
    with using_threads(1):
        assert len(list(slices_of(engine(name, **settings)))) >= fewest


def test_a_snapshot_carries_on_in_another_engine(name):
    def check(subject):
        snapshot, metrics = subject.snapshot(), subject.metrics()
        copy = step(fresh(name))
        copy.restore(snapshot)
        assert copy.metrics() == pytest.approx(metrics, nan_ok=True)
        assert step(copy, 2).digest() == step(subject, 2).digest()

    play(name, fresh(name), check)


def test_state_is_plain_arrays(name):
    assert all(array.dtype.kind in "biuf" for array in play(name, fresh(name)).arrays().values())


def test_a_step_dropped_at_any_pause_leaves_no_trace(name):
    def drop_steps(subject):
        before, digest = subject.snapshot(), subject.digest()
        for count in itertools.count(1):
            if len(list(itertools.islice(slices_of(subject), count))) < count:
                break
            assert subject.digest() == digest
        assert count > 1
        after = subject.digest()
        subject.restore(before)
        assert step(subject).digest() == after
        subject.restore(before)

    assert play(name, fresh(name), drop_steps).digest() == play(name, fresh(name)).digest()


def test_frames_change_nothing_and_share_no_memory(name):
    viewport = engine_class(name).viewport_type(321, 203)

    def look(subject):
        for size in (viewport, replace(viewport, width=1, height=1), replace(viewport, zoom=50.0, centre=(5.0, 9.0))):
            shown = list(arrays_in(subject.frame(size)))
            assert shown
            assert not any(np.may_share_memory(a, b) for a in shown for b in subject.arrays().values())

    assert play(name, fresh(name), look).digest() == play(name, fresh(name)).digest()


def test_interventions_are_plain_data(name):
    for intervention in CASES[name].actions:
        assert type(intervention).model_validate_json(intervention.model_dump_json()) == intervention


def test_a_bad_intervention_changes_nothing(name):
    class Foreign(Intervention):
        pass

    subject = step(fresh(name))
    before = subject.digest(), subject.settings
    declared = subject.settings.declared().values()
    live, fixed = (next(setting for setting in declared if setting.live == flag) for flag in (True, False))
    for bad in (Foreign(), *(Adjust(changes=c) for c in ({live.name: "?"}, {fixed.name: fixed.default}, {"x": 1}))):
        with pytest.raises(LabError):
            intervene(subject, bad)
    assert (subject.digest(), subject.settings) == before


def test_every_preset_runs_and_gives_a_json_result(name):
    for preset in presets(name):
        run = Run(Setup.checked(name, preset=preset))
        json.dumps(run.result(), allow_nan=False)
        run.advance(Limits(steps=2))
        result = json.loads(json.dumps(run.result(), allow_nan=False))
        assert (result["engine"], result["steps"]) == (name, 2)
        assert ("score" in result and "evaluations" in result) == isinstance(run.engine, Searching)
        assert run.curves.columns()["step"].tolist() == [0, 1, 2]


def test_every_number_works_at_both_ends_of_its_range(name):
    huge = {"boids", "cities", "size", "rows", "population", "dimensions", "units", "sowing"}
    small = (
        {"population": 10}
        if name == "rules"
        else {"sowing": 1, "cycles": 3, "population": 32}
        if name == "garden"
        else {"size": 20}
        if "verse" in name
        else {"optimizer": "race"}
        if name in ("train", "optimize")
        else {}
    )
    for setting in engine_class(name).settings_type.declared().values():
        if setting.low is not None:
            for value in {setting.low, setting.low if setting.name in huge else setting.high}:
                # Folds are trained by one trainer.
                subject = step(engine(name, **({} if setting.name == "folds" else small) | {setting.name: value}), 3)
                # No ant has made a trip yet.
                metrics = [number for metric, number in subject.metrics().items() if metric != "trip"]
                assert np.isfinite(metrics).all(), (setting.name, value)
                subject.frame(subject.viewport_type(200, 100))


def test_every_choice_runs_and_is_drawn(name):
    declared = engine_class(name).settings_type.declared()
    small = {each: declared[each].low for each in ("sowing", "cycles", "size", "words", "grid") if each in declared}
    # Iris has three classes, by name.
    unfit = [("task", "regress"), ("objective", "misses")] if name == "train" else []
    for settings in [{}, *extremes(name)]:
        if all(declared[each].choices or declared[each].kind is bool for each in list(settings)[-1:]):
            with pytest.raises(LabError) if any(pair in settings.items() for pair in unfit) else nullcontext():
                subject = step(engine(name, **small | settings))
                assert list(arrays_in(subject.frame(subject.viewport_type(64, 48))))
