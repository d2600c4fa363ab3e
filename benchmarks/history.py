"""Rewinding, saving and recording."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from lab.runs.lab_file import read_lab, write_lab
from lab.runs.limits import Limits
from lab.runs.session import Session
from lab.runs.setup import Setup


def seconds(action):
    began = perf_counter()
    action()
    return perf_counter() - began


def go(session, step):
    session.seek(step)
    while not session.settled:
        list(session.slices())


def measure(setup, path):
    session = Session(setup)
    whole = seconds(lambda: session.run.advance(Limits(seconds=10)))
    end, overhead = session.run.steps, whole / session.run.seconds - 1
    back = max(seconds(lambda step=step: go(session, step)) for step in range(end - 1, end - 31, -1))
    halfway = seconds(lambda: go(session, end // 2))
    save, load = seconds(lambda: write_lab(path, session.capture())), seconds(lambda: Session(read_lab(path)))
    times = (f"{1000 * value:,.0f} ms" for value in (back, halfway, save, load))
    return f"{end:,}", f"{overhead:.0%}", *times, f"{path.stat().st_size / 2**20:.1f} MB"


def rewind_and_save(options):
    yield (
        "After 10 s at full speed",
        "Steps",
        "Bookkeeping",
        "Slowest of 30 steps back",
        "To halfway",
        "Save",
        "Open",
        "File",
    )
    for engine, settings in (
        ("flock", {"boids": 700}),
        ("flock", {"boids": 1_000_000}),
        ("tsp", {"solver": "ants", "cities": 1000}),
        ("multiverse", {"panes": 18}),
        ("multiverse", {"panes": 64}),
        ("train", {"optimizer": "race"}),
    ):
        with tempfile.TemporaryDirectory() as folder:
            flags = " ".join(f"--{name}={value}" for name, value in settings.items())
            yield f"`{engine} {flags}`", *measure(Setup.checked(engine, settings=settings), Path(folder, "run.lab"))


def recording(options):
    yield "The murmuration, 1280 x 720", "Frames a second", "Peak memory"
    for suffix in ("mp4", "gif"):
        for steps in (300, 1500):
            with tempfile.TemporaryDirectory() as folder:
                words = f"-m lab run flock --preset murmuration --steps {steps} --record".split()
                began = perf_counter()
                process = subprocess.Popen(
                    [sys.executable, *words, f"{folder}/film.{suffix}"],
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
                _, status, usage = os.wait4(process.pid, 0)
                assert status == 0
                rate = steps / (perf_counter() - began)
            yield f"{steps:,} steps as {suffix.upper()}", f"{rate:.0f}", f"{usage.ru_maxrss / 1024:.0f} MB"
