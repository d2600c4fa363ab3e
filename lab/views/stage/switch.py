"""Choosing among the experiments that share a tab."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTabBar

from lab.engines import descriptor
from lab.views.stage.pages import siblings


class Switch(QTabBar):
    """Each experiment has its own, which always shows that one as chosen."""

    chosen = Signal(str)

    def __init__(self, engine: str) -> None:
        super().__init__()
        self.setProperty("role", "switch")
        self.setDrawBase(False)
        self.setExpanding(False)
        self.setUsesScrollButtons(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._engines = siblings(engine)
        self._own = self._engines.index(engine)
        for each in self._engines:
            self.addTab(descriptor(each).part)
        self.setCurrentIndex(self._own)
        self.currentChanged.connect(self._choose)
        if len(self._engines) == 1:
            self.hide()

    def _choose(self, index: int) -> None:
        if index != self._own:
            self.setCurrentIndex(self._own)
            self.chosen.emit(self._engines[index])
