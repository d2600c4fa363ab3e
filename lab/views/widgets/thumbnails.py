"""A grid of small pictures to choose from."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from lab.core.arrays import Image
from lab.views.widgets.drawing import as_picture


def illustrate(item: QListWidgetItem, picture: QPixmap) -> None:
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)  # or selection would tint it
    item.setIcon(icon)


class Thumbnails(QListWidget):
    def __init__(self, picture: QSize, lines: int, margin: int) -> None:
        """`lines` of caption go under each picture."""
        super().__init__()
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setMovement(QListWidget.Movement.Static)
        self.setIconSize(picture)
        self.setGridSize(picture + QSize(margin, lines * self.fontMetrics().height() + 14))
        self.setWordWrap(True)

    def add(self, key: object, caption: str, image: Image, density: float = 1.0) -> QListWidgetItem:
        item = QListWidgetItem(caption, self)
        illustrate(item, QPixmap.fromImage(as_picture(image, density).copy()))
        item.setData(Qt.ItemDataRole.UserRole, key)
        item.setSizeHint(self.gridSize() - QSize(4, 4))
        return item

    @property
    def key(self) -> object:
        return self.currentItem().data(Qt.ItemDataRole.UserRole)
