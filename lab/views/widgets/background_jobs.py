"""Slow work, such as writing a file, that holds up neither the window nor the run."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from time import monotonic
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QObject, Signal

from lab.core.errors import explain

T = TypeVar("T")


class _CancelledError(Exception):
    pass


class BackgroundJobs(QObject):
    """Runs one job at a time. A job returns a note for the user, or nothing."""

    progressed = Signal(float)
    finished = Signal(str)
    failed = Signal(str)
    _called = Signal(object)

    def __init__(self, owner: QObject) -> None:
        # As its owner's child, it could be destroyed just as a job is signalling through it.
        super().__init__(QCoreApplication.instance())
        owner.destroyed.connect(self.abandon)
        self._pool = ThreadPoolExecutor(1, thread_name_prefix="job")
        self._last: Future[None] | None = None
        self._cancelled = False
        self._reported_at = 0.0
        self._called.connect(self._call)

    @property
    def busy(self) -> bool:
        return self._last is not None and not self._last.done()

    def add(self, job: Callable[[], str | None]) -> None:
        """May be called from any thread."""
        self._last = self._pool.submit(self._run, job)

    def allow(self) -> None:
        self._cancelled = False

    def cancel(self) -> None:
        """Ends jobs at their next `carry_on` or `on_gui_thread`, until `allow` is called."""
        self._cancelled = True

    def finish(self) -> None:
        if self._last:
            wait([self._last])

    def abandon(self) -> None:
        """For an owner that is going: a job under way may end in its own time, and is not heard from."""
        self.cancel()
        self.blockSignals(True)
        if self._last:
            self._last.add_done_callback(lambda _: self.deleteLater())
        else:
            self.deleteLater()

    def carry_on(self, progress: float) -> bool:
        if self._cancelled:
            raise _CancelledError
        if monotonic() > self._reported_at + 0.05:
            self._reported_at = monotonic()
            self.progressed.emit(progress)
        return True

    def later(self, function: Callable[[], object]) -> None:
        """From a job: have it done on the GUI thread."""
        self._called.emit(function)

    def on_gui_thread(self, function: Callable[[], T]) -> T:
        """`later`, and wait for the result."""
        result: Future[T] = Future()

        def call() -> None:
            if not result.set_running_or_notify_cancel():
                return
            try:
                result.set_result(function())
            except Exception as error:
                result.set_exception(error)

        self.later(call)
        while not wait([result], timeout=0.02).done:
            # Once it has begun, the job must get what it makes, to clear that away.
            if self._cancelled and result.cancel():
                raise _CancelledError
        return result.result()

    def _call(self, function: Callable[[], object]) -> None:
        if not self.signalsBlocked():
            function()

    def _run(self, job: Callable[[], str | None]) -> None:
        try:
            self.finished.emit(job() or "")
        except _CancelledError:
            self.finished.emit("Cancelled. Nothing was written.")
        except Exception as error:
            if not self.signalsBlocked():
                self.failed.emit(explain(error))
