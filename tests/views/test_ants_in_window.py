import math

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from user import CTRL

from lab.engines.foraging.ground import FOOD, WALL
from lab.views.tabs.one_ant import choice_in_words
from lab.views.tabs.one_bird import contributions


def at(canvas, x, y):
    return tuple(canvas.frame.camera.to_image(np.array([[x, y]]))[0].astype(int).tolist())


@pytest.mark.parametrize(("mode", "cells"), [("colony", 12), ("aco", 1)])
def test_walls_and_food_are_painted_erased_and_undone(user, mode, cells):
    canvas = user.paused_on("foraging", mode=mode, scene="open").canvas
    user.click(canvas.tool.buttons["wall"])
    user.drag(canvas, at(canvas, 10.5, 0), at(canvas, 10.5, 4), at(canvas, 10.5, 11))
    user.until(lambda: not len(canvas.frame.shortest))
    assert (user.state()["ground"][:, int(10.5 * cells)] == WALL).all()
    user.click(canvas.tool.buttons["open"])
    user.click(canvas, QPointF(*at(canvas, 10.5, 2.5)))
    user.until(lambda: len(canvas.frame.shortest))
    user.click(canvas.tool.buttons["food"])
    user.click(canvas, QPointF(*at(canvas, 4.5, 5.5)))
    user.until(lambda: math.dist(canvas.frame.shortest[-1], (4.5, 5.5)) < 0.6)
    canvas.setFocus()
    user.press("z", CTRL)
    assert user.state()["ground"][int(5.5 * cells), int(4.5 * cells)] != FOOD


def test_a_clicked_ant_shows_its_feelers_and_both_plots_are_drawn(user):
    tab = user.paused_on("foraging", ants=1)
    tab.control.go_to(40)
    user.until(lambda: tab.steps == 40)
    user.click(tab.canvas, QPointF(*at(tab.canvas, *user.state()["places"][0] / 12)))
    user.until(lambda: tab.canvas.frame.ant)
    assert choice_in_words(tab.canvas.frame.ant).endswith("least trodden ground: it smells no trail.")
    assert not tab.canvas.grab().isNull()
    assert "Shortest" in tab.plot.legend.text() and "delivered" in tab.plot.second.legend.text()


def test_a_clicked_square_shows_the_odds_in_aco(user):
    tab = user.paused_on("foraging", mode="aco")
    user.click(tab.canvas, QPointF(*at(tab.canvas, 4.5, 5.5)))
    user.until(lambda: tab.canvas.frame.odds is not None)
    assert tab.canvas.frame.odds[0] == 0 < tab.canvas.frame.odds[2] < tab.canvas.frame.odds[1]
    assert tab.transport.rate == 3 and not tab.canvas.grab().isNull()


def test_painted_walls_outlast_a_change_of_ants_or_mode_but_not_of_scene(user):
    tab = user.paused_on("foraging", scene="open")
    editors = tab.sidebar.form.editors
    user.click(tab.canvas.tool.buttons["wall"])
    user.click(tab.canvas, QPointF(*at(tab.canvas, 7.5, 2.5)))
    user.type(editors["ants"].box, "50")
    assert len(user.state()["places"]) == 50 and user.state()["ground"][30, 90] == WALL
    user.choose(editors["mode"], "aco")
    assert user.state()["ground"][2, 7] == WALL
    user.choose(editors["scene"], "obstacle")
    assert user.state()["ground"][2, 7] != WALL


def test_the_plots_follow_the_scene(user):
    tab = user.paused_on("foraging")
    for scene, first, second in (
        ("bridge", "Upper", "Shortest"),
        ("rivals", "Violet", "trip"),
        ("open", "Trip", "Food"),
    ):
        user.choose(tab.sidebar.form.editors["scene"], scene)
        user.settle()
        assert first in tab.plot.legend.text() and second in tab.plot.second.legend.text()


def test_a_rule_with_no_weight_is_off_for_a_clicked_bird(user):
    tab = user.paused_on("flock", boids=400, density=10)
    canvas = tab.canvas
    user.type(tab.sidebar.form.editors["alignment"].box, "0")
    user.click(canvas)
    user.until(lambda: canvas.frame.watched and not canvas.frame.settings.alignment)
    rows = contributions(canvas.frame.watched, canvas.frame.settings)
    assert rows[1] == ("Alignment", 0, "off") and rows[3][1] == pytest.approx(rows[0][1] + rows[2][1]) != 0
    assert not canvas.grab().isNull()
