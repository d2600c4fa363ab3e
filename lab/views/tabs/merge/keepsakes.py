"""Saving a universe as a wallpaper or as a loop. The file is made first, so its size is known before it is saved."""

import shutil
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QMovie, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QSizePolicy, QVBoxLayout, QWidget

from lab.core.errors import LabError
from lab.engines.merge.family import Rule
from lab.engines.merge.keepsakes import Keepsake, loop, wallpaper
from lab.engines.merge.painting import Style
from lab.engines.merge.settings import closer_settings
from lab.formats.files import replacing
from lab.formats.pictures import filming, write_png
from lab.runs.run import Run
from lab.runs.setup import Setup
from lab.runs.sharing import picture_label
from lab.views.widgets.background_jobs import BackgroundJobs
from lab.views.widgets.controls import Button, Choice, fill, label
from lab.views.widgets.dialogs import Popup, choose_new_file
from lab.views.widgets.drawing import as_picture

_WALLPAPERS = {"Full HD": (1920, 1080), "4K": (3840, 2160), "Wide": (3440, 1440), "Phone": (1290, 2796)}
_LOOPS = {"Small": (640, 360), "Square": (480, 480), "HD": (1280, 720), "Full HD": (1920, 1080)}
_DETAILS = {"1": "Close up", "2": "Medium", "3.5": "Fine"}
_FORMATS = {".png": "PNG", ".webp": "WebP", ".mp4": "MP4", ".gif": "GIF"}
_RATE = 25


