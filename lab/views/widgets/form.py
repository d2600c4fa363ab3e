"""A form for any `Settings` model."""

import itertools
import math
import textwrap
from collections.abc import Collection, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QHBoxLayout, QLabel, QSizePolicy, QWidget

from lab.core.settings import CodeName, Setting, Settings, choice_of
from lab.views.widgets.controls import Button, Choice, NumberBox, Slider, TextBox, describe, fill, fit_width, label
from lab.views.widgets.theme import theme

_NOTCHES, _LABEL_LETTERS = 200, 24
_OWN_CODE = "Your own…"


class NumberEditor(QWidget):
    """A slider with its number. The scale bends so that a small default is still easy to reach."""

    edited = Signal(object)

    def __init__(self, setting: Setting, tip: str) -> None:
        super().__init__()
        assert setting.low is not None and setting.high is not None
        self._kind = setting.kind
        self._low = setting.low
        self._span = setting.high - setting.low
        typical = (setting.default - self._low) / self._span or 0.01
        self._bend = max(1.0, math.log(typical) / math.log(0.25))
        self.slider = Slider(_NOTCHES, tip)
        self.slider.setSingleStep(2)
        self.slider.setMinimumWidth(40)
        # A restart is costly, so it waits until the handle is let go.
        self.slider.setTracking(setting.live)
        self.box = NumberBox(setting.low, setting.high, tip, whole=setting.kind is int)
        self.box.setSpecialValueText(setting.zero_means)
        widest = "0,000 (automatic)" if setting.zero_means == "automatic" else "0000000"
        fit_width(self.box, widest, 16)
        fill(QHBoxLayout(self), self.slider, self.box, gap=8)
        self.slider.sliderMoved.connect(self._preview)
        self.slider.valueChanged.connect(lambda notch: self.edited.emit(self._preview(notch)))
        self.box.valueChanged.connect(self._typed)

    def _preview(self, notch: int) -> float:
        # A narrow range far from 0 needs more digits.
        digits = 2 + math.ceil(math.log10(max(abs(self._low) / self._span, 1)))
        value = float(f"{self._low + self._span * (notch / _NOTCHES) ** self._bend:.{digits}g}")
        with QSignalBlocker(self.box):
            self.box.setValue(self._low + self._span if notch == _NOTCHES else value)
        result: float = self._kind(self.box.value())
        return result

    def _typed(self, value: float) -> None:
        self._move_slider(value)
        self.edited.emit(self._kind(value))

    def _move_slider(self, value: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(_NOTCHES * ((value - self._low) / self._span) ** (1 / self._bend)))

    def display(self, value: float) -> None:
        if not self.slider.isSliderDown() and round(value, 9) != self.box.value():
            self.box.display(value)
            self._move_slider(value)


