"""The Compare tab: a plan, its runs and what they show. All slow work is done off the GUI thread."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QProgressBar, QSizePolicy, QVBoxLayout, QWidget

from lab.core.errors import LabError, explain
from lab.core.pauses import pausing
from lab.formats.files import make_folder
from lab.formats.options import without_flags
from lab.runs.own_code import code_in, setting_for
from lab.runs.setup import Setup
from lab.studies import carrying
from lab.studies.plan import Plan, read_plan, shipped_studies
from lab.studies.running import Headway, run_study
from lab.studies.store import copy_runs, open_store
from lab.studies.study import Case, Study
from lab.usercode.code import Code
from lab.views.stage.pulse import give_way
from lab.views.tabs.compare import STUDY_EXPORTS
from lab.views.tabs.compare.board import Board
from lab.views.tabs.compare.exports import export_job
from lab.views.tabs.compare.panel import Panel
from lab.views.tabs.compare.reading import UNCONFIRMED, StudyReader, Unconfirmed
from lab.views.tabs.compare.sheet import Sheet, make_sheet
from lab.views.widgets.background_jobs import BackgroundJobs
from lab.views.widgets.controls import Button, fill, label, menu_button
from lab.views.widgets.notices import Banner, Loading
from lab.views.widgets.theme import theme

_NOTES_SHOWN = 4
_REFRESH_SECONDS, _MAX_UNDO = 0.25, 200


class _OutdatedError(Exception):
    pass


class CompareTab(QWidget):
    # The set-up, the steps and the digest of a run.
    replay_wanted = Signal(Setup, object, str)
    file_used = Signal(Path)

    def __init__(self, folder: Path) -> None:
        """The plan and the runs are kept in `folder`, and come back from it."""
        super().__init__()
        self.folder = folder
        self.store = folder / "compare.runs"
        self.study: Study | None = None
        self.sheet: Sheet | None = None
        self.file: Path | None = None
        self.plan = shipped_studies()["optimisers"]
        # An edit that is still being checked, on which the next one builds.
        self._edited: Plan | None = None
        self._history: list[Plan] = []
        self._undone: list[Plan] = []
        self._reader = StudyReader(folder, self.store)
        self._stop: threading.Event | None = None
        self._asked = self._has_begun = self._is_stale = self._is_closed = False
        self._refresh_due = 0.0
        self._plans_asked = 0
        self._runner = BackgroundJobs(self)
        self.jobs = BackgroundJobs(self)
        self.board = Board()
        self.sidebar = Panel(self.plan)
        self.banner = Banner().float_over(self.board.stack)
        self.loading = Loading().float_over(self.board.stack)
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        self.play = Button("play", "", self.toggle_play, role="primary", text="Run")
        self.bar = QProgressBar(textVisible=False)
        self.status = label(role="faint")
        self.bar.setFixedWidth(180)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        export = menu_button("export-variant", "Export", "The rows, a plot or a report", self._list_exports)
        strip = QFrame()
        strip.setProperty("role", "transport")
        fill(QHBoxLayout(strip), self.play, self.bar, self.status, export, margins=(10, 6, 10, 6), gap=12).setStretch(
            2, 1
        )
        column = fill(QVBoxLayout(), self.board, strip, gap=0)
        column.setStretch(0, 1)
        fill(QHBoxLayout(self), column, self.sidebar, gap=0).setSizeConstraint(
            QHBoxLayout.SizeConstraint.SetNoConstraint
        )
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        theme.on_magnify(self, self._fit)
        self._show_state()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        self.sidebar.fit_into(self, self.banner.note)

    def _connect(self) -> None:
        for jobs in (self._runner, self.jobs):
            jobs.failed.connect(self.banner.error)
            jobs.finished.connect(lambda note: self.banner.note(note) if note else None)
        self.board.wish_changed.connect(self._look_again)
        self.board.run_chosen.connect(self._replay)
        self.jobs.failed.connect(self._show_plan)
        self.jobs.failed.connect(self._end_loading)
        self.sidebar.refused.connect(self._refuse)
        self.sidebar.edited.connect(self._edit)
        self.sidebar.study_chosen.connect(self.run_shipped)
        self.sidebar.engine_chosen.connect(lambda engine: self.carry(Setup.checked(engine)))
        self._timer = QTimer(self, interval=40)
        self._timer.timeout.connect(self._refresh)
        self._timer.start()

    def _later(self, function: Callable[[], object]) -> None:
        self.jobs.later(lambda: None if self._is_closed else function())

    def _end_loading(self) -> None:
        self.loading.expect("")

    def _give_way(self) -> None:
        give_way(lambda: self._is_closed)

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except (LabError, MemoryError) as error:
            self.banner.error(explain(error))

    def showEvent(self, event: QShowEvent) -> None:
        if not self._has_begun:
            kept = self.folder / carrying.KEPT_PLAN
            self.use(lambda: read_plan(kept) if kept.exists() else self.plan, run=not kept.exists(), by_user=False)

    def use(
        self,
        make: Callable[[], Plan],
        *,
        run: bool = False,
        afresh: bool = True,
        by_user: bool = True,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Check a plan and read its inputs. If that fails, the present study stays."""

        def adopt(study: Study) -> None:
            self.stop()
            self.banner.clear_error()
            if by_user and self.study and study.plan != self.plan:
                self._history = [*self._history[-_MAX_UNDO:], self.plan]
                self._undone = []
            if self._history == [study.plan] and self.study is None:
                self._history = []
            has_news = study.notes and (self.study is None or study.notes != self.study.notes)
            self.study = study
            self.plan = study.plan
            self.sheet = None
            self.file = None if afresh else self.file
            if afresh or self._edited in (None, self.plan):
                self._show_plan()
            self.board.prepare(study, afresh=afresh)
            self._look_again()
            if then:
                then()
            if run:
                self.start()
            if has_news:
                more = f" There are {len(study.notes):,} notes in all." if len(study.notes) > _NOTES_SHOWN else ""
                self.banner.tell(" ".join(map(without_flags, study.notes[:_NOTES_SHOWN])) + more)

        def ask(unconfirmed: Unconfirmed) -> None:
            self._end_loading()
            if self._reader.confirm(self, unconfirmed):
                self.jobs.add(prepare)
            elif self.study is None:
                self.use(lambda: self.plan, by_user=False)

        @pausing(self._give_way)
        def prepare() -> None:
            make_folder(self.folder)
            try:
                study = self._reader.study_of(make(), self.plan)
            except UNCONFIRMED as unconfirmed:
                self._later(partial(ask, unconfirmed))
                return
            study = self._reader.matched(study, keeps_plan=by_user and not afresh)
            if by_user or self._history or self._undone:
                carrying.keep_plan(study.plan, self.folder, replaces=afresh)
            self._later(partial(adopt, study))

        if not self._has_begun and (kept := self.folder / carrying.KEPT_PLAN).exists():
            # Work from an earlier launch is not lost to the first thing that is done here.
            with suppress(LabError):
                self._history = [read_plan(kept)]
        self._has_begun = True
        self._plans_asked += 1
        self.sidebar.setEnabled(self.study is not None)  # before the first study, it shows a plan that nobody chose
        self.loading.expect("Reading the study and its runs…")
        self.jobs.add(prepare)

    def _edit(self, changes: dict[str, Any]) -> None:
        before = self._edited or self.plan
        try:
            plan = before.changed(**changes)
        except LabError as error:
            self._refuse(str(error))
            return
        if plan != before:
            is_shipped = any(each.title == plan.title for each in shipped_studies().values())
            self._edited = edited = plan.changed(title="", note="") if is_shipped else plan
            self.sidebar.build_on(edited)
            self.use(lambda: edited, afresh=False)

    def _refuse(self, message: str) -> None:
        self.banner.error(message)
        self._show_plan()

    def _show_plan(self) -> None:
        """The panel must never show another study than the one that Run would run."""
        self._edited = None
        self.sidebar.setEnabled(True)
        if self.study:
            self.sidebar.settings_type = self.study.settings_type
            self.sidebar.metrics = self.study.metrics
        self.sidebar.display(self.plan)

    def run_shipped(self, name: str) -> None:
        self.use(lambda: shipped_studies()[name], run=True)

    def carry(self, setup: Setup) -> None:
        self._reader.allow(*(code for code in code_in(setup).values() if code and code.path))
        note = "Choose what to compare on the right, and press Run."
        self.use(lambda: carrying.plan_for(setup, self.folder), then=lambda: self.banner.note(note))

    def add_code(self, code: Code, role: str) -> None:
        """The user's optimiser or operator joins those that are compared."""
        name = setting_for(self.sidebar.settings_type, role)
        if not name:
            raise LabError(f"This study has no use for your {role}. Choose the Optimise experiment first.")
        self._reader.allow(code)
        others = [each for each in self.sidebar.tried(name) if each != code.whole_name]
        fixed = {other: value for other, value in self.plan.settings.items() if other != name}
        self._edit({"settings": fixed, "vary": self.plan.vary | {name: [*others, code.whole_name]}})

    def open(self, path: Path) -> None:
        self.use(lambda: self._reader.open(path, self.plan), then=partial(self._use_file, path))

    def save(self, path: Path) -> None:
        """With its runs, which `nature-lab study` and this tab take up again."""

        @pausing(self._give_way)
        def write(study: Study) -> str:
            elsewhere = carrying.save_plan(study.plan, self.folder, path)
            copy_runs(self.store, path.with_suffix(".runs"), study)
            self._later(partial(self._use_file, path))
            named = f" It names {', '.join(elsewhere)}, which is not in that folder." if elsewhere else ""
            return f"Saved {path.name}, and its runs beside it.{named}"

        if self.study:
            self.jobs.add(partial(write, self.study))

    def _use_file(self, path: Path) -> None:
        self.file = path
        self.file_used.emit(path)

    def _list_exports(self, menu: QMenu) -> None:
        for kind, text in STUDY_EXPORTS.items():
            menu.addAction(text, partial(self.attempt, partial(self.export, kind)))

    def export(self, kind: str) -> None:
        if not (self.sheet and self.sheet.ranking):
            raise LabError("There is nothing to export yet. Press Run.")
        if job := export_job(kind, self.board, self.sheet.study, self.store, self.file.stem if self.file else "study"):
            self.jobs.add(pausing(self._give_way)(job))

    def undo(self) -> None:
        self._go_back(self._history, self._undone, "undo")

    def redo(self) -> None:
        self._go_back(self._undone, self._history, "redo")

    def _go_back(self, source: list[Plan], other: list[Plan], verb: str) -> None:
        if not source:
            raise LabError(f"There is nothing to {verb}.")
        plan = source.pop()
        other.append(self.plan)
        self.use(lambda: plan, afresh=plan.engine != self.plan.engine or plan.title != self.plan.title, by_user=False)

    @property
    def running(self) -> bool:
        return self._stop is not None

    def toggle_play(self) -> None:
        if self.running:
            self.stop()
        else:
            # What is being typed counts, and is checked first.
            self.banner.hide()
            self.setFocus()
            if self.plan.code_names:  # it may have been edited since it was read
                self.use(lambda: self._edited or self.plan, afresh=False, by_user=False)
            self.jobs.add(lambda: self._later(self._start_unless_refused))

    def _start_unless_refused(self) -> None:
        if not (self.banner.isVisible() and self.banner.property("role") == "error"):
            self.attempt(self.start)

    def start(self) -> None:
        place, study = self.sidebar.place(), self.study
        if study is None or self.running or not self._reader.may_run(self, self.plan):
            return
        stop, reported_at = threading.Event(), 0.0

        def watch(progress: Headway) -> bool:
            nonlocal reported_at
            if monotonic() > reported_at + 0.1:
                reported_at = monotonic()
                self._later(lambda: self._show_progress(progress) if stop is self._stop else None)
            return not stop.is_set()

        @pausing(self._give_way)
        def work() -> None:
            try:
                run_study(study, self.store, watch, lambda text: self._later(partial(self.banner.tell, text)), **place)
            finally:
                self._later(lambda: self.stop() if stop is self._stop else None)

        self._stop = stop
        self.banner.hide()
        self._show_state()
        self._look_again()
        self._runner.add(work)

    def stop(self) -> None:
        if self._stop:
            self._stop.set()
        self._stop = None
        self._show_state()
        self._look_again()

    def _show_state(self) -> None:
        done, failed, total = (self.sheet.done, self.sheet.failed, self.sheet.study.size) if self.sheet else (0, 0, 1)
        start = "Try again" if failed and done + failed == total else "Go on" if 0 < done < total else "Run"
        # What the user's code imports or reads may have changed since its runs were stored.
        may_be_stale = done == total and bool(self.plan.code_names)
        start = "Check" if may_be_stale else start
        self.play.setText("Stop" if self.running else start)
        self.play.depict("stop" if self.running else "play", "Run or stop the study (Enter). Finished runs are kept")
        self.play.setEnabled(self.running or done < total or may_be_stale)
        if self.sheet and not self.running:
            self._show_progress(progress := Headway(total, done, done))
            self.status.setText(f"{progress}" + (f"; {failed:,} failed" if failed else ""))

    def _show_progress(self, progress: Headway) -> None:
        self._is_stale |= self.running and progress.done != self.bar.value()
        self.bar.setMaximum(0 if progress.compiling or progress.checking else progress.total)
        self.bar.setValue(progress.done)
        self.status.setText(str(progress))

    def _look_again(self) -> None:
        self._is_stale = True
        self._refresh_due = 0.0

    def _refresh(self) -> None:
        if self.study and self._is_stale and not self._asked and self.isVisible() and monotonic() > self._refresh_due:
            self._is_stale = False
            self._asked = True
            study, wish, began = self.study, self.board.wish(running=self.running), monotonic()
            asked = self._plans_asked

            def end_if_outdated() -> None:
                self._give_way()
                if self._is_closed or self._plans_asked != asked or study is not self.study:
                    self._is_stale = True  # the new plan may yet be refused
                    raise _OutdatedError

            def reckon() -> None:
                sheet = None
                try:
                    with suppress(_OutdatedError), pausing(end_if_outdated):
                        sheet = make_sheet(study, self.store, wish)
                finally:
                    self._later(partial(self._display, sheet, monotonic() - began))

            self._refresh_due = monotonic() + _REFRESH_SECONDS
            self.jobs.add(reckon)

    def _display(self, sheet: Sheet | None, seconds: float) -> None:
        self._asked = False
        # Reckoning must leave most of the time to the runs.
        if self._refresh_due:
            self._refresh_due = max(self._refresh_due, monotonic() + min(5 * seconds, 3))
        if sheet and sheet.study is self.study:
            self._end_loading()
            self.sheet = sheet
            self.board.display(sheet)
            self._show_state()

    def _replay(self, case: Case, seed: int) -> None:
        def look_up() -> None:
            with open_store(self.store) as store:
                fields = next(fields for each, fields in store.fields(case.key) if each == seed)
            if "error" in fields:
                raise LabError(f"That run failed: {fields['error']}")
            setup = replace(case.setup, seed=seed)
            self._later(lambda: self.replay_wanted.emit(setup, fields["steps"], fields["digest"]))

        if self._reader.may_run(self, self.plan):
            self.jobs.add(look_up)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            # Enter in a box confirms what was typed there; a second one runs.
            if self.hasFocus():
                self.toggle_play()
            self.setFocus()
        elif event.key() == Qt.Key.Key_Escape:
            self.banner.hide()

    def shut_down(self) -> None:
        self.stop()
        self._is_closed = True
        self._timer.stop()
        self._runner.finish()
        self.jobs.finish()
