"""Showing one run of a study in its own tab."""

from PySide6.QtCore import QObject

from lab.runs.run import Run
from lab.runs.setup import Setup
from lab.studies.results import REPLAY_DIFFERS
from lab.views.stage.tab import Tab


class Replay(QObject):
    """Takes a tab to the run's last step, and says whether it is the same run. Any other run in the tab ends this."""

    def __init__(self, tab: Tab, setup: Setup, steps: int, digest: str) -> None:
        super().__init__(tab)
        for earlier in set(tab.findChildren(Replay)) - {self}:
            earlier.deleteLater()
        self._tab = tab
        self._setup = setup
        self._steps = steps
        self._digest = digest
        self._has_asked = False
        tab.control.set_playing(False)
        tab.control.start_on(setup, self._set_out)

    def _set_out(self) -> None:
        self._tab.control.go_to(self._steps)
        self._tab.worker.updated.connect(self._check)
        self._tab.canvas.refresh()

    def _check(self) -> None:
        if self._tab.steps == self._steps and not self._has_asked:
            self._has_asked = True
            self._tab.player.ask(lambda session: self._digest_of(session.run), self._report)

    def _digest_of(self, run: Run) -> str:
        return run.engine.digest() if (run.setup, run.steps) == (self._setup, self._steps) else ""

    def _report(self, digest: str) -> None:
        self._has_asked = bool(digest)
        seed = self._setup.seed
        if digest == self._digest:
            words = f"This is how seed {seed} ended, exactly as in the study (digest {digest[:8]})."
            self._tab.banner.note(words, ("Watch it", self._watch))
        elif digest:
            words = f"This is a new run of seed {seed}, and not the study's. {REPLAY_DIFFERS}"
            self._tab.banner.tell(words, ("Watch it", self._watch))

    def _watch(self) -> None:
        self._tab.control.go_to(0)
        self._tab.control.set_playing(True)
        self._tab.banner.hide()
