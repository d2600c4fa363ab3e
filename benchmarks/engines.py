"""Engines without a window."""

import json
import subprocess
import sys
from functools import partial
from time import perf_counter

import numpy as np

from benchmarks.routes import path_of, shuffled
from benchmarks.timing import figure, of_three, steps_per_second
from lab.core.threads import using_threads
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


def beside_peers(options):
    def peer(*words):
        printed = subprocess.check_output([sys.executable, options.reference / "peers.py", *map(str, words)])
        return next(value for name, value in json.loads(printed).items() if name.endswith("_per_second"))

    def row(work, peer_name, target, rates):
        return work, figure(rates[0]), f"{peer_name}, {figure(rates[1])}", f"{rates[0] / rates[1]:.1f}x", target

    def race(setup, steps, items, *words):
        return of_three(lambda: steps_per_second(setup, steps) * items, lambda: peer(*words))

    yield "Work, per second", "Nature Lab", "Peer", "Ratio", "Target"
    if (options.reference / "peers.py").exists():
        for boids, steps, target in ((100_000, 20, "8x"), (3000, 300, "")):
            setup = Setup.checked("flock", settings={"boids": boids})
            rates = race(setup, steps, boids, "kdtree-boids", "--boids", boids, "--steps", steps)
            yield row(f"Bird-steps, {boids:,} birds", "SciPy k-d tree", target, rates)
        for size, steps, target in ((200, 200, "20x"), (1111, 40, "")):
            setup = Setup.checked("universe", settings={"size": size})
            rates = race(setup, steps, size**2, "numpy-merge", "--size", size, "--steps", steps)
            yield row(f"Merge-physics cells, {size} x {size}", "NumPy", target, rates)
        for rule in ("red-world", "neon-storm"):
            rates = race(Setup.checked("universe", settings={"rule": rule}), 200, 200**2, "numpy-merge")
            yield row(f"MergeLife cells, {rule}, 200 x 200", "NumPy", "30x", rates)
        for name, target in (("kroA200", "300x"), ("berlin52", "")):
            setup = shuffled(options, name, solver="ants", population=50)
            rates = race(setup, 10, 50, "sko-ants", path_of(options, name))
            yield row(f"Ant tours, {name}", "scikit-opt", target, rates)
        for name, target in (("kroA200", "30x"), ("pr1002", "")):
            rates = race(shuffled(options, name, solver="ox"), 500, 99, "deap-ga", path_of(options, name))
            yield row(f"Permutation GA evaluations, {name}", "DEAP", target, rates)
        for optimizer, algorithm in (("pso", "pso"), ("ga", "sga"), ("aco", "gaco")):
            settings = {"optimizer": optimizer, "dimensions": 30, "population": 100}
            setup, each = Setup.checked("optimize", "rastrigin", settings=settings), 97 if optimizer == "ga" else 100
            rates = race(setup, 2000, each, "pygmo", algorithm)
            yield row(f"{optimizer.upper()} evaluations, Rastrigin in 30 dimensions", "pygmo", "2x", rates)
    for population, units in ((1000, 5), (30, 4)):
        yield row(f"RBF scores on iris, {population:,} at a time", "batched NumPy", "5x", rbf_rates(population, units))


def two_threads(options):
    yield "Work", "Steps a second, one thread", "Two threads", "Ratio"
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
        one, two = of_three(*(partial(steps_per_second, setup, steps, threads, after=5) for threads in (1, 2)))
        yield title, figure(one), figure(two), f"{two / one:.2f}x"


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
