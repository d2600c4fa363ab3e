"""What the views of cellular automata share."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QInputDialog, QWidget

from lab.engines.merge import gallery
from lab.engines.merge.palettes import PALETTES, USUAL_PALETTE
from lab.engines.merge.rules import Rule, starter_names
from lab.formats.files import write_text
from lab.runs.setup import Setup
from lab.views.stage.canvas import AnyCanvas
from lab.views.stage.view_parts import ViewPart
from lab.views.widgets.controls import Choice, toggle
from lab.views.widgets.dialogs import choose_new_file
from lab.views.widgets.preferences import changing_preferences, preferences

RULE_FILES = "Rules (*.txt *.rule *.bin);;All files (*)"
# Near the book's Run Singular window, at two pixels a cell, but in the shape of a screen.
_CLOSER = {"size": 512, "rows": 288}


class _SharedPalette(QObject):
    changed = Signal(str)


_shared = _SharedPalette()


class PaletteChoice(Choice):
    """One choice for all views, which is remembered."""

    def __init__(self) -> None:
        super().__init__({name: name for name in PALETTES}, "Display colours. The cells themselves stay as they are.")
        self.choose(chosen if (chosen := preferences().palette) in PALETTES else USUAL_PALETTE)
        self.activated.connect(self._share)
        _shared.changed.connect(self.choose)

    def _share(self) -> None:
        with changing_preferences() as chosen:
            chosen.palette = self.currentData()
        _shared.changed.emit(self.currentData())


class Display:
    """The two controls that change how cells look."""

    def __init__(self, changed: Callable[[], object]) -> None:
        self.palette = PaletteChoice()
        self.palette.currentIndexChanged.connect(lambda: changed())
        tip = "No flashing: while playing, show a universe that flashes as a running average"
        self.calm = toggle("flash-off-outline", "", tip, changed, on=True)

    def view_parts(self) -> dict[str, ViewPart]:
        return {"palette": self.palette, "calm": self.calm}

    def options(self) -> dict[str, Any]:
        return {"colours": self.palette.currentData(), "calm": self.calm.isChecked()}


def closer_look(rule: Rule) -> Setup:
    return Setup.checked("universe", settings={"rule": rule.text, **_CLOSER})


def save_rule(canvas: AnyCanvas, rule: Rule) -> None:
    if path := choose_new_file(canvas, "Save physics", "universe.txt", RULE_FILES):
        write_text(path, rule.text + "\n")
        canvas.control.note(f"Saved {path.name}.")


def copy_rule(canvas: AnyCanvas, rule: Rule) -> None:
    QApplication.clipboard().setText(rule.text)
    canvas.control.note("The rule is on the clipboard.")


def name_and_keep(parent: QWidget, rule: Rule) -> str | None:
    """Ask for a name, and put the rule in the gallery under it."""
    names = {exhibit.rule: exhibit.name for exhibit in gallery.exhibits()}
    suggestion = names.get(rule) or starter_names().get(rule) or f"My universe {len(names) + 1}"
    name, confirmed = QInputDialog.getText(parent, "Keep", "A name for this universe in your gallery:", text=suggestion)
    if confirmed:
        gallery.keep(gallery.Exhibit(name, rule))
    return name if confirmed else None


def keep_rule(canvas: AnyCanvas, rule: Rule) -> None:
    if name := name_and_keep(canvas, rule):
        canvas.control.note(f"{name} is in your gallery.")
