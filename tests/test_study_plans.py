import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab import LabError
from lab.engines import descriptor, descriptors, engine_class
from lab.engines.presets import built_in_presets
from lab.engines.protocols import Searching
from lab.runs.setup import Setup
from lab.studies.carrying import anchored, plan_for, save_plan
from lab.studies.plan import Plan, read_plan, shipped_studies
from lab.studies.ranges import as_typed, typed_values, values_of
from lab.studies.study import Study

FLOCK = engine_class("flock").settings_type.declared()


def planned(**keys):
    return Study(Plan.checked({"engine": "optimize", "steps": 3} | keys))


def test_every_combination_is_a_case():
    study = planned(input=["sphere", "ackley"], vary={"optimizer": ["GA", "pso"], "population": "10 to 40 in 3 log"})
    assert study.size == 2 * 2 * 3 * 10 and study.problems == ["sphere", "ackley"]
    assert study.cases[1].columns == {"input": "sphere", "optimizer": "ga", "population": 20, "shift": "always"}
    assert len(set(study.keys)) == 12


def test_each_problem_gets_one_baseline():
    study = planned(baseline=True, settings={"optimizer": "ga"}, vary={"dimensions": [2, 5], "mutation": [0.1, 0.2]})
    added = [case.setup.settings for case in study.cases if case.is_baseline]
    assert [(each.optimizer, each.dimensions) for each in added] == [("random", 2), ("random", 5)]
    assert len(planned(baseline=True, vary={"optimizer": ["ga", "random"]}).cases) == 2


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"settings": {"dimentions": 3}}, "Did you mean dimensions?"),
        ({"vary": {"optimiser": ["ga"]}}, "Did you mean optimizer?"),
        ({"cases": [{"inertai": 0.5}]}, "Did you mean inertia?"),
        ({"evaluation": 5}, "Did you mean evaluations?"),
        ({"engine": "optimise"}, "Did you mean optimize?"),
        ({"vary": {"optimizer": ["ga", "psp"]}}, "not 'psp'"),
        ({"vary": {"optimizer": []}}, "no values"),
        ({"vary": {"inertia": "0 to 1 in 3 log"}}, "above 0"),
        ({"vary": {"inertia": "0 to much"}}, "written like"),
        ({"settings": {"inertia": [0.1, 0.2]}}, "Lists go under [vary]"),
        ({"vary": {"seeds": 4}}, "at the top"),
        ({"input": "sphere", "vary": {"function": ["ackley"]}}, "the input decides"),
        ({"seeds": 0}, "seeds must be"),
        ({"seeds": 10**12}, "200,000 runs"),
        ({"vary": {"inertia": "0 to 1 in 9999", "spread": "0 to 1 in 9999"}}, "10,000 combinations"),
        ({"engine": "flock", "evaluations": 9}, "not a search"),
        ({"engine": "flock", "baseline": True}, "not a search"),
        ({"input": "mine.py:cost"}, "only when you say so"),
        ({"cases": [{"name": "a"}, {"name": "a", "inertia": 0}]}, "same name"),
    ],
)
def test_a_faulty_plan_is_refused_with_its_cause(keys, words):
    with pytest.raises(LabError, match=re.escape(words)):
        planned(**keys)


def test_a_file_as_people_type_it_gives_the_same_plan(tmp_path):
    (file := tmp_path / "typed.toml").write_bytes(
        'Engine = "Optimize"\r\n\r\n[Vary]\r\nown-pull = [1, 2]\r\ninput = ["sphere"]\r\n'.encode("utf-16")
    )
    assert read_plan(file) == Plan.checked({"engine": "optimize", "input": ["sphere"], "vary": {"own_pull": [1, 2]}})
    file.write_text('engine = "optimize"\nseeds = \n')
    with pytest.raises(LabError, match=r"typed\.toml.*line 2"):
        read_plan(file)


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("alignment", "0, 0.5 1", [0, 0.5, 1]),
        ("alignment", "0,1; 0,25", [0.1, 0.25]),
        ("alignment", "0 to 0.3 in 4", [0, 0.1, 0.2, 0.3]),
        ("boids", "10,20,30", [10, 20, 30]),
        ("boids", "1,000, 2,000", [1000, 2000]),
        ("boids", "10 TO 1000 in 3 log", [10, 100, 1000]),
    ],
)
def test_values_as_people_type_them(name, text, values):
    assert values_of(FLOCK[name], typed_values(FLOCK[name], text)) == values


@given(st.lists(st.integers(0, 10**6).map(lambda count: count / 1000), min_size=1))
def test_shown_values_read_back(values):
    assert typed_values(FLOCK["alignment"], as_typed(FLOCK["alignment"], values)) == values


@pytest.mark.parametrize("name", descriptors())
def test_every_preset_carries_into_a_study(name, tmp_path):
    kind, subject = engine_class(name), descriptor(name).study
    assert set(subject.problem) <= set(kind.settings_type.declared())
    for preset in built_in_presets(name):
        setup = Setup.checked(name, preset=preset)
        study = Study(plan_for(setup, tmp_path))
        assert len(study.cases) > 1 and sum(case.is_baseline for case in study.cases) == issubclass(kind, Searching)
        unchanged = setup.settings.model_dump(exclude={*study.plan.vary, *subject.fair})
        assert unchanged.items() <= study.cases[0].setup.settings.model_dump().items()


def test_an_input_in_no_file_is_saved_with_its_study(tmp_path, square_map):
    setup = Setup.checked("tsp", square_map)
    pasted = Setup("tsp", setup.settings, 0, type(setup.source)("pasted", setup.source.arrays))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    save_plan(plan_for(pasted, tmp_path / "work"), tmp_path / "work", elsewhere / "mine.toml")
    plan = anchored(read_plan(elsewhere / "mine.toml"), elsewhere)
    assert Study(plan).cases[0].setup.source == pasted.source


def test_a_saved_study_names_the_files_beside_it_from_there(tmp_path, square_map):
    save_plan(plan_for(Setup.checked("tsp", square_map), tmp_path), tmp_path, tmp_path / "mine.toml")
    assert read_plan(tmp_path / "mine.toml").input == "square.tsp"


@pytest.mark.parametrize("name", shipped_studies())
def test_shipped_studies_are_sound_and_survive_saving(name, tmp_path):
    plan = shipped_studies()[name]
    save_plan(plan, tmp_path, tmp_path / "copy.toml")
    assert Study(read_plan(tmp_path / "copy.toml")).keys == Study(plan).keys
