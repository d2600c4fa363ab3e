"""Ants that know nothing of the world but what they smell a few cells ahead.

An ant leaving the nest lays the trail that leads home, and one carrying food lays the trail that leads to food. A trail
has an amount, which evaporates, and an age: how long its layer had walked, growing slowly older as it lies. An ant
turns towards the youngest trail that is strong enough to smell. Whoever cuts a corner leaves a younger trail, so routes
tighten.
"""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Bytes2, Flags, Floats, Floats2, Floats3, Ints, Ints2
from lab.core.machine.kernels import kernel, lean
from lab.core.streams import derive, uniform
from lab.engines.foraging.ground import FOOD, NEST, OPEN, WALL

HOME_TRAIL, FOOD_TRAIL = 0, 1
FAINTEST = 0.02
CRUMBS = 25
# Where an ant's feelers point, from its heading. The last is how it notices that it is going the wrong way.
FEELERS = (0.0, -0.45, 0.45, -1.1, 1.1, math.pi)
REACH = 4
_COSINES, _SINES = tuple(map(math.cos, FEELERS)), tuple(map(math.sin, FEELERS))
_AGEING = 0.25
_SHARPEST_TURN = 0.6
_STAMINA = 1500.0
_SCOUTING_STEPS = 400
BLOCKED, NO_TRAIL = 1e30, 1e20


class Ants(NamedTuple):
    """Places are in cells. `walked` counts steps since the nest or the food; it is negative before an ant sets out."""

    places: Floats2
    headings: Floats2
    carrying: Flags
    walked: Ints
    scouting: Ints


class World(NamedTuple):
    """`amounts` and `ages` are [row][column][trail]."""

    ground: Bytes2
    eaten: Ints2
    amounts: Floats3
    ages: Floats3


@lean
def _is_blocked(ground: Bytes2, x: float, y: float) -> bool:
    return not (0 <= x < ground.shape[1] and 0 <= y < ground.shape[0]) or ground[np.uintp(y), np.uintp(x)] == WALL


@lean
def _feel(world: World, ants: Ants, ant: int, feeler: int) -> float:
    """Lower is better: the goal itself, a trail by its age, and then ground by how well trodden it is."""
    east, south, carrying = ants.headings[ant, 0], ants.headings[ant, 1], ants.carrying[ant]
    east, south = east * _COSINES[feeler] - south * _SINES[feeler], east * _SINES[feeler] + south * _COSINES[feeler]
    x, y = ants.places[ant, 0], ants.places[ant, 1]
    for _ in range(REACH):
        x, y = x + east, y + south
        if _is_blocked(world.ground, x, y):
            return BLOCKED
        if world.ground[np.uintp(y), np.uintp(x)] == (NEST if carrying else FOOD):
            return -1.0
    row, column, wanted = np.uintp(y), np.uintp(x), HOME_TRAIL if carrying else FOOD_TRAIL
    if world.amounts[row, column, wanted] > FAINTEST and not ants.scouting[ant]:
        return float(world.ages[row, column, wanted])
    return NO_TRAIL * (2.0 + float(world.amounts[row, column, 1 - wanted]) if feeler < 3 else 1e9)


@kernel
def feel(world: World, ants: Ants, ant: int, smells: Floats, strengths: Floats) -> None:
    """`strengths` are the amounts of the trail that it wants, where there is enough to smell."""
    east, south = ants.headings[ant, 0], ants.headings[ant, 1]
    for feeler in range(len(FEELERS)):
        smells[feeler], strengths[feeler] = _feel(world, ants, ant, feeler), 0.0
        x = ants.places[ant, 0] + REACH * (east * _COSINES[feeler] - south * _SINES[feeler])
        y = ants.places[ant, 1] + REACH * (east * _SINES[feeler] + south * _COSINES[feeler])
        if 0 <= smells[feeler] < BLOCKED and not _is_blocked(world.ground, x, y):
            amount = world.amounts[int(y), int(x), HOME_TRAIL if ants.carrying[ant] else FOOD_TRAIL]
            strengths[feeler] = amount if amount > FAINTEST else 0.0


