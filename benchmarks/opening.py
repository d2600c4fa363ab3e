"""Opening large tables in the window: how long the preview takes, and the longest that the window stands still."""

import os
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

from benchmarks.reading import ROWS, tables, write


def _files(folder, rng):
    made = tables(rng, ROWS)
    for name, engine in (("Dates, numbers with gaps, and categories", "train"), ("Six columns of numbers", "formula")):
        write(path := folder / f"{engine}.csv", *made[name][:2], ROWS)
        yield f"{ROWS:,} rows: {name.lower()}", engine, path
    write(path := folder / "wide.csv", rng.normal(size=(2000, 500)).round(3).astype(str).tolist(), ",", 500)
    yield "2,000 columns of 500 rows", "train", path


def _wait(until):
    from PySide6.QtCore import QEventLoop, QTimer

    while not until():
        QTimer.singleShot(10, (loop := QEventLoop()).quit)
        loop.exec()


def _opened(window, engine, path):
    """Seconds until the preview shows, and the longest gap between a timer's ticks until the run has begun."""
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    def tick():
        ticks.append(perf_counter())
        if dialog := QApplication.activeModalWidget():
            shown.append(ticks[-1])
            if ticks[-1] > shown[0] + 0.3:
                dialog.accept()

    tab = window.show_tab(engine)
    _wait(lambda: tab.canvas.frame)
    tab.control.set_playing(False)
    ticks, shown, timer = [perf_counter()], [], QTimer(interval=5)
    timer.timeout.connect(tick)
    timer.start()
    window.open(path)
    _wait(lambda: tab.control.setup.source and tab.control.setup.source.name == path.name)
    timer.stop()
    tab.control.set_playing(False)
    return shown[0] - ticks[0], np.diff(ticks).max()


def previews(options):
    yield "Table", "Tab", "Preview after, s", "Longest freeze, s"
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NATURE_LAB_HOME"] = folder
        from PySide6.QtWidgets import QApplication

        from lab.views.shell.desk import Desk
        from lab.views.stage.workspace import Workspace
        from lab.views.widgets.theme import theme

        files = list(_files(Path(folder), np.random.default_rng(options.first_seed)))
        _ = QApplication.instance() or QApplication([])
        sys.setswitchinterval(0.0005)  # as the program does
        theme.start(dark=True)
        window = (desk := Desk()).open(Workspace.new())
        for name, engine, path in files:
            yield name, engine, *(f"{seconds:.2f}" for seconds in _opened(window, engine, path))
        desk.close()
