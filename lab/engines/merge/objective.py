"""Heaton's measure of how interesting a MergeLife rule is."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Bytes, Bytes4, Floats, Floats2, Ints, Words
from lab.core.machine.kernels import inlined, kernel
from lab.core.streams import derive
from lab.core.threads import sliced
from lab.engines.merge.families.mergelife import advance, fill_table, workspace

SIDE, RUNS, WORTH_KEEPING = 100, 5, 3.5
STATISTICS = ("steps", "mode", "mage", "background", "foreground", "active", "chaos", "rect")


class _Term(NamedTuple):
    statistic: str
    low: float
    high: float
    weight: float
    below: float
    above: float


_TERMS = (
    _Term("steps", 300, 1000, 1, -1, 1),
    _Term("foreground", 0.001, 0.1, 1, -0.1, -1),
    _Term("active", 0.001, 0.1, 1, -1, -1),
    _Term("rect", 0.02, 0.25, 2, -2, 2),
    _Term("mage", 5, 10, 0, -5, 0),
)


@inlined
def _largest_rectangle(greys: Bytes, stride: int, rows: int, mode: int) -> int:
    """Row by row, with a stack of the columns of background that are still rising."""
    heights, stack, largest = np.zeros(stride, np.int64), np.empty(stride, np.int64), 0
    for row in range(rows):
        depth = 0
        for column in range(stride):
            heights[column] = heights[column] + 1 if column < stride - 1 and greys[row * stride + column] == mode else 0
            while depth and heights[stack[depth - 1]] >= heights[column]:
                depth -= 1
                largest = max(largest, heights[stack[depth]] * (column - (stack[depth - 1] + 1 if depth else 0)))
            stack[depth] = column
            depth += 1
    return largest


@inlined
def _track(
    greys: Bytes, mode: int, step: int, background: Words, foreground: Words, last_seen: Words, earlier: Bytes
) -> int:
    """Extend each cell's runs as background and as still foreground. Returns how many have long been background."""
    stable, ground, now, none = np.int32(0), np.uint8(mode), np.uint16(step), np.uint16(0)
    for cell in range(len(background)):
        run = np.uint16(background[cell] + 1) if greys[cell] == ground else none
        background[cell], stable = run, np.int32(stable + (run > np.uint16(50)))
    for cell in range(len(background)):
        last_seen[cell] = max(last_seen[cell], np.uint16(now * (greys[cell] == ground)))
    for cell in range(len(background)):
        stays = (greys[cell] != ground) & (greys[cell] == earlier[cell])
        foreground[cell], earlier[cell] = np.uint16((foreground[cell] + 1) * stays), greys[cell]
    return int(stable)


@inlined
def _observe(cells: Bytes, stride: int, genes: Floats, statistics: Floats) -> None:
    size = len(cells) // 3
    rows = size // stride
    table, framed, sums, counts = workspace(size, stride)
    fill_table(genes, table)
    runs, earlier, greys = np.zeros((3, size), np.uint16), np.zeros(size, np.uint8), framed[stride + 1 :]
    background, foreground, last_seen = runs[0], runs[1], runs[2]
    step = mode = last_mode = mode_age = stable = last_stable = quiet = 0
    while quiet <= 100 and step <= 1000:
        step += 1
        mode = advance(cells, stride, table, mode, framed, sums, counts)
        if step >= 2:
            mode_age, last_mode = mode_age + 1 if mode == last_mode else 0, mode
            # The spare cell of each row is always background.
            stable = _track(greys, mode, step, background, foreground, last_seen, earlier) - rows * (step > 51)
        quiet, last_stable = quiet + 1 if stable == last_stable else 0, stable
    still = active = 0
    for cell in range(size):
        still, active = still + (foreground[cell] > 5), active + (5 < step - last_seen[cell] < 25)
    area = size - rows
    statistics[0], statistics[1], statistics[2] = step, mode, mode_age
    statistics[3], statistics[4], statistics[5] = stable / area, still / area, active / area
    statistics[6], statistics[7] = (
        1 - (stable + still + active) / area,
        _largest_rectangle(greys, stride, rows, mode) / area,
    )


@kernel
def observe(start: int, stop: int, grids: Bytes4, genes: Floats2, seeds: Ints, statistics: Floats2) -> None:
    """Run rules until they settle. Each starts from random cells by its seed or, with no seeds, from its grid."""
    for run in range(start, stop):
        cells = grids[0 if len(seeds) else run].copy().reshape(-1)
        for cell in range(len(cells) if len(seeds) else 0):
            cells[cell] = derive(seeds[run], cell) & 255
        _observe(cells, grids.shape[3], genes[run], statistics[run])


def run_scores(statistics: Floats2) -> Floats:
    scores = np.zeros(len(statistics))
    for term in _TERMS:
        value, half = statistics[:, STATISTICS.index(term.statistic)], (term.high - term.low) / 2
        # The peak lies at `half`, not midway. That is a quirk, but the published scores rest on it.
        inside = term.weight * (half - abs(value - half)) / half
        scores += np.select([value < term.low, value > term.high], [term.below, term.above], inside)
    return scores


def best_of(runs: int, genes: Floats2, rng: np.random.Generator) -> Generator[None, None, Floats]:
    """Each rule's best score in some runs on fresh grids. With `RUNS` of them, that is the rule's score."""
    repeated, statistics = np.repeat(genes, runs, axis=0), np.empty((len(genes) * runs, len(STATISTICS)))
    seeds, blank = rng.integers(2**63, size=len(repeated)), np.zeros((1, 3, SIDE, SIDE + 1), np.uint8)
    yield from sliced(observe, len(repeated), 3e6, blank, repeated, seeds, statistics)
    best: Floats = run_scores(statistics).reshape(len(genes), runs).max(axis=1)
    return best
