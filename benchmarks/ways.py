"""Every engine through Python, the command line and the window, at its usual size and at ten times that."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from time import sleep

import numpy as np

import lab
from benchmarks.history import seconds
from benchmarks.timing import figure, of_three
from benchmarks.window import opened
from lab.engines import descriptor

SEED = 4242
# Ten times the usual work, or the most that the engine takes.
LARGE = {
    "flock": {"boids": 1000},
    "foraging": {"ants": 30_000},
    "tsp": {"cities": 500},
    "life": {"soup": 800},
    "elementary": {"width": 2000, "endless": True},
    "multiverse": {"panes": 64, "size": 335},
    "universe": {"size": 632},
    "rules": {"population": 1000},
    "plant": {"cycles": 300},
    "garden": {"population": 1000},
    "nursery": {"panes": 40},
    "formula": {"population": 10_000},
    "trail": {"population": 5000},
    "trading": {"population": 10_000},
    "cloud": {"population": 400},
    "mosaic": {"population": 400},
    "train": {"optimizer": "pso", "population": 300},
    "optimize": {"optimizer": "cma", "dimensions": 20},
    "lesson": None,
}
# A step of `auto` has no fixed size, so steps are timed with CMA-ES. The window pauses automata that do not scroll.
SMALL = {"optimize": {"optimizer": "cma"}, "elementary": {"endless": True}}


def _flags(settings):
    return [f"--{name}={value}" for name, value in (settings | {"seed": SEED}).items()]


def measure(engine, settings, folder):
    run = lab.start(engine, seed=SEED, **settings)
    most = min(2000, descriptor(engine).usual_steps)
    wanted = 0
    while run.result()["seconds"] < 0.5 and run.steps == wanted < most:
        wanted = min(max(1, 2 * wanted), most)
        run.until(steps=wanted - run.steps)
    command = [sys.executable, "-m", "lab", "run", engine, *_flags(settings), f"--steps={run.steps}", "--json"]
    printed = []
    whole = seconds(lambda: printed.append(json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))))
    assert printed[0]["digest"] == run.digest
    save, load = seconds(lambda: run.save(folder / "run.lab")), seconds(lambda: lab.load(folder / "run.lab"))
    picture = [sys.executable, "-m", "lab", "resume", folder / "run.lab", "--steps=0", "--image", folder / "run.png"]
    export = seconds(lambda: subprocess.run(picture, check=True, stdout=subprocess.DEVNULL))
    times = run.result()["seconds"], printed[0]["seconds"], whole, save, load, export
    return f"{run.steps:,}", *(f"{each:.2f}" for each in times)


def _cases():
    for engine, large in LARGE.items():
        small = SMALL.get(engine, {})
        for settings in (small, large) if large else (small,):
            yield f"`{engine}{''.join(f' --{name} {value}' for name, value in settings.items())}`", engine, settings


def scripted(options):
    yield "Seconds", "Steps", "Python", "Command line", "Whole command", "Save", "Open", "Whole PNG command"
    with tempfile.TemporaryDirectory() as folder:
        for title, engine, settings in _cases():
            yield title, *measure(engine, settings, Path(folder))


def _in_window(engine, settings):
    """The times and steps of the frames of about three seconds, after the first that has moved."""
    with opened("show", engine, *_flags(settings), "--rate", "inf") as window:
        window.wait("frame", lambda steps: steps > 0)
        sleep(3)
        times, steps = np.array(window.events["frame"]).T
    steps, firsts = np.unique(steps.astype(int), return_index=True)
    return times[firsts][steps > 0], steps[steps > 0]


def full_speed(options):
    """Both by the wall clock, over the same steps. Python steps as the command line does."""
    yield "Steps a second", "Window", "Python", "Share", "Frames a second"
    shares = []
    for title, engine, settings in _cases():
        times, steps = _in_window(engine, settings)
        if len(steps) < 3:
            yield title, "fewer than 3 frames", "", "", ""
            continue
        run = lab.start(engine, seed=SEED, **settings)
        run.until(steps=int(steps[0]))
        taken = seconds(partial(run.until, steps=int(np.ptp(steps))))
        rates = np.ptp(steps) / np.ptp(times), (run.steps - steps[0]) / taken
        shares.append(rates[0] / rates[1])
        yield title, *map(figure, rates), f"{shares[-1]:.2f}", f"{(len(times) - 1) / np.ptp(times):.0f}"
    yield "Geometric mean, and worst", "", "", f"{geometric_mean(shares):.2f}, {min(shares):.2f}", ""


def whole_commands(options):
    yield "Command", "Seconds"

    def timed(*words):
        command = [sys.executable, "-m", "lab", *words]
        return of_three(lambda: seconds(lambda: subprocess.run(command, capture_output=True, check=True)))[0]

    for word in ("--version", "--help"):
        yield f"`{word}`", f"{timed(word):.2f}"
    for engine in LARGE:
        yield f"`run {engine} --steps 1`", f"{timed('run', engine, '--steps', '1'):.2f}"
