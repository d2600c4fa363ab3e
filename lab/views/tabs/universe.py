from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication, QWidget

from lab.engines.contract import Adjust
from lab.engines.merge.breeding import rule_text
from lab.engines.merge.universe import UniverseViewport
from lab.engines.viewport import Scene
from lab.formats.physics import parse_physics, read_physics, write_physics
from lab.views.dialogs import choose_file, choose_new_file
from lab.views.widgets.canvas import Canvas, SceneCanvas
from lab.views.widgets.controls import Button, toggle
from lab.views.widgets.plot import Chart, Line

RULE_FILES = "Rules (*.txt *.rule *.bin);;All files (*)"


def calm_toggle(changed: Callable[[], object]) -> Button:
    return toggle(
        "flash-off-outline",
        "No flashing",
        "While playing, show a universe that flashes as a running average",
        changed,
        on=True,
    )


def save_rule(canvas: Canvas[Any], rule: str) -> None:
    if path := choose_new_file(canvas, "Save physics", "universe.txt", RULE_FILES):
        write_physics(path, parse_physics(rule))
        canvas.noted.emit(f"Saved {path.name}.")


def copy_rule(canvas: Canvas[Any], rule: str) -> None:
    QApplication.clipboard().setText(rule)
    canvas.noted.emit("The rule is on the clipboard.")


class UniverseCanvas(SceneCanvas[Scene]):
    rate = 30
    chart = Chart("change", (Line("change", "Share of cells changing", "accent"),), height=120)

    def __init__(self) -> None:
        super().__init__()
        self.calm = calm_toggle(self.viewport_changed.emit)

    def tools(self) -> list[QWidget | None]:
        return [
            Button("folder-open-outline", "Load a rule from a file", self._load, text="Load"),
            Button(
                "content-save-outline",
                "Save the rule in the book's format",
                lambda: self._with_rule(save_rule),
                text="Save",
            ),
            Button("content-copy", "Copy the rule (Ctrl+C)", self.copy, text="Copy"),
            None,
            self.calm,
            self.fit_button(),
        ]

    def viewport(self) -> UniverseViewport:
        return UniverseViewport(**self.surface(), calm=self.calm.isChecked())

    def draw(self, painter: QPainter, frame: Scene) -> None:
        self.draw_image(painter, frame.image)

    def _with_rule(self, action: Callable[[Canvas[Any], str], None]) -> None:
        self.asked.emit(lambda run: run.engine.settings.rule, lambda rule: self.attempt(lambda: action(self, rule)))

    def _load(self) -> None:
        if path := choose_file(self, "Load physics", RULE_FILES):
            self.attempt(lambda: self._set_rule(read_physics(path)))

    def _set_rule(self, rule: object) -> None:
        self.intervened.emit(Adjust(changes={"rule": rule_text(rule)}))

    def copy(self) -> None:
        self._with_rule(copy_rule)

    def paste(self, text: str) -> None:
        self._set_rule(text)
