"""Everything that the Compare tab shows at one moment. It is made off the GUI thread."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lab.core.colours import Palette
from lab.studies.charts import charts_of
from lab.studies.drawing import Drawing, Spot
from lab.studies.findings import Findings, Question
from lab.studies.store import open_store
from lab.studies.study import Case, Study
from lab.studies.table import runs_of
from lab.studies.verdict import in_words, method_note, number, ranking_table

RUNS = "Runs"
RUN_COLUMNS = ["Problem", "Method", "Seed", "Score", "Evaluations", "Steps", "Seconds", "Digest, or error"]


class Wish(NamedTuple):
    question: Question
    page: str
    settings: list[str]
    width: int
    height: int
    palette: Palette


@dataclass
class Sheet:
    study: Study
    done: int
    words: str
    note: str = ""
    ranking: list[list[str]] = field(default_factory=list)
    measures: list[str] = field(default_factory=list)
    svg: str = ""
    spots: list[Spot] = field(default_factory=list)
    runs: list[list[str]] = field(default_factory=list)
    # The run of each row of `ranking` (its median one), and of `runs`.
    typical: list[tuple[Case, int]] = field(default_factory=list)
    listed: list[tuple[Case, int]] = field(default_factory=list)


def make_sheet(study: Study, path: Path, wish: Wish) -> Sheet:
    with open_store(path) as store:
        findings = Findings(study, store, wish.question)
        sheet = Sheet(study, study.count_finished(store.finished), in_words(findings))
        page = Drawing(wish.width, wish.height, wish.palette)
        if not findings.samples:
            page.notice("Press Run to start.")
        else:
            sheet.note, sheet.ranking = method_note(findings), ranking_table(findings)
            sheet.measures = list(findings.measures)
            sheet.typical = [findings.median_run(findings.samples[place.index]) for place in findings.ranking]
            if chart := charts_of(findings, wish.settings).get(wish.page):
                chart(page, findings)
        sheet.svg, sheet.spots = page.svg(), page.spots
        for case in findings.cases if wish.page == RUNS else ():
            for seed, fields in runs_of(study, store, case):
                numbers = (fields.get(name) for name in ("score", "evaluations", "steps", "seconds"))
                texts = ["" if each is None else number(each) for each in numbers]
                sheet.runs.append(
                    [case.problem, case.method, str(seed), *texts, fields.get("error") or fields["digest"]]
                )
                sheet.listed.append((case, seed))
        return sheet
