"""An upright axis for values that span many powers of ten."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from lab.core.ticks import round_ticks
from lab.views.theme import theme
from lab.views.widgets.figures import CENTRED, RIGHT, Axes, write


def draw_powers(painter: QPainter, axes: Axes, title: str) -> None:
    """`axes.up` holds logarithms. It needs four lines of room to the left."""
    box, line, ink = axes.box, painter.fontMetrics().height(), theme.palette.faint
    ticks = round_ticks(*axes.up, max(2, box.height() / 40))
    whole = [tick for tick in ticks if tick % 1 == 0]
    powers = np.array(whole if len(whole) > 1 else ticks)
    for power, (_, at) in zip(powers.tolist(), axes.places(powers, powers).tolist(), strict=True):
        write(painter, QRectF(box.left() - 94, at - line / 2, 90, line), f"{float(f'{10**power:.2g}'):g}", ink, RIGHT)
    painter.save()
    painter.translate(box.left() - 4 * line, box.center().y())
    painter.rotate(-90)
    write(painter, QRectF(-box.height() / 2, 0, box.height(), line), title, ink, CENTRED)
    painter.restore()
