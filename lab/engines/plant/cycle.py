"""One cycle of a plant's life: light, water and growth.

The author's rules turn on exact comparisons, so every sum here keeps his order. The speed comes from visiting only
living cells, which each row lists as the bits of one number, and from letting a whole row choose at once.
"""

import math
from typing import NamedTuple

from lab.core.arrays import Floats, Ints
from lab.core.machine.bits import leading_zeros, trailing_zeros
from lab.core.machine.kernels import lean, subroutine
from lab.engines.plant.world import HORIZON, ROWS, WIDE, Ground

# Rows and columns count from 1 here.
LAST_AIR = HORIZON
LEAST, SPROUTS, _REACH, HARDENING = 0.1, 0.25, 0.9, 0.8
_STRETCH = 8
_WOOD, _STAY_LEAF, _GROW_A, _GROW_B = 0, 4, 8, 12
# A neighbour's distance from the templates for growth, and which it is, from 0 to 8 in reading order.
Choice = tuple[float, int]


class Plant(NamedTuple):
    """Five flat grids, the living cells of each row, and room to work in."""

    leaf: Floats
    energy: Floats
    food: Floats
    sun: Floats
    water: Floats
    alive: Ints
    marked: Ints
    open: Ints
    beam: Floats
    before: Floats
    choices: Ints


class Span(NamedTuple):
    """The rows and columns to visit, each from the first to one past the last."""

    top: int
    bottom: int
    left: int
    right: int


@lean
def cell(row: int, column: int) -> int:
    """The mask proves to the compiler that no neighbour's index is negative, which spares a test at each."""
    return ((row - 1) * WIDE + column - 1 & 8191) + 2 * WIDE + 2


@lean
def first(bits: int) -> int:
    return int(trailing_zeros(bits)) & 63


@lean
def span_of(alive: Ints, top: int, bottom: int) -> Span:
    """The living cells, which lie between these rows, and their neighbours."""
    columns, highest, lowest = 0, LAST_AIR, LAST_AIR + 1
    for row in range(top, bottom):
        if alive[row]:
            columns, highest, lowest = columns | alive[row], min(highest, row), max(lowest, row)
    left, right = first(columns) - 1, 65 - int(leading_zeros(columns))
    return Span(max(highest - 1, 1), min(lowest + 2, ROWS + 1), max(left, 1), min(right, WIDE - 1))


@lean
def most(grid: Floats, middle: int) -> float:
    return float(max(max(grid[middle - 1], grid[middle]), grid[middle + 1]))


@lean
def fill(beam: Floats, span: Span, value: float) -> None:
    for column in range(span.left, span.right):
        beam[column & 63] = value


@lean
def reach_row(arriving: Floats, supply: Floats, beam: Floats, row: int, span: Span) -> None:
    start, left = cell(row, span.left), span.left & 63
    for along in range(span.right - span.left):
        arriving[start + along] = beam[left + along] * supply[start + along]


@subroutine
def shine(plant: Plant, ground: Ground, span: Span) -> None:
    leaf, energy, beam = plant.leaf, plant.energy, plant.beam
    fill(beam, span, 1.0)
    for row in range(span.top, span.bottom):
        if row <= LAST_AIR + 1:
            reach_row(plant.sun, ground.sun, beam, row, span)
        bits = plant.alive[row]
        while bits:
            column, bits = first(bits), bits & bits - 1
            at = cell(row, column)
            energy[at] = max(max(LEAST, plant.sun[at] * leaf[at]), most(energy, at - WIDE) * (1 - leaf[at]))
            beam[column] *= 0.1 * leaf[at]


