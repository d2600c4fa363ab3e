"""What a fair comparison needs to know of each engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lab.studies.plan import Value


@dataclass(frozen=True)
class Subject:
    # The setting that is usually compared, and its usual values.
    usual: tuple[str, list[Value] | str]
    budget: tuple[str, float]
    # Settings that change what a score means, so that runs are ranked only against those with the same.
    problem: tuple[str, ...] = ()
    # The changes that turn a search into blind sampling.
    baseline: Mapping[str, Value] = field(default_factory=dict)
    # What a simulation's `score` is.
    measure: str = "score"
    # What a search's `score` is called in charts and sentences.
    score_name: str = "score"
    # Settings that a study has unless it says otherwise.
    fair: Mapping[str, Value] = field(default_factory=dict)


_OPTIMIZERS: tuple[str, list[Value]] = "optimizer", ["ga", "pso", "aco", "cma"]
_RANDOM, _BLIND = {"optimizer": "random"}, {"blind": True}
_WORLD = ("physics", "shade", "sunlight", "water", "rocks", "cycles")
_COLUMNS = ("data", "column", "inputs", "ignore")

SUBJECTS = {
    "flock": Subject(("alignment", "0 to 0.2 in 6"), ("steps", 300), measure="order"),
    "foraging": Subject(("scouts", "0 to 0.4 in 5"), ("steps", 2000), ("scene",), measure="food"),
    "tsp": Subject(
        ("solver", ["eax", "lk", "mmas", "ants"]),
        ("seconds", 0.25),
        ("map", "cities", "aspect", "route", "home"),
        {"solver": "random"},
        score_name="length",
    ),
    "life": Subject(("rule", ["B3/S23", "B36/S23", "B3/S238"]), ("steps", 1000), measure="population"),
    "elementary": Subject(("rule", [30, 54, 90, 110]), ("steps", 199), measure="population"),
    "multiverse": Subject(("size", [50, 100, 200]), ("steps", 100), measure="change"),
    "universe": Subject(("size", [50, 100, 200]), ("steps", 300), measure="change"),
    "rules": Subject(("mutation", ["nudge", "swap"]), ("evaluations", 200), baseline=_BLIND),
    "plant": Subject(("shade", ["none", "half", "gap", "low"]), ("steps", 100)),
    "garden": Subject(_OPTIMIZERS, ("evaluations", 25_000), (*_WORLD, "goal"), _RANDOM),
    "nursery": Subject(("shade", ["none", "half", "gap", "low"]), ("steps", 100), measure="cells"),
    "formula": Subject(
        ("method", ["fit", "book"]),
        ("seconds", 0.5),
        (*_COLUMNS, "held_out", "summed"),
        {"method": "book", **_BLIND},
        score_name="error",
    ),
    "trail": Subject(
        ("selection", ["tournament", "truncation", "roulette"]),
        ("evaluations", 50_000),
        ("moves",),
        _BLIND,
        score_name="food eaten",
    ),
    "trading": Subject(
        ("population", [100, 500]),
        ("evaluations", 20_000),
        ("market", "market_number", "evaluation_days", "cost", "strict", "first", "last"),
        _BLIND,
    ),
    "cloud": Subject(
        ("crossover", "0 to 1 in 3"),
        ("evaluations", 2000),
        ("words", "skip", "common", "largest", "smallest", "shapes", "penalty", "gather"),
        _BLIND,
    ),
    "mosaic": Subject(
        ("guided", [True, False]), ("steps", 100), ("medium", "grid", "detail"), _BLIND, score_name="error"
    ),
    "train": Subject(
        _OPTIMIZERS,
        ("evaluations", 20_000),
        (*_COLUMNS, "task", "encoding", "objective", "folds", "protocol", "order"),
        _RANDOM,
    ),
    # Some methods are drawn to the centre, where the standard functions have their optima.
    "optimize": Subject(
        _OPTIMIZERS,
        ("evaluations", 20_000),
        ("function", "formula", "bounds", "maximise", "dimensions", "shift"),
        _RANDOM,
        fair={"shift": "always"},
    ),
    "lesson": Subject(("flip", "0 to 0.1 in 5"), ("steps", 100), ("topic",), measure=""),
}
