import pytest

from lab.views.stage import pulse


@pytest.mark.parametrize(
    ("late", "is_wanted", "beats_after", "waited"),
    [(0.03, False, 9, 0), (0.1, False, 0.2, 0.2), (0.1, False, 9, 0.5), (0.1, True, 9, 0), (5, False, 9, 0)],
)
def test_a_run_waits_for_a_window_that_is_behind_but_never_for_long(monkeypatch, late, is_wanted, beats_after, waited):
    def sleep(seconds):
        now[0] += seconds
        if now[0] > beats_after:
            pulse.Pulse.last = now[0]

    now = [0.0]
    monkeypatch.setattr(pulse.Pulse, "last", -late)
    monkeypatch.setattr(pulse, "monotonic", lambda: now[0])
    monkeypatch.setattr(pulse, "sleep", sleep)
    pulse.give_way(lambda: is_wanted)
    assert now[0] == pytest.approx(waited, abs=0.01)


def test_every_run_asks_whether_to_give_way(user, monkeypatch):
    asked = []
    monkeypatch.setattr("lab.views.stage.worker.give_way", lambda is_wanted: asked.append(is_wanted()))
    before = pulse.Pulse.last
    user.until(lambda: asked and pulse.Pulse.last > before)
    assert not any(asked)
    user.window.close()
    assert asked[-1]