class KeepsakeDialog(Popup):
    saved = Signal(str)

    def __init__(self, parent: QWidget, rule: Rule, style: Style, *, is_loop: bool) -> None:
        super().__init__(parent, "Loop" if is_loop else "Wallpaper", 760, 560)
        self._rule = rule
        self._style = style
        self._is_loop = is_loop
        self._seed = 0
        self._is_outdated = False
        self._folder = TemporaryDirectory(prefix="nature-lab-", ignore_cleanup_errors=True)
        self._jobs = BackgroundJobs(self)
        screen = self.screen().size() * self.screen().devicePixelRatio()
        self._sizes = _LOOPS if is_loop else {"This screen": (screen.width(), screen.height()), **_WALLPAPERS}
        self.shape = Choice({name: f"{name}, {w} x {h}" for name, (w, h) in self._sizes.items()}, "Its size in pixels")
        self.detail = Choice(_DETAILS, "How much of the universe it shows")
        self.detail.setCurrentIndex(0 if is_loop else 1)
        self.seconds = Choice({str(count): f"{count} seconds" for count in (2, 4, 8, 16)}, "The length of the loop")
        self.seconds.setCurrentIndex(1)
        self.another = Button("dice-multiple-outline", "The same rule on a new grid", self._reseed, text="Another")
        self.preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._movie = QMovie(self)
        self.progress = QProgressBar(maximum=100, textVisible=False)
        self.message = label(role="faint", wrap=True)
        self.save = {
            suffix: Button("content-save-outline", f"Save it as {name}", partial(self._save, suffix), text=name)
            for suffix, name in _FORMATS.items()
            if (suffix != ".png") == is_loop
        }
        choices = fill(QHBoxLayout(), self.shape, self.detail, self.seconds, None, self.another, gap=8)
        actions = fill(QHBoxLayout(), self.progress, self.message, None, *self.save.values(), gap=8)
        fill(QVBoxLayout(self), choices, self.preview, actions, margins=(12, 12, 12, 12), gap=8).setStretch(1, 1)
        self.seconds.setVisible(is_loop)
        for choice in (self.shape, self.detail, self.seconds):
            choice.activated.connect(self._remake)
        self._jobs.progressed.connect(lambda share: self.progress.setValue(round(100 * share)))
        self._jobs.finished.connect(self._made)
        self._jobs.failed.connect(self._failed)
        self._is_working = False
        for button in self.save.values():
            button.setEnabled(False)
        # Once it is shown, the preview has its size.
        QTimer.singleShot(0, self, self._remake)

    def _file(self, suffix: str) -> Path:
        return Path(self._folder.name) / f"universe{suffix}"

    def _reseed(self) -> None:
        self._seed += 1
        self._remake()

    def _remake(self) -> None:
        self._is_outdated = self._is_working
        if self._is_working:
            self._jobs.cancel()
            return
        self._is_working = True
        self._movie.stop()
        self._movie.setFileName("")
        for suffix, button in self.save.items():
            button.setEnabled(False)
            button.setText(_FORMATS[suffix])
        self.message.clear()
        self.progress.setValue(0)
        self.progress.show()
        size = self._sizes[self.shape.currentData()]
        keepsake = Keepsake(self._rule, self._style, *size, float(self.detail.currentData()), self._seed)
        self._jobs.allow()
        frames = _RATE * int(self.seconds.currentData())
        self._jobs.add(partial(self._film, keepsake, frames) if self._is_loop else partial(self._photograph, keepsake))

    def _fitted(self, keepsake: Keepsake) -> QSize:
        return QSize(keepsake.width, keepsake.height).scaled(self.preview.size(), Qt.AspectRatioMode.KeepAspectRatio)

    def _show(self, keepsake: Keepsake, picture: QPixmap) -> None:
        self.preview.setPixmap(picture.scaled(self._fitted(keepsake), mode=Qt.TransformationMode.SmoothTransformation))
        self._movie.setScaledSize(self._fitted(keepsake))

    def _photograph(self, keepsake: Keepsake) -> None:
        image = wallpaper(keepsake, self._jobs.carry_on)
        self._jobs.later(lambda: self._show(keepsake, QPixmap.fromImage(as_picture(image))))
        # With the label, opening the picture runs its rule again.
        run = Run(Setup.checked("universe", settings=closer_settings(keepsake.rule)))
        write_png(self._file(".png"), image, picture_label(run))

    def _film(self, keepsake: Keepsake, count: int) -> None:
        with ExitStack() as stack:
            films = [
                stack.enter_context(filming(self._file(suffix), keepsake.width, keepsake.height, _RATE))
                for suffix in self.save
            ]
            for number, image in enumerate(loop(keepsake, count, self._jobs.carry_on)):
                if not number:
                    self._jobs.later(
                        partial(lambda first: self._show(keepsake, QPixmap.fromImage(as_picture(first))), image)
                    )
                for add in films:
                    add(image)

    def _made(self) -> None:
        self._is_working = False
        if self._is_outdated:
            self._remake()
        if self._is_working or not self.isVisible():
            return
        self.progress.hide()
        for suffix, button in self.save.items():
            button.setText(f"Save {_FORMATS[suffix]}, {max(self._file(suffix).stat().st_size / 1e6, 0.1):.1f} MB")
            button.setEnabled(True)
        if self._is_loop:
            self._movie.setFileName(str(self._file(".gif")))
            self.preview.setMovie(self._movie)
            self._movie.start()

    def _failed(self, message: str) -> None:
        self._is_working = False
        self.progress.hide()
        self.message.setText(message)

    def _save(self, suffix: str) -> None:
        name = f"{self._rule.family.name}-{'loop' if self._is_loop else 'wallpaper'}{suffix}"
        try:
            if path := choose_new_file(self, "Save", name, f"{_FORMATS[suffix]} (*{suffix})"):
                with replacing(path) as file, self._file(suffix).open("rb") as made:
                    shutil.copyfileobj(made, file)
                self.saved.emit(f"Saved {path.name}.")
                self.accept()
        except LabError as error:
            self.message.setText(str(error))

    def done(self, result: int) -> None:
        self._is_outdated = False
        self._jobs.cancel()
        self._jobs.finish()
        self._movie.stop()
        self._movie.setFileName("")
        self._folder.cleanup()
        super().done(result)
