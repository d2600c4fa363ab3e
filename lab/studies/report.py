"""A study as one HTML page, which loads and runs nothing."""

from base64 import b64encode
from html import escape
from pathlib import Path
from string import Template

from lab.charts.chart import Page
from lab.core.machine.computer import lab_version
from lab.core.resources import resource_text
from lab.formats.files import write_text
from lab.studies.charts import charts_of
from lab.studies.findings import Findings, Question
from lab.studies.store import open_store
from lab.studies.study import Study
from lab.studies.verdict import in_words, method_note, ranking_table

_PAGE = Page(20, 9.5)
_PROBLEMS_WITH_CHARTS = 20


def questions_of(study: Study, like: Question) -> dict[str, Question]:
    """By heading: all problems together if there are several, and then each."""
    problems = study.problems
    return {
        "All problems" if problem is None else problem: Question(problem, like.measure, like.axis, like.target)
        for problem in ([None] if len(problems) > 1 else []) + problems
    }


def _table(rows: list[list[str]]) -> str:
    lines = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for tag, row in zip(["th"] + ["td"] * len(rows), rows, strict=False)
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _section(heading: str, findings: Findings, *, with_charts: bool) -> str:
    from lab.charts.figures import figure_bytes

    parts = [f"<h2>{escape(heading or 'Results')}</h2>", f"<p>{escape(in_words(findings))}</p>"]
    if findings.samples:
        parts += [_table(ranking_table(findings)), f'<p class="note">{escape(method_note(findings))}</p>']
        for title, chart in charts_of(findings).items() if with_charts else ():
            if not (findings.is_overall and title in ("Curves", "Map")):
                svg = figure_bytes([chart()], "svg", _PAGE).decode()
                parts.append(f"<figure>{svg[svg.index('<svg') :]}</figure>")
    return "\n".join(parts)


def brief_report(study: Study, path: Path) -> str:
    """The verdict, the ranking and one plot, as a piece of a page."""
    from lab.charts.figures import figure_bytes

    with open_store(path) as store:
        findings = Findings(study, store, next(iter(questions_of(study, Question()).values())))
        parts = [f"<p>{escape(in_words(findings))}</p>"]
        if findings.samples:
            charts = charts_of(findings)
            chart = charts["Boxes" if findings.is_overall else "Curves"]
            picture = b64encode(figure_bytes([chart()], "svg", _PAGE)).decode()
            parts += [_table(ranking_table(findings)), f'<img src="data:image/svg+xml;base64,{picture}">']
    return "\n".join(parts)


def write_report(study: Study, path: Path, out: Path, like: Question) -> None:
    plan = study.plan
    with open_store(path) as store:
        sections = [
            _section(heading, Findings(study, store, question), with_charts=count <= _PROBLEMS_WITH_CHARTS)
            for count, (heading, question) in enumerate(questions_of(study, like).items())
        ]
        done = study.count_finished(store.finished)
    # A report is for sharing, so it names files but not where they are.
    files = {name: Path(str(value)).name for name, value in plan.settings.items() if name not in study.declared}
    shared = plan.changed(input=[Path(name).name for name in plan.inputs], settings=plan.settings | files)
    shared = shared.with_code_renamed(lambda name: Path(name).name)
    words = {
        "title": plan.title or f"A study of {plan.engine}",
        "note": plan.note,
        "count": f"{done:,} of {study.size:,} runs finished. Nature Lab {lab_version()}.",
        "plan": shared.as_toml(),
    }
    page = Template(resource_text("report.html"))
    write_text(out, page.substitute({name: escape(text) for name, text in words.items()}, sections="\n".join(sections)))
