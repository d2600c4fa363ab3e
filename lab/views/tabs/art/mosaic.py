from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from lab.core.errors import LabError
from lab.engines.art.mosaic import PICTURES, Mosaic, MosaicFrame, with_tiles
from lab.engines.viewport import Viewport
from lab.formats.photos import SUFFIXES, read_tiles
from lab.runs.setup import Setup
from lab.views.dialogs import choose_file
from lab.views.errands import Errands
from lab.views.outputs import save_own_file
from lab.views.preferences import remember_file
from lab.views.tabs.art.common import detach, with_subject
from lab.views.theme import theme
from lab.views.widgets.canvas import SceneCanvas
from lab.views.widgets.controls import Button, menu_button
from lab.views.widgets.figures import write
from lab.views.widgets.plot import Chart, Line

_BEST, _OPTIMUM = Line("best", "Best", "accent"), Line("optimum", "The exact optimum", "orange", minor=True)
_CHART = Chart("error", (_BEST, _OPTIMUM), axes={"step": "step", "seconds": "seconds"}, logarithmic=True, height=125)


class MosaicCanvas(SceneCanvas[MosaicFrame]):
    rate = 10
    chart = _CHART

    def __init__(self) -> None:
        super().__init__()
        self._errands, self._news = Errands(self), ""
        self.picture = menu_button("image-outline", "Picture", "Choose the picture to make", self._fill_picture_menu)
        self.tiles = menu_button("view-grid-outline", "Tiles", "Choose what it is made of", self._fill_tiles_menu)
        self.save = Button(
            "content-save-outline",
            "The best so far, alone and at full size",
            lambda: save_own_file(self, "mosaic.png"),
            text="Save PNG",
        )
        self._errands.failed.connect(self._refuse)

    def tools(self) -> list[QWidget | None]:
        return [self.picture, self.tiles, None, self.save, self.fit_button()]

    def _fill_picture_menu(self, menu: QMenu) -> None:
        menu.addAction("Open a picture…", self._choose_picture)
        menu.addSeparator()
        for name in PICTURES:
            menu.addAction(name.title()).triggered.connect(lambda _=False, name=name: self._use_picture(name))

    def _fill_tiles_menu(self, menu: QMenu) -> None:
        menu.addAction("Choose a folder of pictures…", self._choose_tiles)
        menu.addAction("The built-in tiles", lambda: detach(self, "tiles"))

    def _choose_picture(self) -> None:
        if path := choose_file(self, "Open a picture", f"Pictures (*{' *'.join(SUFFIXES)});;All files (*)"):
            self.open(path)

    def _choose_tiles(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose a folder of tiles"):
            self.open(Path(name))

    def _use_picture(self, name: str) -> None:
        self.begun.emit(lambda setup: with_subject(setup, Mosaic.read(name)))

    def open(self, path: Path) -> None:
        if path.is_dir():
            self.noted.emit(f"Reading the pictures in {path.name}…")
            self._errands.add(lambda: self._load_tiles(path))
        else:
            self._use_picture(str(path.absolute()))
            remember_file(path)

    def _load_tiles(self, folder: Path) -> str:
        """Off the worker's thread, as a folder of photographs takes many seconds."""
        tiles, left_out = read_tiles(folder)
        self._news = f"{len(tiles):,} tiles from {folder.name}. {left_out}"

        def use(setup: Setup) -> Setup:
            settings = setup.settings.changed({"medium": "tiles"})
            return replace(setup, settings=settings, source=with_tiles(setup.source, tiles, folder))

        self.begun.emit(use)  # which Qt delivers on the window's thread
        return ""

    def _refuse(self, message: str) -> None:
        def fail() -> None:
            raise LabError(message)

        self.attempt(fail)

    def _is_tiled(self, setup: Setup) -> bool:
        return bool(setup.settings.model_dump()["medium"] == "tiles")

    def begin(self, setup: Setup) -> None:
        super().begin(setup)
        self.chart = _CHART if self._is_tiled(setup) else replace(_CHART, lines=(_BEST,))
        if news := self._news:
            self._news = ""
            # After the tab has cleared its banner for the new run.
            self.asked.emit(lambda run: news, self.noted.emit)

    def rate_for(self, setup: Setup) -> float:
        is_guided = self._is_tiled(setup) and setup.settings.model_dump()["guided"]
        return self.rate if is_guided else 240 if self._is_tiled(setup) else 30

    def viewport(self) -> Viewport:
        return Viewport(**self.surface())

    def draw(self, painter: QPainter, frame: MosaicFrame) -> None:
        self.draw_image(painter, frame.image)
        titles = [
            f"The best so far: error {frame.score:,.0f}",
            "The picture",
            f"The optimum: {frame.optimum or 0:,.0f}",
        ]
        camera, scale, line = frame.camera, frame.camera.scale / self.density, self.fontMetrics().height()
        for place, title in zip(frame.places, titles, strict=False):
            left, top = (place.left - camera.left) * scale, (place.top - camera.top) * scale
            write(painter, QRectF(left, top - line - 3, max(place.width * scale, 150), line), title, theme.palette.text)
