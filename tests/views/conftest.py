import pytest
from user import User

from lab.core.colours import DARK
from lab.views.theme import theme
from lab.views.window import LabWindow


@pytest.fixture
def user(qtbot):
    theme.use(DARK)
    window = LabWindow()
    qtbot.addWidget(window)
    window.resize(1366, 720)
    window.show()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    return User(qtbot, window)
