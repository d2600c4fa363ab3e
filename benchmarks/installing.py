"""Installs the last commit, away from the checkout, and uses it. Needs Linux, git and a package index."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import monotonic

from lab.engines import descriptors

ROOT = Path(__file__).parents[1]
SHOW_EVERY_TAB = """
import lab.views.shell.launch
app = lab.views.shell.launch.application()
from lab.views.shell.desk import Desk
from lab.engines import descriptors
from lab.views.widgets.theme import theme
from lab.views.stage.workspace import Workspace
theme.start(True)
desk = Desk()
window = desk.open(Workspace.new())
for engine in descriptors():
    tab = window.show_tab(engine)
    while not tab.canvas.frame:
        app.processEvents()
tab = window.show_compare()
while not (tab.sheet and tab.sheet.ranking):
    app.processEvents()
assert not app.windowIcon().pixmap(32).isNull()
desk.close()
"""


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def from_wheel_and_git(options):
    yield "Python", "From", "Engines that ran", "Tabs and a study", "Files changed in the install", "Seconds"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = os.environ | {"NATURE_LAB_HOME": f"{folder}/home", "NATURE_LAB_CACHE": f"{folder}/cache"}
        environment |= {"QT_QPA_PLATFORM": "offscreen"}

        def run(*words):
            return subprocess.check_output(words, cwd=folder, env=environment, text=True, timeout=1800)

        run("git", "clone", "--quiet", ROOT, "clone")
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "./clone")
        for number, python in enumerate(options.python or [sys.executable]):
            run(python, "-m", "venv", venv := folder / f"venv{number}")
            pip, command = venv / "bin/pip", venv / "bin/nature-lab"
            for title, package in (("a wheel", next(folder.glob("*.whl"))), ("a git URL", f"git+{ROOT.as_uri()}")):
                run(pip, "install", "--quiet", package)
                # Root can write anywhere, so it is also checked that nothing was written.
                run("chmod", "-R", "a-w", venv)
                before, began = files_in(venv), monotonic()
                ran = [
                    json.loads(run(command, "run", each, "--steps", "1", "--json"))["steps"] for each in descriptors()
                ]
                run(venv / "bin/python", "-c", SHOW_EVERY_TAB)
                changed = len(files_in(venv).items() - before.items())
                version, count = run(python, "--version").split()[1], f"{sum(ran)} of {len(descriptors())}"
                yield version, title, count, "shown", str(changed), f"{monotonic() - began:.0f}"
                run("chmod", "-R", "u+w", venv)
                run(pip, "uninstall", "--quiet", "--yes", "nature-lab")