@kernel
def walk(start: int, stop: int, world: World, ants: Ants, wobble: float, seed: int, step: int) -> None:
    """Ants only read the world here, so they can walk in any order."""
    for ant in range(start, stop):
        ants.walked[ant] += 1
        if ants.walked[ant] <= 0:
            continue
        key, best, turn = derive(derive(seed, step), ant), BLOCKED, 0.0
        for feeler in range(len(FEELERS)):
            smell = _feel(world, ants, ant, feeler)
            if smell < best:
                best, turn = smell, FEELERS[feeler]
        side = 2 * uniform(key, 0) - 1
        turn = math.copysign(_SHARPEST_TURN, side if turn == math.pi else turn) if abs(turn) > 1 else turn / 2
        turn += wobble * side
        # A rotation by nearly this angle, without a sine.
        half = turn / 2
        cosine, sine = (1 - half * half) / (1 + half * half), turn / (1 + half * half)
        east, south = ants.headings[ant, 0], ants.headings[ant, 1]
        east, south = east * cosine - south * sine, east * sine + south * cosine
        x, y = ants.places[ant, 0], ants.places[ant, 1]
        across, down = _is_blocked(world.ground, x + east, y), _is_blocked(world.ground, x, y + south)
        if across or down or _is_blocked(world.ground, x + east, y + south):
            # It slides along the wall, or backs out of a corner.
            if across and down:
                east, south = -east, -south
            elif across or (not down and abs(south) > abs(east)):
                ants.places[ant, 1] = y + south
            else:
                ants.places[ant, 0] = x + east
        else:
            ants.places[ant, 0], ants.places[ant, 1] = x + east, y + south
        ants.headings[ant, 0], ants.headings[ant, 1] = east, south
        ants.scouting[ant] = max(ants.scouting[ant] - 1, 0)


@kernel
def act(world: World, ants: Ants, fading: float, scouts: float, endless: bool, seed: int, step: int) -> tuple[int, int]:
    """Trails fade; ants take food, deliver it and lay trails. Returns the deliveries, and their trips' steps in all."""
    amounts, ages = world.amounts.reshape(-1), world.ages.reshape(-1)
    for cell in range(len(amounts)):
        amounts[cell] = amounts[cell] * (1 - fading) if amounts[cell] > 1e-6 else 0.0
        ages[cell] += _AGEING
    delivered = steps = 0
    for ant in range(len(ants.walked)):
        if ants.walked[ant] < 0:
            continue
        row, column, carrying = np.uintp(ants.places[ant, 1]), np.uintp(ants.places[ant, 0]), ants.carrying[ant]
        kind = world.ground[row, column]
        if kind == (NEST if carrying else FOOD):
            if carrying:
                delivered, steps = delivered + 1, steps + ants.walked[ant]
            elif not endless:
                world.eaten[row, column] += 1
                world.ground[row, column] = OPEN if world.eaten[row, column] >= CRUMBS else FOOD
            ants.carrying[ant] = carrying = not carrying
            ants.headings[ant, 0], ants.headings[ant, 1] = -ants.headings[ant, 0], -ants.headings[ant, 1]
            is_scout = not carrying and uniform(derive(derive(seed, step), ant), 1) < scouts
            ants.scouting[ant] = _SCOUTING_STEPS * is_scout
        if kind == (FOOD if carrying else NEST):
            ants.walked[ant] = 0
        laid, walked = FOOD_TRAIL if carrying else HOME_TRAIL, ants.walked[ant]
        if world.amounts[row, column, laid] <= FAINTEST or walked < world.ages[row, column, laid]:
            world.ages[row, column, laid] = walked
        world.amounts[row, column, laid] += 1 / (1 + (walked / _STAMINA) ** 4)
    return delivered, steps
