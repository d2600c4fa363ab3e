"""Writing what the Compare tab shows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lab.charts.chart import Chart, Page
from lab.core.errors import LabError
from lab.formats.destinations import Destination
from lab.studies.report import write_report
from lab.studies.study import Study
from lab.studies.table import write_rows
from lab.views.stage.export.dialog import FigureDialog
from lab.views.tabs.compare.board import Board
from lab.views.tabs.compare.sheet import RUNS
from lab.views.widgets.dialogs import accepted, choose_new_file


def export_job(kind: str, board: Board, study: Study, store: Path, stem: str) -> Callable[[], str] | None:
    """Ask where one of `STUDY_EXPORTS` is to go, and return the job that writes it."""
    write: Callable[[Path], None]
    if kind == "figure":
        if board.page == RUNS:
            raise LabError("This page has no plot. Choose another, or export the rows as CSV.")
        if not accepted(dialog := FigureDialog(board, {})):
            return None
        write = partial(_write_figure, board.figure(), dialog.page())
        path = dialog.choose_file(stem)
    else:
        is_report = kind == ".html"
        write = (
            partial(write_report, study, store, like=board.wish().question)
            if is_report
            else partial(write_rows, study, store)
        )
        path = choose_new_file(board, "Export", stem + kind, f"{kind[1:].upper()} (*{kind})")
    if path is None:
        return None
    # The dialog has asked about replacing a file, but did not say that it is the study's input.
    Destination(path, "export", overwrite=True, inputs=study.files).check()

    def job() -> str:
        write(path)
        return f"Saved {path.name}."

    return job


def _write_figure(chart: Chart, page: Page, path: Path) -> None:
    from lab.charts.figures import write_figure

    write_figure(path, [chart], page)
