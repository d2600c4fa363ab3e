"""docs/extending.md, exactly as it stands."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, cli

import lab

PAGE = (ROOT / "docs/extending.md").read_text("utf-8")
FILES = dict(re.findall(r"^`(\S+)`\n\n```py\n(.*?)```", PAGE, re.S | re.M))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)


def test_every_command_and_script_works():
    commands = re.findall(r"^nature-lab (.*)", PAGE, re.M)
    assert len(commands) == 6
    for words in commands:
        done = cli(*shlex.split(words), "--pixels", "160x90")
        assert (done.returncode, done.stderr) == (0, ""), words
    exec(re.search(r"```py\n(import lab\n.*?)```", PAGE, re.S)[1], {})
    lab.testing.check("rumour.py", size=20)


def test_an_installed_package_adds_its_model(tmp_path):
    entry = re.search(r"```toml\n(.*?)```", PAGE, re.S)[1]
    Path("mine.py").unlink()
    Path("pyproject.toml").write_text(f'[project]\nname = "rumour"\nversion = "1"\n{entry}')
    install = "-m", "pip", "install", "--no-build-isolation", "--no-index", "--no-deps", "--target", "site", "."
    subprocess.run([sys.executable, *install], check=True, capture_output=True)
    expected = lab.start("rumour.py", size=20).step(9).digest
    Path("rumour.py").unlink()
    installed = {"PYTHONPATH": str(tmp_path / "site")}
    assert cli("run", "rumour", "--size", 20, "--steps", 4, "--save", "a.lab", **installed).returncode == 0
    assert expected in cli("resume", "a.lab", "--steps", 5, **installed).stdout
    assert "rumour, which is not installed here" in cli("resume", "a.lab").stderr
