"""Finding stored runs that would no longer come out the same, by repeating one of each case."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lab.runs.limits import Limits
from lab.studies.pools import Pool
from lab.studies.store import Store
from lab.studies.study import Case, Study
from lab.studies.trial import Terms


def in_doubt(study: Study, store: Store, maker: str) -> list[Case]:
    """A key covers a function's own file, but not what that imports or reads, nor the computer."""
    return [
        case
        for case in study.cases
        if (case.has_function or not maker or store.maker(case.key) != maker) and store.finished(case.key)
    ]


def find_stale(
    study: Study, cases: list[Case], store: Store, pool: Pool, carry_on: Callable[[], bool]
) -> list[Case] | None:
    """None if the user has stopped it."""
    waiting = deque(cases)
    under_way: dict[Any, tuple[Case, dict[str, Any]]] = {}
    stale = []
    while waiting or under_way:
        while waiting and len(under_way) < pool.room:
            case = waiting.popleft()
            seed, stored = next(run for run in store.fields(case.key) if "error" not in run[1])
            # By steps, because a limit in seconds ends elsewhere each time.
            terms = Terms(Limits(steps=stored["steps"]), None, study.tracked)
            under_way[pool.submit([replace(case.setup, seed=seed)], terms)] = case, stored
        for ticket, outcomes in pool.collect(list(under_way)).items():
            case, stored = under_way.pop(ticket)
            if outcomes is None or outcomes[0].fields.get("digest") != stored["digest"]:
                stale.append(case)
        if not carry_on():
            return None
    return stale


def stale_remark(stale: list[Case], runs: int) -> str:
    cause = (
        "Something that your function imports or reads has changed, or it draws random numbers of its own."
        if any(case.has_function for case in stale)
        else "They were made by another release, or on another kind of processor."
    )
    return f"Stored runs no longer come out the same, so {runs:,} are done again. {cause}"
