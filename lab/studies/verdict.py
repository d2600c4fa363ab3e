"""A ranking as a table and in plain words."""

import math
from collections.abc import Sequence

import numpy as np

from lab.studies.findings import Findings
from lab.studies.ranking import Place, quantiles, seeds_needed

_NAMED = 3


def number(value: float) -> str:
    if not math.isfinite(value):
        return "none"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def ranking_table(findings: Findings) -> list[list[str]]:
    """The first row is the header."""
    is_search = findings.study.kind.is_search
    header = ["#", "Method" if is_search else "Settings", "Runs", f"Median {findings.title}", "95% interval"]
    header += ["Success", f"{findings.axis.capitalize()} to target"] * is_search
    table = [[*header, "Clearly beats" if is_search else "Clearly above"]]
    places = {place.index: count for count, place in enumerate(findings.ranking, 1)}
    for place in findings.ranking:
        sample = findings.samples[place.index]
        ends = sorted(map(findings.value, (place.low, place.high)))
        arrivals = np.array(sample.arrivals)
        table.append(
            [
                str(places[place.index]),
                sample.label,
                f"{len(sample.costs):,}" + f" ({sample.failed:,} failed)" * bool(sample.failed),
                number(findings.value(place.median)),
                "needs 6 runs" if math.isnan(place.low) else " to ".join(map(number, ends)),
                *[f"{np.isfinite(arrivals).mean():.0%}", number(quantiles(arrivals, 0.5)[0])] * is_search,
                _spans(sorted(places[other] for other in place.beats)),
            ]
        )
    return table


def _spans(places: list[int]) -> str:
    stretches = np.split(np.array(places), np.flatnonzero(np.diff(places) > 1) + 1) if places else []
    return ", ".join(f"#{each[0]}" + f" to #{each[-1]}" * (len(each) > 1) for each in stretches)


def _listed(findings: Findings, indices: Sequence[int], joint: str = "and") -> str:
    names = [findings.samples[index].label for index in indices[:_NAMED]]
    names += [f"{len(indices) - _NAMED:,} more"] * (len(indices) > _NAMED)
    comma = "; " if any("," in name for name in names) else ", "
    return f"{comma.join(names[:-1])} {joint} {names[-1]}" if len(names) > 1 else names[0]


def in_words(findings: Findings) -> str:
    if not findings.ranking:
        return "No run has finished yet."
    sentences = [_leader(findings, findings.ranking[0]), _baseline(findings)]
    if findings.errors:
        commonest = max(findings.errors, key=findings.errors.__getitem__)
        count = sum(findings.errors.values())
        sentences.append(f"{count:,} of the runs failed, and rank last: {commonest}")
    return " ".join(filter(None, sentences))


def _seeds_lacking(findings: Findings) -> int:
    """How many runs of each it takes to show anything; 0 if there are enough."""
    needed = seeds_needed(len(findings.samples), paired=findings.is_paired)
    return needed * (needed > max(len(sample.costs) for sample in findings.samples))


def _leader(findings: Findings, first: Place) -> str:
    label, is_search = findings.samples[first.index].label, findings.study.kind.is_search
    median = f"median {findings.title}, {number(findings.value(first.median))}"
    if not any(map(math.isfinite, (cost for sample in findings.samples for cost in sample.costs.values()))):
        return f"No run has a value for {findings.title}, so there is nothing to rank."
    if len(findings.ranking) == 1:
        return f"{label}: {median}."
    lead = f"{label} has the {'best' if is_search else 'highest'} {median}."
    level = [other for other in first.against if other not in first.beats]
    if not first.beats and (needed := _seeds_lacking(findings)):
        return (
            f"{lead} That could be luck: telling {len(findings.samples):,} apart takes at least {needed} runs of each."
        )
    if not first.beats:
        return f"{lead} Its lead could be luck: these runs cannot tell it from any other."
    ahead = "clearly beats" if is_search else "is clearly above"
    chance = max(first.against[other] for other in first.beats)
    odds = "p < 0.001" if chance < 0.001 else f"p = {chance:.2g} at most"
    if not level:
        return f"{lead} It {ahead} {'all the others' if len(first.beats) > 1 else 'the other'} ({odds})."
    return (
        f"{lead} It {ahead} {_listed(findings, first.beats)} ({odds}), "
        f"but its lead over {_listed(findings, level)} could be luck."
    )


def _baseline(findings: Findings) -> str:
    baselines = [index for index, sample in enumerate(findings.samples) if sample.is_baseline]
    others = [place for place in findings.ranking if place.index not in baselines]
    if not baselines or not others:
        return ""
    unproven = [place.index for place in others if baselines[0] not in place.beats]
    if len(unproven) == len(others):
        return "" if _seeds_lacking(findings) else "Nothing is shown to beat random search."
    return f"Not shown to beat random search: {_listed(findings, unproven)}." if unproven else "All beat random search."


def method_note(findings: Findings) -> str:
    test = "Wilcoxon signed-rank tests, paired by seed" if findings.is_paired else "Mann-Whitney tests"
    note = f"“Clearly” means p < 0.05 in two-sided {test}, after Holm's correction for every pair."
    if findings.study.kind.is_search and not findings.is_overall:
        target = number(findings.target(findings.cases[0].problem))
        note += f" The target is a score of {target}{'' if findings.has_target else ', which half of all runs reach'}."
    return note
