"""The example in docs/extending.md, exactly as it stands there."""

import re
import shutil
import sys
from importlib import import_module
from importlib.resources import files

import pytest
from helpers import ROOT
from user import User

import lab
from lab.runs.setup import Setup
from lab.studies.carrying import plan_for
from lab.studies.study import Study

PAGE = (ROOT / "docs/extending.md").read_text("utf-8")


@pytest.fixture
def walk(tmp_path, monkeypatch):
    shutil.copytree(files("lab_resources"), tmp_path / "resources")
    monkeypatch.setattr("lab.core.resources.files", lambda package: tmp_path / "resources")
    for name, text in re.findall(r"`(\S+)`\n\n```\w+\n(.*?)```", PAGE, re.S):
        (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        if file.suffix == ".py":
            package = import_module(name.rpartition("/")[0].replace("/", "."))
            monkeypatch.setattr(package, "__path__", [*package.__path__, str(file.parent)])
    for table, name, entry in re.findall(r"\| `(\w+)` \| `(\S+?)(?:/__init__)?\.py` \| `(.*)` \|", PAGE):
        module = import_module(name.replace("/", "."))
        monkeypatch.setitem(getattr(module, table), *eval(f"{{{entry}}}", vars(module)).popitem())
    yield
    for name in ("lab.engines.walk", "lab.views.tabs.walk"):
        del sys.modules[name]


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
    assert picture.pixel(picture.rect().center()) != picture.pixel(0, 0)
