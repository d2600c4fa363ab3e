"""What the views of universes share."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from lab.engines.breeding.gallery import Exhibit
from lab.engines.merge.family import Rule
from lab.engines.merge.gallery import UNIVERSES
from lab.engines.merge.painting import Style
from lab.engines.merge.palettes import OWN_COLOURS
from lab.engines.merge.rules import starters
from lab.engines.merge.settings import closer_settings
from lab.engines.merge.smooth import SmoothFamily
from lab.formats.files import write_text
from lab.runs.setup import Setup
from lab.views.stage.canvas import AnyCanvas
from lab.views.stage.view_parts import ViewPart
from lab.views.tabs.breeding.gallery import Collection, keep_specimen
from lab.views.tabs.merge.keepsakes import KeepsakeDialog
from lab.views.widgets.controls import toggle
from lab.views.widgets.dialogs import choose_new_file
from lab.views.widgets.palettes import PaletteChoice
from lab.views.widgets.preferences import changing_preferences, preferences

RULE_FILES = "Rules (*.txt *.rule *.bin);;All files (*)"


class _SharedPalette(QObject):
    changed = Signal(str)


_shared = _SharedPalette()


def _share(palette: str) -> None:
    with changing_preferences() as chosen:
        chosen.palette = palette
    _shared.changed.emit(palette)


class Display:
    """The controls that change how cells look. The palette is one choice for all views, which is remembered."""

    def __init__(self, changed: Callable[[], object]) -> None:
        self.palette = PaletteChoice(
            {OWN_COLOURS: OWN_COLOURS}, "Display colours. The cells themselves stay as they are."
        )
        self.palette.setCurrentIndex(max(self.palette.findData(preferences().palette), 0))
        self.palette.chosen.connect(_share)
        _shared.changed.connect(self.palette.show_value)
        self.palette.currentIndexChanged.connect(lambda: changed())
        self.relief = toggle("terrain", "", "Relief: light smooth universes from one side", changed)
        tip = "No flashing: while playing, show a universe that flashes as a running average"
        self.calm = toggle("flash-off-outline", "", tip, changed, on=True)

    @property
    def style(self) -> Style:
        return Style(self.palette.value, self.relief.isChecked())

    def view_parts(self) -> dict[str, ViewPart]:
        return {"palette": self.palette, "calm": self.calm, "relief": self.relief}

    def options(self) -> dict[str, Any]:
        return {"style": self.style, "calm": self.calm.isChecked()}


def universes() -> Collection:
    smooth_first = sorted(starters().values(), key=lambda each: not isinstance(each.rule.family, SmoothFamily))
    given = {Exhibit(each.name, each.rule): f"From {each.credit}" for each in smooth_first}
    return Collection("universe", UNIVERSES, given, lambda rule: str(rule.family.title))


def closer_look(rule: Rule) -> Setup:
    return Setup.checked("universe", settings=closer_settings(rule))


def save_rule(canvas: AnyCanvas, rule: Rule) -> None:
    if path := choose_new_file(canvas, "Save physics", "universe.txt", RULE_FILES):
        write_text(path, rule.text + "\n")
        canvas.control.note(f"Saved {path.name}.")


def copy_rule(canvas: AnyCanvas, rule: Rule) -> None:
    QApplication.clipboard().setText(rule.text)
    canvas.control.note("The rule is on the clipboard.")


def keep_rule(canvas: AnyCanvas, rule: Rule) -> None:
    keep_specimen(canvas, universes(), rule)


def make_keepsake(canvas: AnyCanvas, rule: Rule, style: Style, *, is_loop: bool) -> None:
    dialog = KeepsakeDialog(canvas, rule, style, is_loop=is_loop)
    dialog.saved.connect(canvas.control.note)
    dialog.open()
