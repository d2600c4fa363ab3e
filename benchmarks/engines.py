"""Engines without a window."""

import math
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle
from multiprocessing import get_context
from statistics import geometric_mean
from time import perf_counter

import numpy as np

from benchmarks.peers import mergelife_stepper
from benchmarks.routes import path_of, shuffled
from benchmarks.timing import figure, of_three, peer, steps_per_second
from lab.core.threads import using_threads
from lab.engines.merge.rules import read_rule
from lab.engines.train import network
from lab.engines.train.task import built_in_table
from lab.runs.setup import Setup


def numpy_scores(shape, vectors, rows, targets):
    """The RBF baseline: a whole population at once, with the distances as one matrix product."""
    inputs, units, outputs = shape
    weights, bumps, last = np.split(vectors, [inputs * units, (2 * inputs + 1) * units], axis=1)
    weights, bumps = weights.reshape(-1, inputs), bumps.reshape(-1, inputs + 1)
    last, centres = last.reshape(len(vectors), outputs, -1), bumps[:, 1:]
    terms = np.column_stack([weights**2, -2 * weights * centres, (centres**2).sum(axis=1)])
    terms *= -0.5 / np.maximum(bumps[:, :1] ** 2, 1e-24)
    hidden = terms @ np.column_stack([rows**2, rows, np.ones(len(rows))]).T
    errors = last[..., :-1] @ np.exp(hidden, out=hidden).reshape(len(vectors), units, -1)
    errors += last[..., -1:]
    errors -= targets.T
    return np.einsum("por,por->p", errors, errors) / targets.size


def rbf_rates(population, units):
    values, shape = built_in_table("iris").values, network.Shape(4, units, 3)
    rows = 2 * (values[:, :4] - values[:, :4].min(axis=0)) / np.ptp(values[:, :4], axis=0) - 1
    targets = np.eye(3)[values[:, 4].astype(int)]
    examples = network.Examples(network.blocked(rows), network.blocked(targets), len(rows))
    vectors, scores = np.random.default_rng(0).uniform(-1, 1, (population, shape.parameters)), np.empty(population)

    def rate(score):
        began, repeats = perf_counter(), 100_000 // population
        with using_threads(1):
            for _ in range(repeats):
                score()
        return repeats * population / (perf_counter() - began)

    ours = partial(rate, lambda: list(network.score(shape, vectors, examples, scores)))
    baseline = partial(numpy_scores, shape, vectors, rows, targets)
    ours()
    assert np.allclose(scores, baseline())
    return of_three(ours, partial(rate, baseline))


def _race(setup, steps, items, *words):
    def theirs():
        return next(value for name, value in peer(*words).items() if name.endswith("_per_second"))

    return of_three(lambda: steps_per_second(setup, steps) * items, theirs)


def _flocks(**settings):
    for boids, steps in ((10_000, 60), (70_000, 10), (1_000_000, 2)):
        setup = Setup.checked("flock", settings={"boids": boids, **settings})
        yield f"{boids:,} birds", _race(setup, steps, boids, "kdtree-boids", "--boids", boids, "--steps", steps)


