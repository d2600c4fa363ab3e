"""A deck on the whole screen."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QApplication, QHBoxLayout, QLabel, QSizePolicy, QStackedLayout, QVBoxLayout, QWidget

from lab.core.errors import LabError
from lab.decks.deck import Deck
from lab.runs.own_code import code_in
from lab.runs.saved import Saved
from lab.views.shell.decks.slide import Slide
from lab.views.shell.decks.wings import Wings
from lab.views.stage.compiling import Kernels
from lab.views.stage.workspace import Workspace
from lab.views.widgets.controls import Button, fill, label, toggle
from lab.views.widgets.notices import Banner
from lab.views.widgets.theme import theme

# Text is sized as if the screen had about so many points.
_POINTS = 768, 432
# The scenes on either side are built this long after a change, which they must not hold up.
_BUILDING_MILLISECONDS = 250
# So many on each side, for a teacher who clicks quickly through them.
_REACH = 7
_MARGINS, _GAP = (28, 12, 16, 10), 4
# The most of the screen's height that they take.
_TITLE_SHARE, _WORDS_SHARE = 0.16, 0.26
_SMALLEST_PIXELS = 11


def _shrink(words: QLabel, width: int, height: float) -> None:
    words.setStyleSheet("")
    words.ensurePolished()
    pixels = words.font().pixelSize()
    while words.heightForWidth(width) > height and pixels > _SMALLEST_PIXELS:
        pixels = pixels * 15 // 16
        words.setStyleSheet(f"font-size: {pixels}px")


def magnification_for(widget: QWidget) -> float:
    screen = widget.screen().size()
    return min(screen.width() / _POINTS[0], screen.height() / _POINTS[1])


class Presenter(QWidget):
    left = Signal()

    def __init__(self, deck: Deck, kernels: Kernels, index: int = 0) -> None:
        super().__init__()
        self.deck = deck
        self.index = index
        self._kernels = kernels
        # Nothing is ever written there.
        self._workspace = Workspace.new("scratch")
        self._slides: dict[int, Slide] = {}
        self._hint = "Enter plays, A answers, PageDown goes on, and Esc leaves."
        self._plain_size = theme.magnification
        self.wings = Wings(self, deck, kernels)
        self.wings.prepared.connect(self._prepared)
        self._builder = QTimer(self, singleShot=True, interval=_BUILDING_MILLISECONDS)
        self._builder.timeout.connect(self._build_a_neighbour)
        self._lay_out()
        self.banner = Banner().float_over(self)
        self._take_keys()
        theme.dress(self._header, self.notice, self.banner)
        theme.on_magnify(self._header, self._fit_words)
        self.go_to(index)

    def _lay_out(self) -> None:
        self.title = label(role="slide-title", wrap=True)
        self.question = label(role="slide-words", wrap=True)
        self.answer = label(role="slide-answer", wrap=True)
        self.counter = label(role="faint")
        self.notice = label(role="slide-words", wrap=True)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.answer_button = toggle("", "Answer", "Show the answer, or the question again (A)", self._show_words)
        self.restart = Button("restore", "Back to how the scene was prepared (Ctrl+R)", self.start_over)
        self.previous = Button("chevron-left", "The scene before (PageUp)", lambda: self.turn(-1))
        self.next = Button("chevron-right", "The next scene (PageDown)", lambda: self.turn(1))
        self.leave = Button("close", "Leave (Esc)", self.left.emit)
        self._buttons = self.answer_button, self.restart, self.previous, self.counter, self.next, self.leave
        top = fill(QHBoxLayout(), self.title, *self._buttons)
        top.setStretch(0, 1)
        # The two share their room, so that the picture stays still when the answer comes.
        self._words = QStackedLayout(words := QWidget())
        for each in (self.question, self.answer):
            each.setAlignment(Qt.AlignmentFlag.AlignTop)
            self._words.addWidget(each)
        self._words_holder = words
        self._pages = QStackedLayout(pages := QWidget())
        self._pages.addWidget(self.notice)
        pages.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._header = QWidget()
        fill(QVBoxLayout(self._header), top, words, margins=_MARGINS, gap=_GAP)
        fill(QVBoxLayout(self), self._header, pages, gap=0).setStretch(1, 1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def _take_keys(self) -> None:
        """As shortcuts, because a slider that has the focus would take PageDown for itself."""

        def in_slide(action: Callable[[Slide], object]) -> Callable[[], object]:
            return lambda: self.slide and action(self.slide)

        actions: dict[str, Callable[[], object]] = {
            "PgDown": lambda: self.turn(1),
            "PgUp": lambda: self.turn(-1),
            "Home": lambda: self.go_to(0),
            "End": lambda: self.go_to(len(self.deck.scenes) - 1),
            "Esc": self.left.emit,
            "A": self.answer_button.click,
            "Ctrl+R": self.start_over,
            "F5 Shift+F5": in_slide(lambda slide: slide.control.toggle_play()),
            "Ctrl+Z": in_slide(lambda slide: slide.control.undo()),
            "Ctrl+K": in_slide(lambda slide: slide.control.fork()),
            "Ctrl+T": theme.toggle,
            "Ctrl++ Ctrl+=": lambda: theme.magnify_by(1),
            "Ctrl+-": lambda: theme.magnify_by(-1),
            "Ctrl+0": lambda: theme.magnify(self._plain_size),
        }
        for keys, action in actions.items():
            shortcut = QShortcut(self)
            shortcut.setKeys([QKeySequence(each) for each in keys.split()])
            shortcut.activated.connect(action)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_words()

    def _fit_words(self) -> None:
        """Long texts get smaller letters, so that all of them show and the picture keeps its room."""
        width = self.width() - _MARGINS[0] - _MARGINS[2]
        beside = sum(button.sizeHint().width() + 2 * _GAP for button in self._buttons)
        _shrink(self.title, width - beside, self.height() * _TITLE_SHARE)
        for words in (self.question, self.answer):
            _shrink(words, width, self.height() * _WORDS_SHARE)
        self._words_holder.setMaximumHeight(self.height() * 2 // 5)

    @property
    def slide(self) -> Slide | None:
        """There is none while the scene is being prepared, or if that has failed."""
        return self._slides.get(self.index)

    def turn(self, scenes: int) -> None:
        if 0 <= self.index + scenes < len(self.deck.scenes):
            self.go_to(self.index + scenes)

    def start_over(self) -> None:
        self.go_to(self.index)

    def go_to(self, index: int) -> None:
        used = self._slides.pop(self.index, None)
        self.index = index
        scene, count = self.deck.scenes[index], len(self.deck.scenes)
        self.title.setText(scene.title)
        self.question.setText(scene.question)
        self.answer.setText(scene.answer)
        self._words_holder.setVisible(bool(scene.question or scene.answer))
        self.answer_button.setChecked(False)
        self.answer_button.setVisible(bool(scene.answer))
        self.counter.setText(f"{index + 1} / {count}")
        self.previous.setEnabled(index > 0)
        self.next.setEnabled(index < count - 1)
        self._fit_words()
        self.banner.hide()
        self.wings.centre_on(index)
        self._show_slide()
        far = [self._slides.pop(number) for number in list(self._slides) if not self._is_near(number)]
        for slide in filter(None, [used, *far]):
            self._pages.removeWidget(slide)
            slide.discard()

    def _show_words(self) -> None:
        self._words.setCurrentWidget(self.answer if self.answer_button.isChecked() else self.question)

    def _build(self, index: int) -> None:
        saved = self.wings.ready.get(index)
        if index in self._slides or saved is None or isinstance(saved, str):
            return
        try:
            self._slides[index] = Slide(self.deck.scenes[index], saved, self._kernels, self._workspace)
        except LabError as error:
            self.wings.ready[index] = str(error)
        else:
            self._pages.addWidget(self._slides[index])
            theme.dress(self._slides[index])

    def _show_slide(self) -> None:
        self._build(self.index)
        outcome = self.wings.ready.get(self.index)
        if outcome and isinstance(outcome, str):
            self.notice.setText(f"This scene cannot be shown. {outcome}")
        elif not self.slide:
            is_compiling = self.wings.is_compiling(self.index)
            self.notice.setText("Compiling for this computer. This happens only once." if is_compiling else "Loading…")
        self._pages.setCurrentWidget(self.slide or self.notice)
        (self.slide or self).setFocus()
        if self.slide and self._hint:
            self.slide.banner.note(self._hint)
            self._hint = ""
        self._builder.start()

    def _prepared(self, index: int) -> None:
        if index == self.index:
            self._show_slide()
        elif not self._builder.isActive():
            self._builder.start()

    def _is_near(self, index: int) -> bool:
        """A scene of the user's code has a process of its own, so few of those are kept."""
        saved = self.wings.ready.get(index)
        if not isinstance(saved, Saved):
            return False
        return abs(index - self.index) <= (1 if code_in(saved.timelines[0].setup) else _REACH)

    def _build_a_neighbour(self) -> None:
        """Building would make a scene stutter, so those further off wait until it is at rest."""
        wanted = [index for index in self.wings.ready if index not in self._slides and self._is_near(index)]
        if not wanted:
            return
        index = min(wanted, key=lambda index: abs(index - self.index - 0.4))
        is_in_use = (self.slide and self.slide.control.playing) or QApplication.mouseButtons()
        if abs(index - self.index) <= 1 or not is_in_use:
            self._build(index)
        self._builder.start()

    def shut_down(self) -> None:
        self._builder.stop()
        self.wings.close()
        while self._slides:
            self._slides.popitem()[1].discard()
        self._workspace.close()
        self.hide()
        self.deleteLater()
