import math

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from user import CTRL

from lab.engines.foraging.ground import FOOD, WALL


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
    assert tab.canvas.frame.ant.walked == pytest.approx(40 / 12, abs=0.6) and not tab.canvas.grab().isNull()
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
