"""`--image` and `--record`. This loads Qt, but needs no display."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from lab.formats.pictures import filming, write_png
from lab.runs.run import Run
from lab.runs.sharing import picture_label
from lab.views.shell.launch import application


class Camera:
    def __init__(self, engine: str, size: tuple[int, int]) -> None:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        self._app = application()
        from PySide6.QtCore import QSize

        from lab.views.stage.export import studio
        from lab.views.widgets.theme import theme

        theme.start(dark=True)
        self._shooting = studio
        self._size = size
        self._studio = studio.Studio(engine, QSize(*size))
        self.suffixes = (".png", ".svg") if self._studio.draws_lines else (".png",)

    def use_view(self, view: dict[str, Any]) -> None:
        self._studio.use_view(view)

    def photograph(self, run: Run, path: Path) -> None:
        studio, now = self._studio, range(run.steps, run.steps + 1)
        viewport = replace(studio.viewport, moving=False)
        shot = next(self._shooting.shots([run.forked()], viewport, now, lambda progress: True))
        if path.suffix.lower() == ".svg":
            studio.write_drawing(path, shot)
        else:
            write_png(path, studio.picture(shot), picture_label(run))

    @contextmanager
    def recording(self, run: Run, path: Path, rate: int) -> Iterator[Callable[[], None]]:
        """Records the run as it stands, and again at each call of the function given."""
        with filming(path, *self._size, rate) as add:

            def record() -> None:
                add(self._studio.picture(self._shooting.shoot([run], self._studio.viewport), 1 / rate))

            record()
            yield record
