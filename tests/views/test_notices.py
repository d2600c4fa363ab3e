import pytest
from PySide6.QtWidgets import QWidget

from lab.views.widgets.notices import Loading, Waiting


@pytest.mark.parametrize("make", [lambda: Waiting(0.5), lambda: Waiting(0.5, print), Loading])
def test_a_wait_has_room_for_its_words_the_first_time_it_shows(qtbot, make):
    qtbot.addWidget(picture := QWidget())
    waiting = make().float_over(picture)
    picture.show()
    waiting.report("Reading sales.csv…", 0, 0)
    assert waiting.text.height() >= waiting.fontMetrics().height()
    assert waiting.rect().contains(waiting.bar.geometry())