def _universes(workload, *rules):
    for size, rule in zip((100, 200, 450, 1111, 2000), cycle(rules or [None]), strict=False):
        steps, words = max(5, 8_000_000 // size**2), [workload]
        setup = Setup.checked("universe", settings={"size": size} | ({"rule": rule} if rule else {}))
        if rule:
            words.append(code := setup.build().result()["rule"])
            _check_mergelife(code)
        yield f"side {size:,}", _race(setup, steps, size**2, *words, "--size", size, "--steps", steps)


def _check_mergelife(code):
    """The two must be the same automaton."""
    rule = read_rule(code)
    grids = rule.family.grids(1, 30, 40)
    grids.cells[0] = expected = np.random.default_rng(0).integers(256, size=(3, 30, 40), dtype=np.uint8)
    step = mergelife_stepper(code)
    for _ in range(20):
        grids.step(rule.genes[None])
        expected = step(expected)
    assert np.array_equal(grids.cells[0], expected)


def _ants(options):
    for name in ("berlin52", "kroA200", "lin318"):
        setup = shuffled(options, name, solver="ants", population=50)
        yield name, _race(setup, 4, 50, "sko-ants", path_of(options, name), "--iterations", 4)


def _orders(options):
    for name in ("berlin52", "kroA200", "pr1002"):
        words = "deap-ga", path_of(options, name), "--generations", 100
        yield name, _race(shuffled(options, name, solver="ox"), 100, 99, *words)


def _swarms(optimizer, algorithm):
    for dimensions in (5, 30, 200):
        settings = {"optimizer": optimizer, "dimensions": dimensions, "population": 100}
        setup = Setup.checked("optimize", "rastrigin", settings=settings)
        words = "pygmo", algorithm, "--dimensions", dimensions, "--generations", 500
        yield f"{dimensions} dimensions", _race(setup, 500, 97 if optimizer == "ga" else 100, *words)


def beside_peers(options):
    # At this sight a scattered bird sees 12 others, as the peer's do.
    sight = math.sqrt(12 * 1024 * 768 / 100 / math.pi)
    works = {
        "Bird-steps, heeding the 5 nearest": ("SciPy's k-d tree", _flocks()),
        "Bird-steps, heeding those in sight": ("SciPy's k-d tree", _flocks(vision="radius", sight=sight)),
        "Merge-physics cells": ("NumPy", _universes("numpy-merge")),
        "MergeLife cells": ("NumPy", _universes("numpy-mergelife", "red-world", "neon-storm")),
        "PSO evaluations, Rastrigin": ("pygmo", _swarms("pso", "pso")),
        "GA evaluations, Rastrigin": ("pygmo", _swarms("ga", "sga")),
        "ACO evaluations, Rastrigin": ("pygmo", _swarms("aco", "gaco")),
        "RBF scores on iris": ("NumPy", ((f"{n:,} at a time", rbf_rates(n, k)) for n, k in ((30, 4), (1000, 5)))),
    }
    if path_of(options, "kroA200").exists():
        works["Ant tours"] = "scikit-opt", _ants(options)
        works["Permutation GA evaluations"] = "DEAP", _orders(options)
    yield "Work", "Peer", "Ours, a second", "Mean ratio", "Worst"
    for work, (name, races) in works.items():
        rates = dict(races)
        ratios = {size: ours / theirs for size, (ours, theirs) in rates.items()}
        worst = min(ratios, key=ratios.get)
        rate = figure(geometric_mean(ours for ours, _ in rates.values()))
        yield work, name, rate, f"{geometric_mean(ratios.values()):.1f}x", f"{ratios[worst]:.1f}x, {worst}"


def _two_at_once(setup, steps):
    """What two cores give when they share no work and no lock."""
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        return sum(pool.map(partial(steps_per_second, steps=steps, after=5), [setup] * 2))


def two_threads(options):
    yield "Work", "Steps a second, one thread", "Two threads", "Ratio", "Two runs at once, one thread each"
    for title, engine, settings, steps in (
        ("100,000 birds", "flock", {"boids": 100_000}, 100),
        ("64 universes of 200 x 200", "multiverse", {"panes": 64, "auto_kill": False}, 200),
        ("One universe of 2000 x 2000", "universe", {"size": 2000}, 100),
        (
            "4 islands of 1,000 ants in 200 dimensions",
            "optimize",
            {"optimizer": "aco", "islands": 4, "population": 4000, "dimensions": 200},
            20,
        ),
        (
            "4 islands of 500 genomes on Griewank in 200",
            "optimize",
            {"optimizer": "ga", "islands": 4, "population": 2000, "dimensions": 200, "function": "griewank"},
            100,
        ),
    ):
        setup = Setup.checked(engine, settings=settings)
        rates = (partial(steps_per_second, setup, steps, threads, after=5) for threads in (1, 2))
        one, two, apart = of_three(*rates, partial(_two_at_once, setup, steps))
        yield title, figure(one), figure(two), f"{two / one:.2f}x", f"{apart / one:.2f}x"


def crowding(options):
    sizes = 10_000, 100_000, 1_000_000
    yield "Nanoseconds per bird-step", *(f"{size:,} birds" for size in sizes)
    for title, settings, after in (
        ("Scattered", {}, 1),
        ("In knots (cohesion alone, after 150 steps)", {"separation": 0, "alignment": 0, "cohesion": 1}, 150),
        ("Bursting from one point", {"start": "point"}, 1),
        ("Staying on one point", {"start": "point", "speed": 0}, 1),
        ("Bursting, with a sight radius", {"start": "point", "vision": "radius"}, 1),
    ):
        setups = (Setup.checked("flock", settings=settings | {"boids": size}) for size in sizes)
        yield (
            title,
            *(figure(1e9 / steps_per_second(setup, 10, after=after) / setup.settings.boids) for setup in setups),
        )
