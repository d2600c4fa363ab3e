"""The scrolling column at the right of every tab."""

import re
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QScrollArea, QVBoxLayout, QWidget

from lab.views.widgets.controls import fill, native_keys
from lab.views.widgets.theme import theme

# In points. With larger text, a tab that is narrower than this puts its panel away.
_ROOM_NEEDED = 890


class Explanation(QLabel):
    def __init__(self, markdown: str) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.markdown = ""
        self.display(markdown)

    def display(self, markdown: str) -> None:
        if markdown == self.markdown:
            return
        self.markdown = markdown
        document = QTextDocument()
        document.setMarkdown(native_keys(markdown))
        # Qt's own indent for lists is a sixth of the sidebar's width.
        text = document.toHtml().replace(
            "margin-left: 0px; margin-right: 0px; -qt-list-indent: 1;", "margin-left: 14px; -qt-list-indent: 0;"
        )
        # Without a font of its own, it follows the size of text.
        self.setText(re.sub(r"<body[^>]*>", "<body>", text))


class SidePanel(QFrame):
    _is_crowded_out = False

    def fit_into(self, tab: QWidget, tell: Callable[[str], object]) -> None:
        """Hide or show it as the room comes and goes, and otherwise leave it as the user has put it."""
        is_crowded_out = theme.magnification > 1 and tab.width() < theme.pixels(_ROOM_NEEDED)
        if is_crowded_out != self._is_crowded_out:
            self._is_crowded_out = is_crowded_out
            self.setVisible(not is_crowded_out)
            if is_crowded_out and tab.isVisible():
                tell("The side panel has no room at this size. F9 shows it.")

    def hold(self, *items: QWidget | QBoxLayout) -> None:
        self.setProperty("role", "sidebar")
        content = QWidget()
        fill(QVBoxLayout(content), *items, None, margins=(14, 2, 12, 10), gap=6)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(content)
        fill(QVBoxLayout(self), scroll, margins=(1, 0, 0, 0))
        theme.keep_sized(self, self._size)

    def _size(self) -> None:
        self.setFixedWidth(max(theme.pixels(336), self.fontMetrics().horizontalAdvance("n" * 42)))
