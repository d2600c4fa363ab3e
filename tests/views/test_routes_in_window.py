import csv

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtWidgets import QApplication, QLabel

from lab.views.shell.tab_question import TabQuestion
from lab.views.tabs.tsp import captions


def at(canvas, city):
    return tuple(canvas.frame.places[city].round().astype(int).tolist())


def empty_spot(canvas):
    spots = np.random.default_rng(0).random((99, 2)) * (220, 120) + 60
    return tuple(
        spots[np.linalg.norm(spots[:, None] - canvas.frame.places, axis=2).min(axis=1).argmax()].astype(int).tolist()
    )


def use_route_menu(user, *texts):
    def pick():
        for text in texts:
            user.pick_from_menu(QApplication.activePopupWidget(), text)

    QTimer.singleShot(0, pick)
    user.click(user.tab.canvas.route)


def test_ants_walk_along_their_tours_and_a_city_shows_its_odds(user):
    tab = user.paused_on("tsp", solver="ants")
    canvas = tab.canvas
    tab.transport.set_rate(0.01)
    user.click(tab.transport.play)
    user.until(lambda: canvas.walkers and (canvas.walkers.left != canvas.frame.tours[:, 0]).any())
    for tour, left, towards in zip(
        canvas.frame.tours.tolist(), canvas.walkers.left, canvas.walkers.towards, strict=True
    ):
        assert tour[tour.index(towards) - 1] == left
    user.click(canvas, QPointF(*at(canvas, 4)))
    user.until(lambda: canvas.frame.odds is not None)
    assert canvas.frame.odds.sum() == pytest.approx(1) and canvas.frame.odds[4] == 0


@pytest.mark.parametrize("settings", [{"cities": 9}, {"map": "europe"}, {"cities": 9, "solver": "race"}])
def test_cities_are_added_dragged_and_deleted_where_the_mouse_is(user, settings):
    tab = user.paused_on("tsp", **settings)
    canvas, count = tab.canvas, len(tab.canvas.frame.places)
    corner = np.array(canvas.frame.panes[-1].corner)
    user.click(tab.transport.play)
    user.click(canvas.tool.buttons["edit"])
    user.click(canvas, QPointF(*(corner + (spot := empty_spot(canvas))).tolist()))
    user.until(lambda: len(canvas.frame.places) > count)
    assert at(canvas, count) == spot
    user.drag(canvas, at(canvas, 2), (99, 99), spot := empty_spot(canvas))
    user.until(lambda: at(canvas, 2) == spot)
    user.qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.RightButton, pos=QPointF(*at(canvas, 0)).toPoint())
    user.until(lambda: len(canvas.frame.places) == count)
    edited = user.state()["points"]
    user.choose(tab.sidebar.form.editors["solver"], "lk")
    user.until(lambda: tab.control.setup.settings.solver == "lk")
    assert (user.state()["points"] == edited).all() and tab.transport.rate == 60


def test_a_drawn_tour_is_measured_and_handed_to_a_solver(user):
    canvas = user.paused_on("tsp", map="circle", cities=6).canvas
    user.click(canvas.tool.buttons["draw"])
    user.drag(canvas, *(at(canvas, city) for city in (0, 2, 1, 5)))
    user.settle()
    user.click(canvas, QPointF(*at(canvas, 2)))
    user.until(lambda: canvas.frame.own.tolist() == [0, 2])
    user.drag(canvas, *(at(canvas, city) for city in (4, 1, 3, 5)))
    user.until(lambda: len(canvas.frame.own) == 6)
    stops = user.state()["points"][[0, 2, 4, 1, 3, 5]]
    length = np.linalg.norm(stops - np.roll(stops, 1, axis=0), axis=1).sum()
    assert canvas.frame.own_length == pytest.approx(length)
    use_route_menu(user, "Hand your own tour to", "2-opt")
    user.until(lambda: canvas.frame.panes[0].title == "2-opt" and canvas.frame.panes[0].length == pytest.approx(length))


def test_explain_pauses_and_turns_its_pages(user):
    tab = user.paused_on("tsp", solver="ox", cities=12)
    canvas = tab.canvas
    user.click(tab.transport.play)
    user.until(lambda: tab.steps)
    user.click(canvas.explain)
    user.until(lambda: canvas.frame.stages and not tab.control.playing)
    user.click(canvas.next)
    canvas.setFocus()
    user.press(Qt.Key.Key_Right, times=2)
    user.press(Qt.Key.Key_Left)
    user.settle()
    assert canvas.frame.stages[canvas.frame.stage].title == "The child takes a pick from A"
    user.click(tab.transport.play)
    user.until(lambda: not canvas.frame.stages)
    assert not canvas.next.isVisible()


def test_a_dropped_table_is_solved_from_a_chosen_home_and_exported(user, tmp_path):
    (table := tmp_path / "trip.csv").write_text(
        "Town;Lat;Lon\nOslo;59,9;10,7\nRome;41,9;12,5\nBern;46,9;7,4\nRiga;56,9;24,1"
    )
    user.visit("tsp")
    user.drop(table)
    user.until(lambda: user.tab.control.setup.source and user.tab.canvas.frame.problem.names[:1] == ["Oslo"])
    canvas = user.tab.canvas
    user.until(lambda: user.tab.control.playing)
    user.click(user.tab.transport.play)
    user.until(lambda: not user.tab.control.playing)
    user.qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.RightButton, pos=QPointF(*at(canvas, 2)).toPoint())
    user.pick_from_menu(QApplication.activePopupWidget(), "Start the route here")
    user.until(lambda: user.tab.control.setup.settings.home == "Bern" and user.tab.steps)
    user.will_choose_file(tmp_path / "out.csv")
    user.use_menu("Export", "Route's stops and legs")
    user.told("Saved out.csv")
    names = [row["name"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())]
    assert names == ["Bern", "Oslo", "Riga", "Rome"]
    assert captions.standing(canvas.frame, canvas.frame.panes[0])[1][0].endswith(" km in straight lines")
    user.choose(user.tab.sidebar.preset, "world")
    user.until(lambda: user.tab.control.setup.source is None)
    user.use_menu("Edit", "Undo")
    user.until(lambda: user.tab.control.setup.source)


def test_a_dropped_tour_is_laid_on_the_map_in_view(user, tmp_path):
    user.paused_on("tsp", cities=5)
    (tour := tmp_path / "mine.tour").write_text("TOUR_SECTION\n1 3 5 2 4 -1")
    user.drop(tour)
    user.until(lambda: user.state()["auto.best"].tolist() == [0, 2, 4, 1, 3])


def test_a_table_dropped_on_another_tab_asks_what_it_is_for(user, tmp_path):
    (table := tmp_path / "trip.csv").write_text("Town,Lat,Lon\nOslo,59.9,10.7\nRome,41.9,12.5\nBern,46.9,7.4")

    def answer(question):
        assert "Find the shortest route through places" in [each.text() for each in question.findChildren(QLabel)]
        assert question.focusWidget().text().endswith("Cancel")
        user.click(question.buttons["tsp"])

    user.visit("flock")
    user.will_answer(TabQuestion, answer)
    user.drop(table)
    user.until(lambda: user.tab.engine == "tsp" and user.tab.control.setup.source)
