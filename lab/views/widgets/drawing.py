"""Pens, pictures and text, for what is drawn by hand."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QImage, QPainter, QPen

from lab.core.arrays import Image
from lab.views.widgets.theme import colour

ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}

CENTRED = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def write(
    painter: QPainter, box: QRectF, text: str, ink: int, align: Qt.AlignmentFlag = LEFT, *, bold: bool = False
) -> None:
    """One line, cut short if it does not fit."""
    plain = painter.font()
    font = QFont(plain)
    font.setBold(bold)
    painter.setFont(font)
    painter.setPen(colour(ink))
    painter.drawText(
        box, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()) + 1)
    )
    painter.setFont(plain)


def as_picture(image: Image, density: float = 1.0) -> QImage:
    """Shares the array's memory."""
    picture = QImage(image.data, image.shape[1], image.shape[0], QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(density)
    return picture


def pen(rgb: int, width: float = 1.0, opacity: float = 1.0) -> QPen:
    return QPen(colour(rgb, opacity), width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)


def outline(painter: QPainter, cell: QRectF) -> None:
    """White within black, which shows on a picture of any colour."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for ink, width in ((0x000000, 4), (0xFFFFFF, 2)):
        painter.setPen(pen(ink, width))
        painter.drawRect(cell.adjusted(-3, -3, 3, 3))
