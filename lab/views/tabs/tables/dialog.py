"""The preview: how the file is read, the table that this gives, its notes, and what will be done with it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLabel,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from lab.formats.options import SEPARATORS, ReadOptions, as_pairs, without_flags
from lab.views.tabs.tables.grid import Grid
from lab.views.tabs.tables.purpose import IGNORE, Purpose, Reading, Review
from lab.views.widgets.background_jobs import BackgroundJobs
from lab.views.widgets.controls import Choice, fill, label

AUTOMATIC = {"": "Automatic"}
# For each option: its label, its tip, and those of its choices that do not depend on the file.
_OPTIONS = {
    "sheet": ("Sheet", "Which of the workbook's sheets is read", {}),
    "header_row": ("Header", "The line with the columns' names", {}),
    "separator": (
        "Separator",
        "What stands between cells",
        {
            "comma": "Comma",
            "semicolon": "Semicolon",
            "tab": "Tab",
            "bar": "Bar",
            "space": "Space",
            "spaces": "2+ spaces",
        },
    ),
    "decimal": ("Numbers", "Which sign marks decimals", AUTOMATIC | {"point": "1,234.5", "comma": "1.234,5"}),
    "dates": ("Dates", "What 01/02/2024 means", AUTOMATIC | {"day-first": "Day first", "month-first": "Month first"}),
    "coordinates": (
        "Coordinates",
        "What two numbers are, if their heading does not say",
        AUTOMATIC | {"lat-lon": "Latitude, longitude", "lon-lat": "Longitude, latitude", "flat": "Flat x, y"},
    ),
    "ticker": ("Ticker", "Which of the file's markets is traded", {}),
}
# What takes the place of a flag that an error names.
_ADVICE = {
    "--types": "Choose a type for the column, which makes gaps of such cells, or ignore it.",
    "--dates": "Say which, under Dates.",
    "--decimal": "Say which, under Numbers.",
    "--coordinates": "Say what they are, under Coordinates.",
    "--roles": "You can give the columns their roles here.",
}
# With another of these, the columns are others.
_LAYOUT = ("sheet", "header_row", "separator")
_NOTE_LINES, _TICKERS_OFFERED = 5, 2000


class PreviewDialog(QDialog):
    """After it is accepted, `review` has the input and the settings."""

    def __init__(self, parent: QWidget, name: str, purpose: Purpose, reading: Reading, review: Review) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Preview of {name}")
        self.reading = reading
        self.review = review
        self._purpose = purpose
        self._options = reading.options
        self._roles: list[str] | None = None
        self._asked = self._answered = 0
        self._jobs = BackgroundJobs(self)
        self._jobs.failed.connect(self._failed)
        self.finished.connect(self._jobs.abandon)
        self.grid = Grid(purpose.roles)
        self.grid.role_chosen.connect(self._choose_role)
        self.grid.type_chosen.connect(self._choose_type)
        self.notes = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.notes.setAccessibleName("What was skipped or assumed")
        self.summary = label(wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.go = buttons.addButton(purpose.verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.go.setDefault(True)
        self.choices: dict[str, Choice] = {}
        self._labels: dict[str, QWidget] = {}
        self.extras: dict[str, Choice] = {}
        footer = fill(QHBoxLayout(), self.summary, *self._make_extras(), buttons, gap=10)
        footer.setStretch(0, 1)
        layout = fill(QVBoxLayout(self), self._make_choices(), self.grid, self.notes, footer, margins=(12,) * 4, gap=10)
        layout.setStretch(1, 1)
        self.resize(min(1100, parent.window().width() - 60), min(640, parent.window().height() - 60))
        self._display()
        self.grid.setFocus()

    @property
    def is_busy(self) -> bool:
        return self._answered < self._asked

    def accept(self) -> None:
        if self.go.isEnabled():
            super().accept()

    def _make_choices(self) -> QBoxLayout:
        row = fill(QHBoxLayout(), gap=6)
        for name, (_, _, choices) in _OPTIONS.items():
            if name in self._purpose.read_options:
                self._labels[name], choice = option_choice(name)
                self.choices[name] = choice
                self._labels[name].setContentsMargins(8 if row.count() else 0, 0, 0, 0)
                choice.activated.connect(lambda _, name=name: self._choose_option(name))
                row.addWidget(self._labels[name])
                row.addWidget(choice, 3 if name == "header_row" else 0 if choices else 1)
        return row

    def _make_extras(self) -> list[QWidget]:
        widgets: list[QWidget] = []
        for setting, name, value in self._purpose.extras():
            self.extras[name] = choice = Choice(setting.choices, setting.help)
            choice.choose(value)
            choice.activated.connect(lambda: self._ask())
            widgets += [label(setting.label), choice]
        return widgets

    def _choose_option(self, name: str) -> None:
        changes: dict[str, object] = {name: self.choices[name].currentData()}
        if name in (*_LAYOUT, "ticker"):
            self._roles = None
            changes |= {"roles": "", "types": ""}
            changes |= {"ticker": ""} if name != "ticker" else {}
            changes |= {"header_row": None} if name in ("sheet", "separator") else {}
        self._options = ReadOptions.checked(self._options.given() | changes)
        self._ask()

    def _choose_type(self, columns: list[int], kind: str) -> None:
        types = self._options.column_types() | {self.reading.names[column]: kind for column in columns}
        self._options = replace(self._options, types=as_pairs(types))
        self._ask()

    def _choose_role(self, columns: list[int], role: str) -> None:
        roles = list(self._roles or self.review.roles)
        if role not in self._purpose.shared:
            freed = "input" if "input" in self._purpose.roles else IGNORE
            roles = [freed if each == role else each for each in roles]
        for column in columns:
            roles[column] = role
        self._roles = roles
        self.grid.display(self.reading, roles)
        self._ask()

    def _ask(self) -> None:
        """Only the last of several quick changes is worked out."""

        def work() -> None:
            if asked == self._asked:
                reading = last
                if options != last.options or last.error:
                    assert isinstance(last.source, Path | str)
                    reading = self._purpose.read(last.source, options, last)
                fitting = roles if reading.names == last.names else None
                review = reviewed(self._purpose, reading, fitting, extras)
                self._jobs.later(partial(self._take, asked, reading, review))

        self._asked += 1
        asked, last, options, roles = self._asked, self.reading, self._options, self._roles
        extras = {name: choice.currentData() for name, choice in self.extras.items()}
        self.go.setEnabled(False)
        self.summary.setText("Reading…")
        self._jobs.add(work)

    def _take(self, asked: int, reading: Reading, review: Review) -> None:
        if asked == self._asked:
            self._answered = asked
            self.reading = reading
            self.review = review
            self._display()

    def _failed(self, message: str) -> None:
        self._take(self._asked, self.reading, replace(self.review, summary=message, is_ready=False))

    def _display(self) -> None:
        reading, review = self.reading, self.review
        self._display_choices()
        self.grid.display(reading, review.roles)
        notes = review.notes or (reading.table.notes if reading.table else reading.body.notes if reading.body else ())
        self.notes.setPlainText("\n".join(map(without_flags, notes)))
        self.notes.setVisible(bool(notes))
        lines = sum(
            1 + self.fontMetrics().horizontalAdvance(note) // (self.width() - 40) for note in map(without_flags, notes)
        )
        self.notes.setFixedHeight(min(lines, _NOTE_LINES) * self.fontMetrics().lineSpacing() + 20)
        summary = advised(review.summary)
        self.summary.setText(summary[:1].upper() + summary[1:])
        self.summary.setProperty("role", "" if review.is_ready else "refusal")
        self.summary.style().polish(self.summary)
        self.go.setEnabled(review.is_ready)

    def _display_choices(self) -> None:
        reading, sheet, given = self.reading, self.reading.sheet, self._options.given()
        header = reading.body.header_line if reading.body else 0
        tickers = self.review.tickers[:_TICKERS_OFFERED]
        offers = {
            "sheet": {name: name for name in sheet.names} if sheet else {},
            "header_row": ({str(header): f"Line {header}"} if header else {}) | header_offers(reading),
            "ticker": {ticker: ticker for ticker in tickers},
        }
        offers["header_row"] = dict(sorted(offers["header_row"].items(), key=lambda item: int(item[0])))
        found = {
            "sheet": sheet.name if sheet else "",
            "header_row": header,
            "separator": next((name for name, sign in SEPARATORS.items() if sheet and sign == sheet.separator), ""),
            "ticker": tickers[0] if tickers else "",
        }
        is_shown = {
            "sheet": len(offers["sheet"]) > 1,
            "separator": bool(found["separator"]),
            "ticker": len(tickers) > 1,
        }
        for name, choice in self.choices.items():
            choice.offer(offers.get(name, _OPTIONS[name][2]))
            value = str(given.get(name, found.get(name, "")))
            choice.choose(value if choice.findData(value) >= 0 else str(found.get(name, "")))
            for widget in (choice, self._labels[name]):
                widget.setVisible(sheet is not None and is_shown.get(name, True))


def advised(error: str) -> str:
    advice = next((words for flag, words in _ADVICE.items() if f" Use {flag}" in error), "")
    return f"{without_flags(error)} {advice}".strip()


def option_choice(name: str) -> tuple[QLabel, Choice]:
    title, tip, choices = _OPTIONS[name]
    choice = Choice(choices, tip)
    if not choices:
        choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        choice.setMinimumContentsLength(8)
        choice.view().setMinimumWidth(460 if name == "header_row" else 0)
    return label(title), choice


def header_offers(reading: Reading) -> dict[str, str]:
    lines = {str(line): f"Line {line}: {', '.join(filter(None, cells))}"[:70] for line, cells in reading.first_lines}
    return {"0": "None"} | lines


def reviewed(purpose: Purpose, reading: Reading, roles: list[str] | None, extras: Mapping[str, str]) -> Review:
    review = purpose.review(reading, roles, extras)
    if review.source:
        # The window compares inputs by this, which takes a while for a large one.
        _ = review.source.content
    return review
