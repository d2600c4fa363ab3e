"""The Compare tab's Export menu."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QMenu

from lab.core.errors import LabError
from lab.formats.destinations import Destination
from lab.formats.files import replacing, write_text
from lab.studies.report import write_report
from lab.studies.study import Study
from lab.studies.table import write_rows
from lab.views.compare import STUDY_EXPORTS
from lab.views.compare.sheet import RUNS, Wish, make_sheet
from lab.views.dialogs import choose_new_file

if TYPE_CHECKING:
    from lab.views.compare.tab import CompareTab

_PLOT_SIZE, _PNG_SCALE = {"width": 900, "height": 500}, 2


def _write_png(path: Path, svg: str) -> None:
    renderer = QSvgRenderer(svg.encode())
    image, buffer = QImage(renderer.defaultSize() * _PNG_SCALE, QImage.Format.Format_RGB32), QBuffer()
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        renderer.render(painter)
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    with replacing(path) as file:
        file.write(buffer.data().data())


class StudyExports:
    def __init__(self, tab: "CompareTab") -> None:
        self._tab = tab

    def fill_menu(self, menu: QMenu) -> None:
        for suffix, text in STUDY_EXPORTS.items():
            menu.addAction(text, partial(self._tab.attempt, partial(self.export, suffix)))

    def export(self, suffix: str) -> None:
        tab = self._tab
        if not (tab.sheet and tab.sheet.ranking):
            raise LabError("There is nothing to export yet. Press Run.")
        study, wish = tab.sheet.study, tab.board.wish()
        if suffix in (".svg", ".png") and wish.page == RUNS:
            raise LabError("This page has no plot. Choose another, or export the rows as CSV.")
        name = f"{tab.file.stem if tab.file else 'study'}{suffix}"
        if path := choose_new_file(tab, "Export", name, f"{suffix[1:].upper()} (*{suffix})"):
            # The dialog has asked about replacing a file, but did not say that it is the study's input.
            Destination(path, "export", overwrite=True, inputs=study.files).check()
            tab.errands.add(partial(self._write, study, wish, path))

    def _write(self, study: Study, wish: Wish, path: Path) -> str:
        store, suffix = self._tab.store, path.suffix.lower()
        if suffix == ".html":
            write_report(study, store, path, wish.question)
        elif suffix == ".csv":
            write_rows(study, store, path)
        else:
            write: Callable[[Path, str], None] = write_text if suffix == ".svg" else _write_png
            write(path, make_sheet(study, store, wish._replace(**_PLOT_SIZE)).svg)  # type: ignore[arg-type]
        return f"Saved {path.name}."
