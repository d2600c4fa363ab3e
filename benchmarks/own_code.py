"""A user's own model: what the lab adds to a step, frames a second, and the wait for a reload."""

import runpy
import tempfile
from pathlib import Path
from statistics import median
from time import monotonic, perf_counter, sleep

import numpy as np

import lab
from benchmarks.timing import of_three
from benchmarks.window import opened

MODEL = """
import numpy as np
import lab

class Drift(lab.Model):
    side: int = lab.setting(300, low=1, high=4000)
    points: int = lab.setting(0, low=0, high=1_000_000)

    def setup(self, rng):
        self.cells = rng.integers(3, size=(self.side, self.side), dtype=np.uint8)
        self.places = rng.random((self.points, 2))

    def step(self, rng):
        self.cells = np.roll(self.cells, 1, 0)
        self.places += rng.normal(0, 0.002, self.places.shape)

    def metrics(self):
        return {"corner": self.cells[0, 0]}

    def picture(self):
        if self.points:
            return lab.Points(self.places, values=self.places[:, 0], colours=["gold", "teal"])
        return lab.Grid(self.cells, colours=["black", "green", "orange"])
"""
SIZES = {
    "One cell": {"side": 1},
    "A grid of 300 x 300": {"side": 300},
    "A grid of 2,000 x 2,000": {"side": 2000},
    "20,000 points": {"side": 1, "points": 20_000},
}


def _overhead(path, settings, steps=2000):
    """Beside the same methods in a bare loop, with one generator."""

    def bare():
        model, rng = runpy.run_path(path)["Drift"](**settings), np.random.default_rng(0)
        model.setup(rng)
        began = perf_counter()
        for _ in range(steps):
            model.step(rng)
            model.metrics()
        return perf_counter() - began

    def in_lab():
        run, began = lab.start(path, **settings), perf_counter()
        run.step(steps)
        return perf_counter() - began

    alone, whole = of_three(bare, in_lab)
    return alone / steps, (whole - alone) / steps


def _reload_seconds(window, path):
    """From the save to the first frame of the new run."""
    waits = []
    for edit in range(5):
        sleep(2)
        since, reached = len(window.events["frame"]), window.events["frame"][-1][1]
        path.write_text(f"{MODEL}# {edit}")
        began = monotonic()
        waits.append(window.wait("frame", lambda steps, reached=reached: steps < reached, since) - began)
    return median(waits)


def models(options):
    yield "Model", "Its own step", "The lab adds", "Frames a second", "Steps a second, full speed", "Reload"
    with tempfile.TemporaryDirectory() as folder:
        for title, settings in SIZES.items():
            (path := Path(folder, "drift.py")).write_text(MODEL)
            own, added = _overhead(path, settings)
            flags = [word for name, value in settings.items() for word in (f"--{name}", value)]
            with opened("show", path, *flags) as window:
                frames, reload = window.pace(5)[0], _reload_seconds(window, path)
                window.send("key", "--delay", 30, *["plus"] * 8)
                steps = window.pace(4)[1]
            yield (
                title,
                f"{own * 1e3:.3f} ms",
                f"{added * 1e3:.3f} ms",
                f"{frames:.1f}",
                f"{steps:,.0f}",
                f"{reload:.2f} s",
            )
