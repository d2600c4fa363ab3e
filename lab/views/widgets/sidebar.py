"""Presets, settings and the explanation, beside the picture."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from lab.core.resources import resource_text
from lab.engines.presets import presets
from lab.runs.setup import Setup
from lab.views.widgets.controls import Choice, fill, label
from lab.views.widgets.form import SettingsForm


def _lesson(engine: str) -> QLabel:
    document = QTextDocument()
    document.setMarkdown(resource_text(f"lessons/{engine}.md"))
    # Qt's own indent for lists is a sixth of the sidebar's width.
    text = document.toHtml().replace(
        "margin-left: 0px; margin-right: 0px; -qt-list-indent: 1;", "margin-left: 14px; -qt-list-indent: 0;"
    )
    return QLabel(text, wordWrap=True, textFormat=Qt.TextFormat.RichText)


class Sidebar(QFrame):
    preset_chosen = Signal(str)

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self._presets = presets(setup.engine)
        self.preset = Choice({name: preset.title for name, preset in self._presets.items()}, "Start from a preset")
        self.preset.setPlaceholderText("Your own settings")
        self.preset.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.preset.activated.connect(lambda: self.preset_chosen.emit(self.preset.currentData()))
        self.note = label(role="faint", wrap=True)
        # A fixed height keeps the sliders below from jumping away from the mouse when the note changes.
        self.note.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.form = SettingsForm(setup.settings)

        content = QWidget()
        fill(
            QVBoxLayout(content),
            *(label("Preset", "heading"), self.preset, self.note),
            *(label("Settings", "heading"), self.form),
            *(label("What am I looking at?", "heading"), _lesson(setup.engine), None),
            margins=(14, 2, 12, 10),
            gap=6,
        )
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(content)
        fill(QVBoxLayout(self), scroll, margins=(1, 0, 0, 0))
        self.setFixedWidth(max(336, self.fontMetrics().horizontalAdvance("n" * 42)))

    def display(self, setup: Setup, inapplicable: tuple[str, ...]) -> None:
        settings = setup.settings
        self.form.display(settings, inapplicable)
        matching = (name for name, preset in self._presets.items() if settings.checked(preset.settings) == settings)
        name = next(matching, None)
        self.preset.choose(name)
        self.note.setText(self._presets[name].note if name else "Choose a preset to start again from it.")
