import pytest
from user import User

from lab.views.desk import Desk
from lab.views.theme import theme


@pytest.fixture
def desk(qtbot, home):
    theme.start(dark=True)
    desk = Desk()
    yield desk
    desk.close()


@pytest.fixture
def user(qtbot, desk):
    return User.launch(qtbot, desk)
