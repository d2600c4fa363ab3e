"""A seeded user who never saves. It draws, types, pastes, opens, undoes, deletes, quits and is killed.

Everything that it makes holds a number of its own. A last launch then looks for each number, by what the window offers.
"""

import faulthandler
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from time import monotonic

from PySide6.QtCore import Qt, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QDialog

import lab
from lab.cli.commands import dispatch
from lab.engines.flock.engine import DrawWall
from lab.engines.presets import own_presets, save_preset
from lab.views.shell.earlier import kept_work
from lab.views.shell.launch import application
from lab.views.shell.window import LabWindow
from lab.views.stage.workspace import saved_engines

_ENGINES = ("flock", "formula", "cloud", "life", "optimize")
_PATIENCE_SECONDS = 60
# Autosave comes every 1.5 s. Only what it has had time for is held against a kill.
_AUTOSAVE_ROUNDS_SECONDS = 3.2


def _until(condition):
    deadline = monotonic() + _PATIENCE_SECONDS
    while not condition():
        assert monotonic() < deadline, "the window does not answer"
        yield


def _settled(tab):
    """Waits for the worker and then for a frame, and returns the timelines on show."""
    answers = []
    tab.player.ask(lambda session: [run.timeline for run in session.runs], answers.append)
    yield from _until(lambda: answers)
    for _ in range(2):
        shown = tab.canvas.frame
        tab.canvas.refresh()
        yield from _until(lambda shown=shown: tab.canvas.frame is not shown)
    return answers[0]


def _windows():
    return [each for each in QApplication.topLevelWidgets() if isinstance(each, LabWindow) and each.isVisible()]


def _accept_dialogs():
    if isinstance(dialog := QApplication.activeModalWidget(), QDialog):
        dialog.accept()


def _paste(window, text):
    QApplication.clipboard().setText(text)
    window.paste()


def _make(window, tab, number, rng):
    """Something that holds the number."""
    engine = tab.control.setup.engine
    if rng.random() < 0.15:
        save_preset(engine, str(number), tab.control.setup.settings)
        tab.sidebar.list_presets()
        tab.sidebar.preset.choose(str(number))
        if rng.random() < 0.5 and tab.sidebar.delete.isEnabled():
            tab.sidebar.delete.click()
    elif rng.random() < 0.2:
        # More runs than a tab holds.
        for seed in range(number - 24, number + 1):
            tab.transport.seed.setValue(seed)
    elif engine == "flock":
        tab.control.intervene(DrawWall(x=50, y=50, radius=1 + number / 1e7, run=number / 1e7))
    elif engine == "optimize":
        tab.sidebar.form.edited.emit("formula", f"x^2 + y^2 + {number}")
    elif engine == "life":
        Path(f"{number}.rle").write_text("x = 3, y = 1\n3o!")
        window.open(Path(f"{number}.rle"))
    else:
        before = tab.control.setup.source
        table = f"x,y{number}\n" + "".join(f"{x},{x * x}\n" for x in range(20))
        _paste(window, table if engine == "formula" else f"heron {_as_word(number)}")
        yield from _until(lambda: tab.control.setup.source != before)


def _as_word(number):
    return "".join("qwrtypsdfg"[int(digit)] for digit in str(number))


def _disturb(window, tab, rng):
    """Something that takes the present run away."""
    preset = tab.sidebar.preset
    rng.choice(
        [
            tab.control.reset,
            tab.control.undo,
            tab.control.redo,
            tab.control.fork,
            tab.control.toggle_play,
            lambda: tab.control.go_to(0),
            lambda: tab.sidebar.preset_chosen.emit(preset.itemData(0)),
            lambda: window.open(Path("theirs.lab")),
            lambda: window.start_fresh() if rng.random() < 0.5 else None,
        ]
    )()


def _sitting(seed, actions, is_killed):
    rng = random.Random(seed)
    for _ in range(actions):
        window = _windows()[-1]
        tab = window.show_tab(rng.choice(_ENGINES))
        yield from _settled(tab)
        if rng.random() < 0.6:
            yield from _make(window, tab, number := rng.randrange(1_000_000, 9_000_000), rng)
            yield from _settled(tab)
            print(json.dumps({"made": number}), flush=True)
        if rng.random() < 0.8:
            _disturb(window, tab, rng)
            yield
    if is_killed:
        began = monotonic()
        yield from _until(lambda: monotonic() > began + _AUTOSAVE_ROUNDS_SECONDS)
        print(json.dumps({"kill": True}), flush=True)
        yield from _until(lambda: False)


