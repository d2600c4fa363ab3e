import pytest
from user import User

from lab.views.shell.desk import Desk
from lab.views.widgets.theme import theme


@pytest.fixture
def desk(qtbot, home):
    theme.start(dark=True)
    desk = Desk()
    yield desk
    desk.close()
    theme.magnify(1)


@pytest.fixture
def user(qtbot, desk):
    return User.launch(qtbot, desk)
