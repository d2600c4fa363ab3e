"""Pictures and films without a window. Making a camera loads Qt, but needs no display."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lab.core.arrays import Image
from lab.formats.pictures import filming, write_png
from lab.runs.run import Run
from lab.runs.sharing import picture_label
from lab.views.shell.launch import application

if TYPE_CHECKING:
    from lab.views.stage.export.studio import Shot


class Camera:
    def __init__(self, engine: str, size: tuple[int, int], plotted: Run | None = None) -> None:
        """With a run, its curves go under the picture."""
        self._app = application(offscreen=True)
        from PySide6.QtCore import QSize

        from lab.views.stage.export import studio
        from lab.views.widgets.theme import theme

        if not theme.sheet:
            theme.start(dark=True)
        self._shooting = studio
        self._size = size
        trimmings = studio.Trimmings(plot=studio.plot_of(plotted)) if plotted else studio.BARE
        self._has_curves = plotted is not None
        self._studio = studio.Studio(engine, QSize(*size), trimmings=trimmings)
        self.suffixes = (".png", ".svg") if self._studio.draws_lines else (".png",)

    def close(self) -> None:
        from PySide6.QtCore import QEvent

        self._studio.close()
        self._app.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # no event loop will do it

    def use_view(self, view: dict[str, Any]) -> None:
        self._studio.use_view(view)

    def _shot(self, run: Run) -> "Shot":
        viewport, now = replace(self._studio.viewport, moving=False), range(run.steps, run.steps + 1)
        return next(self._shooting.shots([run.forked()], viewport, now, lambda progress: True))

    def _picture(self, run: Run, shot: "Shot", seconds: float = 0.0) -> Image:
        return self._studio.picture(shot, seconds, self._shooting.traces_so_far([run]) if self._has_curves else None)

    def still(self, run: Run) -> Image:
        return self._picture(run, self._shot(run))

    def photograph(self, run: Run, path: Path) -> None:
        if path.suffix.lower() == ".svg":
            self._studio.write_drawing(path, self._shot(run))
        else:
            write_png(path, self.still(run), picture_label(run))

    @contextmanager
    def recording(self, run: Run, path: Path, rate: int) -> Iterator[Callable[[], None]]:
        """Records the run as it stands, and again at each call of the function given."""
        with filming(path, *self._size, rate) as add:

            def record() -> None:
                add(self._picture(run, self._shooting.shoot([run], self._studio.viewport), 1 / rate))

            record()
            yield record
