"""The Compare tab's side panel, which edits a plan."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QHBoxLayout, QLineEdit, QMenu, QSizePolicy, QVBoxLayout, QWidget

from lab.core.errors import LabError
from lab.core.numbers import plain_number
from lab.core.resources import resource_text
from lab.core.settings import CodeName, Setting, Settings, choice_of
from lab.core.threads import CORES, MAX_THREADS
from lab.engines import descriptor, descriptors, engine_class
from lab.engines.presets import preset_settings
from lab.engines.protocols import ReadingInput, Searching
from lab.studies.carrying import is_held
from lab.studies.plan import BUDGETS, MAX_RUNS, Plan, shipped_studies
from lab.usercode.code import names_code
from lab.views.tabs.compare.factors import Factor, Removable, first_values
from lab.views.widgets.controls import Button, Choice, NumberBox, TextBox, describe, fill, fit_width, label, menu_button
from lab.views.widgets.dialogs import choose_file
from lab.views.widgets.form import SettingsForm
from lab.views.widgets.side_panel import Explanation, SidePanel

_UNITS = {unit: unit for unit in BUDGETS} | {"": "until it ends"}
_USUAL_BUDGETS = {"evaluations": 20_000, "steps": 200, "seconds": 1}


def _stretching(choice: Choice) -> Choice:
    choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return choice


def _as_setting(value: Any) -> Any:
    return CodeName(Path(value).name) if names_code(value) else value


def _empty(layout: QVBoxLayout) -> None:
    while (item := layout.takeAt(0)) and (widget := item.widget()):
        widget.blockSignals(True)  # a box that is being typed in reports its text as it is hidden
        widget.hide()
        widget.deleteLater()


class Panel(SidePanel):
    """Shows whatever `display` was last given, and reports each edit as changes to that plan."""

    edited = Signal(object)
    study_chosen = Signal(str)
    engine_chosen = Signal(str)
    refused = Signal(str)

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self._plan = plan
        self._shipped = shipped_studies()
        # That of the plan's study, since a model declares its own.
        self.settings_type: type[Settings] = engine_class(plan.engine).settings_type
        self.metrics: list[str] = []
        self._built_for: tuple[object, list[str]] = None, []
        self.preset = _stretching(Choice({name: each.title for name, each in self._shipped.items()}, "A ready study"))
        self.preset.setPlaceholderText("Your own study")
        self.preset.activated.connect(lambda: self.study_chosen.emit(self.preset.currentData()))
        self.note = label(role="faint", wrap=True)
        titles = {name: each.title for name, each in descriptors().items()}
        self.engine = _stretching(Choice(titles, "The experiment to study"))
        self.engine.activated.connect(self._engine_picked)
        self.factors: dict[str, Factor] = {}
        self._items = QVBoxLayout()
        self._factors = QVBoxLayout()
        self._fixed = QVBoxLayout()
        self._items.setSpacing(0)
        self.add = menu_button("plus", "Setting", "Vary another setting", self._offer_settings)
        self.add_input = Button("plus", "Run it on a file of your own", self._choose_input, text="Input file")
        self.hold(
            *(label("Study", "heading"), self.preset, self.note, self._budget_form()),
            *(label("Compare", "heading"), self._items, self._factors),
            fill(QHBoxLayout(), self.add, self.add_input, None),
            *(label("The same in every run", "heading"), self._fixed),
            *(label("Run on", "heading"), self._place_form()),
            *(label("What am I looking at?", "heading"), Explanation(resource_text("pages/compare.md"))),
        )
        self.display(plan)

    def _engine_picked(self) -> None:
        if (engine := self.engine.currentData()) != self._plan.engine:
            self.engine_chosen.emit(engine)

    def _budget_form(self) -> QWidget:
        self.seeds = NumberBox(1, MAX_RUNS, "How many times each combination is run")
        self.seeds.valueChanged.connect(lambda count: self.edited.emit({"seeds": int(count)}))
        self.amount = NumberBox(0, 1e15, "What each run may spend", whole=False)
        self.amount.valueChanged.connect(self._budget_edited)
        self.unit = _stretching(Choice(_UNITS, "Evaluations are fairest to searches; seconds count speed too"))
        self.unit.activated.connect(self._unit_picked)
        self.target = TextBox()
        self.target.setPlaceholderText("automatic")
        self.target.setAlignment(Qt.AlignmentFlag.AlignRight)
        describe(self.target, "The score that counts as success. If empty, the one that half of the runs reach")
        self.target.editingFinished.connect(self._target_edited)
        self.stop = QCheckBox("Stop there")
        self.baseline = QCheckBox("Include random search")
        describe(self.stop, "End each run at the target, and rank by how soon it got there")
        describe(self.baseline, "Blind sampling with the same budget. A method that cannot beat it has learnt nothing")
        self.stop.clicked.connect(self._target_edited)
        self.baseline.clicked.connect(lambda: self.edited.emit({"baseline": self.baseline.isChecked()}))
        for box in (self.seeds, self.amount, self.target):
            fit_width(box, "0" * 10, 16)
        for box in (self.seeds, self.amount):
            box.refused.connect(self.refused)
        self._form = form = QFormLayout(holder := QWidget(), verticalSpacing=5)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Experiment", self.engine)
        self.measure = _stretching(Choice({}, "The metric by which the runs are ranked"))
        self.measure.activated.connect(lambda: self.edited.emit({"measure": self.measure.currentData()}))
        form.addRow("Measure", self.measure)
        form.addRow("Seeds", self.seeds)
        form.addRow("Budget", fill(QHBoxLayout(), self.amount, self.unit))
        self._target_row = fill(QHBoxLayout(), self.target, self.stop, gap=8)
        form.addRow("Target", self._target_row)
        form.addRow("", self.baseline)
        return holder

    def _place_form(self) -> QWidget:
        # Many more than there are cores would starve the window.
        self.workers = NumberBox(1, min(2 * CORES, MAX_THREADS), "How many processes on this computer do the runs")
        self.workers.setValue(CORES)
        self.workers.refused.connect(self.refused)
        self.scheduler = QLineEdit(placeholderText="none: this computer")
        describe(self.scheduler, "The address of a Dask scheduler, such as tcp://HOST:8786")
        self.scheduler.textChanged.connect(lambda text: self.workers.setEnabled(not text.strip()))
        form = QFormLayout(holder := QWidget(), verticalSpacing=5)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Workers", self.workers)
        form.addRow("Scheduler", self.scheduler)
        return holder

    def place(self) -> dict[str, Any]:
        address = self.scheduler.text().strip()
        return {"scheduler": address} if address else {"workers": int(self.workers.value())}

    def build_on(self, plan: Plan) -> None:
        """An edit that is still being checked, which the next must not undo."""
        self._plan = plan

    def display(self, plan: Plan) -> None:
        """Its settings have been checked."""
        self._plan = plan
        kind = engine_class(plan.engine)
        is_search = issubclass(kind, Searching)
        self.preset.choose(next((name for name, each in self._shipped.items() if each == plan), None))
        self.note.setText(plan.note)
        self.note.setVisible(bool(plan.note))
        self.engine.choose(plan.engine)
        unit = next((each for each in BUDGETS if getattr(plan, each) is not None), "")
        self.unit.offer({key: text for key, text in _UNITS.items() if is_search or key != "evaluations"})
        self.unit.choose(unit)
        self.amount.setVisible(bool(unit))
        self.seeds.display(len(plan.seed_list))
        self.amount.display(getattr(plan, unit) if unit else 0)
        self.target.display("" if plan.goal is None else f"{plan.goal:.12g}")
        self.stop.setChecked(plan.stop_at is not None)
        self.stop.setEnabled(plan.goal is not None)
        self.baseline.setChecked(plan.baseline)
        self.measure.offer({name: name for name in self.metrics})
        self.measure.choose(plan.measure or next(iter(self.metrics), None))
        self._form.setRowVisible(self.measure, len(self.metrics) > 1)
        self._form.setRowVisible(self._target_row, is_search)
        self._form.setRowVisible(self.baseline, is_search)
        self.add_input.setVisible(bool(issubclass(kind, ReadingInput) and descriptor(plan.engine).files.suffixes))
        self._show_items()
        if self._built_for != (self.settings_type, list(plan.vary)):
            self._build()
        for name, factor in self.factors.items():
            factor.display(plan.vary[name])
        self.form.display(self._typical(), self._decided())

    def _show_items(self) -> None:
        _empty(self._items)
        for name in self._plan.inputs:
            rest = [other for other in self._plan.inputs if other != name]
            text = "Input: " + ("as in its tab" if is_held(name) else Path(name).name)
            self._items.addWidget(Removable(text, name, partial(self.edited.emit, {"input": rest})))
        for index, case in enumerate(cases := self._plan.cases):
            about = ", ".join(f"{name} {value}" for name, value in case.items() if name != "name")
            remove = partial(self.edited.emit, {"cases": cases[:index] + cases[index + 1 :]})
            self._items.addWidget(Removable(f"Case: {case.get('name', about)}", about, remove))

    def _build(self) -> None:
        plan, settings = self._plan, self._typical()
        _empty(self._factors)
        self.factors = {name: Factor(settings.declared()[name]) for name in plan.vary}
        for name, factor in self.factors.items():
            factor.edited.connect(partial(self._vary, name))
            factor.removed.connect(partial(self._vary, name, None))
            factor.refused.connect(self.refused)
            self._factors.addWidget(factor)
        if self.settings_type != self._built_for[0]:
            _empty(self._fixed)
            self._fixed.addWidget(form := SettingsForm(settings))
            form.edited.connect(self._fix)
            form.refused.connect(self.refused)
            self.form = form
        self._built_for = self.settings_type, list(plan.vary)

    def _values(self) -> dict[str, Any]:
        plan = self._plan
        return preset_settings(plan.engine, plan.preset) | {**descriptor(plan.engine).study.fair, **plan.settings}

    def tried(self, name: str) -> list[Any]:
        """The values that a setting has in any run, as far as they are listed."""
        varied = self._plan.vary.get(name)
        in_cases = [case[name] for case in self._plan.cases if name in case]
        usual = self._values().get(name, self.settings_type.declared()[name].default)
        return varied if isinstance(varied, list) else in_cases or [usual]

    def _typical(self) -> Settings:
        """For the form, which shows the settings of one method or, in a race, those of all."""
        kind = self.settings_type
        values = {name: _as_setting(self.tried(name)[0]) for name in kind.declared()}
        with suppress(LabError):
            values = dict(kind.checked(values))
        is_race = "optimizer" in values and len(set(self.tried("optimizer"))) > 1
        return kind().model_copy(update=values | ({"optimizer": "race"} if is_race else {}))

    def _decided(self) -> set[str]:
        """Settings that are varied, or that do nothing in any run."""
        plan = self._plan
        idle = {
            name
            for name, setting in self.settings_type.declared().items()
            if (len(setting.choices) == 1 and self.tried(name) == list(setting.choices))
            or not all(
                any(choice_of(_as_setting(each)) in values for each in self.tried(other))
                for other, values in setting.shown_if.items()
            )
        }
        by_input = descriptor(plan.engine).restarts.replaced_by_input if plan.inputs else ()
        return idle.union(plan.vary, by_input, ["blind"], *plan.cases)

    def _offer_settings(self, menu: QMenu) -> None:
        decided, typical = self._decided(), self._typical()
        offered: list[Setting] = [each for name, each in typical.declared().items() if name not in decided]
        more = QMenu("More settings", menu)
        for setting in offered:
            values = first_values(setting, getattr(typical, setting.name))
            (more if setting.folded else menu).addAction(setting.label, partial(self._vary, setting.name, values))
        if not more.isEmpty():
            menu.addMenu(more)
        menu.aboutToShow.connect(more.deleteLater, Qt.ConnectionType.SingleShotConnection)

    def _vary(self, name: str, values: object) -> None:
        vary = {key: each for key, each in (self._plan.vary | {name: values}).items() if each is not None}
        self.edited.emit({"vary": vary})

    def _fix(self, name: str, value: object) -> None:
        if value != getattr(self._typical(), name):
            self.edited.emit({"settings": self._plan.settings | {name: value}})

    def _unit_picked(self) -> None:
        unit = self.unit.currentData()
        self._budget_edited(getattr(self._plan, unit, None) or _USUAL_BUDGETS.get(unit, 0))

    def _budget_edited(self, amount: float) -> None:
        unit = self.unit.currentData()
        self.edited.emit(dict.fromkeys(BUDGETS) | ({unit: amount} if unit else {}))

    def _target_edited(self) -> None:
        goal = plain_number(self.target.text(), whole=False) or None
        self.edited.emit({"target": None, "stop_at": None, "stop_at" if self.stop.isChecked() else "target": goal})

    def _choose_input(self) -> None:
        files = descriptor(self._plan.engine).files
        if path := choose_file(self, "Add an input", f"{files.title} (*{' *'.join(files.suffixes)})"):
            self.edited.emit({"input": [*self._plan.inputs, str(path)]})
