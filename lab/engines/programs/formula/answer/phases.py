"""Of the constants that give one curve, the plainest have positive amplitudes and rates, and small phases."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.engines.programs.formula.answer.models import Fitter, Model
from lab.engines.programs.formula.laws.vocabulary import origin_of

_ROUNDS, _LEAST_GAIN = 12, 1e-3


def phases_of(model: Model, fitter: Fitter) -> dict[int, float]:
    """The constants that shift an angle alike in every row, by their places. Each has a whole turn, in its own unit."""
    angles = [node.children[0] for node in model.node.walk() if node.children and node.symbol in ("sin", "cos", "tan")]
    if not (angles and model.constants):
        return {}
    # Among years, the t0 of w*(t - t0) is a date, and is best left near the rows. Its slope changes with w.
    is_far = any(map(origin_of, fitter.values.values()))
    numbers, turns = np.outer([1, 1.1 if is_far else 1], model.numbers), dict[int, float]()
    for angle in angles:
        slopes = Model(angle, model.constants).slopes(fitter.values, numbers)[1]
        for place, own in enumerate(np.abs(slopes).swapaxes(0, 1)):
            if np.ptp(own) < 1e-9 * own.max():
                turns[place] = max(turns.get(place, 0), math.tau / float(own.max()))
    return turns


def _negated(numbers: Floats, *places: int | np.integer) -> Floats:
    return np.where(np.isin(np.arange(len(numbers)), np.array(places)), -numbers, numbers)


def _turned(numbers: Floats, turns: dict[int, float]) -> Iterator[Floats]:
    """With a phase mirrored or moved by quarter turns, and perhaps another constant made positive."""
    signed = [numbers, *(_negated(numbers, place) for place in np.flatnonzero(numbers < 0) if place not in turns)]
    for start, (place, turn), sign, quarters in product(signed, turns.items(), (1, -1), range(4)):
        spelling = start.copy()
        spelling[place] = math.remainder(sign * numbers[place] + quarters * turn / 4, turn)
        yield spelling


def _faults(model: Model, spellings: Floats2, turns: dict[int, float]) -> Floats:
    """A negative factor is worst, then another negative constant, then a large phase. Earlier constants count more."""
    factors = {child.symbol for node in model.node.walk() if node.symbol in ("*", "/") for child in node.children}
    faults = np.zeros(len(spellings))
    for place, (name, values) in enumerate(zip(model.constants, spellings.T, strict=True)):
        if place in turns:
            faults += np.abs(values) / turns[place]
        else:
            faults += (values < 0) * (1 + 0.5**place) * (40 if name in factors else 4)
    return faults


def plainest(model: Model, fitter: Fitter) -> Model:
    """The model must have been fitted to these rows."""
    limit = fitter.error(model) * (1 + 1e-6) + fitter.noise.precision
    for _ in range(3 * len(model.constants) if limit < math.inf else 0):
        numbers, turns = model.numbers, phases_of(model, fitter)
        pairs = product(np.flatnonzero(numbers < 0), range(len(numbers)))
        spellings = np.array([numbers, *(_negated(numbers, *pair) for pair in pairs), *_turned(numbers, turns)])
        faults = _faults(model, spellings, turns)
        if not len(spellings := spellings[faults < faults[0] - _LEAST_GAIN]):
            break
        # Other constants may have to follow: -A*cos(x)^2 + B is A*sin(x)^2 + (B - A).
        spellings, errors = fitter.descend(model, spellings, _ROUNDS if turns else 0)
        others = np.where(errors <= limit, _faults(model, spellings, turns), np.inf)
        if not others.min() < faults[0] - _LEAST_GAIN:
            break
        model = model.having(spellings[others.argmin()])
    return model
