"""The example in docs/engines.md, exactly as it stands there."""

import inspect
import re
import sys
import tomllib
from importlib import import_module

import pytest
import test_contract
from cases import CASES
from helpers import ROOT
from user import User

import lab
from lab import engines
from lab.core.errors import LabError
from lab.runs.setup import Setup
from lab.studies.carrying import plan_for
from lab.studies.study import Study

PAGE = (ROOT / "docs/engines.md").read_text("utf-8")
FILES = dict(re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)```", PAGE, re.S | re.M))
CONTRACT = [test for name, test in vars(test_contract).items() if name.startswith("test_") and "package" not in name]


@pytest.fixture
def new_catalogue():
    def forget():
        for cached in (engines._built_in, engines._installed, engines.descriptors):
            cached.cache_clear()

    forget()
    yield
    forget()
    for name in [name for name in sys.modules if re.search(r"\b(walk|my_package)\b", name)]:
        del sys.modules[name]


@pytest.fixture
def walk(tmp_path, monkeypatch, new_catalogue):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for folder in ("lab/engines", "lab/views/tabs", "tests/cases"):
        package = import_module(folder.removeprefix("tests/").replace("/", "."))
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path / folder)])
    monkeypatch.setitem(CASES, "walk", import_module("cases.walk").WALK)


def test_the_example_adds_files_and_changes_none():
    assert len(FILES) == 7 and not any((ROOT / name).exists() for name in FILES)


def test_the_example_passes_the_checks(walk):
    lab.testing.check("walk", CASES["walk"].actions, walkers=50)


@pytest.mark.parametrize("test", CONTRACT, ids=lambda test: test.__name__)
def test_the_example_keeps_the_contract(walk, test, request):
    _, *fixtures = inspect.signature(test).parameters
    test("walk", *map(request.getfixturevalue, fixtures))


def test_the_example_runs_everywhere(walk, qtbot, desk, tmp_path):
    run = lab.start("walk", walkers=2000).step(100)
    assert run.metrics()["spread"] == pytest.approx(10, rel=0.05)
    run.save(tmp_path / "walk.lab")
    assert Study(plan_for(Setup.checked("walk"), tmp_path)).size == 20
    user = User.launch(qtbot, desk)
    user.drop(tmp_path / "walk.lab")
    user.until(lambda: user.tab.steps == 100)
    assert user.digest() == run.digest
    picture = user.tab.canvas.grab().toImage()
    (middle,), (edge,) = (user.tab.canvas.charts[0].to_scene([x], [0]).astype(int).tolist() for x in (0, 49))
    assert picture.pixel(*middle) != picture.pixel(*edge)
    assert user.window.close()


def test_another_package_adds_it_and_a_broken_one_holds_nothing_up(tmp_path, monkeypatch, new_catalogue):
    (package := tmp_path / "my_package").mkdir()
    for name, text in FILES.items():
        if name.startswith("lab/engines/walk/"):
            (package / name.rpartition("/")[2]).write_text(text.replace("lab.engines.walk", "my_package"))
    ((group, entries),) = tomllib.loads(re.findall(r"```toml\n(.*?)```", PAGE, re.S)[-1])["project"][
        "entry-points"
    ].items()
    (installed := tmp_path / "my_package-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: my_package\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\nwalk = {entries['walk']}\nlame = my_package.gone:LAME\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert list(engines.descriptors())[-1] == "walk" and "lame" not in engines.descriptors()
    assert lab.start("walk", preset="crowd").step(3).metrics()["spread"] > 1
    with pytest.raises(LabError, match=r"lame cannot be loaded.*my_package\.gone"):
        lab.start("lame")
