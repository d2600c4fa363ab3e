"""The physics that the book describes, with numbers of our own.

A shoot draws on the best-fed cell below it, and pays all its energy to that cell. Busy wood conducts best, so paths
merge into limbs, and the wood between them starves.
"""

import math

from lab.core.arrays import Floats
from lab.core.machine.kernels import lean, subroutine
from lab.engines.plant.cycle import (
    HARDENING,
    LAST_AIR,
    LEAST,
    SPROUTS,
    Plant,
    Span,
    cell,
    fill,
    first,
    most,
    open_zone,
    reach_row,
    sprout,
)
from lab.engines.plant.world import WIDE, Ground

_STARVES, _LEAF_SHADE, _WOOD_SHADE, _UPKEEP, _BALANCE = 0.15, 0.17, 0.03, 0.01, 0.25
_LEAF_LOSS, _TWIG_LOSS, _TRUNK_LOSS = 0.04, 0.025, 0.01
# In less light than this a shoot only climbs. With more energy than that passing through it, it turns to wood.
_DIM, _BURDENED = 0.44, 2.5


@lean
def _support(food: Floats, below: int) -> int:
    best = below if food[below] >= food[below - 1] else below - 1
    return best if food[best] >= food[below + 1] else below + 1


@subroutine
def _raise_sap(plant: Plant, ground: Ground, span: Span) -> float:
    """Returns what the roots drink. Shoots are left with no energy, for `_gather_light` to add to."""
    leaf, food, energy, flow, roots = plant.leaf, plant.food, plant.energy, plant.beam, 0.0
    fill(flow, span, 1.0)
    for row in range(span.bottom - 1, span.top - 1, -1):
        if row > LAST_AIR:
            reach_row(plant.water, ground.water, flow, row, span)
        bits = plant.alive[row]
        while bits:
            column, bits = first(bits), bits & bits - 1
            at = cell(row, column)
            if row > LAST_AIR:
                food[at] = max(math.sqrt(plant.water[at]), most(food, at + WIDE))
                roots += plant.water[at]
                flow[column] *= 0.8
            else:
                loss = _TRUNK_LOSS + (_TWIG_LOSS + _LEAF_LOSS * leaf[at]) / (1 + 0.2 * energy[at])
                food[at], energy[at] = most(food, at + WIDE) * (1 - loss), 0.0
    return roots


@subroutine
def _gather_light(plant: Plant, ground: Ground, span: Span) -> float:
    """Starved cells die. Returns the leafiness that is left."""
    leaf, food, energy, beam, leaves = plant.leaf, plant.food, plant.energy, plant.beam, 0.0
    fill(beam, span, 1.0)
    for row in range(span.top, span.bottom):
        if row <= LAST_AIR:
            reach_row(plant.sun, ground.sun, beam, row, span)
        bits = plant.alive[row]
        while bits:
            column, bits = first(bits), bits & bits - 1
            at = cell(row, column)
            if row > LAST_AIR:
                energy[at] = 0.97 * min(most(energy, at - WIDE), 1.0)
            else:
                energy[at] += plant.sun[at] * leaf[at]
            if energy[at] < _STARVES or (row <= LAST_AIR and food[at] < LEAST):
                leaf[at] = energy[at] = food[at] = 0.0
                plant.alive[row] ^= 1 << column
            elif row <= LAST_AIR:
                leaf[at] *= HARDENING if energy[at] > _BURDENED else 1.0
                beam[column] *= 1 - _WOOD_SHADE - _LEAF_SHADE * leaf[at]
                leaves += leaf[at]
                if row < LAST_AIR:
                    energy[_support(food, at + WIDE)] += energy[at] - _UPKEEP
    return leaves


@lean
def living_cycle(plant: Plant, dna: Floats, ground: Ground, span: Span) -> tuple[float, float]:
    roots = _raise_sap(plant, ground, span)
    leaves = _gather_light(plant, ground, span)
    if leaves != 0:
        open_zone(plant, ground, span, roots / leaves, _BALANCE)
        for row in range(span.top, span.bottom):
            # Only empty cells that could live: a shoot needs a cell below it and light, and a root a cell above it.
            holding = plant.alive[row + 1 if row <= LAST_AIR else row - 1]
            plant.open[row] &= (holding << 1 | holding | holding >> 1) & ~plant.alive[row]
            bits = plant.open[row] if row <= LAST_AIR else 0
            while bits:
                column, bits = first(bits), bits & bits - 1
                needed = SPROUTS if holding >> column & 1 else _DIM
                plant.open[row] ^= int(plant.sun[cell(row, column)] < needed) << column
        plant.open[LAST_AIR] = plant.open[LAST_AIR + 1] = 0  # no suckers: one stem passes through the ground
        sprout(plant, dna, span, True)
    return roots, leaves