def _words_in(timeline):
    source = timeline.setup.source
    held = [array.tobytes().decode(errors="replace") for array in source.arrays.values()] if source else []
    return repr((timeline.setup, timeline.journal, held))


def _look_through(window, seen):
    def read(tab):
        seen.extend(map(_words_in, (yield from _settled(tab))))
        seen.extend(map(_words_in, tab.transport.forks.forks))

    for engine in saved_engines(window.workspace.folder):
        yield from read(window.show_tab(engine))
    for kept in [each for each in kept_work(window) if each.kind != "Session"]:
        kept.bring_back()
        if kept.kind == "Earlier run":
            yield from read(window.current)


def _search():
    first, seen = _windows()[0], []
    sessions = [each for each in kept_work(first) if each.kind == "Session"]
    yield from _look_through(first, seen)
    for session in sessions:
        session.bring_back()
        (other,) = set(_windows()) - {first}
        yield from _look_through(other, seen)
        other.close()
    seen += [title for engine in _ENGINES for title in own_presets(engine)]
    print(json.dumps({"seen": " ".join(seen)}), flush=True)


def _launch(words, script):
    """The real command, with a script that acts from a timer."""

    def tick():
        faulthandler.dump_traceback_later(_PATIENCE_SECONDS, exit=True)
        try:
            next(script)
        except StopIteration:
            QApplication.closeAllWindows()
        except Exception:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
        else:
            QTimer.singleShot(2, tick)

    application()
    qInstallMessageHandler(lambda _, __, text: text.startswith("This plugin") or print(text, file=sys.stderr))
    dialogs = QTimer(interval=20, timerType=Qt.TimerType.PreciseTimer)
    dialogs.timeout.connect(_accept_dialogs)
    dialogs.start()
    QTimer.singleShot(0, tick)
    return dispatch(words)


def _someones_file(path):
    run = lab.start("flock", boids=20)
    for number in range(51):
        run.seek(0).adjust(speed=1 + number / 100).step()
    run.save(path)


def lost_work(seed, launches, actions):
    rng = random.Random(seed)
    made, kills, seen = [], 0, ""
    with tempfile.TemporaryDirectory() as folder:
        _someones_file(Path(folder, "theirs.lab"))
        environment = os.environ | {"NATURE_LAB_HOME": str(Path(folder, "home")), "QT_QPA_PLATFORM": "offscreen"}
        environment["PYTHONPATH"] = str(Path(__file__).parents[1])
        jobs = [
            {
                "words": rng.choice([[], [], ["--fresh"], ["theirs.lab"], ["show", rng.choice(_ENGINES)]]),
                "sitting": [rng.random(), actions, number % 3 == 1],
            }
            for number in range(launches)
        ]
        for job in [*jobs, {"words": []}]:
            command = [sys.executable, "-m", "benchmarks.forgetful", json.dumps(job)]
            with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
                for news in map(json.loads, process.stdout):
                    made += [news["made"]] if "made" in news else []
                    seen += news.get("seen", "")
                    if "kill" in news:
                        process.kill()
                        kills += 1
            if process.returncode > 0:
                raise RuntimeError(f"The launch {job} ended with code {process.returncode}.")
    lost = [number for number in made if str(number).rstrip("0") not in seen and _as_word(number) not in seen]
    return {"made": len(made), "kills": kills, "lost": lost}


def forgetful_user(options):
    yield "Seed", "Launches", "Kills", "Things made", "Lost"
    for seed in range(options.first_seed, options.first_seed + 3):
        outcome = lost_work(seed, launches=12, actions=25)
        yield str(seed), "12", str(outcome["kills"]), str(outcome["made"]), str(len(outcome["lost"]))
        if outcome["lost"]:
            sys.exit(f"These were lost: {outcome['lost']}")


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    sys.exit(_launch(job["words"], _sitting(*job["sitting"]) if "sitting" in job else _search()))
