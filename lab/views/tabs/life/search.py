"""The soup search, as a dialog."""

from contextlib import closing
from functools import partial
from time import monotonic

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QHBoxLayout, QVBoxLayout, QWidget

from lab.core.errors import LabError
from lab.core.threads import CORES
from lab.engines.life.census import Species
from lab.engines.life.settings import LifeSettings
from lab.engines.life.soups import LARGEST_SOUP, MAX_SEED, Haul, search, write_haul
from lab.formats.life.cells import Tiling
from lab.formats.life.reading import parse_pattern
from lab.formats.life.rules import Rule
from lab.views.tabs.life.thumbnails import PICTURE, thumbnail
from lab.views.widgets.background_jobs import BackgroundJobs
from lab.views.widgets.controls import Button, NumberBox, fill, label
from lab.views.widgets.dialogs import Popup, choose_new_file
from lab.views.widgets.theme import theme
from lab.views.widgets.thumbnails import Thumbnails

_USUAL_SIZE, _MOST_SHOWN, _SECONDS_BETWEEN_LISTS = 16, 300, 0.5


class SearchDialog(Popup):
    """`haul` goes on from where it was, so the canvas keeps it from one opening to the next."""

    replayed = Signal(int, int)

    def __init__(self, parent: QWidget, rule: Rule, hauls: dict[tuple[str, int], Haul]) -> None:
        super().__init__(parent, f"Soup search: {rule}", 930, 640)
        self._rule = rule
        self._hauls = hauls
        self._shown: list[Species] = []
        self._jobs = BackgroundJobs(self)
        self.size_box = NumberBox(1, LARGEST_SOUP, "The side of each random square")
        self.size_box.setValue(next((size for own, size in reversed(hauls) if own == str(rule)), _USUAL_SIZE))
        self.start = Button("play", "Run one soup after another, on all cores", self._start_or_stop, text="Search")
        self.status = label(role="faint")
        self.list = Thumbnails(PICTURE, 3, 14)
        self.title = label(role="caption")
        self.code = label(role="faint")
        self.save = Button("content-save-outline", "Save the whole list as a CSV file", self._save, text="Save")
        self.copy = Button("content-copy", "Copy its apgcode, which can be pasted as a stamp", self._copy, text="Copy")
        self.replay = Button("play", "Run the first soup that left one", self._replay, text="Replay", role="primary")
        top = fill(QHBoxLayout(), label("Soup size"), self.size_box, self.start, self.status, None, gap=8)
        words = fill(QVBoxLayout(), self.title, self.code, gap=2)
        bottom = fill(QHBoxLayout(), words, None, self.save, self.copy, self.replay, gap=8)
        fill(QVBoxLayout(self), top, self.list, bottom, margins=(12, 12, 12, 12), gap=8)
        self.list.currentRowChanged.connect(self._describe)
        self.list.itemActivated.connect(self._replay)
        self.size_box.valueChanged.connect(self._list)
        self._jobs.finished.connect(lambda _: self._show_state(searching=False))
        self._jobs.failed.connect(self._fail)
        self.finished.connect(self._jobs.abandon)
        self._list()

    @property
    def haul(self) -> Haul:
        return self._hauls.setdefault((str(self._rule), int(self.size_box.value())), Haul())

    def _start_or_stop(self) -> None:
        if self._jobs.busy:
            self._jobs.cancel()
            return
        self._jobs.allow()
        self._jobs.add(partial(self._search, LifeSettings(soup=int(self.size_box.value())), self.haul))
        self._show_state(searching=True)

    def _search(self, settings: LifeSettings, haul: Haul) -> None:
        """On the job's thread. It hands over all that it has found, in order, so no seed is missed or run twice."""
        news, told = Haul(), monotonic()
        with closing(search(settings, self._rule, haul.soups, MAX_SEED, CORES, apart=True)) as hauls:
            for each in hauls:
                self._jobs.carry_on(0)
                news.add(each)
                if news.soups and monotonic() > told + _SECONDS_BETWEEN_LISTS:
                    self._jobs.later(partial(self._take, haul, news))
                    news, told = Haul(), monotonic()

    def _take(self, haul: Haul, news: Haul) -> None:
        haul.add(news)
        self._list()

    def _fail(self, message: str) -> None:
        self._show_state(searching=False)
        self.status.setText(message)

    def _show_state(self, *, searching: bool) -> None:
        self.start.setText("Stop" if searching else "Search")
        self.start.depict("stop" if searching else "play", self.start.toolTip())
        self.size_box.setEnabled(not searching)
        if searching and not self.haul.soups:
            self.status.setText("Starting…")

    def _list(self) -> None:
        haul, density = self.haul, self.devicePixelRatioF()
        chosen, place = self._chosen() if self.list.currentRow() else None, self.list.verticalScrollBar().value()
        self.list.blockSignals(True)
        items = {species: self.list.takeItem(0) for species in self._shown}
        self._shown = haul.rarest_first()[:_MOST_SHOWN]
        for species in self._shown:
            if item := items.get(species):
                self.list.addItem(item)
            else:
                cells = parse_pattern(species.code).tree() if species.code else Tiling.empty().tree()
                item = self.list.add(None, "", thumbnail(cells, self._rule, density, theme.palette), density)
            item.setText(f"{species.name}\n{haul.counts[species]:,}")
        self.list.setCurrentRow(self._shown.index(chosen) if chosen in self._shown else 0)
        self.list.blockSignals(False)
        self.list.doItemsLayout()
        self.list.verticalScrollBar().setValue(place)
        found = f"{haul.soups:,} soups left {haul.counts.total():,} objects of {len(haul.counts):,} kinds, rarest first"
        self.status.setText(found if haul.soups else "Each soup runs until it settles, and what it leaves is counted")
        self._describe()

    def _chosen(self) -> Species | None:
        return self._shown[row] if 0 <= (row := self.list.currentRow()) < len(self._shown) else None

    def _describe(self) -> None:
        species = self._chosen()
        for button in (self.save, self.copy, self.replay):
            button.setEnabled(bool(species and (species.code or button is not self.copy)))
        self.title.setText(f"{species.name}  ·  first from seed {self.haul.seeds[species]:,}" if species else "")
        self.code.setText(species.code[:70] + "…" * (len(species.code) > 70) if species else "")

    def _copy(self) -> None:
        if species := self._chosen():
            QApplication.clipboard().setText(species.code)

    def _save(self) -> None:
        try:
            path = choose_new_file(self, "Save the list", "soups.csv", "Table (*.csv)")
            if path:
                write_haul(path, self.haul)
                self.status.setText(f"Saved {path.name}.")
        except LabError as error:
            self.status.setText(str(error))

    def _replay(self) -> None:
        if species := self._chosen():
            self.replayed.emit(int(self.size_box.value()), self.haul.seeds[species])
            self.accept()