@subroutine
def drink(plant: Plant, ground: Ground, span: Span) -> tuple[float, float]:
    """Returns the roots' nourishment and the leafiness above ground, each in all."""
    leaf, food, flow, roots, leaves = plant.leaf, plant.food, plant.beam, 0.0, 0.0
    fill(flow, span, 1.0)
    for row in range(span.bottom - 1, span.top - 1, -1):
        if row >= LAST_AIR:
            reach_row(plant.water, ground.water, flow, row, span)
        bits = plant.alive[row]
        while bits:
            column, bits = first(bits), bits & bits - 1
            at = cell(row, column)
            # Energy, not nourishment: a slip of the author's that his sample plant depends on.
            food[at] = max(max(LEAST, plant.water[at] * leaf[at]), most(plant.energy, at + WIDE) * (1 - leaf[at]))
            if row > LAST_AIR:
                flow[column] *= 0.1
                roots += food[at]
            else:
                leaves += leaf[at]
    return roots, leaves


@lean
def _squared(seen: tuple[float, float, float, float], dna: Floats, template: int) -> float:
    a, b = seen[0] - dna[template], seen[1] - dna[template + 1]
    c, d = seen[2] - dna[template + 2], seen[3] - dna[template + 3]
    return float(a * a + b * b + c * c + d * d)


@lean
def _nearer(square: float, other: float) -> bool:
    """Whether the first has the smaller root. Only squares that all but tie can have the same."""
    if square < other and square > other * (1 - 1e-14):
        return math.sqrt(square) < math.sqrt(other)
    return square < other


@lean
def _leaf(plant: Plant, at: int, column: int, down: int, across: int, is_late: bool) -> float:
    """What a cell sees at its turn. If the row has hardened since, those to its right are read as they were."""
    is_ahead = is_late and down == 0 and across > 0
    return float(plant.before[column + across] if is_ahead else plant.leaf[at + down * WIDE + across])


@lean
def _describe(
    plant: Plant, at: int, row: int, column: int, down: int, across: int, living: bool, is_late: bool
) -> tuple[float, float, float, float]:
    """The cell so far from the one at `at`, whose turn it is."""
    crowding = _leaf(plant, at, column, down - 1, across - 1, is_late)
    crowding += _leaf(plant, at, column, down - 1, across, is_late)
    crowding += _leaf(plant, at, column, down - 1, across + 1, is_late)
    crowding += _leaf(plant, at, column, down, across - 1, is_late)
    crowding += _leaf(plant, at, column, down, across + 1, is_late)
    crowding += _leaf(plant, at, column, down + 1, across - 1, is_late)
    crowding += _leaf(plant, at, column, down + 1, across, is_late)
    crowding += _leaf(plant, at, column, down + 1, across + 1, is_late)
    there, height = at + down * WIDE + across, (ROWS - row - down) * (1 / ROWS) if living else 0.0
    sun, water = plant.sun[there], plant.water[there]
    return height, sun if row + down <= LAST_AIR else water, crowding / 8, plant.food[there]


@lean
def distances(plant: Plant, dna: Floats, row: int, column: int, living: bool) -> tuple[float, float, float]:
    """Squared: to wood, to staying a leaf, and to the nearer template for growth."""
    seen = _describe(plant, cell(row, column), row, column, 0, 0, living, False)
    growth = min(_squared(seen, dna, _GROW_A), _squared(seen, dna, _GROW_B))
    return _squared(seen, dna, _WOOD), _squared(seen, dna, _STAY_LEAF), growth


@lean
def _neighbours(alive: Ints, row: int, column: int) -> int:
    count, shift = -1, column - 1
    for near in (alive[row - 1], alive[row], alive[row + 1]):
        count += 0xE994 >> 2 * (near >> shift & 7) & 3  # a table of the bits set in 0 to 7
    return count


@lean
def _weigh(
    plant: Plant, dna: Floats, at: int, row: int, column: int, down: int, across: int, living: bool, best: Choice
) -> Choice:
    seen = _describe(plant, at, row, column, down, across, living, True)
    one, other = _squared(seen, dna, _GROW_A), _squared(seen, dna, _GROW_B)
    distance, is_open = math.sqrt(one if one < other else other), plant.open[row + down] >> column + across & 1
    wins = (is_open != 0) & (distance > 0) & (distance < best[0])
    return distance if wins else best[0], 4 + 3 * down + across if wins else best[1]


