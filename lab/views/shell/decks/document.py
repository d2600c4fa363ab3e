"""The deck that is being edited, with its undo, its draft and its file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from lab.core.errors import LabError
from lab.decks.deck import Deck
from lab.decks.deck_file import write_deck
from lab.decks.library import Draft
from lab.views.widgets.background_jobs import BackgroundJobs

_UNDONE_AT_MOST, _DRAFT_MILLISECONDS = 100, 800


class Document(QObject):
    changed = Signal()
    saved = Signal(Path)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.deck = Deck()
        self.file: Path | None = None
        self.earlier: list[Deck] = []
        # As the user's file has it or, if it is shipped, as it came; and as the draft has it.
        self._filed: Deck | None = self.deck
        self._drafted = self.deck
        self._draft = Draft()
        self._last_edit: object = None
        self.jobs = BackgroundJobs(self)
        self.jobs.failed.connect(self.failed)
        self._timer = QTimer(self, singleShot=True, interval=_DRAFT_MILLISECONDS)
        self._timer.timeout.connect(self._begin_draft)

    @property
    def is_draft(self) -> bool:
        return self.deck is not self._filed and bool(self.deck.scenes)

    def replace(self, deck: Deck, file: Path | None = None, *, draft: Path | None = None) -> None:
        """Call it from `when_kept`."""
        self.deck = self._drafted = deck
        self.file = file
        self.earlier = []
        self._filed = None if draft else deck
        self._draft = Draft(draft)
        self.changed.emit()

    def edit(self, deck: Deck, kind: object = None) -> None:
        """Edits of one `kind` in a row, such as typing a title, are undone together."""
        if kind is None or kind != self._last_edit:
            self.earlier = [*self.earlier, self.deck][-_UNDONE_AT_MOST:]
        self._last_edit = kind
        self._become(deck)

    def undo(self) -> None:
        self._last_edit = None
        self._become(self.earlier.pop())

    def _become(self, deck: Deck) -> None:
        self.deck = deck
        self._timer.start()
        self.changed.emit()

    def _begin_draft(self) -> None:
        self._timer.stop()
        self.jobs.add(partial(self._keep_draft, self.deck))

    def _keep_draft(self, deck: Deck) -> None:
        if deck is self._filed:
            self._draft.drop()
        elif deck is not self._drafted:
            self._draft.keep(deck)
        self._drafted = deck

    def save(self, path: Path) -> None:
        def write(deck: Deck, draft: Draft) -> None:
            write_deck(path, deck)
            draft.drop()
            self._filed = self._drafted = deck
            self.file = path
            self.changed.emit()
            self.saved.emit(path)

        self.jobs.add(partial(write, self.deck, self._draft))

    def in_background(self, work: Callable[[], Callable[[], object]]) -> None:
        """What the work returns is called on the GUI thread."""
        self.jobs.add(lambda: self.jobs.later(work()))

    def when_kept(self, then: Callable[[], object]) -> None:
        """Call `then` once the deck as it stands is in its file or its draft, and never if it cannot be kept."""
        self._timer.stop()
        if not self.jobs.busy and self.deck is self._drafted:
            then()
            return

        def keep(deck: Deck) -> None:
            self._keep_or_explain(deck)
            # The deck may have been edited meanwhile.
            self.jobs.later(lambda: then() if self.deck is deck else self.when_kept(then))

        self.jobs.add(partial(keep, self.deck))

    def hurry(self) -> bool:
        """Begin any draft that is due. Returns whether work is still under way."""
        if self._timer.isActive():
            self._begin_draft()
        return self.jobs.busy

    def flush(self) -> None:
        """Waits, and raises if the draft cannot be kept."""
        self._timer.stop()
        self.jobs.finish()
        self._keep_or_explain(self.deck)

    def _keep_or_explain(self, deck: Deck) -> None:
        try:
            self._keep_draft(deck)
        except LabError as error:
            raise LabError(f"The deck is not saved, and no draft of it can be kept. {error}") from None
