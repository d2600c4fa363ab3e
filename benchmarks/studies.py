"""Studies through the command line, and the shipped ones beside the books' figures."""

import csv
import json
import sqlite3
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import mean, median
from time import perf_counter, sleep

import psutil

import lab
from benchmarks.routes import SURAL_SMALL, path_of
from benchmarks.timing import of_three

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PLAN = 'engine = "optimize"\nseeds = {}\nevaluations = {}\nsettings.dimensions = 30\nvary.optimizer = ["ga", "pso"]'


def timed(runs, evaluations, *flags, watch=lambda process, folder: None):
    """The seconds of the whole command, and those that its runs report."""
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("study.toml").write_text(PLAN.format(runs // 2, evaluations))
        command, began = (
            [sys.executable, "-m", "lab", "study", "study.toml", "--out", "rows.csv", *flags],
            perf_counter(),
        )
        with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            watch(process, folder)
        whole, rows = perf_counter() - began, list(csv.DictReader((folder / "rows.csv").read_text().splitlines()))
    assert len(rows) == runs and not any(row["error"] for row in rows)
    return whole, sum(float(row["seconds"]) for row in rows)


@contextmanager
def cluster(workers):
    with tempfile.TemporaryDirectory() as folder:
        file, roles = (
            Path(folder, "scheduler.json"),
            [["scheduler", "--port", "0"]] + [["worker", "--nthreads", "1"]] * workers,
        )
        processes = [
            subprocess.Popen(
                [sys.executable, "-m", "dask", *role, *LOOPBACK, "--scheduler-file", file], stderr=subprocess.DEVNULL
            )
            for role in roles
        ]
        try:
            sleep(6)
            yield "--scheduler", json.loads(file.read_text())["address"]
        finally:
            for process in reversed(processes):
                process.terminate()
                process.wait()


def scaling(options):
    def whole(*flags):
        return timed(120, 250_000, *flags)[0]

    def row(title, one, two, flags):
        spent, own = timed(10_000, 100, *flags)
        return title, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}x", f"{(spent - own) / 10:.2f} ms"

    yield "Where", "120 long runs: one worker", "Two workers", "Ratio", "Overhead of 10,000 short runs, each"
    yield row("This computer", *of_three(*(partial(whole, "--workers", count) for count in "12")), ("--workers", "1"))
    with cluster(2) as flags:
        (two,) = of_three(partial(whole, *flags))
    with cluster(1) as flags:
        yield row("Dask, on loopback", *of_three(partial(whole, *flags)), two, flags)


def level_memory(options):
    samples = []

    def watch(process, folder):
        while process.poll() is None:
            sleep(0.1)
            if (folder / "rows.csv").exists():
                megabytes = [each.memory_info().rss / 2**20 for each in (process, *process.children())]
                with closing(sqlite3.connect(folder / "rows.runs")) as store:
                    (done,) = store.execute("SELECT count(*) FROM runs").fetchone()
                if done > 9800:
                    return
                samples.append((done, megabytes))

    yield "Of 10,000 runs, finished", "The command, MB", "Its largest worker, MB"
    timed(10_000, 3000, watch=watch)
    for done, (own, *workers) in (samples[(len(samples) - 1) * quarter // 4] for quarter in range(1, 5)):
        yield f"{done:,}", f"{own:.0f}", f"{max(workers):.0f}"


def grouped(results, *names):
    print(results.summary(), file=sys.stderr)
    groups = defaultdict(list)
    for row in results.rows():
        groups[tuple(row[name] for name in names)].append(row)
    return groups.items()


def books_iris(options):
    yield "Trainer", "Runs that reach 0.05", "Iterations: median (range)", "Median evaluations"
    for study, names in (("iris", ["case"]), ("species", ["optimizer", "species"])):
        for case, rows in grouped(lab.study(study), *names):
            steps, reached = [row["steps"] for row in rows], sum(row["score"] <= 0.05 for row in rows)
            spent = median(row["evaluations"] for row in rows)
            yield (
                " ".join(case),
                f"{reached} of {len(rows)}",
                f"{median(steps):g} ({min(steps)} to {max(steps)})",
                f"{spent:,.0f}",
            )


def books_routes(options):
    yield "Crossover and mutation", "Mean percent above the optimum", "Generations", "Seconds a run"
    maps = [path_of(options, name) for name in SURAL_SMALL]
    for case, rows in grouped(lab.study("sural", input=maps, seeds=5), "case", "mutate"):
        yield " ".join(case), *(f"{mean(row[name] for row in rows):.2f}" for name in ("gap", "steps", "seconds"))
