import re
import runpy

import pytest
from helpers import ROOT

import lab
from lab.engines import descriptors, engine_class

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [code for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)]


def test_the_settings_page_is_current():
    script = runpy.run_path(ROOT / "scripts/settings_page.py")
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run scripts/settings_page.py"


def test_every_link_leads_somewhere():
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))]
    assert links and [link for link in links if not link.exists()] == []


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_examples_run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "assert" in example
    exec(example, {})


@pytest.mark.parametrize("name", descriptors())
def test_the_python_page_names_every_action_and_method(name):
    page = (ROOT / "docs/python.md").read_text("utf-8")
    wanted = [each.kind() for each in engine_class(name).interventions] + [
        n for n in dir(lab.Experiment) if n[0] != "_"
    ]
    assert [word for word in wanted if f"`{word}" not in page] == []
