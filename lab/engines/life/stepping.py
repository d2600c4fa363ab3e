"""The one place where cells meet the rule: a block of 64 x 64 cells gives its central tile up to 16 generations on.

Nothing moves faster than a cell a generation, so the 16 cells around a tile decide that much of its future. Both
algorithms are built on this. Most rules run as a circuit. A table too large for that is looked up cell by cell.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Bytes, Indices, Ints
from lab.core.machine.bits import trailing_zeros
from lab.core.machine.blocks import HALF_TILE, ROWS, load, store
from lab.core.machine.circuits import assembled, gate_count, run_circuit
from lab.core.machine.kernels import lean, subroutine
from lab.core.machine.lanes import aligned_zeros
from lab.core.machine.processor import target
from lab.engines.life.logic import circuit_of
from lab.engines.life.symmetry import UPSIDE_DOWN, symmetries
from lab.formats.life.cells import SIDE, Tiles
from lab.formats.life.grids import Grid
from lab.formats.life.rules import Rule, TableRule, unbounded

LONGEST_STRIDE = 16
# The words of a bench. `PHASE` is 1 while a strobing rule's empty space is alive.
_CIRCUIT, _STROBES, PHASE, _IS_WALLED, _ASKED, PAIR_CIRCUIT, _UPPER_HEEDED, _LOWER_HEEDED, _PATCH_SHIFT = range(9)
# Where the cells lie that a table asks for, in a block and in a patch of 4 x 4.
_IN_BLOCK, _IN_PATCH, _PATCH = 16, 32, 4
# A caller fills `PLANES` with a block for each plane and, on a walled grid, one more that says what is inside.
PLANES = ROWS
# Beyond these, a circuit takes too long to assemble, or is slower than looking cells up.
_MOST_ROWS, _MOST_GATES = 600, 2500
# For each neighbour.
_LOOKUP_COST = 400


class Bench(NamedTuple):
    """What one thread steps with. Only a table has `branches`, and `cells` to spread a block out in."""

    words: Ints
    branches: Indices
    cells: Bytes


@lru_cache(maxsize=32)
def _gates(rule: Rule) -> int:
    """0 for a table that gets no circuit."""
    if isinstance(rule, TableRule) and rule.table and sum(map(len, rule.table.diagram.levels)) > _MOST_ROWS:
        return 0
    gates = max(gate_count(circuit_of(rule), rule.planes), 1)
    return gates if gates <= _MOST_GATES else 0


def gates_of(rule: Rule) -> int:
    return _gates(unbounded(rule))


@lru_cache(maxsize=64)
def _circuit(rule: Rule, tiles: int) -> int:
    planes, is_symmetric = rule.planes + rule.grid.is_walled, UPSIDE_DOWN in symmetries(rule)
    return assembled(circuit_of(rule), planes, rule.planes, tiles, is_symmetric=is_symmetric) if gates_of(rule) else 0


@lru_cache(maxsize=32)
def _first_words(rule: Rule, by_circuit: bool) -> Ints:
    words = np.zeros(PLANES, np.int64)
    words[_CIRCUIT] = (
        _circuit(replace(rule, grid=Grid(1, 1) if rule.grid.is_walled else Grid()), 1) if by_circuit else 0
    )
    if by_circuit and rule.planes == 1 and not (rule.grid.is_walled or rule.strobes):
        words[PAIR_CIRCUIT] = _circuit(unbounded(rule), 2)
    words[_STROBES] = rule.strobes
    words[_IS_WALLED] = rule.grid.is_walled
    if isinstance(rule, TableRule) and rule.table:
        words[_ASKED] = len(offsets := rule.table.diagram.offsets)
        for start, width in ((_IN_BLOCK, ROWS), (_IN_PATCH, _PATCH)):
            words[start : start + len(offsets)] = [dx + dy * width for dx, dy in offsets]
        heeded = np.zeros((_PATCH, _PATCH), np.uint8)
        for dx, dy in offsets:
            heeded[1 + dy : 3 + dy, 1 + dx : 3 + dx] = 0xFF
        words[_UPPER_HEEDED], words[_LOWER_HEEDED] = heeded.ravel().view("<i8")
    return words


def new_bench(rule: Rule, patches: int = 0) -> Bench:
    """For blocks; or for `step_patch`, which then remembers so many patches, a power of two, in three words each."""
    first = _first_words(rule, not patches)
    changes = 0 if first[_CIRCUIT] else ROWS * ROWS
    words = aligned_zeros(PLANES + (3 * patches or 2 * (rule.planes + 1) * ROWS + changes)).view(np.int64)
    words[:PLANES] = first
    words[_PATCH_SHIFT] = 65 - patches.bit_length()
    if isinstance(rule, TableRule) and rule.table:
        return Bench(words, rule.table.diagram.branches, np.zeros(ROWS * ROWS, np.uint8))
    return Bench(words, np.zeros(0, np.int32), np.zeros(0, np.uint8))


@lru_cache(maxsize=256)
def block_cost(rule: Rule, generations: int) -> int:
    """Roughly, in nanoseconds."""
    if not (gates := gates_of(rule)):
        return _LOOKUP_COST * int(_first_words(rule, False)[_ASKED]) * (2 + generations // 2)
    return 20 + 20 * rule.planes + generations * gates * 5 // (2 * target().lanes)


@lean
def _descend(bench: Bench, at: int, offsets: int, count: int) -> int:
    row = np.uint32(0)
    for asked in range(count):
        row = np.uint32(bench.branches[np.uint32(row + bench.cells[np.uintp(at + bench.words[offsets + asked])])])
    return int(np.int64(row))


@lean
def _look_up(bench: Bench, at: int, offsets: int) -> int:
    """The next state of one of the bench's cells. The usual neighbourhoods get loops that can be unrolled."""
    if bench.words[_ASKED] == 5:
        return _descend(bench, at, offsets, 5)
    if bench.words[_ASKED] == 9:
        return _descend(bench, at, offsets, 9)
    return _descend(bench, at, offsets, bench.words[_ASKED])