class SettingsForm(QWidget):
    """Shows whatever `display` was last given, and reports each edit by the setting's name."""

    edited = Signal(str, object)
    refused = Signal(str)
    # The user wants to choose code of their own for this setting.
    code_wanted = Signal(str)

    def __init__(self, settings: Settings, *, offers_code: bool = False) -> None:
        super().__init__()
        self._offers_code = offers_code
        self._inapplicable: Collection[str] = ()
        self._settings: Settings | None = None
        self.editors: dict[str, QWidget] = {}
        self.labels: dict[str, QLabel] = {}
        self.fold = Button("chevron-right", "Show or hide the rarer settings", text="More settings", role="fold")
        self.fold.setCheckable(True)
        # A click repaints it at once, while the unfolded rows still squeeze it into the form's old height.
        theme.keep_sized(self, lambda: self.fold.setMinimumHeight(self.fold.sizeHint().height()))
        self.fold.toggled.connect(self._arrange)

        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(5)
        grid.setColumnStretch(1, 1)
        self.display(settings)

    def _build(self, declared: dict[str, Setting]) -> None:
        """Each of the user's models has other settings."""
        for old in (*self.editors.values(), *self.labels.values()):
            old.blockSignals(True)
            old.hide()
            old.deleteLater()
        grid, rows = self._grid, itertools.count()
        grid.removeWidget(self.fold)
        self._declared = declared
        self.editors = {name: self._editor(setting) for name, setting in declared.items()}
        self.labels = {
            name: label(textwrap.fill(setting.label[:80], _LABEL_LETTERS)) for name, setting in declared.items()
        }
        for folded in (False, True):
            if folded:
                grid.addWidget(self.fold, next(rows), 0, 1, 2)
            for name in (name for name, setting in self._declared.items() if setting.folded == folded):
                self.labels[name].setToolTip(self._tip(self._declared[name]))
                grid.addWidget(self.labels[name], row := next(rows), 0)
                grid.addWidget(self.editors[name], row, 1)

    @staticmethod
    def _tip(setting: Setting) -> str:
        unit = f" ({setting.unit})" if setting.unit else ""
        # Qt takes a tip with a tag in its first line for markup.
        help = setting.help.removesuffix(".").replace("<", "<\N{WORD JOINER}")
        return f"{help}{unit}.\n{'Acts at once.' if setting.live else 'Starts a new run.'}"

    def _editor(self, setting: Setting) -> QWidget:
        tip = self._tip(setting)

        def report(value: Any) -> None:
            self.edited.emit(setting.name, value)

        if setting.choices:
            choice = Choice(setting.choices, tip)
            choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            choice.activated.connect(lambda: self._chosen(setting.name, choice.currentData()))
            return choice
        if setting.kind is bool:
            box = QCheckBox()
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            describe(box, tip)
            box.clicked.connect(lambda: report(box.isChecked()))
            return box
        if setting.kind is str:
            line = TextBox()
            line.setMaxLength(2**30)  # a pool of rules passes the usual limit
            describe(line, tip)
            line.editingFinished.connect(lambda: report(line.text()))
            return line
        number = NumberEditor(setting, tip)
        number.edited.connect(report)
        number.box.refused.connect(lambda why: self.refused.emit(why.replace("That", setting.label, 1)))
        return number

    def _chosen(self, name: str, value: str) -> None:
        if value == _OWN_CODE:
            self.code_wanted.emit(name)
        elif value in self._declared[name].choices:
            self.edited.emit(name, value)

    def _options(self, setting: Setting, value: str) -> dict[str, str]:
        present = {} if value in setting.choices else {str(value): f"Your {value.rpartition(':')[2]}"}
        return {**setting.choices, **present, **({_OWN_CODE: _OWN_CODE} if setting.code and self._offers_code else {})}

    def display(self, settings: Settings, inapplicable: Collection[str] | None = None) -> None:
        if type(settings) is not type(self._settings):
            self._build(settings.declared())
        is_new = settings != self._settings
        self._settings = settings
        if inapplicable is not None:
            self._inapplicable = inapplicable
        for name, editor in self.editors.items():
            value = getattr(settings, name)
            if isinstance(editor, NumberEditor):
                editor.display(value)
            elif isinstance(editor, Choice):
                editor.offer(self._options(self._declared[name], value))
                editor.choose(str(value))
            elif isinstance(editor, QCheckBox):
                editor.setChecked(value)
            # Text that was refused stays in its box, to be corrected, until a setting changes.
            elif isinstance(editor, TextBox) and is_new:
                editor.display(value)
        self._arrange()

    def show_automatic(self, values: Mapping[str, int]) -> None:
        for name, editor in self.editors.items():
            if isinstance(editor, NumberEditor) and self._declared[name].zero_means == "automatic":
                text = f"{values[name]:,} (automatic)" if name in values else "automatic"
                if text != editor.box.specialValueText() and not editor.box.hasFocus():
                    editor.box.setSpecialValueText(text)

    def applicable(self) -> list[Setting]:
        return list(filter(self._applies, self._declared.values()))

    def _applies(self, setting: Setting) -> bool:
        if setting.name in self._inapplicable:
            return False
        if isinstance(getattr(self._settings, setting.name), CodeName):
            return True
        if len(setting.choices) == 1 and not (setting.code and self._offers_code):
            return False
        return all(choice_of(getattr(self._settings, other)) in values for other, values in setting.shown_if.items())

    def _arrange(self) -> None:
        unfolded = self.fold.isChecked()
        self.fold.depict("chevron-down" if unfolded else "chevron-right", self.fold.toolTip())
        self.fold.setVisible(any(setting.folded and self._applies(setting) for setting in self._declared.values()))
        for name, setting in self._declared.items():
            for widget in (self.labels[name], self.editors[name]):
                widget.setVisible(self._applies(setting) and (unfolded or not setting.folded))
