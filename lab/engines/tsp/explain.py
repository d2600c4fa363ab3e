"""One act of a solver, such as a crossover or an ant's walk, told in stages. It is made from the present state."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import singledispatch

import numpy as np

from lab.core.arrays import Flags, Indices, Indices2, Ints, Ints2
from lab.core.numbers import short_number
from lab.core.settings import CodeName
from lab.core.threads import finish
from lab.engines.tsp import assembly, moves, union
from lab.engines.tsp.building import NO_LIMIT, greedy_edge
from lab.engines.tsp.distances import tour_length
from lab.engines.tsp.painting import Mark, legs_of
from lab.engines.tsp.solvers.assembling import Assembly, Automatic
from lab.engines.tsp.solvers.base import Solver
from lab.engines.tsp.solvers.colonies import AntSystem
from lab.engines.tsp.solvers.genetic import Mix, Splice
from lab.engines.tsp.solvers.single import Greedy, LinKernighan, LocalSearch, Nearest, RandomTours
from lab.search.generations import plan
from lab.search.permutations import vary_orders
from lab.search.selection import Mating

_MOST_CITIES, _SINGLE_LEGS, _SPELT_OUT, _ODDS_SHOWN = 3000, 12, 26, 4


@dataclass(frozen=True)
class Stage:
    """`lines` are text and the name of its colour. `cities` are to be pointed out."""

    title: str
    lines: list[tuple[str, str]] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    cities: list[int] = field(default_factory=list)


def explain(solver: Solver) -> list[Stage]:
    if not 4 <= len(solver.terrain.problem) <= _MOST_CITIES:
        return [Stage(f"Only maps of 4 to {_MOST_CITIES:,} cities are explained")]
    if not solver.state.age:
        return [Stage("Take a step first (Space), so that there is something to explain")]
    return list(_stages(solver))


@singledispatch
def _stages(solver: Solver) -> Iterator[Stage]:
    raise NotImplementedError


def _length(solver: Solver, tour: Indices) -> str:
    length = solver.terrain.length(solver.terrain.untwinned(tour[None])[0])
    return short_number(length) if length < np.inf else "not allowed"


def _mark(solver: Solver, legs: Ints2, ink: str, weight: float = 1.0, opacity: float = 1.0) -> Mark:
    """A twin is drawn as its city."""
    return Mark(legs % solver.terrain.land.size, ink, weight, opacity)


def _among(legs: Ints2, *tours: Indices) -> Flags:
    def codes(pairs: Ints2) -> Ints:
        numbers: Ints = pairs.min(axis=1) * len(tours[0]) + pairs.max(axis=1)
        return numbers

    found: Flags = np.isin(codes(legs), codes(np.vstack([legs_of(tour) for tour in tours])))
    return found


def _counts(total: int) -> list[int]:
    """The first few legs one at a time, and then the rest in tenths."""
    return sorted({*range(1, min(total, _SINGLE_LEGS) + 1), *range(_SINGLE_LEGS, total, max(1, total // 10)), total})


def _leg_by_leg(solver: Solver, legs: Ints2, rule: str, under: list[Mark], parents: Indices2 | None) -> Iterator[Stage]:
    new = np.zeros(len(legs), bool) if parents is None else ~_among(legs, *parents)
    for count in _counts(len(legs)):
        lines = [(rule if count < len(legs) else "The last leg closes the tour.", "text")]
        if new[:count].any():
            lines.append((f"{new[:count].sum()} of the legs are in neither parent", "pink"))
        marks = [Mark(legs[:count][~new[:count]], "green", 1.8), Mark(legs[:count][new[:count]], "pink", 1.8)]
        yield Stage(f"Leg {count} of {len(legs)}", lines, under + marks, legs[count - 1].tolist())


@_stages.register
def _nearest(solver: Nearest) -> Iterator[Stage]:
    return _leg_by_leg(solver, legs_of(solver.state.tours[0]), "Go to the nearest city not yet visited.", [], None)


@_stages.register
def _blind(solver: RandomTours) -> Iterator[Stage]:
    return _leg_by_leg(solver, legs_of(solver.state.tours[0]), "Go to any city not yet visited, by lot.", [], None)


_SHORTEST_EDGE = "that gives no city a third, and closes no loop."


@_stages.register
def _greedy(solver: Greedy) -> Iterator[Stage]:
    _, edges = finish(greedy_edge(solver.land, finish(solver.terrain.neighbours(solver.land)).nearest))
    return _leg_by_leg(solver, edges.astype(np.int64), f"Take the shortest leg {_SHORTEST_EDGE}", [], None)


def _genes(solver: Solver, tour: Indices, shown: slice = slice(None)) -> list[str]:
    """The genome as text, if it fits on a line."""
    words = ["·"] * len(tour)
    words[shown] = [str(city + 1) for city in tour[shown].tolist()]
    return [" ".join(words[len(solver.terrain.anchors) :])] if len(tour) <= _SPELT_OUT else []


def _parents(solver: Solver, a: Indices, b: Indices, *, spelt: bool = False) -> Iterator[Stage]:
    for name, tour, ink in (("A", a, "blue"), ("B", b, "orange")):
        lines = [(text, ink) for text in [f"Length: {_length(solver, tour)}", *_genes(solver, tour) * spelt]]
        yield Stage(f"Parent {name}", lines, [_mark(solver, legs_of(tour), ink)])


def _both(solver: Solver, a: Indices, b: Indices, opacity: float = 1.0) -> list[Mark]:
    return [_mark(solver, legs_of(b), "orange", 2.4, 0.8 * opacity), _mark(solver, legs_of(a), "blue", 1, opacity)]


def _outcome(solver: Solver, title: str, tour: Indices, *lines: str) -> Stage:
    said = [(text, "green") for text in (f"Length: {_length(solver, tour)}", *lines)]
    return Stage(title, said, [_mark(solver, legs_of(tour), "green", 1.5)])


def _exchange(solver: Solver, title: str, before: Indices, after: Indices) -> Stage:
    old, new = legs_of(before), legs_of(after)
    kept, added = _among(old, after), new[~_among(new, before)]
    lines = [(f"{(~kept).sum()} legs go", "red"), (f"{len(added)} legs come", "green")]
    lines.append((f"Length: from {_length(solver, before)} to {_length(solver, after)}", "text"))
    marks = [_mark(solver, old[kept], "blue", 1, 0.6), _mark(solver, old[~kept], "red", 1, 1)]
    return Stage(title, lines, [*marks, _mark(solver, added, "green", 2.4)])


@_stages.register
def _spliced(solver: Splice) -> Iterator[Stage]:
    if isinstance(crossing := solver.settings.crossing, CodeName):
        yield Stage(
            "Your own crossover", [(f"{crossing.name} makes the children, so there is nothing to show.", "text")], []
        )
        return
    tours, recipe = solver.state.tours, solver.recipe._replace(mutation=0.0)
    births = plan(solver.state.lengths, 1, solver.breeding._replace(mating=Mating(1.0)), solver.key)
    children, picks = np.empty_like(tours[:1]), np.empty((1, 2), np.int64)
    vary_orders(tours, births, recipe, ~solver.key, children, picks)
    (_, a, b), (first, last), child = births[0].tolist(), picks[0].tolist(), children[0]
    yield from _parents(solver, tours[a], tours[b], spelt=True)
    pick = Mark(legs_of(child[first : last + 1], closed=False), "blue", 2.4)
    said = [
        f"The {last + 1 - first} cities of one stretch keep their places.",
        *_genes(solver, child, slice(first, last + 1)),
    ]
    yield Stage(
        "The child takes a pick from A",
        [(text, "blue") for text in said],
        [Mark(legs_of(tours[a]), "blue", 1, 0.3), pick],
    )
    reading = "from the pick's first position on" if recipe.ordered else "from its start"
    lines = [
        (text, "orange") for text in [f"The other cities come in B's order, read {reading}.", *_genes(solver, child)]
    ]
    legs = legs_of(child)
    new = legs[~_among(legs, tours[a], tours[b])]
    lines.append((f"That makes {len(new)} legs that are in neither parent.", "pink"))
    yield Stage("B fills the gaps, left to right", lines, [Mark(legs, "orange", 1.5), Mark(new, "pink", 1.6), pick])
    yield _outcome(solver, "The child", child)


@_stages.register
def _united(solver: Mix) -> Iterator[Stage]:
    land, tours, couples = solver.land, solver.state.tours, solver.couples()
    unlike = [~_among(legs_of(tours[a]), tours[b]) for a, b in couples[:20]]
    couple = couples[np.argmax(np.sum(unlike, axis=1))]
    near, (a, b) = finish(solver.terrain.neighbours(land)).nearest, tours[couple]
    yield from _parents(solver, a, b)
    shared = f"They share {_among(legs_of(a), b).sum()} of their {len(a)} legs."
    yield Stage("The union graph: every leg of either", [(shared, "text")], _both(solver, a, b))
    children = finish(solver.cross(near, couple[None]))
    if solver.by_nearest:
        choice = "Draw one of the parents' legs" if solver.settings.stochastic else "Take the parents' shortest leg"
        legs, rule = legs_of(children[0]), f"{choice} to a new city or, if there is none, go to the nearest."
    else:
        edges = finish(greedy_edge(land, near, union.union_graph(land, tours, *couple.tolist()), solver.quota))[1]
        legs, rule = edges.astype(np.int64), f"Take the shortest leg, at first of the parents', {_SHORTEST_EDGE}"
    yield from _leg_by_leg(solver, legs, rule, _both(solver, a, b, 0.3), tours[couple])
    if solver.settings.mutate != "none":
        born = children[0].copy()
        list(solver.mutate(near, children))
        yield _exchange(solver, "Mutation reverses stretches", born, children[0])
    yield _outcome(solver, "The child", children[0])


@_stages.register
def _moved(solver: LocalSearch) -> Iterator[Stage]:
    land, before = solver.land, solver.state.tours[0]
    near, after = finish(solver.terrain.neighbours(land)).candidates, before.copy()
    moves.improve(land, near, after, np.append(solver.state.waiting, before), solver.depth, 1, NO_LIMIT, 0, 0)
    title = "One move"
    for attempt in range(2000 * isinstance(solver, LinKernighan)):
        if tour_length(land, after) < tour_length(land, before) - land.grain:
            break
        title, after = "A random kick, and the moves that mend it", before.copy()
        moves.improve(land, near, after, before[:0], solver.depth, NO_LIMIT, NO_LIMIT, 1, attempt)
    yield Stage("The tour", [(f"Length: {_length(solver, before)}", "blue")], [_mark(solver, legs_of(before), "blue")])
    if tour_length(land, after) < tour_length(land, before) - land.grain:
        yield _exchange(solver, title, before, after)
        yield _outcome(solver, "The new tour", after)
    else:
        yield _outcome(solver, "No move was found that shortens it", before)


@_stages.register
def _automatic(solver: Automatic) -> Iterator[Stage]:
    return _moved(solver) if solver.is_kicking else _assembled(solver)


@_stages.register
def _assembled(solver: Assembly) -> Iterator[Stage]:
    land, tours = solver.land, solver.state.tours
    near, herd = finish(solver.terrain.neighbours(land)).candidates, assembly.gather(tours, solver.state.lengths)
    couples = legs_of(solver.rng().permutation(len(tours)))[:30].tolist()
    crossings = [(a, b, *assembly.one_crossing(land, near, herd, a, b, solver.key)) for a, b in couples]
    first, second, cycle, joins = max(crossings, key=lambda each: (len(each[3]) == 4, min(len(each[2]), 12)))
    if not len(cycle):
        yield Stage("These tours have settled: no crossing gains. Step on to the next round.")
        return
    a, b = tours[first], tours[second]
    yield from _parents(solver, a, b)
    differing = f"They differ in {(~_among(legs_of(a), b)).sum()} legs."
    yield Stage("Both parents", [(differing, "text")], _both(solver, a, b))
    dropped, added = legs_of(cycle)[::2], legs_of(cycle)[1::2]
    lines = [(f"{len(dropped)} legs of A", "blue"), (f"{len(added)} legs of B", "orange")]
    marks = [*_both(solver, a, b, 0.2), _mark(solver, dropped, "blue", 2.6), _mark(solver, added, "orange", 2.6)]
    yield Stage("A cycle that alternates between them", lines, marks)
    legs = _exchanged(legs_of(a), cycle)
    loops = f"That leaves {len(joins) // 4 + 1} separate loops." if len(joins) else "It is still one tour."
    marks = [_mark(solver, legs, "blue"), _mark(solver, added, "orange", 2.6)]
    yield Stage("A takes the cycle's legs from B, and drops its own", [(loops, "text")], marks)
    for join in joins.reshape(-1, 4):
        legs = _exchanged(legs, join)
        marks = [
            _mark(solver, legs, "blue"),
            _mark(solver, legs_of(join)[::2], "red"),
            _mark(solver, legs_of(join)[1::2], "green", 2.6),
        ]
        yield Stage(
            "The smallest loop is joined on where that is cheapest",
            [("2 legs go", "red"), ("2 legs come", "green")],
            marks,
        )
    gain = (
        solver.state.lengths[first]
        - sum(tour_length(land, leg.astype(np.int32)) - land.offset for leg in legs) / 2
        - land.offset
    )
    yield Stage(
        "The child", [(f"Shorter than A by {short_number(gain)}", "green")], [_mark(solver, legs, "green", 1.5)]
    )


def _exchanged(legs: Ints2, cycle: Indices) -> Ints2:
    dropped = {frozenset(leg) for leg in legs_of(cycle)[::2].tolist()}
    return np.vstack([legs[[frozenset(leg) not in dropped for leg in legs.tolist()]], legs_of(cycle)[1::2]])


@_stages.register
def _walked(solver: AntSystem) -> Iterator[Stage]:
    terrain, settings, pheromone, rng = solver.terrain, solver.settings, solver.state.pheromone, solver.rng()
    problem, path = terrain.problem, [terrain.home if terrain.home >= 0 else int(rng.integers(len(terrain.problem)))]
    told = _counts(len(problem) - 1)
    while len(path) < len(problem):
        odds = terrain.colony.odds(here := path[-1], pheromone, settings.alpha, settings.beta)[: len(problem)] + 1e-300
        odds[path] = 0
        odds /= odds.sum()
        chosen = int(rng.choice(len(odds), p=odds))
        if len(path) in told:
            likely = [city for city in (-odds).argsort()[:_ODDS_SHOWN].tolist() if odds[city] >= 0.005]
            if chosen not in likely:
                likely.append(chosen)
            lines = []
            for city in likely:
                away, drawn = (
                    short_number(terrain.legs(np.array([here, city]))[0]),
                    "  (drawn)" if city == chosen else "",
                )
                text = f"{odds[city]:.0%} {problem.name(city)}: {away} away, pheromone {pheromone[here, city]:.2g}"
                lines.append((text + drawn, "green" if drawn else "text"))
            options = Mark(np.array([[here, city] for city in likely]), "green", 0.6 + 4 * odds[likely])
            marks = [Mark(legs_of(np.array(path), closed=False), "pink", 1.3), options]
            yield Stage(f"Move {len(path)}: the ant is at {problem.name(here)}", lines, marks, [here, *likely])
        path.append(chosen)
    yield _outcome(
        solver, "The ant's tour", terrain.tour(np.array(path)), "The shorter it is, the more pheromone it lays."
    )