@subroutine
def _look_up_patch(bench: Bench, upper: int, lower: int) -> int:
    for at in range(8):
        bench.cells[at], bench.cells[8 + at] = upper >> 8 * at, lower >> 8 * at
    above = _look_up(bench, 5, _IN_PATCH) | _look_up(bench, 6, _IN_PATCH) << 8
    return above | _look_up(bench, 9, _IN_PATCH) << 16 | _look_up(bench, 10, _IN_PATCH) << 24


@lean
def step_patch(bench: Bench, upper: int, lower: int) -> int:
    """Under a table: from 4 x 4 cells, a byte each in reading order, to the middle 2 x 2 a generation on."""
    words = bench.words
    upper, lower = upper & words[_UPPER_HEEDED], lower & words[_LOWER_HEEDED]
    code = np.uint64(upper * 0x1E3779B97F4A7C15 + lower * 0x3F58476D1CE4E5B9) >> np.uint64(words[_PATCH_SHIFT] & 63)
    at = np.uintp(PLANES + 3 * np.int64(code))
    if words[at] ^ upper | words[at + np.uintp(1)] ^ lower:
        words[at], words[at + np.uintp(1)] = upper, lower
        words[at + np.uintp(2)] = _look_up_patch(bench, upper, lower)
    return int(words[at + np.uintp(2)])


@subroutine
def _look_up_block(bench: Bench, planes: int, generations: int) -> None:
    """Only cells beside a change can change. At first, every occupied cell counts as one."""
    words, cells, inside = bench.words, bench.cells, PLANES + planes * ROWS
    changed, changes = inside + ROWS, inside + 2 * ROWS
    for at in range(ROWS * ROWS):
        cells[at] = 0
    for y in range(ROWS):
        words[changed + y] = 0
        for plane in range(planes):
            bits = words[PLANES + plane * ROWS + y]
            words[changed + y] |= bits
            while bits:
                cells[np.uintp(y * ROWS + trailing_zeros(bits))] |= 1 << plane
                bits &= bits - 1
    for spare in range(generations - 1, -1, -1):
        count, rim = 0, HALF_TILE - spare
        for y in range(rim, ROWS - rim):
            bits = words[changed + y - 1] | words[changed + y] | words[changed + y + 1]
            bits = (bits | bits << 1 | bits >> 1) & (1 << ROWS - rim) - (1 << rim)
            bits &= words[inside + y] if words[_IS_WALLED] else -1
            while bits:
                at, bits = y * ROWS + trailing_zeros(bits), bits & bits - 1
                difference = _look_up(bench, at, _IN_BLOCK) ^ cells[np.uintp(at)]
                words[np.uintp(changes + count)] = at << 8 | difference
                count += difference != 0
        for y in range(ROWS):
            words[changed + y] = 0
        for change in range(count):
            at, difference = words[changes + change] >> 8, words[changes + change] & 0xFF
            cells[np.uintp(at)] ^= difference
            words[np.uintp(changed + (at >> 6))] |= 1 << (at & 63)
            for plane in range(planes):
                words[np.uintp(PLANES + plane * ROWS + (at >> 6))] ^= (difference >> plane & 1) << (at & 63)
        if not count:
            break


@lean
def evolve(bench: Bench, generations: int, tiles: Tiles, tile: int) -> None:
    """From the blocks on the bench to one of `tiles`."""
    words, planes = bench.words, tiles.shape[1]
    if not words[_CIRCUIT]:
        _look_up_block(bench, planes, generations)
        for plane in range(planes):
            for row in range(SIDE):
                tiles[tile, plane, row] = words[PLANES + plane * ROWS + HALF_TILE + row] >> HALF_TILE
        return
    if words[PHASE]:
        store(words, PLANES, ~load(words, PLANES))
    run_circuit(words[_CIRCUIT], words, PLANES, tiles, tile * planes * SIDE, 0, generations)
    if words[_STROBES] & (words[PHASE] ^ generations):
        for row in range(SIDE):
            tiles[tile, 0, row] = ~tiles[tile, 0, row]


@lean
def evolve_pair(bench: Bench, generations: int, tiles: Tiles, upper: int, lower: int) -> None:
    """If the bench has a `PAIR_CIRCUIT`: two tiles, of which the lower's block lies half a block further on."""
    run_circuit(bench.words[PAIR_CIRCUIT], bench.words, PLANES, tiles, upper * SIDE, lower * SIDE, generations)
