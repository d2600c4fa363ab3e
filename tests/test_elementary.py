import numpy as np
import pytest
from helpers import engine, step
from hypothesis import given
from hypothesis import strategies as st
from plain_life import leapt

from lab.core.colours import LIGHT
from lab.core.errors import LabError
from lab.engines.elementary.engine import ElementaryViewport
from lab.engines.elementary.rows import equivalents


def following(row, rule, wraps=False):
    around = np.pad(row.astype(int), 1, "wrap" if wraps else "constant")
    return rule >> 4 * around[:-2] + 2 * around[1:-1] + around[2:] & 1


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        (30, "00001110000 00011001000 00110111100 01100100010 11011110111 10010000100"),
        (94, "00001110000 00011011000 00111011100 01101010110 11101010111 10101010101"),
        (184, "00000010000 00000001000 00000000100 00000000010 00000000001 00000000000"),
        (255, "11111111111"),
    ],
)
def test_the_books_rows(rule, rows):
    run = engine("elementary", rule=rule, width=11)
    assert ["".join(map(str, step(run).state.row)) for _ in rows.split()] == rows.split()


@given(st.integers(0, 255), st.sampled_from([1, 2, 63, 64, 65, 128, 1100]), st.booleans(), st.integers(1, 9))
def test_the_kernel_agrees_with_the_plain_rule(rule, width, wraps, count):
    run = engine("elementary", rule=rule, width=width, rows=4, start="random", edges="wrap" if wraps else "zero")
    row = run.state.row
    for _ in range(count):
        row = following(row, rule, wraps)
    assert np.array_equal(leapt(run, count).state.row, row) and run.result() == {"population": row.sum()}
    assert run.is_sound()


def test_equivalent_rules_draw_mirrored_and_inverted_pictures_and_there_are_88_kinds():
    row = np.random.default_rng(0).integers(0, 2, 99)
    for rule in range(256):
        mirrored, opposite, both = equivalents(rule)
        expected = following(row, rule, True)
        assert np.array_equal(following(row[::-1], mirrored, True)[::-1], expected)
        assert np.array_equal(1 - following(1 - row, opposite, True), expected)
        assert both == equivalents(mirrored)[1]
    assert len({min(rule, *equivalents(rule)) for rule in range(256)}) == 88


def test_first_rows():
    assert engine("elementary", width=6, row="1.O").state.row.tolist() == [0, 0, 1, 0, 1, 0]
    assert not engine("elementary", start="none").state.row.any()
    for settings in ({"row": "102"}, {"row": "111", "width": 2}, {"width": 10**6, "rows": 4000}):
        with pytest.raises(LabError):
            engine("elementary", **settings)


def test_a_flipped_cell_spreads_at_the_speed_of_light_under_rule_90_and_not_at_all_under_204():
    def after_16(rule):
        result = leapt(engine("elementary", rule=rule, start="random", flip=True, flip_at=-7), 16).result()
        return result["difference"], result["spread"]

    assert (after_16(90), after_16(204)) == ((2, 33), (1, 1))


@pytest.mark.parametrize(("endless", "top"), [(False, 0), (True, 31)])
def test_the_picture_is_the_first_rows_or_the_latest(endless, top):
    run = engine("elementary", width=70, rows=20, start="random", endless=endless)
    rows = [run.state.row, *(step(run).state.row for _ in range(50))][top : top + 20]
    frame = run.frame(ElementaryViewport(70, 20, palette=LIGHT, probe=(5, 69)))
    assert np.array_equal(frame.image & 0xFFFFFF == LIGHT.text, rows)
    assert (frame.top, frame.probe.parents, frame.probe.value) == (top, (*rows[4][68:], 0), rows[5][69])


def test_a_spread_is_measured_round_a_wrapping_edge():
    automaton = step(engine("elementary", rule=90, width=101, edges="wrap", flip=True, flip_at=48), 10)
    assert automaton.result()["spread"] == 21
