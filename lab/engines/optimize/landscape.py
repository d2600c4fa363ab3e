"""A function to search, seen through coordinates that run from -1 to 1."""

import re
from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.errors import LabError, excerpt
from lab.core.streams import generator
from lab.core.threads import finish, sliced
from lab.engines.optimize import standard
from lab.engines.optimize.programs import Program
from lab.engines.optimize.settings import MAX_DIMENSIONS, OptimizeSettings
from lab.formats.formulas import REDUCTIONS, evaluate, parse_formula
from lab.search.generations import Scorer
from lab.search.space import Space
from lab.usercode.code import Code

_SHIFT, _MAX_BOUND = (0.15, 0.38), 1e100
_BOUND = re.compile(r"(\S+?)\s*(?::|\.\.|\sto\s)\s*(\S+?)\s*(whole|category)?")
_SLICED_NUMBERS = 200_000


@dataclass(frozen=True, eq=False)
class Landscape:
    """`score` minimises. `relief` gives it over the first two axes, for a map, if that is cheap enough."""

    title: str
    space: Space
    low: Floats
    high: Floats
    score: Scorer
    relief: Callable[[Floats2], Floats] | None = None
    optimum: Floats | None = None

    def real(self, vectors: Floats2) -> Floats2:
        return self.space.real(vectors)


def standard_landscape(name: str, settings: OptimizeSettings, seed: int) -> Landscape:
    kind, function, count = list(standard.FUNCTIONS).index(name), standard.FUNCTIONS[name], settings.dimensions
    # Schwefel's optimum is far out already, and beyond its bounds lie deeper ones.
    is_shifted = name != "schwefel" and settings.shift in ("always", "races" if settings.optimizer == "race" else "")
    rng = generator(seed, 99)
    shift = rng.uniform(*_SHIFT, count) * rng.choice([-1, 1], count) * function.bound * is_shifted
    cost = count * (20.0 if name in ("griewank", "schwefel") else 2.0)

    def score(vectors: Floats2) -> Generator[None, None, Floats]:
        scores = np.empty(len(vectors))
        yield from sliced(standard.evaluate, len(vectors), cost, kind, vectors, function.bound, shift, scores)
        return scores

    def relief(plane: Floats2) -> Floats:
        return finish(score(np.ascontiguousarray(plane[:, :count])))

    high, optimum = np.full(count, function.bound), (np.resize(function.optimum, count) + shift) / function.bound
    space = Space(count, bounded=True, cost=cost, low=-high, high=high)
    return Landscape(function.title, space, -high, high, score, relief, optimum)


def _bounds(text: str, count: int, *, named: bool) -> tuple[Floats, Floats, Ints]:
    rows = []
    for part in filter(None, map(str.strip, re.split("[,;]", text.lower().replace("\u2212", "-")))):
        try:
            *ends, kind = found.groups() if (found := _BOUND.fullmatch(part)) else ("", "", None)
            low, high = map(float, ends)
        except ValueError:
            raise LabError(f"Give bounds as low:high, such as -5:5 or 1:9 whole, not as {excerpt(part)}.") from None
        if not -_MAX_BOUND <= low < high <= _MAX_BOUND:
            raise LabError(f"In the bounds {excerpt(part)}, the low must be below the high, and both within 1e100.")
        if kind and (low % 1 or high % 1 or high - low > 1e9):
            raise LabError(f"The bounds {excerpt(part)} must be whole numbers, at most a billion apart.")
        rows.append((low, high, (high - low + 1) * {None: 0, "whole": 1, "category": -1}[kind]))
    if not 0 < len(rows) <= MAX_DIMENSIONS or (named and len(rows) not in (1, count)):
        raise LabError(f"Give one pair of bounds, or one for each of the {count:,} variables, not {len(rows):,}.")
    lows, highs, levels = np.array(rows * count if len(rows) == 1 else rows).T
    return lows.copy(), highs.copy(), levels.astype(np.int64)[: len(levels) if levels.any() else 0]


def _own_landscape(
    title: str,
    settings: OptimizeSettings,
    bounds: tuple[Floats, Floats, Ints],
    values: Scorer,
    cost: float,
    *,
    mapped: bool,
) -> Landscape:
    low, high, levels = bounds
    space = Space(len(low), True, settings.maximise, levels, cost, low, high)

    def score(vectors: Floats2) -> Generator[None, None, Floats]:
        scores = yield from values(space.real(vectors))
        return -scores if settings.maximise else scores

    def relief(plane: Floats2) -> Floats:
        return finish(score(np.pad(plane, ((0, 0), (0, len(low))))[:, : len(low)]))

    return Landscape(title, space, low, high, score, relief if mapped else None)


def formula_landscape(settings: OptimizeSettings) -> Landscape:
    if not settings.formula.strip():
        raise LabError("The formula is empty. Give one to search, such as x^2 + sin(y).")
    tree = parse_formula(settings.formula)
    symbols = [node.symbol for node in tree.walk()]
    names = {
        symbol for symbol in symbols if isinstance(symbol, str) and re.fullmatch(r"[xyz]|x_?[1-9][0-9]{0,3}", symbol)
    }
    axes = {name: "xyz".index(name) if len(name) == 1 else int(name.lstrip("x_")) - 1 for name in names}
    is_open_ended, named = any(symbol in REDUCTIONS for symbol in symbols), max(axes.values(), default=0) + 1
    if named > MAX_DIMENSIONS:
        raise LabError(f"A formula can have up to {MAX_DIMENSIONS:,} variables.")
    bounds = _bounds(
        settings.bounds, max(named, settings.dimensions * is_open_ended), named=not is_open_ended or named > 1
    )
    count = len(bounds[0])

    def values(points: Floats2) -> Generator[None, None, Floats]:
        scores, rows = np.empty(len(points)), max(1, 10 * _SLICED_NUMBERS // (count * len(symbols)))
        for start in range(0, len(points), rows):
            batch = points[start : start + rows]
            variables = {name: batch[:, axis, None] for name, axis in ({"x": 0} | axes).items()} | {"n": float(count)}
            with np.errstate(all="ignore"):
                answer = evaluate(tree, variables, {"x": batch, "i": np.arange(1.0, count + 1)})
            scores[start : start + rows] = np.broadcast_to(answer, (len(batch), 1))[:, 0]
            yield
        return scores

    return _own_landscape(settings.formula, settings, bounds, values, 5.0 * count * len(symbols), mapped=count <= 50)


def program_landscape(name: str, find: Callable[[], Code], settings: OptimizeSettings) -> Landscape:
    """`find` is asked only when a point is to be scored, so a saved run opens without its function."""
    programs: list[Program] = []

    def values(points: Floats2) -> Generator[None, None, Floats]:
        if not programs:
            programs.append(Program(find(), vectorised=settings.vectorised))
        return programs[0](points)

    # It spreads itself over the cores, so islands need not.
    return _own_landscape(
        name, settings, _bounds(settings.bounds, settings.dimensions, named=False), values, 0.0, mapped=False
    )
