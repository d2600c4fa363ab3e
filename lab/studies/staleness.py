"""Finding stored runs that would no longer come out the same, by repeating some of each case."""

import random
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from typing import Any

from lab.runs.limits import Limits
from lab.studies.pools import Pool
from lab.studies.store import Store
from lab.studies.study import Case, Study
from lab.studies.trial import Terms

# Beyond one run of each case, a check repeats about this much work. Sending a run out has its cost too.
_CHECK_SECONDS, _LEAST_RUN_SECONDS = 3.0, 0.01


def in_doubt(study: Study, store: Store, maker: str) -> list[Case]:
    """A key covers the user's own file, but not what that imports or reads, nor the computer."""
    return [
        case
        for case in study.cases
        if (case.has_code or not maker or store.maker(case.key) != maker) and store.finished(case.key)
    ]


def _sample(case: Case, store: Store, seconds: float) -> list[tuple[int, dict[str, Any]]]:
    """The best run, on which most depends, and then others at random, as many as took so many seconds."""
    runs = [run for run in store.fields(case.key) if "error" not in run[1]]
    sign = -1 if store.maximises(case.key) else 1
    random.shuffle(runs)
    best = min(runs, key=lambda run: sign * run[1].get("score", 0))
    others = [run for run in runs if run is not best]
    spent = accumulate(max(fields["seconds"], _LEAST_RUN_SECONDS) for _, fields in [best, *others])
    return [best, *others[: max(0, sum(total <= seconds for total in spent) - 1)]]


def find_stale(
    study: Study, cases: list[Case], store: Store, pool: Pool, carry_on: Callable[[], bool]
) -> list[Case] | None:
    """None if the user has stopped it."""
    waiting = deque((case, *run) for case in cases for run in _sample(case, store, _CHECK_SECONDS / len(cases)))
    under_way: dict[Any, tuple[Case, str]] = {}
    stale: list[Case] = []
    while waiting or under_way:
        while waiting and len(under_way) < pool.room:
            case, seed, stored = waiting.popleft()
            if case not in stale:
                # By steps, because a limit in seconds ends elsewhere each time.
                terms = Terms(Limits(steps=stored["steps"]), None, study.tracked)
                under_way[pool.submit([replace(case.setup, seed=seed)], terms)] = case, stored["digest"]
        for ticket, outcomes in pool.collect(list(under_way)).items() if under_way else ():
            case, digest = under_way.pop(ticket)
            if case not in stale and (outcomes is None or outcomes[0].fields.get("digest") != digest):
                stale.append(case)
        if not carry_on():
            return None
    return stale


def stale_remark(stale: list[Case], runs: int) -> str:
    cause = (
        "Something that your code imports or reads has changed, or it draws random numbers of its own."
        if any(case.has_code for case in stale)
        else "They were made by another release, or on another kind of processor."
    )
    return f"Stored runs no longer come out the same, so {runs:,} are done again. {cause}"
