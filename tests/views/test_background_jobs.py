import threading

import pytest
from PySide6.QtWidgets import QWidget
from shiboken6 import delete, isValid

from lab.views.widgets.background_jobs import BackgroundJobs


@pytest.mark.parametrize("is_busy", [False, True])
def test_jobs_outlive_their_owner_only_until_the_last_has_ended_unheard(qtbot, is_busy):
    def job():
        may_end.wait(30)
        jobs.later(lambda: heard.append("later"))
        reached_the_end.set()

    heard, may_end, reached_the_end = [], threading.Event(), threading.Event()
    jobs = BackgroundJobs(owner := QWidget())
    jobs.finished.connect(heard.append)
    if is_busy:
        jobs.add(job)
    delete(owner)
    qtbot.wait(10)
    assert isValid(jobs) == is_busy
    may_end.set()
    qtbot.waitUntil(lambda: not isValid(jobs))
    assert reached_the_end.is_set() == is_busy and not heard
