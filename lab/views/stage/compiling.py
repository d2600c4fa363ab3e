"""Keeps the kernel compiler moving while the window is up."""

from concurrent.futures import ThreadPoolExecutor

from PySide6.QtCore import QObject, QTimer, Signal

from lab.core.machine.compiling import Compiler, looks_compiled
from lab.core.machine.kernels import kernel_modules
from lab.engines import descriptor, descriptors, engine_class


def _modules(engine: str) -> list[str]:
    return kernel_modules(engine_class(engine).__module__)


class Kernels(QObject):
    advanced = Signal()
    _imported = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._compiler = Compiler()
        self._timer = QTimer(self, interval=60)
        self._timer.timeout.connect(self._poll)
        self._imported.connect(self._request_later)
        self._importer = ThreadPoolExecutor(1, thread_name_prefix="imports")
        self._is_closed = False

    def request_all(self) -> None:
        """Importing every engine takes most of a second, which the GUI thread cannot spare."""
        for engine in () if self._is_closed else descriptors():
            self._importer.submit(self._import, engine)

    def _import(self, engine: str) -> None:
        if not looks_compiled(descriptor(engine).module):
            _modules(engine)
            self._imported.emit(engine)

    def _request_later(self, engine: str) -> None:
        if not self._is_closed:
            self.request(engine, urgent=False)

    def request(self, engine: str, *, urgent: bool) -> None:
        self._compiler.request(_modules(engine), urgent=urgent)
        if self._compiler.busy():
            self._timer.start()

    def progress(self, engine: str) -> tuple[int, int] | None:
        """An engine's kernels compiled and in all, or None once it is ready."""
        modules = _modules(engine)
        return self._compiler.progress(modules) if self._compiler.busy(modules) else None

    def close(self) -> None:
        self._is_closed = True
        self._importer.shutdown(cancel_futures=True)
        self._timer.stop()
        self._compiler.close()

    def _poll(self) -> None:
        self._compiler.poll()
        if not self._compiler.busy():
            self._timer.stop()
        self.advanced.emit()
