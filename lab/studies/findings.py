"""What the stored runs show of one problem, or of all together."""

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.pauses import with_pauses
from lab.studies.ranking import Place, rank
from lab.studies.store import Store
from lab.studies.study import TO_TARGET, Case, Study
from lab.studies.table import runs_of
from lab.studies.trial import AXES, BEST, SCORE

_MORE_IS_BETTER = (
    "accuracy",
    "auc",
    "r_squared",
    "eaten",
    "filled",
    "profit",
    "after_costs",
    "unseen_share",
    "hypervolume",
)
# One route, added up from another city, differs in its last digits. That must not count as a lead.
_DIGITS = 12
_MADE_UP_MAPS = ("random", "clusters")


def measure_name(study: Study, measure: str) -> str:
    """As a person would say it."""
    said = {
        "score": study.tracked or study.subject.score_name,
        "gap": "% over optimum",
        TO_TARGET: "time to target",
    }
    return said.get(measure, measure).replace("_", " ")


@dataclass(frozen=True)
class Question:
    """With no `problem`, all are ranked together. Anything else that is left empty follows from the study."""

    problem: str | None = ""
    measure: str = ""
    axis: str = ""
    target: float | None = None


@dataclass
class Sample:
    """The runs of one method. A run that failed, or that has no value, costs infinity."""

    label: str
    is_baseline: bool
    # Its place among the methods in the plan, which keeps its colour the same however the ranking changes.
    number: int
    case: Case
    costs: dict[Hashable, float] = field(default_factory=dict)
    failed: int = 0
    # The most evaluations of any run.
    spent: int = 0
    # For each run, how far along the axis it met the target.
    arrivals: list[float] = field(default_factory=list)


