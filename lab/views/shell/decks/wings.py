"""Where a deck's scenes are made ready, off the GUI thread, before they are shown."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from lab.core.errors import LabError, explain
from lab.core.machine.compiling import looks_compiled
from lab.core.threads import using_threads
from lab.decks.deck import Deck
from lab.decks.staging import prepare
from lab.engines import descriptor
from lab.runs.saved import Saved
from lab.views.stage.compiling import Kernels
from lab.views.stage.pulse import give_way
from lab.views.widgets.background_jobs import BackgroundJobs

# Past this, only the scenes next to the present one are kept in memory.
_MOST_BYTES = 256 * 2**20


class Wings(QObject):
    """`ready` has each scene's run, or why there is none."""

    prepared = Signal(int)

    def __init__(self, parent: QObject, deck: Deck, kernels: Kernels) -> None:
        super().__init__(parent)
        self.ready: dict[int, Saved | str] = {}
        self._scenes = deck.scenes
        self._kernels = kernels
        self._present = 0
        self._is_busy = self._is_closed = False
        self._jobs = BackgroundJobs(self)
        kernels.advanced.connect(self._go_on)

    def centre_on(self, index: int) -> None:
        self._present = index
        if self._is_full():
            self.ready = {number: each for number, each in self.ready.items() if abs(number - index) <= 1}
        self._go_on()

    def close(self) -> None:
        self._is_closed = True
        self._jobs.cancel()
        self._jobs.finish()

    def is_compiling(self, index: int) -> bool:
        engine = self._scenes[index].engine
        try:
            # Asking the compiler would import the engine, which the GUI thread cannot spare the time for.
            if looks_compiled(descriptor(engine).module):
                return False
            self._kernels.request(engine, urgent=index == self._present)
            return self._kernels.progress(engine) is not None
        except LabError:  # preparing it will say what is wrong
            return False

    def _is_full(self) -> bool:
        runs = [each for each in self.ready.values() if isinstance(each, Saved)]
        return sum(timeline.own_bytes() for saved in runs for timeline in saved.timelines) > _MOST_BYTES

    def _go_on(self) -> None:
        """The nearest first, and those ahead before those behind."""
        if self._is_busy or self._is_closed:
            return
        wanted = range(len(self._scenes))
        if self._is_full():
            wanted = wanted[max(self._present - 1, 0) : self._present + 2]
        for index in sorted(set(wanted) - self.ready.keys(), key=lambda index: abs(index - self._present - 0.4)):
            if not self.is_compiling(index):
                self._is_busy = True
                self._jobs.add(partial(self._prepare, index))
            return

    def _carry_on(self) -> bool:
        give_way(lambda: self._is_closed)
        return self._jobs.carry_on(0)

    def _prepare(self, index: int) -> None:
        outcome: Saved | str
        try:
            with using_threads(None if index == self._present else 1):
                outcome = prepare(self._scenes[index], self._carry_on)
        except Exception as error:
            if self._is_closed:
                return
            outcome = explain(error)
        self._jobs.later(partial(self._arrived, index, outcome))

    def _arrived(self, index: int, outcome: Saved | str) -> None:
        if not self._is_closed:
            self._is_busy = False
            self.ready[index] = outcome
            self.prepared.emit(index)
            self._go_on()
