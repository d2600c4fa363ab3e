"""The one place where cells meet the rule: a block of 64 x 64 cells gives its central tile up to 16 generations on.

Nothing moves faster than a cell a generation, so the 16 cells around a tile decide that much of its future. Both
algorithms are built on this. Conway's rule has a circuit of its own. Any other becomes a decision diagram, a short list
of two-way choices that is carried out on whole blocks.

A kernel works on a bench: one int64 array with a header, slots for blocks, and then the list of choices.
"""

from functools import cache, lru_cache
from itertools import product

import numpy as np

from lab.core.arrays import Ints
from lab.core.kernels import lean, subroutine
from lab.core.lanes import aligned_zeros
from lab.engines.life.blocks import ROWS, Block, gate, load, north, south, store, store_middle, weave
from lab.formats.life.cells import SIDE, Tiles
from lab.formats.life.rules import Rule, read_rule

LONGEST_STRIDE = 16
_CONWAY, _COUNTING, _ARRANGING = range(3)
_KIND, _STATES, _CHOICES_AT, _ANSWER = range(4)
# Slots, by position. A caller fills `PLANES` with a block for each plane, and `INSIDE` if it says `is_fenced`.
_NEVER, _ALWAYS, INSIDE, _INPUTS, PLANES, _CHOSEN = (slot * ROWS for slot in (1, 2, 3, 4, 13, 21))

_odd, _most, _choose = gate(0b10010110), gate(0b11101000), gate(0b11001010)
# The shortest circuit from the sums to Conway's rule, found by exhaustive search.
_exactly_one, _could_live, _either_and = gate(0b00010110), gate(0b00101001), gate(0b10101000)


def _diagram(table: tuple[bool, ...]) -> tuple[list[tuple[int, int, int]], int]:
    """Choices (input, if set, if clear) and the slot with the answer. Input 0 is the table's highest bit."""
    choices: list[tuple[int, int, int]] = []

    @cache
    def slot(part: tuple[bool, ...]) -> int:
        clear, is_set = part[: len(part) // 2], part[len(part) // 2 :]
        if len(part) == 1:
            return _ALWAYS if part[0] else _NEVER
        if clear == is_set:
            return slot(clear)
        choices.append((_INPUTS + ROWS * (len(table).bit_length() - len(part).bit_length()), slot(is_set), slot(clear)))
        return _CHOSEN + ROWS * (len(choices) - 1)

    return choices, slot(table)


@lru_cache(maxsize=16)
def _prepared(rule: Rule) -> tuple[Ints, int]:
    halves = rule.birth, rule.survival
    counts = [{ring.bit_count() for ring in half} for half in halves]
    if all((ring.bit_count() in counts[own]) == (ring in halves[own]) for own in (0, 1) for ring in range(256)):
        kind = _CONWAY if rule.spelling == read_rule("Life").spelling else _COUNTING
        sums = product((0, 1), repeat=5)
        table = tuple(4 * fours + 2 * (a + b) + ones - own in counts[own] for fours, a, b, ones, own in sums)
    else:
        kind, table = _ARRANGING, tuple(ring in half for ring in range(256) for half in halves)
    choices, answer = _diagram(table)
    bench = np.concatenate([np.zeros(_CHOSEN + ROWS * len(choices), np.int64), np.array(choices, np.int64).ravel()])
    bench[:4] = kind, rule.states, _CHOSEN + ROWS * len(choices), answer
    bench[_ALWAYS : _ALWAYS + ROWS] = -1
    return bench, 8 if kind == _CONWAY else 14 + 3 * len(choices) + 8 * rule.planes


def new_bench(rule: Rule) -> Ints:
    """Each thread needs its own."""
    prepared = _prepared(rule)[0]
    bench = aligned_zeros(len(prepared)).view(np.int64)
    bench[:] = prepared
    return bench


def block_cost(rule: Rule, generations: int) -> int:
    """Roughly, in nanoseconds."""
    return 30 + generations * _prepared(rule)[1]


@lean
def _sums(alive: Block) -> tuple[Block, Block, Block, Block]:
    """The live cells in each square of nine, as bits worth 1, 2, 2 and 4."""
    west, east = alive << 1, alive >> 1
    ones, twos = _odd(west, alive, east), _most(west, alive, east)
    above, below, twos_above, twos_below = north(ones), south(ones), north(twos), south(twos)
    return (
        _odd(above, ones, below),
        _most(above, ones, below),
        _odd(twos_above, twos, twos_below),
        _most(twos_above, twos, twos_below),
    )


@lean
def _conway(alive: Block) -> Block:
    ones, twos, more_twos, fours = _sums(alive)
    return _either_and(ones, alive, _could_live(more_twos, fours, _exactly_one(ones, twos, fours)))


@lean
def _decide(bench: Ints, alive: Block) -> Block:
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
    slot = _CHOSEN
    for at in range(bench[_CHOICES_AT], len(bench), 3):
        store(bench, slot, _choose(load(bench, bench[at]), load(bench, bench[at + 1]), load(bench, bench[at + 2])))
        slot += ROWS
    return load(bench, bench[_ANSWER])


@lean
def _any_rule(bench: Ints, planes: int) -> None:
    lowest, higher = load(bench, PLANES), load(bench, _NEVER)
    if bench[_STATES] == 2:
        store(bench, PLANES, _decide(bench, lowest))
        return
    for plane in range(1, planes):
        higher |= load(bench, PLANES + plane * ROWS)
    living = _decide(bench, lowest & ~higher) & ~higher
    # Every other occupied cell counts up by one, except that the last state is followed by 0.
    carry, is_younger = (lowest | higher) & ~living, load(bench, _NEVER)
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
