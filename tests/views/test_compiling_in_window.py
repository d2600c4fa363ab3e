import threading

import pytest
from PySide6.QtTest import QTest

from lab.core.machine.compiling import _Child
from lab.runs.warming import engine_kernels


@pytest.fixture
def held(desk, monkeypatch):
    """Train's kernels for evolution stay with a child, until the set is emptied."""
    first, every = engine_kernels("train", only_first=True), engine_kernels("train")
    held = set(every) - set(first)
    for each in first:
        each.load()
    for each in held:
        monkeypatch.setattr(each, "_compiled", None)

    def compile(child):
        while child.kernel in held and child.process.poll() is None:
            with desk.kernels._compiler._changed:
                desk.kernels._compiler._changed.wait(0.01)
        return True

    monkeypatch.setattr("lab.core.machine.compiling.is_stored", lambda *name: name not in names)
    monkeypatch.setattr(_Child, "compile", compile)
    names = {(each.module, each.name) for each in held}
    yield held
    held.clear()


def test_a_tab_moves_on_its_first_kernels_and_waits_for_others_without_freezing(held, user):
    tab = user.visit("train")
    user.until(lambda: tab.steps > 0)
    assert user.window.kernels.progress("train") and not tab.compiling.isVisible()
    tab.player.ask(lambda _: next(each for each in held if each.name == "_select").load())
    user.until(tab.compiling.isVisible)
    user.window.asks_before_closing = True
    closed = []
    user.window.closed.connect(lambda: closed.append(True))
    user.window.close()
    assert not closed
    held.clear()
    user.until(lambda: bool(closed))


def test_a_tab_is_imported_ahead_only_once_the_pointer_reaches_it(user, desk, monkeypatch):
    imported = []

    def record(engine):
        if threading.current_thread() is not threading.main_thread():
            imported.append(engine)
        return engine_kernels(engine)

    monkeypatch.setattr("lab.views.stage.compiling.looks_compiled", lambda _: True)
    monkeypatch.setattr("lab.views.stage.compiling.engine_kernels", record)
    monkeypatch.setattr("lab.views.stage.compiling.engine_class", record)
    desk.kernels.request_all()
    bar = user.window.tabs.tabBar()
    for page in ("compare", "tsp"):
        place = bar.tabRect(list(user.window.pages).index(page)).center()
        QTest.mouseMove(user.window.windowHandle(), bar.mapTo(user.window, place))
    user.until(lambda: bool(imported))
    assert set(imported) == {"tsp"}
    assert "tsp" not in user.window.built
