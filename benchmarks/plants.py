"""The plant box: how fast plants grow, and how good the best becomes."""

from statistics import median
from time import perf_counter

import numpy as np

from benchmarks.timing import figure, of_three
from lab.core.threads import finish, using_threads
from lab.engines.plant.growth import measure_all
from lab.engines.plant.library import to_dna
from lab.engines.plant.world import World
from lab.runs.limits import Limits
from lab.runs.run import Run
from lab.runs.setup import Setup


def _rate(dnas, world, threads):
    with using_threads(threads):
        began = perf_counter()
        finish(measure_all(dnas, world, 100))
    return len(dnas) / (perf_counter() - began)


def growing(options):
    yield "Plants a second", "One thread", "Two threads", "Target"
    copies = {name: np.tile(to_dna(name), (400, 1)) for name in ("sample", "lush", "elm")}
    for title, dnas, world, target in (
        ("The sample, 718 cells", copies["sample"], World(), "1,000"),
        ("Random DNA", np.random.default_rng(0).random((10_000, 16)), World(), "10,000"),
        ("Lush, 2,080 cells", copies["lush"], World(), ""),
        ("The elm, `living` physics", copies["elm"], World("living"), ""),
    ):
        _rate(dnas[:1], world, 1)
        one, two = of_three(*(lambda d=dnas, w=world, threads=threads: _rate(d, w, threads) for threads in (1, 2)))
        yield title, figure(one), f"{figure(two)} ({two / one:.2f}x)", target


def best_plant(options):
    yield "Search, until 0.22 or 30 s", "Reach 0.22", "Seconds: median (longest)", "Lowest score"
    ended = []
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        run = Run(Setup.checked("garden", seed=seed))
        with using_threads(1):
            run.advance(Limits(seconds=30, stop_at=0.22))
        ended.append((run.result()["score"], run.seconds))
    scores, seconds = zip(*ended, strict=True)
    reached = f"{sum(score >= 0.22 for score in scores)} of {len(scores)}"
    yield "Default settings", reached, f"{median(seconds):.1f} ({max(seconds):.1f})", f"{min(scores):.3f}"
