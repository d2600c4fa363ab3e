"""The one place where cells meet the rule: a block of 64 x 64 cells gives its central tile up to 16 generations on.

Nothing moves faster than a cell a generation, so the 16 cells around a tile decide that much of its future. Both
algorithms are built on this. A kernel works on a bench: one int64 array with the rule, and slots for blocks.
"""

from functools import lru_cache
from itertools import product

import numpy as np

from lab.core.arrays import Ints
from lab.core.machine.blocks import ROWS, Block, gate, load, north, south, store, store_middle, weave
from lab.core.machine.circuits import circuit, run_circuit
from lab.core.machine.kernels import lean, subroutine
from lab.core.machine.lanes import aligned_zeros
from lab.formats.life.cells import SIDE, Tiles
from lab.formats.life.rules import Rule, read_rule

LONGEST_STRIDE = 16
_CONWAY, _COUNTING, _ARRANGING = range(3)
_KIND, _STATES, _CIRCUIT = range(3)
# Slots, by position. A caller fills `PLANES` with a block for each plane, and `INSIDE` if it says `is_fenced`.
INSIDE, _INPUTS, PLANES = ROWS, 2 * ROWS, 11 * ROWS

_odd, _carry = gate(0b10010110), gate(0b10110010)
# The shortest circuit from the sums to Conway's rule, found by exhaustive search.
_exactly_one, _could_live, _either_and = gate(0b00010110), gate(0b00101001), gate(0b10101000)


@lru_cache(maxsize=16)
def _prepared(rule: Rule) -> tuple[int, tuple[bool, ...]]:
    """The kind of rule, and its table for the inputs that `_decide` gives that kind."""
    halves = rule.birth, rule.survival
    counts = [{ring.bit_count() for ring in half} for half in halves]
    if any((ring.bit_count() in counts[own]) != (ring in halves[own]) for own in (0, 1) for ring in range(256)):
        return _ARRANGING, tuple(ring in half for ring in range(256) for half in halves)
    sums = product((0, 1), repeat=5)
    table = tuple(4 * fours + 2 * (a + b) + ones - own in counts[own] for fours, a, b, ones, own in sums)
    return _CONWAY if rule.spelling == read_rule("Life").spelling else _COUNTING, table


def new_bench(rule: Rule) -> Ints:
    """Each thread needs its own."""
    (kind, table), bench = _prepared(rule), aligned_zeros(PLANES + rule.planes * ROWS).view(np.int64)
    bench[:3] = kind, rule.states, 0 if kind == _CONWAY else circuit(table)
    return bench


def block_cost(rule: Rule, generations: int) -> int:
    """Roughly, in nanoseconds."""
    return 40 + generations * ((10, 25, 80)[_prepared(rule)[0]] + 12 * (rule.planes - 1))


@lean
def _add(a: Block, b: Block, c: Block) -> tuple[Block, Block]:
    """Taking the carry from the sum, and not from `b`, frees registers sooner and is a third quicker."""
    ones = _odd(a, b, c)
    return ones, _carry(a, ones, c)


@lean
def _sums(alive: Block) -> tuple[Block, Block, Block, Block]:
    """The live cells in each square of nine, as bits worth 1, 2, 2 and 4."""
    row_ones, row_twos = _add(alive, alive << 1, alive >> 1)
    ones, twos = _add(north(row_ones), row_ones, south(row_ones))
    more_twos, fours = _add(north(row_twos), row_twos, south(row_twos))
    return ones, twos, more_twos, fours


@lean
def _conway(alive: Block) -> Block:
    ones, twos, more_twos, fours = _sums(alive)
    return _either_and(ones, alive, _could_live(more_twos, fours, _exactly_one(ones, twos, fours)))


@lean
def _decide(bench: Ints, alive: Block) -> Block:
    if bench[_KIND] == _CONWAY:
        return _conway(alive)
    if bench[_KIND] == _ARRANGING:
        above, below = north(alive), south(alive)
        ring = above << 1, alive << 1, below << 1, below, below >> 1, alive >> 1, above >> 1, above, alive
        for index in range(9):
            store(bench, _INPUTS + index * ROWS, ring[index])
    else:
        ones, twos, more_twos, fours = _sums(alive)
        sums = fours, twos, more_twos, ones, alive
        for index in range(5):
            store(bench, _INPUTS + index * ROWS, sums[index])
    run_circuit(bench[_CIRCUIT], bench, _INPUTS)
    return load(bench, _INPUTS)


@lean
def _any_rule(bench: Ints, planes: int) -> None:
    lowest = load(bench, PLANES)
    higher = lowest & 0
    for plane in range(1, planes):
        higher |= load(bench, PLANES + plane * ROWS)
    living = _decide(bench, lowest & ~higher)
    if planes == 1:
        store(bench, PLANES, living)
        return
    living &= ~higher
    # Every other occupied cell counts up by one, except that the last state is followed by 0.
    carry, is_younger = (lowest | higher) & ~living, lowest & 0
    for plane in range(planes):
        is_younger |= load(bench, PLANES + plane * ROWS) ^ -((bench[_STATES] - 1) >> plane & 1)
    for plane in range(planes):
        bits = load(bench, PLANES + plane * ROWS)
        store(bench, PLANES + plane * ROWS, (bits ^ carry) & is_younger)
        carry &= bits
    store(bench, PLANES, load(bench, PLANES) | living)


@subroutine
def _evolve_any(bench: Ints, planes: int, generations: int, is_fenced: bool) -> None:
    for at in range(PLANES, PLANES + planes * ROWS, ROWS):
        store(bench, at, weave(load(bench, at)))
    if is_fenced:
        store(bench, INSIDE, weave(load(bench, INSIDE)))
    for _ in range(generations):
        _any_rule(bench, planes)
        if is_fenced:
            store(bench, PLANES, load(bench, PLANES) & load(bench, INSIDE))
    for at in range(PLANES, PLANES + planes * ROWS, ROWS):
        store(bench, at, weave(load(bench, at)))


@lean
def evolve(bench: Ints, generations: int, is_fenced: bool, tiles: Tiles, tile: int) -> None:
    """From the blocks on the bench to one of `tiles`. If fenced, only cells that are `INSIDE` can come alive."""
    planes = tiles.shape[1]
    if bench[_KIND] == _CONWAY and not is_fenced:
        alive = weave(load(bench, PLANES))
        for _ in range(generations):
            alive = _conway(alive)
        store_middle(tiles, tile * SIDE, weave(alive))
    else:
        _evolve_any(bench, planes, generations, is_fenced)
        for plane in range(planes):
            store_middle(tiles, (tile * planes + plane) * SIDE, load(bench, PLANES + plane * ROWS))
