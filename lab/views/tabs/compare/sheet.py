"""Everything that the Compare tab shows at one moment. It is made off the GUI thread."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lab.charts.chart import Chart, notice
from lab.core.pauses import with_pauses
from lab.studies.charts import boxes, charts_of
from lab.studies.findings import Findings, Question
from lab.studies.store import open_store
from lab.studies.study import Case, Study
from lab.studies.table import runs_of
from lab.studies.verdict import in_words, method_note, number, ranking_table

RUNS = "Runs"
RUN_COLUMNS = ["Problem", "Method", "Seed", "Score", "Evaluations", "Steps", "Seconds", "Digest, or error"]
_NUMBERS = ("score", "evaluations", "steps", "seconds")


class Wish(NamedTuple):
    question: Question
    page: str
    settings: list[str]
    # How many boxes there is room for.
    rows: int
    # The column that the list of runs is sorted by, or -1, and whether downwards.
    order: tuple[int, bool] = -1, False
    running: bool = False


@dataclass
class Sheet:
    study: Study
    done: int
    words: str
    failed: int = 0
    note: str = ""
    ranking: list[list[str]] = field(default_factory=list)
    measures: list[str] = field(default_factory=list)
    chart: Chart = field(default_factory=lambda: notice(""))
    # For a figure, if the window has had to leave boxes out.
    whole_chart: Chart | None = None
    runs: list[list[str]] = field(default_factory=list)
    # The run of each row of `ranking` (its median one), and of `runs`.
    typical: list[tuple[Case, int]] = field(default_factory=list)
    listed: list[tuple[Case, int]] = field(default_factory=list)


def make_sheet(study: Study, path: Path, wish: Wish) -> Sheet:
    with open_store(path) as store:
        findings = Findings(study, store, wish.question)
        sheet = Sheet(study, study.count_finished(store.finished), in_words(findings))
        if sheet.done < study.size and not wish.running:
            runs = (fields for case in with_pauses(study.cases) for _, fields in runs_of(study, store, case))
            sheet.failed = sum("error" in fields for fields in runs)
        if not findings.samples:
            sheet.chart = notice("Waiting for the first run…" if wish.running else "Press Run to start.")
        else:
            sheet.note = method_note(findings)
            sheet.ranking = ranking_table(findings)
            sheet.measures = list(findings.measures)
            sheet.typical = [findings.median_run(findings.samples[place.index]) for place in findings.ranking]
            if chart := charts_of(findings, wish.settings, wish.rows).get(wish.page):
                sheet.chart = chart()
            if wish.page == "Boxes" and wish.rows < len(findings.samples):
                sheet.whole_chart = boxes(findings)
        if wish.page == RUNS:
            sheet.runs, sheet.listed = _listed(findings, *wish.order)
        return sheet


def _listed(findings: Findings, column: int, downwards: bool) -> tuple[list[list[str]], list[tuple[Case, int]]]:
    found = [
        (
            case,
            seed,
            [case.problem, case.method, seed, *map(fields.get, _NUMBERS), fields.get("error") or fields["digest"]],
        )
        for case in with_pauses(findings.cases)
        for seed, fields in runs_of(findings.study, findings.store, case)
    ]
    if column >= 0:
        # Runs with no value come last either way.
        found.sort(key=lambda run: ((run[2][column] is None) != downwards, run[2][column]), reverse=downwards)
    return [[_cell(value) for value in run[2]] for run in with_pauses(found)], [run[:2] for run in found]


def _cell(value: str | float | None) -> str:
    return number(value) if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else value or ""
