"""The settings that a study varies, each with its values."""

from collections.abc import Callable
from functools import partial
from html import escape

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from lab.core.errors import LabError
from lab.core.settings import Setting
from lab.engines.catalogue import Value
from lab.studies.ranges import as_typed, typed_values
from lab.studies.study import BASELINE
from lab.usercode.code import names_code, split_name
from lab.views.widgets.controls import Button, TextBox, describe, fill, label, menu_text

Values = list[Value] | Value


def first_values(setting: Setting, present: Value) -> Values:
    """Something worth trying, around the present value."""
    if setting.kind is bool:
        return [False, True]
    if setting.kind is str:
        return list(dict.fromkeys([present, *(each for each in setting.choices if each != "race")]))[:3]
    assert setting.low is not None and setting.high is not None and not isinstance(present, str)
    middle = present or (min(50, setting.high / 2) if setting.kind is int else (setting.low + setting.high) / 2)
    near = (min(max(middle * factor, setting.low), setting.high) for factor in (0.5, 1, 2))
    return list(dict.fromkeys(round(value) if setting.kind is int else float(f"{value:.3g}") for value in near))


class Removable(QWidget):
    """A line of text with a button that takes it out of the study."""

    def __init__(self, text: str, tip: str, remove: Callable[[], object]) -> None:
        super().__init__()
        self.title = label(text)
        self.title.setToolTip(f"<span>{escape(tip)}</span>")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.remove = Button("close", "Take this out of the study", remove)
        self.remove.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        fill(QHBoxLayout(self), self.title, self.remove).setStretch(0, 1)


class Factor(QWidget):
    edited = Signal(object)
    removed = Signal()
    refused = Signal(str)

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self._setting = setting
        self._shown = ""
        self.heading = Removable(setting.label, setting.help, self.removed.emit)
        column = fill(QVBoxLayout(self), self.heading, gap=0)
        options: dict[Value, str] = (
            {False: "Off", True: "On"} if setting.kind is bool else dict(setting.choices.items())
        )
        self.ticks: dict[Value, QCheckBox] = {}
        self.box = TextBox()
        hint = (
            "Values between semicolons"
            if setting.low is None
            else "Such as 1, 2, 5, or 0 to 1 in 5, or 1 to 100 in 3 log"
        )
        describe(self.box, f"{hint}. Each is {setting.allowed}.")
        self.box.editingFinished.connect(self._typed)
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(3)
        for value, text in options.items():
            if value != "race":
                self._add_tick(value, text)
        column.addLayout(self._grid)
        column.addWidget(self.box)
        self.box.setVisible(not options)

    def _add_tick(self, value: Value, text: str) -> None:
        self._grid.addWidget(tick := QCheckBox(menu_text(text)), *divmod(len(self.ticks), 2))
        tick.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        tick.clicked.connect(partial(self._ticked, value))
        self.ticks[value] = tick

    def display(self, values: Values) -> None:
        for value in values if isinstance(values, list) else [values]:
            if self._setting.code and names_code(value) and value not in self.ticks:
                self._add_tick(value, f"Your {split_name(str(value))[1]}")
        for value, tick in self.ticks.items():
            tick.setChecked(value in (values if isinstance(values, list) else [values]))
            # The baseline has a box of its own.
            tick.setVisible(tick.isChecked() or tick.text() != BASELINE)
        self._shown = as_typed(self._setting, values)
        self.box.display(self._shown)

    def _ticked(self, value: Value, _: bool = False) -> None:
        if values := [each for each, tick in self.ticks.items() if tick.isChecked()]:
            self.edited.emit(values)
        else:
            self.ticks[value].setChecked(True)

    def _typed(self) -> None:
        if self.box.text() != self._shown:
            try:
                self.edited.emit(typed_values(self._setting, self.box.text()))
            except LabError as error:
                self.refused.emit(str(error))
