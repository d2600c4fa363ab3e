"""Which of several samples is best, and whether that could be luck. Lower costs are better."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from lab.core.arrays import Floats
from lab.core.pauses import with_pauses

LEVEL = 0.05
# With more samples than this, only the leader and the baseline are tested against the others.
ALL_PAIRS = 12
# A cost for each block: the seed, or the problem and the seed.
Costs = Mapping[Hashable, float]


@dataclass(frozen=True)
class Place:
    """The sample at `index`. `low` and `high` bound its median with 95% confidence, given 6 runs or more."""

    index: int
    median: float
    low: float
    high: float
    # The corrected p-value against each sample that ranks lower, if they were tested.
    against: dict[int, float]

    @property
    def beats(self) -> list[int]:
        return list(filter(self.is_clearly_ahead_of, self.against))

    def is_clearly_ahead_of(self, other: int) -> bool:
        return self.against.get(other, 1.0) < LEVEL


def quantiles(costs: Floats, *shares: float) -> list[float]:
    """NumPy's would be NaN next to an infinite cost."""
    huge = 1e300
    found = np.quantile(costs.clip(-huge, huge), shares).tolist()
    upper = np.quantile(costs, shares, method="higher").tolist()
    return [math.inf if beyond == math.inf else value for value, beyond in zip(found, upper, strict=True)]


def holm(p_values: Sequence[float], tests: int) -> Floats:
    """P-values corrected for `tests` comparisons, of which any that were not made count as having found nothing."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * (tests - np.arange(len(p_values)))).clip(max=1)
    return corrected


def _chance(better: Costs, worse: Costs, *, paired: bool) -> float:
    """The two-sided p-value; or 1 if the test leans the other way than the ranking does."""
    from scipy import stats

    if not paired:
        test = stats.mannwhitneyu(list(better.values()), list(worse.values()))
        return float(test.pvalue) if test.statistic < len(better) * len(worse) / 2 else 1.0
    gaps = np.array([worse[block] - cost for block, cost in better.items() if worse.get(block, cost) != cost])
    sizes = stats.rankdata(abs(gaps))
    if not len(gaps) or sizes @ np.sign(gaps) <= 0:
        return 1.0
    return float(stats.wilcoxon(sizes * np.sign(gaps), method="exact" if len(gaps) <= 25 else "approx").pvalue)


def rank(samples: Sequence[Costs], *, paired: bool, baseline: int | None = None) -> list[Place]:
    """Best first, by the median; ties go by the mean rank. No sample may be empty."""
    from scipy import stats

    costs = [np.fromiter(sample.values(), float) for sample in samples]
    ranks = np.split(stats.rankdata(np.concatenate(costs)), np.cumsum([len(each) for each in costs])[:-1])
    medians = [quantiles(each, 0.5)[0] for each in with_pauses(costs)]
    order = sorted(range(len(samples)), key=lambda index: (medians[index], ranks[index].mean()))
    pairs = _pairs(order, baseline)
    chances = [_chance(samples[a], samples[b], paired=paired) for a, b in with_pauses(pairs)]
    p_values = holm(chances, math.comb(len(order), 2))
    against: dict[int, dict[int, float]] = {index: {} for index in order}
    for (better, worse), chance in zip(pairs, p_values.tolist(), strict=True):
        against[better][worse] = chance
    return [Place(index, medians[index], *_interval(costs[index]), against[index]) for index in order]


def _pairs(order: list[int], baseline: int | None) -> list[tuple[int, int]]:
    if len(order) <= ALL_PAIRS:
        return list(combinations(order, 2))
    above = order[1 : order.index(baseline)] if baseline is not None else []
    return [(order[0], other) for other in order[1:]] + [(other, order[len(above) + 1]) for other in above]


def _interval(costs: Floats) -> tuple[float, float]:
    ordered = np.sort(costs)
    low, high = (math.nan if math.isnan(at) else float(ordered[int(at)]) for at in _bounding_places(len(costs)))
    return low, high


@cache
def _bounding_places(runs: int) -> tuple[float, float]:
    """Which of the sorted costs bound the median depends only on how many there are."""
    from scipy import stats

    low, high = stats.quantile_test(np.arange(runs, dtype=float)).confidence_interval(1 - LEVEL)
    return float(low), float(high)


@cache
def seeds_needed(count: int, *, paired: bool) -> int:
    """The fewest runs of each with which `count` samples that do not overlap at all could be told apart."""
    tests = math.comb(count, 2)
    for runs in range(2, 60):
        apart = dict(enumerate(range(runs))), dict(enumerate(range(runs, 3 * runs, 2)))
        if _chance(*apart, paired=paired) * tests < LEVEL:  # type: ignore[arg-type]
            break
    return runs
