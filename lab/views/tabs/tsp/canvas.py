"""The TSP tab's tools."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QSizePolicy, QWidget

from lab.core.arrays import Floats2
from lab.engines.contract import Input
from lab.engines.tsp.actions import AddCity, DeleteCity, MoveCity, StartFrom, TakeBack, Visit
from lab.engines.tsp.engine import Routes
from lab.engines.tsp.maps import is_table, map_beside
from lab.engines.tsp.picture import RouteFrame, RouteViewport
from lab.engines.tsp.settings import SOLVERS, RouteSettings
from lab.formats import sheets
from lab.formats.tsplib import read_tour
from lab.runs.run import Run
from lab.runs.setup import Setup
from lab.views.outputs import offer_own_files
from lab.views.tabs.preview.inputs import Places
from lab.views.tabs.preview.opener import Opener
from lab.views.tabs.tsp.display import MapDisplay
from lab.views.widgets.controls import Button, ToolSet, fill, label, menu_button, reveal, toggle
from lab.views.widgets.plot import Chart, Line
from lab.views.widgets.view_parts import Attribute, Index, ViewPart

_PICK_REACH = 12
_TABLES = (*sheets.SUFFIXES, ".txt", ".dat", ".data", ".tab")
_TOOLS = {
    "look": ("cursor-default-outline", "Look", "Click a city or an ant; drag to pan; right-click a city for more"),
    "edit": ("map-marker-plus-outline", "Edit", "Click to add a city, drag to move one, right-click to delete one"),
    "draw": ("draw", "Draw", "Click or drag through the cities to draw your own tour; click one again to go back"),
}
_RATES = {"auto": 60, "lk": 60, "splice": 30, "ox": 60, "eax": 5, "oropt": 10, "2opt": 10, "race": 5}
_AXES = {"step": "step", "seconds": "seconds"}
_BEST = Line("best", "Best", "blue")


def _routes(run: Run) -> Routes:
    return cast(Routes, run.engine)


def _chart(settings: RouteSettings) -> Chart:
    if settings.solver == "race":
        inks = zip(settings.solvers, ("blue", "orange", "green", "pink"), strict=False)
        return Chart(
            "length",
            tuple(Line(f"{name}.best", SOLVERS[name], ink) for name, ink in inks),
            _AXES,
            logarithmic=True,
            height=130,
        )
    holds_one = settings.solver in ("auto", "lk", "oropt", "2opt", "greedy", "random")
    mean = Line("mean", "Latest" if settings.solver == "nearest" else "Mean", "orange", minor=True)
    return Chart("length", (_BEST,) if holds_one else (_BEST, mean), _AXES, height=130)


class RouteCanvas(MapDisplay):
    rate = 2
    chart = _chart(RouteSettings())

    def __init__(self) -> None:
        super().__init__()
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
        self.route = menu_button("routes", "Route", "Hand the route to another solver, or export it", self._fill_menu)
        self.close_map = Button(
            "close", "Put this map aside for the built-in ones", lambda: self.input_chosen.emit(None)
        )
        self._map_name = label(role="faint")
        self._map_name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.show_glow = self.layers.add("Pheromone or shared legs", self.viewport_changed.emit)
        self.show_best = self.layers.add("Best route", self.viewport_changed.emit)
        self.back = Button("chevron-left", "The stage before (Left)", lambda: self._turn(-1), text="Back")
        self.next = Button(
            "chevron-right", "The next stage (Right)", lambda: self._turn(1), text="Next", role="primary"
        )
        self._count, self._pager = label(), QFrame(self)
        self._pager.setProperty("role", "note")
        fill(QHBoxLayout(self._pager), self.back, self._count, self.next, margins=(4, 4, 4, 4), gap=8)
        self._pager.hide()

    def tools(self) -> list[QWidget | None]:
        tip = "Open a table of places or fares, GPX, KML, GeoJSON or TSPLIB (Ctrl+O)"
        open_map = Button("folder-open-outline", tip, self.open_requested.emit, text="Open")
        doing = *self.tool.buttons.values(), self.explain, self.route
        return [*doing, open_map, self.preview, self.close_map, self._map_name, self.layers, self.fit_button()]

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            "city": Attribute("city", Index | None),
            "ants": self.show_ants,
            "names": self.show_names,
            "glow": self.show_glow,
            "best": self.show_best,
            "explain": self.explain,
            "stage": Attribute("_stage", Index),
            **super().view_parts(),
        }

    def viewport(self) -> RouteViewport:
        return RouteViewport(
            **self.surface(),
            glow=self.show_glow.isChecked(),
            best_tour=self.show_best.isChecked(),
            city=self.city,
            stage=self._stage if self.explain.isChecked() else None,
            explained=self._pane,
        )

    def rate_for(self, setup: Setup) -> float:
        return _RATES.get(cast(RouteSettings, setup.settings).solver, self.rate)

    def begin(self, setup: Setup) -> None:
        settings = cast(RouteSettings, setup.settings)
        self.city = self.ant = self.walkers = self._held = None
        self._stage, self._pane, self.chart = 0, 0, _chart(settings)
        self.explain.setChecked(False)
        self._map_name.setText(f" {setup.source.name}" if setup.source else "")
        reveal(self.close_map, setup.source is not None)
        self._source = source = setup.source
        reveal(self.preview, bool(source and source.path and source.path.suffix.lower() in _TABLES))
        self.show_ants.setVisible(settings.solver in ("ants", "mmas"))
        # Another solver on the same map keeps the view.
        if (shown := setup.source or (settings.map, settings.cities, settings.aspect, setup.seed)) != self._shown_map:
            self._shown_map = shown
            self.fit()
        self.viewport_changed.emit()

    def set_playing(self, playing: bool) -> None:
        self.explain.setChecked(self.explain.isChecked() and not playing)
        super().set_playing(playing)

    def display(self, frame: RouteFrame) -> None:
        super().display(frame)
        self._pager.setVisible(len(frame.stages) > 1 and self.explain.isChecked())
        if frame.stages:
            self._count.setText(f"{frame.stage + 1} of {len(frame.stages)}")
            self.back.setEnabled(frame.stage > 0)
            self.next.setEnabled(frame.stage + 1 < len(frame.stages))
            self._place_pager()

    def _place_pager(self) -> None:
        self._pager.adjustSize()
        self._pager.move(self.width() - self._pager.width() - 8, self.height() - self._pager.height() - 10)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_pager()
        super().resizeEvent(event)

    def _start_explaining(self) -> None:
        self._stage = 0
        if self.explain.isChecked():
            self.pause_wanted.emit()
        self.viewport_changed.emit()

    def _turn(self, stages: int) -> None:
        if self.frame and self.frame.stages:
            self._stage = min(max(min(self._stage, len(self.frame.stages) - 1) + stages, 0), len(self.frame.stages) - 1)
            self.viewport_changed.emit()

    def _change_tool(self) -> None:
        self.city = self.ant = None
        self.hint = "" if self.tool.name == "look" else _TOOLS[self.tool.name][2]
        self.explain.setChecked(False)
        self.setCursor(Qt.CursorShape.ArrowCursor if self.tool.name == "look" else Qt.CursorShape.CrossCursor)
        self.viewport_changed.emit()

    def open(self, path: Path) -> None:
        if path.suffix.lower() in _TABLES and is_table(path):
            self.opener.open(path, Places(Routes, path), always=False)
        elif path.suffix.lower() != ".tour" or map_beside(path):
            super().open(path)
        else:
            self.asked.emit(
                lambda run: (read_tour(path, _routes(run).terrain.problem) + 1).tolist(),
                lambda tour: self.intervened.emit(StartFrom(tour=tour)),
            )

    def _preview(self) -> None:
        if (source := self._source) and source.path:
            self.opener.open(source.path, Places(Routes, source.path), source.options, always=True)

    def _fill_menu(self, menu: QMenu) -> None:
        if (frame := self.frame) is None:
            return

        def add(to: QMenu, text: str, action: Callable[[], object], *, enabled: bool = True) -> None:
            entry = to.addAction(text)
            entry.setEnabled(enabled)
            entry.triggered.connect(lambda: self.attempt(action))

        for title, own in (("Hand the best route to", False), ("Hand your own tour to", True)):
            solvers = menu.addMenu(title)
            solvers.setEnabled(not own or len(frame.own) == len(frame.places))
            for name in [name for name in SOLVERS if name not in ("nearest", "greedy", "random")]:
                add(solvers, SOLVERS[name], partial(self._hand_over, name, own=own))
        add(menu, "Clear your own tour", lambda: self.intervened.emit(TakeBack()), enabled=len(frame.own) > 0)
        menu.addSeparator()
        offer_own_files(menu, self, Routes.outputs)["route.geojson"].setEnabled(frame.problem.is_globe)

    def _hand_over(self, solver: str, *, own: bool) -> None:
        self.asked.emit(
            lambda run: ((_routes(run).state.own if own else _routes(run).best_route()) + 1).tolist(),
            lambda tour: self.restarted.emit({"solver": solver}, StartFrom(tour=tour)),
        )

    def _nearest(self, places: Floats2, position: QPointF) -> int | None:
        point = self.within_pane(position)[1]
        distances = np.hypot(*(places / self.density - (point.x(), point.y())).T)
        return int(distances.argmin()) if distances.min() < _PICK_REACH else None

    def _on_map(self, frame: RouteFrame, position: QPointF) -> tuple[float, float]:
        # The view must hold still, although the map's bounds may grow.
        self.pan_by(QPointF())
        return frame.projection.restore(*self.to_world(self.within_pane(position)[1]))

    def clicked(self, position: QPointF) -> None:
        if (frame := self.frame) is None:
            return
        city = self._nearest(frame.places, position)
        if frame.stages:
            self._turn(1)
        elif self.tool.name == "edit" and city is None:
            x, y = self._on_map(frame, position)
            self.intervened.emit(AddCity(x=x, y=y))
        elif self.tool.name == "look":
            self.city, self.ant, self._pane = city, None, self.within_pane(position)[0]
            if city is None and self.walkers and self.show_ants.isChecked():
                self.ant = self._nearest(self.walkers.places(frame.places), position)
            self.viewport_changed.emit()

    def city_menu(self, frame: RouteFrame, city: int) -> QMenu:
        menu, name = QMenu(self), frame.problem.name(city)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        home = name if frame.problem.names.count(name) == 1 else str(city + 1)
        menu.addAction("Start the route here").triggered.connect(lambda: self.restarted.emit({"home": home}, None))
        menu.addAction("Delete this city\tDel").triggered.connect(lambda: self._delete(city))
        return menu

    def _delete(self, city: int) -> None:
        self.city = None
        self.intervened.emit(DeleteCity(city=city + 1))
        self.viewport_changed.emit()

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
                self.intervened.emit(
                    TakeBack(keep=own.index(city) + (not is_only)) if city in own else Visit(city=city + 1)
                )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is None or self.frame is None:
            super().mouseMoveEvent(event)
        elif self.tool.name == "edit":
            x, y = self._on_map(self.frame, event.position())
            self.intervened.emit(MoveCity(city=self._held + 1, x=x, y=y))
        elif (city := self._nearest(self.frame.places, event.position())) is not None and city != self._held:
            self._held = city
            self.intervened.emit(Visit(city=city + 1))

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
            self.intervened.emit(TakeBack(keep=len(self.frame.own) - 1))
        else:
            if key == Qt.Key.Key_Escape:
                self._change_tool()
            super().keyPressEvent(event)
