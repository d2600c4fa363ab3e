"""A ranking as a table and in plain words."""

import math
import re
from collections.abc import Sequence

import numpy as np

from lab.core.pauses import with_pauses
from lab.studies.findings import Findings
from lab.studies.ranking import ALL_PAIRS, Place, quantiles, seeds_needed
from lab.studies.study import TO_TARGET

# A list of names that is longer than this, in letters, is given as a count.
_LONGEST_LIST = 64
_FAIR_EXCESS = 1.1
_NOT_REACHED = "not reached"


def number(value: float, lacking: str = "none") -> str:
    if not math.isfinite(value):
        return lacking
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def ranking_table(findings: Findings) -> list[list[str]]:
    """The first row is the header."""
    rows = [_row(findings, count, place) for count, place in enumerate(with_pauses(findings.ranking), 1)]
    return [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []


def _row(findings: Findings, count: int, place: Place) -> dict[str, str]:
    sample, is_search = findings.samples[place.index], findings.study.is_search
    is_timed = findings.measure == TO_TARGET and not findings.is_overall
    row = {
        "#": str(count),
        "Method" if is_search else "Settings": sample.label,
        "Runs": f"{len(sample.costs):,}" + (f" ({sample.failed:,} failed)" if sample.failed else ""),
        f"Median {findings.title}": number(findings.value(place.median), _NOT_REACHED if is_timed else "none"),
        "95% interval": _interval(findings, place),
    }
    if is_search:
        arrivals = np.array(sample.arrivals)
        row["Success"] = f"{np.isfinite(arrivals).mean():.0%}"
        if not is_timed:
            row[f"Median {findings.axis} to target"] = number(quantiles(arrivals, 0.5)[0], _NOT_REACHED)
    if len(findings.ranking) > ALL_PAIRS:
        behind = "clearly" if findings.ranking[0].is_clearly_ahead_of(place.index) else "could be luck"
        row["Behind #1" if is_search else "Below #1"] = behind if count > 1 else ""
    elif len(findings.ranking) > 1:
        beaten = [at for at, other in enumerate(findings.ranking, 1) if place.is_clearly_ahead_of(other.index)]
        row["Clearly beats" if is_search else "Clearly above"] = _spans(beaten)
    return row


def _interval(findings: Findings, place: Place) -> str:
    if math.isnan(place.low):
        return "needs 6 runs"
    if math.isinf(place.high):
        return "" if math.isinf(place.low) else f"{number(findings.value(place.low))} or worse"
    return " to ".join(map(number, sorted({findings.value(place.low), findings.value(place.high)})))


def _spans(places: list[int]) -> str:
    stretches = np.split(np.array(places), np.flatnonzero(np.diff(places) > 1) + 1) if places else []
    return ", ".join(f"#{each[0]}" + (f" to #{each[-1]}" if len(each) > 1 else "") for each in stretches)


def _named(findings: Findings, index: int) -> str:
    """Unquoted, `Shade: None has the best score` would be misread."""
    label = findings.samples[index].label
    return f"“{label}”" if re.search(r"[,:']| (on|off)$", label) else label


def _listed(findings: Findings, indices: Sequence[int]) -> str:
    *names, last = (_named(findings, index) for index in indices)
    listed = f"{', '.join(names)} and {last}" if names else last
    return f"{len(indices):,} of the others" if names and len(listed) > _LONGEST_LIST else listed


def in_words(findings: Findings) -> str:
    if not findings.ranking:
        return "No run has finished yet."
    sentences = [_leader(findings, findings.ranking[0]), _baseline(findings)]
    if findings.errors:
        commonest = max(findings.errors, key=findings.errors.__getitem__)
        count = sum(findings.errors.values())
        sentences.append(f"{count:,} of the runs failed (failures rank last): {commonest}")
    return " ".join(filter(None, sentences))


def _seeds_lacking(findings: Findings) -> int:
    """How many runs of each it takes to show anything; 0 if there are enough."""
    needed = seeds_needed(len(findings.samples), paired=findings.is_paired)
    return needed * (needed > max(len(sample.costs) for sample in findings.samples))


def _leader(findings: Findings, first: Place) -> str:
    label, is_search = _named(findings, first.index), findings.study.is_search
    median, title = number(findings.value(first.median)), findings.title
    if not any(map(math.isfinite, (cost for sample in findings.samples for cost in sample.costs.values()))):
        lack = "has reached the target" if findings.measure == TO_TARGET else f"has a value for {title}"
        return f"No run {lack}, so there is nothing to rank."
    if len(findings.ranking) == 1:
        rest = "The others have not run yet" if findings.cases[1:] else "Vary a setting to compare it with others"
        return f"{label}: the median {title} is {median}. {rest}."
    if len({cost for sample in findings.samples for cost in sample.costs.values()}) == 1:
        return f"Every run has the same {title}, {median}, so there is nothing to rank."
    extreme = "highest" if findings.is_more_better else "lowest"
    best = f"best ({extreme})" if is_search else extreme
    verb = "shares" if findings.ranking[1].median == first.median else "has"
    lead = f"{label} {verb} the {best} median {title}, {median}."
    if math.isinf(first.median):
        lead = f"{label} comes first, though half or more of its runs have no value for {title}."
    if not is_search and all(len(each.costs) > 1 and len(set(each.costs.values())) == 1 for each in findings.samples):
        # Repeats of one run are no sample, so a p-value would mean nothing.
        return f"{lead} Every seed gave the same result."
    level = [other for other in first.against if not first.is_clearly_ahead_of(other)]
    if not first.beats and (needed := _seeds_lacking(findings)):
        return f"{lead} That could be luck: telling these apart takes at least {needed} runs of each."
    if not first.beats:
        return f"{lead} That could be luck: these runs cannot tell it from any other."
    ahead = "clearly beats" if is_search else "is clearly above"
    chance = max(first.against[other] for other in first.beats)
    odds = "p < 0.001" if chance < 0.001 else f"p ≤ {chance:.2g}"
    if not level:
        return f"{lead} It {ahead} {'all the others' if len(first.beats) > 1 else 'the other'} ({odds})."
    return (
        f"{lead} It {ahead} {_listed(findings, first.beats)} ({odds}), "
        f"but these runs cannot tell it from {_listed(findings, level)}."
    )


def _baseline(findings: Findings) -> str:
    baselines = [index for index, sample in enumerate(findings.samples) if sample.is_baseline]
    others = [place for place in findings.ranking if place.index not in baselines]
    if not baselines or not others:
        return ""
    unproven = [place.index for place in others if not place.is_clearly_ahead_of(baselines[0])]
    if len(unproven) == len(others):
        return "" if _seeds_lacking(findings) else "Nothing is shown to beat random search."
    if not unproven:
        return "All beat random search." if len(others) > 1 else ""
    return f"Not shown to beat random search: {_listed(findings, unproven)}."


def method_note(findings: Findings) -> str:
    test = "Wilcoxon signed-rank tests, paired by seed" if findings.is_paired else "Mann-Whitney tests"
    notes = []
    if len(findings.samples) > 1:
        notes.append(f"“Clearly” means p < 0.05 in two-sided {test}, with Holm's correction for all pairs.")
    if findings.is_overall:
        notes.append("A place is a run's rank among those with the same problem and seed.")
    elif findings.study.is_search and math.isfinite(target := findings.target(findings.cases[0].problem)):
        origin = "" if findings.has_target else ", the median of all runs"
        notes.append(f"The target {findings.score_title} is {number(target)}{origin}.")
    return " ".join(notes + _overspending(findings))


def _overspending(findings: Findings) -> list[str]:
    budget, greediest = (
        findings.study.plan.evaluations,
        max(findings.samples, key=lambda each: each.spent, default=None),
    )
    if not (budget and greediest and greediest.spent > _FAIR_EXCESS * budget):
        return []
    return [
        f"A run ends on a whole step, so {greediest.label} spent up to {greediest.spent:,} evaluations, not {budget:,}."
    ]
