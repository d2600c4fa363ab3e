from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu, QWidget

from lab.charts.curves import Plot, Series
from lab.engines.art.mosaic import PICTURES, Mosaic, MosaicFrame, with_tiles
from lab.formats.photos import SUFFIXES, read_tiles
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.stage.own_files import save_own_file
from lab.views.stage.scene import SceneCanvas
from lab.views.tabs.art.common import detach, with_subject
from lab.views.widgets.background_jobs import BackgroundJobs
from lab.views.widgets.controls import Button, menu_button
from lab.views.widgets.dialogs import choose_file, choose_folder
from lab.views.widgets.drawing import write
from lab.views.widgets.preferences import remember_file
from lab.views.widgets.theme import theme

_BEST, _OPTIMUM = Series("best", "Best", "accent"), Series("optimum", "The exact optimum", "orange", minor=True)
_PLOT = Plot("error", (_BEST, _OPTIMUM), axes={"step": "step", "seconds": "seconds"}, logarithmic=True, height=125)


class MosaicCanvas(SceneCanvas[Mosaic, MosaicFrame]):
    rate = 10
    plot = _PLOT

    def __init__(self, control: Controller[Mosaic]) -> None:
        super().__init__(control)
        self._jobs = BackgroundJobs(self)
        self.subjects = menu_button("image-outline", "Picture", "Choose the picture to make", self._fill_picture_menu)
        self.tiles = menu_button("view-grid-outline", "Tiles", "Choose what it is made of", self._fill_tiles_menu)
        self.save = Button(
            "content-save-outline",
            "The best so far, alone and at full size",
            lambda: save_own_file(self, "mosaic", "mosaic.png"),
            text="Save PNG",
        )
        self._jobs.failed.connect(control.refuse)

    def tools(self) -> list[QWidget | None]:
        return [self.subjects, self.tiles, None, self.save, self.fit_button()]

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
        if path := choose_folder(self, "Choose a folder of tiles"):
            self.open(path)

    def _use_picture(self, name: str) -> None:
        self.control.begin(lambda setup: with_subject(setup, Mosaic.read(name)))

    def open(self, path: Path) -> None:
        if path.is_dir():
            self.control.note(f"Reading the pictures in {path.name}…")
            self._jobs.add(lambda: self._load_tiles(path))
        else:
            self._use_picture(str(path.absolute()))
            remember_file(path)

    def _load_tiles(self, folder: Path) -> None:
        """Off the worker's thread, as a folder of photographs takes many seconds."""
        tiles, left_out = read_tiles(folder)
        news = f"{len(tiles):,} tiles from {folder.name}. {left_out}"

        def use(setup: Setup) -> Setup:
            settings = setup.settings.changed({"medium": "tiles"})
            return replace(setup, settings=settings, source=with_tiles(setup.source, tiles, folder))

        self._jobs.later(lambda: self.control.begin(use, lambda: self.control.note(news)))

    def _is_tiled(self, setup: Setup) -> bool:
        return bool(setup.settings.model_dump()["medium"] == "tiles")

    def begin(self, setup: Setup) -> None:
        super().begin(setup)
        self.plot = _PLOT if self._is_tiled(setup) else replace(_PLOT, series=(_BEST,))

    def rate_for(self, setup: Setup) -> float:
        is_guided = self._is_tiled(setup) and setup.settings.model_dump()["guided"]
        return self.rate if is_guided else 240 if self._is_tiled(setup) else 30

    def draw(self, painter: QPainter, frame: MosaicFrame) -> None:
        titles = [
            f"The best so far: error {frame.score:,.0f}",
            "The picture",
            f"The optimum: {frame.optimum or 0:,.0f}",
        ]
        line = self.fontMetrics().height()
        for place, title in zip(frame.places, titles, strict=False):
            box = self.on_screen(*place)
            write(
                painter,
                QRectF(box.left(), box.top() - line - 3, max(box.width(), 150), line),
                title,
                theme.palette.text,
            )