class Findings:
    """It reads from the store for as long as it is used."""

    def __init__(self, study: Study, store: Store, question: Question) -> None:
        self.study = study
        self.store = store
        self.problem = question.problem
        plan, is_search = study.plan, study.is_search
        self.axis = question.axis or study.usual_axis
        self.measure = question.measure or study.usual_measure
        self.cases = [case for case in study.cases if self.problem in (None, case.problem)]
        self._by_names = {(case.problem, case.method): case for case in self.cases}
        self._given_target = plan.goal if question.target is None else question.target
        self._targets: dict[str, float] = {}
        # Runs keep arriving, and a chart must agree with the ranking beside it.
        self._costs: dict[Case, dict[int, float]] = {}
        self.maximises = not is_search or any(store.maximises(case.key) for case in self.cases)
        is_more = self.maximises if self.measure == "score" else self.measure.endswith(_MORE_IS_BETTER)
        self._sign = -1 if is_more or not is_search else 1
        self.errors: dict[str, int] = defaultdict(int)
        self.measures: dict[str, None] = {}
        self.samples = [sample for sample in self._gather() if sample.costs]

    @property
    def is_overall(self) -> bool:
        return self.problem is None

    @property
    def title(self) -> str:
        """Of the values that are ranked."""
        name = f"{self.axis} to target" if self.measure == TO_TARGET else measure_name(self.study, self.measure)
        name = self.score_title if self.measure == "score" else name
        return f"place by {name}" if self.is_overall else name

    @property
    def score_title(self) -> str:
        return "hypervolume" if "hypervolume" in self.measures else measure_name(self.study, "score")

    @property
    def is_more_better(self) -> bool:
        return self.value(-1) > 0

    def value(self, cost: float) -> float:
        return cost if self.is_overall else self._sign * cost + 0.0

    def target(self, problem: str) -> float:
        """Unless one is given, the score that half of the problem's runs reach."""
        if self._given_target is not None:
            return self._given_target
        if problem not in self._targets:
            scores = [
                fields["score"]
                for case in with_pauses(self.study.cases)
                if case.problem == problem
                for _, fields in runs_of(self.study, self.store, case)
                if "score" in fields
            ]
            self._targets[problem] = float(np.median(scores)) if scores else math.nan
        return self._targets[problem]

    @property
    def has_target(self) -> bool:
        return self._given_target is not None

    def curves(self, case: Case) -> dict[int, Floats2]:
        seeds = self.study.plan.seed_list
        return {seed: curve for seed, curve in self.store.curves(case.key) if seed in seeds}

    def arrivals(self, case: Case) -> dict[int, float]:
        sign, target, axis = -1 if self.maximises else 1, self.target(case.problem), AXES.index(self.axis)
        enough = sign * target + abs(target) / 10**_DIGITS
        return {
            seed: float(curve[sign * curve[:, SCORE] <= enough, axis].min(initial=math.inf))
            for seed, curve in self.curves(case).items()
        }

    def costs(self, case: Case, sample: Sample | None = None) -> dict[int, float]:
        """By seed. With a `sample`, the runs are also counted into it."""
        if case in self._costs:
            return self._costs[case]
        costs = self._costs[case] = {}
        needs_arrivals = self.study.is_search and (sample or self.measure == TO_TARGET)
        arrivals = self.arrivals(case) if needs_arrivals else {}
        for seed, fields in runs_of(self.study, self.store, case):
            value = arrivals.get(seed) if self.measure == TO_TARGET else fields.get(self.measure)
            costs[seed] = self._sign * float(f"{value:.{_DIGITS}g}") if isinstance(value, int | float) else math.inf
            if sample:
                sample.arrivals.append(arrivals.get(seed, math.inf))
                sample.spent = max(sample.spent, fields.get("evaluations", 0))
                numbers = (name for name, each in fields.items() if type(each) in (int, float))
                self.measures |= {name: None for name in numbers if not name.startswith(BEST)}
                if "error" in fields:
                    sample.failed += 1
                    self.errors[fields["error"]] += 1
        return costs

    def _gather(self) -> list[Sample]:
        samples: dict[str, Sample] = {}
        for case in with_pauses(self.cases):
            sample = samples.setdefault(case.method, Sample(case.method, case.is_baseline, len(samples), case))
            costs = self.costs(case, sample)
            sample.costs |= {(case.problem, seed) if self.is_overall else seed: cost for seed, cost in costs.items()}
        if self.is_overall:
            _replace_by_places(list(samples.values()))
        return list(samples.values())

    @property
    def is_paired(self) -> bool:
        """Where the seed draws the problem itself, only runs with the same seed are comparable."""
        setup = self.cases[0].setup
        is_drawn = setup.source is None and getattr(setup.settings, "map", "") in _MADE_UP_MAPS
        return self.is_overall or is_drawn

    @cached_property
    def ranking(self) -> list[Place]:
        baseline = next((index for index, sample in enumerate(self.samples) if sample.is_baseline), None)
        costs = [sample.costs for sample in self.samples]
        return rank(costs, paired=self.is_paired, baseline=baseline) if costs else []

    def run_of(self, sample: Sample, block: Hashable) -> tuple[Case, int]:
        problem, seed = block if isinstance(block, tuple) else (sample.case.problem, block)
        return self._by_names[problem, sample.label], seed

    def median_run(self, sample: Sample) -> tuple[Case, int]:
        return self.run_of(sample, sorted(sample.costs, key=sample.costs.__getitem__)[(len(sample.costs) - 1) // 2])

    def best(self, count: int) -> list[Sample]:
        """In the order of the ranking. The baseline is always among them."""
        ranked = [self.samples[place.index] for place in self.ranking]
        left_out = [sample for sample in ranked[count:] if sample.is_baseline][:1]
        return ranked[: count - len(left_out)] + left_out


def _replace_by_places(samples: list[Sample]) -> None:
    """Scores of different problems cannot be pooled. Places among the runs with one problem and seed can."""
    from scipy.stats import rankdata

    blocks = [block for block in samples[0].costs if all(block in sample.costs for sample in samples)]
    table: Floats = np.array([[sample.costs[block] for block in blocks] for sample in samples])
    for sample, places in zip(samples, rankdata(table, axis=0) if blocks else table, strict=True):
        sample.costs = dict(zip(blocks, places.tolist(), strict=True))
