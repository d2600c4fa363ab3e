"""A study's results on screen: a chart or the list of runs, the verdict and the ranking."""

from dataclasses import replace
from heapq import nlargest
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from lab.charts.chart import Chart
from lab.studies.charts import is_number, map_axes
from lab.studies.findings import Question, measure_name
from lab.studies.study import TO_TARGET, Case, Study
from lab.views.graphs.chart_view import FullChart
from lab.views.tabs.compare.sheet import RUN_COLUMNS, RUNS, Sheet, Wish
from lab.views.widgets.controls import Choice, fill, label
from lab.views.widgets.theme import theme

_PAGES = ("Curves", "Boxes", "Success", "Map", RUNS)
_ALL = "\0all"
# With fewer values than this, a line through them says less than the curves do.
_LEAST_SWEEP = 5
Index = QModelIndex | QPersistentModelIndex
_ROOM_FOR_NOTE = 480


class _Texts(QAbstractTableModel):
    header: list[str] = []  # noqa: RUF012
    rows: list[list[str]] = []  # noqa: RUF012

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.header)

    def data(self, index: Index, role: int = 0) -> Any:
        return self.rows[index.row()][index.column()] if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_title = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.header[section] if is_title else None


class RunTable(QTableView):
    """Each row stands for a run."""

    chosen = Signal(Case, int)

    def __init__(self, tip: str) -> None:
        super().__init__()
        self.texts = _Texts(self)
        self._runs = list[tuple[Case, int]]()
        self.setModel(self.texts)
        self.setToolTip(tip)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.clicked.connect(self._choose)

    def _choose(self, index: QModelIndex) -> None:
        self.chosen.emit(*self._runs[index.row()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def display(self, header: list[str], rows: list[list[str]], runs: list[tuple[Case, int]]) -> None:
        self._runs = runs
        if (header, rows) != (self.texts.header, self.texts.rows):
            self.texts.beginResetModel()
            self.texts.header = header
            self.texts.rows = rows
            self.texts.endResetModel()
            # Qt's own fitting asks Python for each role of each cell, which would hold up the window.
            for column, title in enumerate(header):
                longest = nlargest(8, {row[column] for row in rows[:: len(rows) // 200 + 1]}, key=len)
                texts = (
                    title + ("   " if self.horizontalHeader().isSortIndicatorShown() else ""),
                    *(text[:48] for text in longest),
                )
                self.setColumnWidth(column, max(map(self.fontMetrics().horizontalAdvance, texts)) + 18)
                self.setColumnHidden(column, title in ("Problem", "Evaluations") and not any(longest))


class Board(QWidget):
    wish_changed = Signal()
    run_chosen = Signal(Case, int)

    def __init__(self) -> None:
        super().__init__()
        self.pages = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.pages.setProperty("role", "switch")
        self.pages.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.problem = Choice({}, "Which problem's runs to show")
        self.measure = Choice({}, "What to rank by")
        self.axis = Choice({}, "What the curves, and the time to the target, are measured in")
        self.across = Choice({}, "The setting along the bottom")
        self.up = Choice({}, "The setting up the side")
        self._choices = self.problem, self.measure, self.axis, self.across, self.up
        tools = fill(QHBoxLayout(), self.pages, *self._choices, None, margins=(10, 5, 10, 5), gap=6)
        for choice in self._choices:
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
            choice.setMinimumWidth(60)
            choice.activated.connect(self._ask_again)
        self._whole_chart: Chart | None = None
        self.picture = FullChart()
        self.picture.setMinimumHeight(130)
        self.picture.picked.connect(lambda run: self.run_chosen.emit(*run) if run else None)
        self.runs = RunTable("Click a run to replay it in its own tab, or a heading to sort")
        self.runs.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.runs.horizontalHeader().setSortIndicatorShown(True)
        self.ranking = RunTable("Click a row to replay its median run")
        self.ranking.setMinimumHeight(3 * (self.fontMetrics().height() + 8))
        self.stack = QStackedWidget()
        for part in (self.picture, self.runs):
            self.stack.addWidget(part)
        for each in (self.runs, self.ranking):
            each.chosen.connect(self.run_chosen)
        self.words = label(role="caption", wrap=True)
        self.note = label(role="faint", wrap=True)
        for text in (self.words, self.note):
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        verdict = QWidget()
        fill(QVBoxLayout(verdict), self.words, self.ranking, self.note, margins=(12, 8, 12, 6), gap=6).setStretch(1, 1)
        splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(self.stack)
        splitter.addWidget(verdict)
        splitter.setStretchFactor(0, 3)
        splitter.setStretchFactor(1, 2)
        splitter.setSizes([3800, 2400])
        fill(QVBoxLayout(self), tools, splitter, gap=0).setStretch(1, 1)
        self.pages.currentChanged.connect(self._turn)
        for signal in (splitter.splitterMoved, self.runs.horizontalHeader().sortIndicatorChanged):
            signal.connect(self.wish_changed)
        theme.on_magnify(self, self._fit_note)
        self._turn()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_note()
        self.wish_changed.emit()

    def _fit_note(self) -> None:
        self.note.setVisible(self.height() > theme.pixels(_ROOM_FOR_NOTE))

    @property
    def page(self) -> str:
        return self.pages.tabText(self.pages.currentIndex())

    def _turn(self) -> None:
        self.stack.setCurrentWidget(self.runs if self.page == RUNS else self.picture)
        self._arrange()
        self._ask_again()

    def _ask_again(self) -> None:
        self.picture.point_at(None)
        self.picture.show_all()
        self.wish_changed.emit()

    def _arrange(self) -> None:
        for choice in self._choices:
            pages = {self.axis: ("Curves", "Success"), self.across: ("Map",), self.up: ("Map",)}.get(choice, _PAGES)
            is_needed = choice.count() > (2 if choice in (self.across, self.up) else 1)
            choice.setVisible(is_needed and self.page in pages)

    def prepare(self, study: Study, *, afresh: bool) -> None:
        """Offer what can be asked of a study. Unless it is `afresh`, what is chosen stays chosen."""
        plan, is_search, problems = study.plan, study.is_search, study.problems
        axes = sorted(("evaluations", "steps", "seconds")[not is_search :], key=lambda axis: axis != study.usual_axis)
        settings = map_axes(study)
        _offer(self.problem, {each: each for each in problems} | {_ALL: "All problems"} if problems[1:] else {}, afresh)
        _offer(self.axis, {axis: f"against {axis}" for axis in axes}, afresh)
        _offer(self.across, settings, afresh)
        _offer(self.up, dict([*settings.items()][1:] + [*settings.items()][:1]), afresh)
        self._problems = problems
        self._offer_measures(study, [], afresh=afresh)
        is_sweep = len(settings) > 1 or any(
            is_number(study, name) and len(values) >= _LEAST_SWEEP for name, values in study.varied.items()
        )
        usual = "Map" if is_sweep else "Curves" if plan.stop_at is None and not plan.measure else "Boxes"
        offered = [page for page in _PAGES if {"Success": is_search, "Map": settings}.get(page, True)]
        self._offer_pages(offered, self.page if self.page in offered and not afresh else usual)

    def _offer_pages(self, titles: list[str], chosen: str) -> None:
        """Qt lays the bar out wrongly if tabs are hidden in place, or are added while it shows."""
        self.pages.hide()
        with QSignalBlocker(self.pages):
            while self.pages.count():
                self.pages.removeTab(0)
            for title in titles:
                self.pages.addTab(title)
            self.pages.setCurrentIndex(titles.index(chosen))
        self.pages.show()
        self._turn()

    def _offer_measures(self, study: Study, found: list[str], *, afresh: bool = False) -> None:
        names = [study.usual_measure, *(["score", TO_TARGET, *found] if study.is_search else [])]
        texts: dict[str, str] = {}
        for name in names:
            # A result that only repeats the score is left out.
            if (text := f"rank by {measure_name(study, name)}") not in texts.values():
                texts[name] = text
        _offer(self.measure, texts, afresh)

    def wish(self, *, running: bool = False) -> Wish:
        problem = self.problem.currentData() or self._problems[0]
        question = Question(None if problem == _ALL else problem, self.measure.currentData(), self.axis.currentData())
        settings = list(dict.fromkeys(filter(None, (self.across.currentData(), self.up.currentData()))))
        rows = max(2, (self.stack.height() - 60) // 18)
        header = self.runs.horizontalHeader()
        order = header.sortIndicatorSection(), header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        return Wish(question, self.page, settings, rows, order, running)

    def figure(self) -> Chart:
        (item,) = self.picture.charts
        shown = item.as_shown()
        return shown if item.is_zoomed or not self._whole_chart else replace(self._whole_chart, across=shown.across)

    def display(self, sheet: Sheet) -> None:
        self._whole_chart = sheet.whole_chart
        self.picture.display(sheet.chart)
        self.runs.display(RUN_COLUMNS, sheet.runs, sheet.listed)
        self.ranking.display(sheet.ranking[0] if sheet.ranking else [], sheet.ranking[1:], sheet.typical)
        self.words.setText(sheet.words)
        self.note.setText(sheet.note)
        self.words.setToolTip(sheet.note)
        if sheet.measures:
            self._offer_measures(sheet.study, sheet.measures)
        self._arrange()


def _offer(choice: Choice, options: dict[str, str], afresh: bool) -> None:
    chosen = choice.currentData()
    choice.offer(options)
    choice.choose(chosen if chosen in options and not afresh else next(iter(options), None))
