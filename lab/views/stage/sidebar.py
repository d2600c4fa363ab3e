"""Presets, settings and the explanation, beside the picture."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QInputDialog, QSizePolicy, QWidget

from lab.core.errors import LabError
from lab.core.settings import Settings
from lab.engines import descriptor, engine_class
from lab.engines.presets import built_in_presets, delete_preset, presets, save_preset
from lab.engines.protocols import Declaring
from lab.runs.setup import Setup
from lab.views.widgets.controls import Button, Choice, fill, label
from lab.views.widgets.form import SettingsForm
from lab.views.widgets.side_panel import Explanation, SidePanel
from lab.views.widgets.theme import theme


class Sidebar(SidePanel):
    preset_chosen = Signal(str)
    attempted = Signal(object)
    # Its title, and the file that it is restored from.
    preset_deleted = Signal(str, Path)

    def __init__(self, setup: Setup, panel: QWidget | None) -> None:
        """`panel` holds a view's own controls."""
        super().__init__()
        self._setup = setup
        self.panel = panel
        self.preset = Choice({}, "Start from a preset")
        self.keep = Button(
            "bookmark-plus-outline", "Keep these settings as a preset", lambda: self.attempted.emit(self._keep)
        )
        self.delete = Button(
            "delete-outline", "Delete this preset of your own", lambda: self.attempted.emit(self._delete)
        )
        self.preset.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.preset.activated.connect(lambda: self.preset_chosen.emit(self.preset.currentData()))
        self.note = label(role="faint", wrap=True)
        # Room for two lines, which notes need in most fonts, keeps the sliders below from jumping when it changes.
        theme.keep_sized(self, lambda: self.note.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2))
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.form = SettingsForm(setup.settings, offers_code=True)
        self.about = label(wrap=True)
        self.explanation = Explanation(descriptor(setup.engine).explanation)
        self._usual_explanation = self.explanation.markdown

        row = fill(QHBoxLayout(), self.preset, self.keep, self.delete, gap=2)
        row.setStretch(0, 1)
        self.hold(
            *([panel] if panel else []),
            *(label("Preset", "heading"), row, self.note),
            *(label("Settings", "heading"), self.form),
            *(label("What am I looking at?", "heading"), self.about, self.explanation),
        )
        self.list_presets()

    def display(self, setup: Setup, inapplicable: tuple[str, ...]) -> None:
        is_other_kind = type(setup.settings) is not type(self._setup.settings)
        self._setup = setup
        kind = engine_class(setup.engine)
        self.about.setText(kind.explanation_of(setup.source) if issubclass(kind, Declaring) else "")
        self.about.setVisible(bool(self.about.text()))
        if is_other_kind:
            self.list_presets()
        self.form.display(setup.settings.spelt_out(), inapplicable)
        self._show_matching_preset()

    def explain(self, markdown: str) -> None:
        """With none, as the experiment usually is."""
        self.explanation.display(markdown or self._usual_explanation)

    def list_presets(self) -> None:
        self._presets = presets(self._setup.engine)
        self._settings: dict[str, Settings] = {}
        self.preset.clear()
        for name, preset in self._presets.items():
            # The user's presets for all their models are kept together.
            is_foreign = not preset.settings.keys() <= self._setup.settings.declared().keys()
            if is_foreign and issubclass(engine_class(self._setup.engine), Declaring):
                continue
            self.preset.addItem(preset.title, name)
            with suppress(LabError):  # choosing it says what is wrong
                self._settings[name] = self._setup.settings.checked(preset.settings)
        self._show_matching_preset()

    def _show_matching_preset(self) -> None:
        name = next(
            (name for name, settings in reversed(self._settings.items()) if settings == self._setup.settings), None
        )
        has_own_input = name is not None and self._presets[name].own_input
        is_replaced = has_own_input or descriptor(self._setup.engine).restarts.presets_replace_input
        source = self._setup.source if is_replaced else None
        name = None if source else name
        self.preset.setPlaceholderText(source.name if source else "Your own settings")
        self.preset.choose(name)
        # Hiding it would move the bookmark, and put this under a second click.
        self.delete.setEnabled(name is not None and name not in built_in_presets(self._setup.engine))
        if name:
            self.note.setText(self._presets[name].note or "A preset of your own.")
        elif source:
            self.note.setText("Reset comes back to this. A preset takes its place.")
        else:
            self.note.setText("The bookmark keeps these settings as a preset.")

    def _keep(self) -> None:
        title, confirmed = QInputDialog.getText(self, "New preset", "A name for these settings:")
        if confirmed:
            save_preset(self._setup.engine, title.strip(), self._setup.settings)
            self.list_presets()

    def _delete(self) -> None:
        title = self.preset.currentData()
        self.preset_deleted.emit(title, delete_preset(self._setup.engine, title))
        self.list_presets()
