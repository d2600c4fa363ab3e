import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from lab.views.widgets.dialogs import choose_file, choose_one


@pytest.mark.parametrize(
    "ask", [lambda window: choose_one(window, "Which?", ["This"]), lambda window: choose_file(window, "Open", "")]
)
def test_a_question_whose_window_goes_away_is_cancelled(qtbot, ask):
    window = QWidget()
    window.show()
    QTimer.singleShot(0, window.deleteLater)
    assert not ask(window)