@lean
def _choose(plant: Plant, dna: Floats, row: int, left: int, count: int, living: bool) -> None:
    """For a stretch of a row, the neighbour that each would grow into, or -1. With no branch or inner loop, this
    becomes vector code. The order settles ties."""
    start, left = cell(row, left), (left - 1 & 63) + 1
    for along in range(count):
        at, column = start + along, left + along
        best = _weigh(plant, dna, at, row, column, -1, 0, living, (math.inf, -1))
        best = _weigh(plant, dna, at, row, column, 1, 0, living, best)
        best = _weigh(plant, dna, at, row, column, 0, -1, living, best)
        best = _weigh(plant, dna, at, row, column, 0, 1, living, best)
        best = _weigh(plant, dna, at, row, column, -1, -1, living, best)
        best = _weigh(plant, dna, at, row, column, 1, 1, living, best)
        best = _weigh(plant, dna, at, row, column, -1, 1, living, best)
        best = _weigh(plant, dna, at, row, column, 1, -1, living, best)
        plant.choices[column] = best[1] if best[0] <= _REACH else -1


@lean
def _harden(plant: Plant, dna: Floats, row: int, living: bool) -> int:
    """Returns the cells of the row that may sprout."""
    bits, ready = plant.alive[row], 0
    while bits:
        column, bits = first(bits), bits & bits - 1
        at = cell(row, column)
        if row <= LAST_AIR:
            plant.before[column] = plant.leaf[at]
            wood, stay, _ = distances(plant, dna, row, column, living)
            if _nearer(wood, stay):
                plant.leaf[at] *= HARDENING
            ready |= int(min(plant.energy[at], plant.food[at]) > SPROUTS) << column
        else:
            ready |= int(_neighbours(plant.alive, row, column) < 4) << column
    return ready


@lean
def _mark(plant: Plant, dna: Floats, row: int, ready: int, living: bool) -> None:
    chosen_to = 0
    while ready:
        column, ready = first(ready), ready & ready - 1
        if column >= chosen_to:
            count = _STRETCH if ready >> column & (1 << _STRETCH) - 1 else 1
            _choose(plant, dna, row, column, count, living)
            chosen_to = column + count
        if plant.choices[column] >= 0:
            down, across = divmod(plant.choices[column], 3)
            plant.marked[row + down - 1] |= 1 << column + across - 1


@subroutine
def sprout(plant: Plant, dna: Floats, span: Span, living: bool) -> None:
    """Harden, and grow into cells that are `open`."""
    for row in range(span.top, span.bottom):
        has_room = (plant.open[row - 1] | plant.open[row] | plant.open[row + 1]) != 0
        if plant.alive[row] and (has_room or row <= LAST_AIR):
            plant.before[:] = 0.0
            ready = _harden(plant, dna, row, living)
            if has_room:
                _mark(plant, dna, row, ready, living)
    for row in range(span.top, span.bottom):
        bits, plant.marked[row] = plant.marked[row], 0
        plant.alive[row] |= bits
        while bits:
            at, bits = cell(row, first(bits)), bits & bits - 1
            plant.leaf[at], plant.energy[at], plant.food[at] = row <= LAST_AIR, 1.0, 1.0


@lean
def open_zone(plant: Plant, ground: Ground, span: Span, ratio: float, balance: float) -> None:
    """A plant that is short of roots grows only roots, and one that has plenty only shoots."""
    for row in range(span.top, span.bottom):
        plant.open[row] = ground.free[row] if (ratio > balance if row <= LAST_AIR else ratio < balance) else 0


@lean
def authors_cycle(plant: Plant, dna: Floats, ground: Ground, span: Span) -> tuple[float, float]:
    shine(plant, ground, span)
    roots, leaves = drink(plant, ground, span)
    if leaves != 0:
        open_zone(plant, ground, span, roots / leaves, 0.5)
        sprout(plant, dna, span, False)
    return roots, leaves
