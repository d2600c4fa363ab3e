"""The TSP tab's tools."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QWidget

from lab.charts.curves import Plot, Series
from lab.core.arrays import Floats2
from lab.engines.attachments import detached
from lab.engines.inputs import Input
from lab.engines.tsp.actions import AddCity, DeleteCity, MoveCity, StartFrom, TakeBack, Visit
from lab.engines.tsp.engine import Routes
from lab.engines.tsp.frames import RouteFrame, RouteViewport
from lab.engines.tsp.maps import REAL_MAPS, is_table, map_beside
from lab.engines.tsp.settings import SOLVERS, RouteSettings
from lab.formats import sheets
from lab.formats.navigation import links_text
from lab.formats.problems import FARES
from lab.formats.tsplib import read_tour
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller, with_settings
from lab.views.stage.own_files import offer_own_files
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.tabs.tables.inputs import Places
from lab.views.tabs.tables.opener import Opener
from lab.views.tabs.tsp.display import MapDisplay
from lab.views.tabs.tsp.stops import StopList
from lab.views.widgets.controls import Button, NameLabel, ToolSet, fill, label, menu_button, reveal, toggle
from lab.views.widgets.dialogs import choose_file

_PICK_REACH = 12
_TABLES = (*sheets.SUFFIXES, ".txt", ".dat", ".data", ".tab")
_ON_A_GLOBE = (".geojson", ".gpx", ".kml", ".txt")
_TOOLS = {
    "look": ("cursor-default-outline", "Look", "Click a city or an ant; drag to pan; right-click a city for more"),
    "edit": ("map-marker-plus-outline", "Edit", "Click to add a city, drag to move one, right-click to delete one"),
    "draw": ("draw", "Draw", "Click or drag through the cities to draw your own tour; click one again to go back"),
}
_RATES = {"auto": 60, "lk": 60, "splice": 30, "ox": 60, "eax": 5, "oropt": 10, "2opt": 10, "race": 5}
_AXES = {"step": "step", "seconds": "seconds"}
_BEST = Series("best", "Best", "blue")


def _plot(settings: RouteSettings) -> Plot:
    if settings.solver == "race":
        inks = zip(settings.solvers, ("blue", "orange", "green", "pink"), strict=False)
        return Plot(
            "length",
            tuple(Series(f"{name}.best", SOLVERS[name], ink) for name, ink in inks),
            _AXES,
            logarithmic=True,
            height=130,
        )
    holds_one = settings.solver in ("auto", "lk", "oropt", "2opt", "greedy", "random")
    mean = Series("mean", "Latest" if settings.solver == "nearest" else "Mean", "orange", minor=True)
    return Plot("length", (_BEST,) if holds_one else (_BEST, mean), _AXES, height=130)


def _with_fares(path: Path, setup: Setup) -> Setup:
    built_in = cast(RouteSettings, setup.settings).map
    source = setup.source or (Routes.read(built_in) if built_in in REAL_MAPS else None)
    return replace(setup, source=Routes.attach(source, FARES, path))


def _without_fares(setup: Setup) -> Setup:
    return replace(setup, source=detached(setup.source, FARES))


class RouteCanvas(MapDisplay):
    rate = 2
    plot = _plot(RouteSettings())

    def __init__(self, control: Controller[Routes]) -> None:
        super().__init__(control)
        self.city: int | None = None
        self._held: int | None = None
        self._stage = self._pane = 0
        self._shown_map: object = None
        self._source: Input | None = None
        self.opener = Opener(self)
        self.preview = Button("table", "See the table as it was read, and choose its columns", self._preview)
        self.tool = ToolSet(self, _TOOLS, self._change_tool)
        self.explain = toggle(
            "school-outline", "Explain", "Pause, and follow one act of the solver", self._start_explaining
        )
        self.stops = toggle("format-list-numbered", "Stops", "List the stops, and number them on the map", self.refresh)
        self.stop_list = StopList(self._show_city, self.control.note)
        tip = "Export the route, use road times, or hand it to another solver"
        self.route = menu_button("routes", "Route", tip, self._fill_menu)
        self.close_map = Button(
            "close", "Put this map aside for the built-in ones", lambda: self.control.use_input(None)
        )
        self._map_name = NameLabel()
        self.show_glow = self.layers.add("Pheromone or shared legs", self.refresh)
        self.show_best = self.layers.add("Best route", self.refresh)
        self.back = Button("chevron-left", "The stage before (Left)", lambda: self._turn(-1), text="Back")
        self.next = Button(
            "chevron-right", "The next stage (Right)", lambda: self._turn(1), text="Next", role="primary"
        )
        self._count = label()
        self._pager = QFrame(self)
        self._pager.setProperty("role", "note")
        fill(QHBoxLayout(self._pager), self.back, self._count, self.next, margins=(4, 4, 4, 4), gap=8)
        self._pager.hide()

    def tools(self) -> list[QWidget | None]:
        tip = "Open a table of places or fares, GPX, KML, GeoJSON or TSPLIB (Ctrl+O)"
        open_map = Button("folder-open-outline", tip, self.control.choose_file, text="Open")
        doing = *self.tool.buttons.values(), self.explain, self.stops, self.route
        return [*doing, open_map, self.preview, self.close_map, self._map_name, self.layers, self.fit_button()]

    def panel(self) -> QWidget:
        return self.stop_list

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            "city": Attribute("city", Index | None),
            "ants": self.show_ants,
            "names": self.show_names,
            "glow": self.show_glow,
            "best": self.show_best,
            "stops": self.stops,
            "explain": self.explain,
            "stage": Attribute("_stage", Index),
            **super().view_parts(),
        }

    def request(self) -> RouteViewport:
        return RouteViewport(
            **self.surface(),
            glow=self.show_glow.isChecked(),
            best_tour=self.show_best.isChecked(),
            stops=self.stops.isChecked(),
            city=self.city,
            stage=self._stage if self.explain.isChecked() else None,
            explained=self._pane,
        )

    def rate_for(self, setup: Setup) -> float:
        return _RATES.get(cast(RouteSettings, setup.settings).solver, self.rate)

    def begin(self, setup: Setup) -> None:
        settings = cast(RouteSettings, setup.settings)
        self.city = self.ant = self.walkers = self._held = None
        self._stage = 0
        self._pane = 0
        self.plot = _plot(settings)
        self.explain.setChecked(False)
        self._map_name.setText(f" {setup.source.name}" if setup.source else "")
        reveal(self.close_map, setup.source is not None)
        self._source = source = setup.source
        reveal(self.preview, bool(source and source.path and source.path.suffix.lower() in _TABLES))
        self.show_ants.setVisible(settings.solver in ("ants", "mmas"))
        # Another solver on the same map keeps the view.
        if (shown := setup.source or (settings.map, settings.cities, settings.aspect, setup.seed)) != self._shown_map:
            self._shown_map = shown
            self.stops.setChecked(bool(source and not source.built_in))
            self.fit()
        self.stops.setChecked(self.stops.isChecked() or bool(settings.end))
        self.refresh()

    def set_playing(self, playing: bool) -> None:
        self.explain.setChecked(self.explain.isChecked() and not playing)
        super().set_playing(playing)

    def display(self, frame: RouteFrame) -> None:
        super().display(frame)
        self.plot = replace(self.plot, title="length (km)" if frame.problem.unit else "length")
        reveal(self.stop_list, frame.itinerary is not None)
        if frame.itinerary:
            self.stop_list.display(frame.itinerary)
        self._pager.setVisible(len(frame.stages) > 1 and self.explain.isChecked())
        if frame.stages:
            self._count.setText(f"{frame.stage + 1} of {len(frame.stages)}")
            self.back.setEnabled(frame.stage > 0)
            self.next.setEnabled(frame.stage + 1 < len(frame.stages))
            self._place_pager()

    def _place_pager(self) -> None:
        self._pager.adjustSize()
        room = self.size() - self._pager.size()
        self._pager.move(room.width() - 8, room.height() - 10)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event:
            self._place_pager()

    def _start_explaining(self) -> None:
        self._stage = 0
        if self.explain.isChecked():
            self.control.set_playing(False)
        self.refresh()

    def _turn(self, stages: int) -> None:
        if self.frame and self.frame.stages:
            self._stage = min(max(min(self._stage, len(self.frame.stages) - 1) + stages, 0), len(self.frame.stages) - 1)
            self.refresh()

    def _change_tool(self) -> None:
        self.city = self.ant = None
        self.hint = "" if self.tool.name == "look" else _TOOLS[self.tool.name][2]
        self.explain.setChecked(False)
        self.setCursor(Qt.CursorShape.ArrowCursor if self.tool.name == "look" else Qt.CursorShape.CrossCursor)
        self.refresh()

    def open(self, path: Path) -> None:
        if path.suffix.lower() in _TABLES and is_table(path):
            self.opener.open(path, Places(Routes, path), always=False)
        elif path.suffix.lower() != ".tour" or map_beside(path):
            super().open(path)
        else:
            self.control.ask(
                lambda routes: (read_tour(path, routes.terrain.problem) + 1).tolist(),
                lambda tour: self.control.intervene(StartFrom(tour=tour)),
            )

    def _preview(self) -> None:
        if (source := self._source) and source.path:
            self.opener.open(source.path, Places(Routes, source.path), source.options, always=True)

    def _fill_menu(self, menu: QMenu) -> None:
        if (frame := self.frame) is None:
            return
        for name, action in offer_own_files(menu, self, "tsp").items():
            action.setEnabled(frame.problem.is_globe or not name.endswith(_ON_A_GLOBE))
        menu.addAction("Copy links to a phone's map", self._copy_links).setEnabled(frame.problem.is_globe)
        menu.addSeparator()
        menu.addAction("Use road times or distances…", self.action(self._choose_fares)).setEnabled(
            frame.problem.has_places
        )
        if frame.problem.ground is not None:
            menu.addAction("Go back to straight lines", partial(self._solve_anew, _without_fares))
        menu.addSeparator()
        for title, own in (("Hand the best route to", False), ("Hand your own tour to", True)):
            solvers = menu.addMenu(title)
            solvers.setEnabled(not own or len(frame.own) == len(frame.places))
            for name in [name for name in SOLVERS if name not in ("nearest", "greedy", "random")]:
                solvers.addAction(SOLVERS[name], partial(self._hand_over, name, own=own))
        menu.addAction("Clear your own tour", lambda: self.control.intervene(TakeBack())).setEnabled(len(frame.own) > 0)

    def _copy_links(self) -> None:
        def copy(links: str, caveat: str) -> None:
            QGuiApplication.clipboard().setText(links)
            self.control.note(f"The links are on the clipboard. Send them to your phone. {caveat}".strip())

        self.control.ask(lambda routes: (links_text(routes.itinerary()), routes.caveat()), lambda found: copy(*found))

    def _choose_fares(self) -> None:
        kinds = f"Tables ({' '.join(f'*{suffix}' for suffix in _TABLES)})"
        if path := choose_file(self, "Choose a table of times or distances between the places", kinds):
            self._solve_anew(partial(_with_fares, path))

    def _solve_anew(self, change: Callable[[Setup], Setup]) -> None:
        """Left paused, the new run would offer its unsolved first route in place of a solved one."""
        self.control.begin(change, partial(self.control.set_playing, True))

    def _show_city(self, city: int) -> None:
        self.city = city
        self.refresh()

    def copy(self) -> None:
        if self.stops.isChecked():
            self.stop_list.copy()

    def _hand_over(self, solver: str, *, own: bool) -> None:
        self.control.ask(
            lambda routes: ((routes.state.own if own else routes.best_route()) + 1).tolist(),
            lambda tour: self.control.restart({"solver": solver}, StartFrom(tour=tour)),
        )

    def _nearest(self, places: Floats2, position: QPointF) -> int | None:
        point = self.within_pane(position)[1]
        distances = np.hypot(*(places / self.density - (point.x(), point.y())).T)
        return int(distances.argmin()) if distances.min() < _PICK_REACH else None

    def _on_map(self, frame: RouteFrame, position: QPointF) -> tuple[float, float]:
        # The view must hold still, although the map's bounds may grow.
        self.centre = self.to_world(self.pane().center())
        self.refresh()
        return frame.projection.restore(*self.to_world(self.within_pane(position)[1]))

    def clicked(self, position: QPointF) -> None:
        if (frame := self.frame) is None:
            return
        city = self._nearest(frame.places, position)
        if frame.stages:
            self._turn(1)
        elif self.tool.name == "edit" and city is None:
            x, y = self._on_map(frame, position)
            self.control.intervene(AddCity(x=x, y=y))
        elif self.tool.name == "look":
            self.city = city
            self.ant = None
            self._pane = self.within_pane(position)[0]
            if city is None and self.walkers and self.show_ants.isChecked():
                self.ant = self._nearest(self.walkers.places(frame.places), position)
            self.refresh()

    def city_menu(self, frame: RouteFrame, city: int) -> QMenu:
        menu, name = QMenu(self), frame.problem.handle(city)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for title, end in (("Start the route here", "home"), ("End the route here", "end")):
            menu.addAction(title, partial(self._solve_anew, partial(with_settings, {end: name})))
        menu.addAction("Delete this city\tDel").triggered.connect(lambda: self._delete(city))
        return menu

    def _delete(self, city: int) -> None:
        self.city = None
        self.control.intervene(DeleteCity(city=city + 1))
        self.refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        frame, button = self.frame, event.button()
        city = self._nearest(frame.places, event.position()) if frame and not frame.stages else None
        if frame is None or city is None or (button, self.tool.name) == (Qt.MouseButton.LeftButton, "look"):
            super().mousePressEvent(event)
        elif button == Qt.MouseButton.RightButton and self.tool.name == "edit":
            self._delete(city)
        elif button == Qt.MouseButton.RightButton:
            self.city_menu(frame, city).popup(event.globalPosition().toPoint())
        elif button == Qt.MouseButton.LeftButton:
            self._held = city
            if self.tool.name == "draw":
                own = frame.own.tolist()
                is_only = own == [city]
                self.control.intervene(
                    TakeBack(keep=own.index(city) + (not is_only)) if city in own else Visit(city=city + 1)
                )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is None or self.frame is None:
            super().mouseMoveEvent(event)
        elif self.tool.name == "edit":
            x, y = self._on_map(self.frame, event.position())
            self.control.intervene(MoveCity(city=self._held + 1, x=x, y=y))
        elif (city := self._nearest(self.frame.places, event.position())) is not None and city != self._held:
            self._held = city
            self.control.intervene(Visit(city=city + 1))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None
        super().mouseReleaseEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right) and self.explain.isChecked():
            self._turn(1 if key == Qt.Key.Key_Right else -1)
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self.city is not None:
            self._delete(self.city)
        elif key == Qt.Key.Key_Backspace and self.frame and len(self.frame.own):
            self.control.intervene(TakeBack(keep=len(self.frame.own) - 1))
        else:
            super().keyPressEvent(event)

    def escape(self) -> None:
        self._change_tool()
