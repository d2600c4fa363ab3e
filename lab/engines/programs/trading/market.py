"""Indicators that only look back, and what a rule earns by them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lab.core.arrays import Floats, Floats2, Floats3, Ints
from lab.core.machine.kernels import kernel, lean
from lab.core.streams import generator
from lab.engines.programs.interpreter import new_desk, work_out
from lab.search.trees import end_of

WARM_UP = 200
# A day's move is its logarithm as a whole number, so that sums can be vectorised and still not depend on their order.
_UNIT = 2.0**40
_SYNTHETIC_DAYS, _MOST_GROWTH = 3200, 300.0


def synthetic(kind: str, number: int) -> Floats2:
    """As `read_market` gives it. A `random` market has no drift; a `trending` one has spells of about 100 days."""
    rng = generator(number, 0)
    noise = rng.normal(0, 0.01, _SYNTHETIC_DAYS)
    spells = np.where(np.cumsum(rng.random(_SYNTHETIC_DAYS) < 0.01) % 2, -0.002, 0.002)
    moves = noise + spells * (kind == "trending")
    breadth = np.rint(60_000 * moves + rng.normal(0, 300, _SYNTHETIC_DAYS))
    return np.column_stack([np.arange(_SYNTHETIC_DAYS), 100 * np.cumprod(1 + moves), breadth])


@kernel
def smoothed(values: Floats, days: int) -> Floats:
    """The exponential moving average. It stays as it is over a NaN, and is 0 before the first value."""
    averages, average, share = np.empty(len(values)), 0.0, 1.0
    for day in range(len(values)):
        if not math.isnan(values[day]):
            average, share = average + share * (values[day] - average), 2 / (days + 1)
        averages[day] = average
    return averages


def indicators(prices: Floats, breadth: Floats) -> dict[str, Floats]:
    windows = sliding_window_view(np.append(np.full(WARM_UP - 1, prices[0]), prices), WARM_UP)
    spread, macd = windows.std(axis=1), smoothed(prices, 12) - smoothed(prices, 26)
    standing = (prices - windows.mean(axis=1)) / np.where(spread > 1e-12 * prices, spread, np.inf)
    today = {"SP500": standing, "MACD": macd, "MACD9": smoothed(macd, 9)}
    if not np.isnan(breadth).all():
        today["MCCL"] = smoothed(breadth, 19) - smoothed(breadth, 39)
    return today | {f"{name}lag": np.append(values[0], values[:-1]) for name, values in today.items()}


@dataclass(frozen=True, eq=False)
class Period:
    """`columns` are [indicator][day], and `moves` what a day's signal can earn: the change to the next close."""

    days: Floats
    prices: Floats
    columns: Floats2
    moves: Ints

    @property
    def held(self) -> Floats:
        """What buy-and-hold is worth at each close."""
        return self.prices / float(self.prices[0])


def periods(market: Floats2, evaluation_days: int) -> tuple[list[str], Period, Period]:
    """The indicators' names, the training days and the evaluation days. The scales come from training alone."""
    days, prices, breadth = map(np.array, market.T)
    found, split = indicators(prices, breadth), len(days) - 1 - evaluation_days
    columns = np.array(list(found.values()))
    scales = np.abs(columns[:, WARM_UP:split]).max(axis=1, keepdims=True)
    columns = (columns / np.where(scales > 0, scales, 1)).clip(-1, 1)

    def period(first: int, last: int) -> Period:
        closes = prices[first : last + 1]
        return Period(days[first : last + 1], closes, columns[:, first:last].copy(), as_moves(closes))

    return list(found), period(WARM_UP, split), period(split, len(days) - 1)


def as_moves(prices: Floats) -> Ints:
    moves: Ints = np.rint(np.diff(np.log(prices)) * _UNIT).astype(np.int64)
    return moves


@lean
def _account(signals: Floats, moves: Ints, delay: int) -> tuple[float, int]:
    """The profit and the trades, from cash."""
    later, growth, trades = moves[delay:], 0, 0
    for day in range(len(later)):
        growth += later[day] * (signals[day] > 0)
    for day in range(len(later) - 1):
        trades += (signals[day + 1] > 0) != (signals[day] > 0)
    return math.expm1(min(growth / _UNIT, _MOST_GROWTH)), trades + (len(later) > 0 and signals[0] > 0)


@kernel
def backtest(signals: Floats, moves: Ints, delay: int) -> Floats2:
    """For each close, the profit and the trades so far."""
    history = np.zeros((len(moves) + 1, 2))
    for day in range(delay, len(moves)):
        profit, opened = _account(signals[day - delay :], moves[day : day + 1], 0)
        was_in = day > delay and signals[day - delay - 1] > 0
        history[day + 1, 0] = min((1 + history[day, 0]) * (1 + profit), math.exp(_MOST_GROWTH)) - 1
        history[day + 1, 1] = history[day, 1] + (opened != was_in)
    return history


@kernel
def judge(
    start: int,
    stop: int,
    trees: Floats3,
    columns: Floats2,
    arities: Ints,
    moves: Ints,
    delay: int,
    cost: float,
    fitness: Floats,
) -> None:
    desk = new_desk(columns, arities, trees.shape[2], False)
    for member in range(start, stop):
        signals = desk.slots[work_out(desk, trees[member], 0, end_of(trees[member, 0], arities, 0))]
        profit, trades = _account(signals, moves, delay)
        fitness[member] = profit - cost * trades
