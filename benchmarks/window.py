"""The window, on an X server of its own. Needs Linux with Xvfb and xdotool."""

import os
import random
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from time import monotonic, sleep
from unittest.mock import patch

import numpy as np

from benchmarks.training import large_table
from lab.engines import descriptors
from lab.engines.presets import built_in_presets
from lab.runs.warming import compile_kernels
from lab.views.stage.pages import COMPARE, siblings

PAGES = [*(name for name, each in descriptors().items() if each.always_shown), COMPARE]


class Window:
    def __init__(self, words, environment):
        self.environment = environment
        self.events = defaultdict(list)
        self.began = monotonic()
        command = [sys.executable, "-m", "benchmarks.watched", *map(str, words)]
        self.process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stdout:
            event, time, number = line.split()
            self.events[event].append((float(time), float(number)))

    def wait(self, event, condition, since=0):
        """When the first such event reached the screen."""
        deadline, events = monotonic() + 120, self.events[event]
        while since == len(events) or not condition(events[since][1]):
            assert self.process.poll() is None and monotonic() < deadline, f"no {event} came"
            if since < len(events):
                since += 1
            else:
                sleep(0.005)
        return events[since][0]

    def send(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)

    def answer_time(self, event, *words):
        """From before xdotool even starts, to a changed screen."""
        since = len(self.events[event])
        before, began = self.events[event][-1][1], monotonic()
        self.send(*words)
        return self.wait(event, lambda value: value != before, since) - began

    def pace(self, seconds):
        """Frames a second that each show a new step, and steps a second."""
        self.wait("frame", lambda steps: steps > 0)
        sleep(1)
        first = len(self.events["frame"])
        sleep(seconds)
        times, steps = np.array(self.events["frame"][first:]).T
        times, steps = times[1:][np.diff(steps) > 0], steps[1:][np.diff(steps) > 0]
        return (len(steps) - 1) / np.ptp(times), np.ptp(steps) / np.ptp(times)

    def megabytes(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


@contextmanager
def opened(*words, first_launch=False):
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server,
        tempfile.TemporaryDirectory() as home,
    ):
        environment = os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}", "NATURE_LAB_HOME": home}
        window = Window(words, environment | ({"NATURE_LAB_CACHE": f"{home}/cache"} if first_launch else {}))
        try:
            window.wait("frame", lambda steps: True)
            window.send("mousemove", 100, 150, "search", "--name", "^Nature Lab$", "windowfocus")
            yield window
        finally:
            window.process.terminate()
            window.process.wait()
            server.terminate()


def frames_and_response(options):
    yield "Running", "New frames a second", "At full speed", "Answer to a key or click, 99th percentile"
    for title, words in (
        ("50,000 birds", "flock --boids 50000"),
        ("The murmuration", "flock --preset murmuration"),
        ("64 universes of 200 x 200", "multiverse --panes 64"),
        ("A Life soup of 4096 x 4096", "life --soup 4096"),
        ("1,000,000 birds", "flock --boids 1000000"),
        ("Ants on 2,000 cities", "tsp --solver ants --cities 2000"),
        ("10,000 foraging ants", "foraging --ants 10000"),
        ("A tour of 10,000 cities", "tsp --cities 10000"),
        ("A swarm training on 100,000 rows", f"train {large_table()} --optimizer pso --protocol all"),
        ("Three trainers, 3,000 members each", "train --optimizer race --population 3000"),
    ):
        with opened("show", *words.split(), "--rate", 60) as window:
            paced = window.pace(6)[0]
            window.send("key", "--delay", 30, *["plus"] * 8)
            flat_out, delays = window.pace(4)[0], []
            for turn in range(200):
                sleep(random.uniform(0.02, 0.06))
                if "multiverse" in words and turn % 4 > 1:
                    left, top, side = (round(window.events[name][-1][1]) for name in ("left", "top", "tile"))
                    delays.append(window.answer_time("picks", "mousemove", left + turn % 2 * side, top, "click", 1))
                else:
                    delays.append(window.answer_time("rate", "key", "--delay", 0, "equal" if turn % 2 else "minus"))
        yield title, f"{paced:.1f}", f"{flat_out:.1f}", f"{np.percentile(delays, 99) * 1000:.0f} ms"


def start_up(options):
    yield "Launch", "Window up", "Moving"

    def launch(first):
        with opened(first_launch=first) as window:
            return [window.wait("frame", lambda steps, least=least: steps >= least) - window.began for least in (-1, 1)]

    for title, first in (("First ever", True), ("Later ones", False)):
        yield title, *(f"{seconds:.1f} s" for seconds in np.median([launch(first) for _ in range(3)], axis=0))


def first_visits(options):
    """Each with nothing compiled yet, from the command to the first frame."""
    yield "First ever launch", "Seconds"
    for page in PAGES[:-1]:
        with opened("show", page, first_launch=True) as window:
            yield page, f"{window.wait('frame', lambda steps: steps >= 0) - window.began:.1f}"
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NATURE_LAB_CACHE=cache):
        began = monotonic()
        compile_kernels(*descriptors())
        yield "All kernels", f"{monotonic() - began:.1f}"


def _open_page(window, page):
    if page == "breed":  # it is in no menu, and follows "model"
        place = (round(window.events[name][-1][1]) for name in ("breed_left", "breed_top"))
        window.send("mousemove", *place, "click", 1)
        return
    topic = {COMPARE: "study optimisers", "model": "example predators"}.get(page)
    topic = topic or f"{page} {next(iter(built_in_presets(page).values())).title}"
    window.send("key", "ctrl+f", "sleep", 1, "type", topic)
    window.send("sleep", 0.5, "key", "Return")


def memory(options):
    """Every tab in turn for half of the time, and then every part of every tab, each opened afresh from the menu."""
    yield "Visiting", "Minutes", "Resident megabytes"
    tabs = [page for page in PAGES if page == siblings(page)[0]]
    with opened() as window:
        for title, pages in (("Every tab", tabs), ("Every part", PAGES)):
            began, due = monotonic(), 1
            for page in cycle(pages):
                _open_page(window, page)
                given_up_at = monotonic() + 30
                while window.events["page"][-1][1] != PAGES.index(page):
                    assert monotonic() < given_up_at, f"the menu did not open {page}"
                    sleep(0.1)
                sleep(3)
                if page == pages[-1] and (minutes := (monotonic() - began) / 60) >= due * options.minutes / 8:
                    due += 1
                    yield title, f"{minutes:.0f}", f"{window.megabytes():.0f}"
                    if minutes >= options.minutes / 2:
                        break
