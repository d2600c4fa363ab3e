"""Keeps the kernel compiler moving while the window is up."""

from PySide6.QtCore import QObject, QTimer, Signal

from lab.core.compiling import Compiler
from lab.core.kernels import kernel_modules
from lab.engines import engine_class


def _modules(engine: str) -> list[str]:
    return kernel_modules(engine_class(engine).__module__)


class Kernels(QObject):
    advanced = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._compiler = Compiler()
        self._timer = QTimer(self, interval=60)
        self._timer.timeout.connect(self._poll)

    def request(self, engine: str, *, urgent: bool) -> None:
        self._compiler.request(_modules(engine), urgent=urgent)
        if self._compiler.busy():
            self._timer.start()

    def progress(self, engine: str) -> tuple[int, int] | None:
        """An engine's kernels compiled and in all, or None once it is ready."""
        modules = _modules(engine)
        return self._compiler.progress(modules) if self._compiler.busy(modules) else None

    def close(self) -> None:
        self._timer.stop()
        self._compiler.close()

    def _poll(self) -> None:
        self._compiler.poll()
        if not self._compiler.busy():
            self._timer.stop()
        self.advanced.emit()
