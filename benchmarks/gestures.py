"""What the random user can do. A gesture is a name and its events, each a function that the caller runs in turn."""

from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent, QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QScrollArea,
    QScrollBar,
    QSplitterHandle,
    QTabBar,
    QTextEdit,
    QWidget,
)
from shiboken6 import isValid

from benchmarks.samples import LINES, TEXTS
from lab.views.stage.tab import Tab

Key, Modifier, Button = Qt.Key, Qt.KeyboardModifier, Qt.MouseButton
_PLAIN, _CTRL, _SHIFT = Modifier.NoModifier, Modifier.ControlModifier, Modifier.ShiftModifier
_TEXT_BOXES = QLineEdit | QTextEdit | QPlainTextEdit
_CONTROLS = QAbstractButton | QAbstractSlider | QComboBox | QSplitterHandle | QLineEdit
_NAMED_KEYS = "Return Space Escape Tab Backtab Left Right Up Down Home End PageUp PageDown Delete Backspace F9 F11"
_KEYS = [*(Key[f"Key_{name}"] for name in _NAMED_KEYS.split()), *map(Key, b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-[]")]
_HISTORY = {
    "undo": (Key.Key_Z, _CTRL),
    "redo": (Key.Key_Y, _CTRL),
    "fork": (Key.Key_K, _CTRL),
    "reset": (Key.Key_R, _CTRL),
    "step back": (Key.Key_B, _PLAIN),
    "step": (Key.Key_Space, _PLAIN),
    "play or pause": (Key.Key_Return, _PLAIN),
}
_NUMBERS = ("0", "1", "2", "7", "50", "-1", "0.5", "1,5", "1e-9", "1e99", "nan", "", "٣", "12 000", "many")
# Taken as often as the other entries, these would leave no window open long enough to get into trouble.
_ENDINGS = ("Close window", "Quit", "Start fresh")
_MOST_FILES = 60


def _ancestors(widget):
    while widget := widget.parentWidget():
        yield widget


def _is_off_limits(widget):
    """Outside an engine's tab, a box for text might take the address of another computer."""
    takes_text = isinstance(widget, _TEXT_BOXES) or (isinstance(widget, QComboBox) and widget.isEditable())
    return takes_text and not any(isinstance(each, Tab | QAbstractSpinBox) for each in _ancestors(widget))


def _name(widget):
    text = widget.accessibleName() or (widget.text() if isinstance(widget, QAbstractButton) else "")
    return f"{type(widget).__name__} {text[:50]!r}"


def _if_shown(widget, event, *arguments):
    """An earlier event may have closed it."""
    return lambda: isValid(widget) and widget.isVisible() and event(widget, *arguments)


def _handle(widget):
    """Events sent here are routed as real ones are. `windowHandle` gives wrappers that PySide drops too early."""
    shown = (each for each in QApplication.topLevelWindows() if each.isVisible())
    return next(each for each in shown if each.winId() == widget.effectiveWinId())


def _mouse(widget, send, point, *buttons):
    handle = _handle(widget)
    send(handle, *buttons, handle.mapFromGlobal(widget.mapToGlobal(point)))


def _key(top, send, key, modifiers):
    if not (_is_off_limits(QApplication.focusWidget()) or isinstance(QApplication.activeModalWidget(), QFileDialog)):
        send(_handle(top), key, modifiers)


def _stroke(top, key, modifiers=_PLAIN):
    return [_if_shown(top, _key, send, key, modifiers) for send in (QTest.keyPress, QTest.keyRelease)]


def _paste_over(box, text):
    box.setFocus()
    box.selectAll()
    QApplication.clipboard().setText(text)
    box.paste()


def turn_wheel(widget, point, notches):
    places = QPointF(point), QPointF(widget.mapToGlobal(point))
    turn = QPoint(), QPoint(0, 120 * notches), Button.NoButton, _PLAIN, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(widget, QWheelEvent(*places, *turn))


def _context_menu(widget, point):
    QApplication.sendEvent(widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point)))


def _drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    action = Qt.DropAction.CopyAction, data, Button.LeftButton, _PLAIN
    QApplication.sendEvent(window, QDragEnterEvent(QPoint(99, 99), *action))
    QApplication.sendEvent(window, QDropEvent(QPointF(99, 99), *action))


