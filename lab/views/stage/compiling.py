"""Tells the windows how far the kernel compiler has come."""

from concurrent.futures import ThreadPoolExecutor
from pkgutil import resolve_name

from PySide6.QtCore import QObject, QTimer, Signal

from lab.core.machine.compiling import Compiler, looks_compiled
from lab.engines import descriptor, descriptors, engine_class
from lab.runs.warming import engine_kernels, request_kernels


class Kernels(QObject):
    advanced = Signal()
    _imported = Signal(str)

    def __init__(self, parent: QObject, compiler: Compiler) -> None:
        super().__init__(parent)
        self._compiler = compiler
        self._timer = QTimer(self, interval=60)
        self._timer.timeout.connect(self._poll)
        self._imported.connect(self._request_later)
        self._importer = ThreadPoolExecutor(1, thread_name_prefix="imports")
        self._is_closed = False

    def request_all(self) -> None:
        """Importing every engine takes most of a second, which the GUI thread cannot spare."""
        if self._compiler.busy():  # nor can the children that a tab is waiting for
            QTimer.singleShot(100, self, self.request_all)
            return
        for engine in () if self._is_closed else descriptors():
            self._importer.submit(self._import_uncompiled, engine)

    def import_ahead(self, engine: str) -> None:
        """For a tab that is about to be built. Importing all of them ahead would make the run on show stutter."""
        if not self._is_closed:
            self._importer.submit(engine_kernels, engine)
            self._importer.submit(resolve_name, descriptor(engine).view)

    def _import_uncompiled(self, engine: str) -> None:
        if not looks_compiled(descriptor(engine).module):
            engine_class(engine)
            self._imported.emit(engine)

    def _request_later(self, engine: str) -> None:
        if not self._is_closed:
            self.request(engine, urgent=False)

    def request(self, engine: str, *, urgent: bool) -> None:
        request_kernels(self._compiler, engine, urgent=urgent)
        if self._compiler.busy():
            self._timer.start()

    def progress(self, engine: str, *, only_first: bool = False) -> tuple[int, int] | None:
        """An engine's kernels compiled and in all, or None once it is ready."""
        return self._compiler.progress(engine_kernels(engine, only_first=only_first))

    def is_awaited(self, engine: str | None = None) -> bool:
        """Whether a thread stands in the middle of its work, for want of a kernel of this engine, or of any."""
        return any(engine is None or each in engine_kernels(engine) for each in self._compiler.awaited.copy())

    def close(self) -> None:
        self._is_closed = True
        self._importer.shutdown(cancel_futures=True)
        self._timer.stop()
        self._compiler.close()

    def _poll(self) -> None:
        if not self._compiler.busy():
            self._timer.stop()
        self.advanced.emit()
