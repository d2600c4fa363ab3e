"""Keeps the kernel compiler moving while the window is up."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

from PySide6.QtCore import QObject, QTimer, Signal

from lab.core.compiling import Compiler
from lab.core.kernels import SOURCE_ROOT, cache_folder, dependencies, kernel_modules
from lab.engines import ENGINES, engine_class


def _modules(engine: str) -> list[str]:
    return kernel_modules(engine_class(engine).__module__)


@cache
def _looks_compiled(module: str) -> bool:
    """By its text, so that a usual launch imports no engine that is not shown."""
    kernels = SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py").read_bytes().count(b"@kernel")
    return not kernels or len(list(cache_folder(module).glob("*/*.nbc"))) >= kernels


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
        for engine in () if self._is_closed else ENGINES:
            self._importer.submit(self._import, engine)

    def _import(self, engine: str) -> None:
        if not all(map(_looks_compiled, dependencies(ENGINES[engine].partition(":")[0]))):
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