def _name_file(dialog, path):
    for view in dialog.findChildren(QAbstractItemView):
        view.clearSelection()
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()


def _scroll_to(widget):
    for area in _ancestors(widget):
        if isinstance(area, QScrollArea):
            area.ensureWidgetVisible(widget)


class Gestures:
    """It goes by the widgets that it finds, and reads and writes files only in `folder`."""

    def __init__(self, rng, folder):
        self._rng = rng
        self._folder = folder
        self._numbers = count()
        self._visited = set()

    @staticmethod
    def obstacle():
        """A menu or a dialog that has to be dealt with first."""
        return QApplication.activePopupWidget() or QApplication.activeModalWidget()

    def next(self, window, *, move_on):
        """The page in view, and a gesture. With `move_on`, it leads to another page."""
        page = window.tabs.tabText(window.tabs.currentIndex())
        self._visited.add(page)
        return page, *self._choose(window, move_on=move_on)

    def _choose(self, window, *, move_on):
        obstacle = self.obstacle()
        if isinstance(obstacle, QFileDialog):
            return self._answer(obstacle)
        if obstacle and self._rng.random() < 0.1:
            return f"dismiss {_name(obstacle)}", [obstacle.close]
        if isinstance(obstacle, QMenu):
            return self._pick(obstacle, obstacle.actions())
        top = obstacle or window
        top.activateWindow()
        if obstacle:
            return self._rng.choices((self._use_control, self._use_surface, self._press), (4, 1, 1))[0](top)
        if move_on:
            return self._switch(window)
        weights = {
            self._use_control: 30,
            self._use_surface: 25,
            self._use_history: 15,
            self._press: 12,
            self._use_menu: 6,
            self._resize: 3,
            self._paste: 3,
            self._drop: 2,
        }
        return self._rng.choices(list(weights), list(weights.values()))[0](window)

    def _shown(self, top, kind=QWidget):
        return [
            widget
            for widget in top.findChildren(QWidget)
            if isinstance(widget, kind) and widget.isVisible() and widget.isEnabled()
            if top.isAncestorOf(widget) and not _is_off_limits(widget)
        ]

    def _point(self, widget, beyond=0):
        return QPoint(*(self._rng.randint(-beyond, side + beyond) for side in (widget.width(), widget.height())))

    def _click(self, widget, point, modifiers=_PLAIN):
        for send in (QTest.mousePress, QTest.mouseRelease):
            yield _if_shown(widget, _mouse, send, point, Button.LeftButton, modifiers)

    def _drag(self, widget, button=Button.LeftButton, modifiers=_PLAIN):
        yield _if_shown(widget, _mouse, QTest.mousePress, self._point(widget), button, modifiers)
        for point in [self._point(widget, beyond=60) for _ in range(self._rng.randint(1, 4))]:
            yield _if_shown(widget, _mouse, QTest.mouseMove, point)
        yield _if_shown(widget, _mouse, QTest.mouseRelease, point, button, modifiers)

    def _switch(self, window):
        """Every page has its turn, and then any of its parts."""
        bar = window.tabs.tabBar()
        titles = {bar.tabText(index): index for index in range(bar.count()) if bar.isTabVisible(index)}
        if self._visited >= titles.keys():
            self._visited.clear()
        title = self._rng.choice([title for title in titles if title not in self._visited])

        def events():
            # A narrow window has scrolled some tabs out of reach.
            yield partial(bar.setCurrentIndex, titles[title])
            for parts in self._shown(window, QTabBar):
                if parts is not bar and isValid(parts) and parts.count():
                    yield from self._click(parts, parts.tabRect(self._rng.randrange(parts.count())).center())

        return f"go to {title}", events()

    def _use_control(self, top):
        controls = [each for each in self._shown(top, _CONTROLS) if not isinstance(each, QScrollBar)]
        controls += [view.viewport() for view in self._shown(top, QAbstractItemView)]
        if not controls:
            return self._press(top)
        control = self._rng.choice(controls)
        _scroll_to(control)
        if isinstance(control, QLineEdit):
            box = control.parent()
            is_number = isinstance(box, QAbstractSpinBox)
            text = self._rng.choice(_NUMBERS if is_number else LINES)
            typing = _if_shown(control, _paste_over, text), *_stroke(top, Key.Key_Return)
            return f"type {text[:60]!r} in {_name(box if is_number else control)}", typing
        if isinstance(control, QAbstractSlider | QSplitterHandle):
            return f"drag {_name(control)}", list(self._drag(control))
        point = control.rect().center() if isinstance(control, QAbstractButton | QComboBox) else self._point(control)
        hover = _if_shown(control, _mouse, QTest.mouseMove, point)
        return f"click {_name(control)}", [hover, *self._click(control, point)]

    def _use_surface(self, top):
        """Whatever lies under a random point, which is mostly the picture."""
        widget = top.childAt(self._point(top)) or top
        if _is_off_limits(widget) or _is_off_limits(widget.parentWidget()):
            return self._press(top)
        point, modifiers = self._point(widget), self._rng.choice((_PLAIN, _PLAIN, _PLAIN, _CTRL, _SHIFT))
        ways = {
            "click": self._click(widget, point, modifiers),
            "drag": self._drag(widget, modifiers=modifiers),
            "right-drag": self._drag(widget, Button.RightButton),
            "double-click": [_if_shown(widget, _mouse, QTest.mouseDClick, point, Button.LeftButton, _PLAIN)],
            "right-click": [_if_shown(widget, _context_menu, point)],
            "hover over": [_if_shown(widget, _mouse, QTest.mouseMove, point)],
            "scroll": [_if_shown(widget, turn_wheel, point, self._rng.choice((-30, -3, -1, 1, 3, 30)))],
        }
        way = self._rng.choices(list(ways), (6, 5, 1, 1, 2, 2, 3))[0]
        return f"{way} {_name(widget)} at {point.toTuple()}", list(ways[way])

    def _press(self, top):
        key, modifiers = self._rng.choice(_KEYS), self._rng.choices((_PLAIN, _SHIFT, _CTRL), (6, 1, 1))[0]
        if key in (Key.Key_W, Key.Key_Q):  # the menu has these endings
            modifiers = _PLAIN
        return f"press {modifiers.name} {key.name}", _stroke(top, key, modifiers)

    def _use_history(self, window):
        name, times = self._rng.choice(list(_HISTORY)), self._rng.choice((1, 1, 1, 3))
        return f"{name} x {times}", _stroke(window, *_HISTORY[name]) * times

    def _use_menu(self, window):
        return self._pick(window.menuBar(), window.menuBar().actions())

    def _pick(self, menu, actions):
        names = {action: action.text().replace("&", "") for action in actions if action.text() and action.isVisible()}
        if not names:
            return "dismiss an empty menu", [menu.close]
        action = self._rng.choices(list(names), [0.03 if name in _ENDINGS else 1 for name in names.values()])[0]
        point = menu.actionGeometry(action).center()
        # A menu takes no click until the mouse has moved in it.
        moves = [_if_shown(menu, _mouse, QTest.mouseMove, point + QPoint(shift, 0)) for shift in (-12, 0)]
        return f"pick {names[action]!r}", [*moves, *self._click(menu, point)]

    def _resize(self, window):
        size = self._rng.choice(((1366, 720), (1, 1), (self._rng.randint(500, 2000), self._rng.randint(300, 1200))))
        return f"resize to {size}", [partial(window.resize, *size)]

    def _paste(self, window):
        text = self._rng.choice([*TEXTS.values(), *LINES])
        events = partial(QApplication.clipboard().setText, text), *_stroke(window, Key.Key_V, _CTRL)
        return f"paste {text[:60]!r}", events

    def _any_file(self):
        return self._rng.choice(sorted(self._folder.glob("[!.]*")))

    def _drop(self, window):
        path = self._any_file()
        return f"drop {path.name}", [_if_shown(window, _drop, path)]

    def _answer(self, dialog):
        """Nothing else is ever done in a file dialog, where a click or a key could rename or delete."""
        if self._rng.random() < 0.2:
            return "cancel the file dialog", [dialog.reject]
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            suffix = dialog.defaultSuffix() or Path(dialog.selectedFiles()[0]).suffix[1:]
            path = self._folder / f"saved {next(self._numbers) % _MOST_FILES}.{suffix}"
            path.unlink(missing_ok=True)
        else:
            path = self._folder if dialog.fileMode() == QFileDialog.FileMode.Directory else self._any_file()
        return f"choose {path.name}", [_if_shown(dialog, _name_file, path)]
