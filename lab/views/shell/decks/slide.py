"""One scene on the whole screen: a tab with only the controls that the scene names."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QBoxLayout, QHBoxLayout, QSizePolicy, QSplitter, QVBoxLayout, QWidget

from lab.core.settings import Setting
from lab.decks.deck import PANEL, PLOT, TOOL, Scene
from lab.decks.staging import thaw
from lab.runs.saved import Saved
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.usercode.hosts import children
from lab.views.stage.canvas import AnyCanvas
from lab.views.stage.compiling import Kernels
from lab.views.stage.storage import Status
from lab.views.stage.tab import Tab
from lab.views.stage.tool_strip import ToolStrip
from lab.views.stage.workspace import Workspace
from lab.views.widgets.controls import fill, fit_width
from lab.views.widgets.form import NumberEditor
from lab.views.widgets.side_panel import SidePanel

_SETTINGS_IN_A_ROW = 2
# The next scene waits no longer than this for the user's code.
_RUNAWAY_SECONDS = 0.2


def named_tools(canvas: AnyCanvas) -> dict[str, QWidget]:
    """By their names among a scene's controls."""
    return {TOOL + tool.accessibleName(): tool for tool in canvas.tools() if tool and tool.accessibleName()}


def controls_of(canvas: AnyCanvas, settings: Iterable[Setting], *, has_panel: bool) -> dict[str, str]:
    """The words for each control that a scene could show."""
    parts = {PLOT: "The plot"} | ({PANEL: "The tab's own panel"} if has_panel else {})
    tools = {name: name.removeprefix(TOOL) for name in named_tools(canvas)}
    return parts | {setting.name: setting.label for setting in settings} | tools


class Slide(Tab):
    """It is never saved, and is thrown away once it has been shown."""

    def __init__(self, scene: Scene, saved: Saved, kernels: Kernels, workspace: Workspace) -> None:
        self._scene = scene
        self._saved_run = saved
        super().__init__(saved.timelines[0].setup, kernels, workspace)
        self.control.set_playing(scene.playing)
        if scene.rate:
            self.transport.set_rate(scene.rate)
        for signal in (self.control.spun_off, self.control.sent, self.control.file_wanted):
            signal.connect(self._decline)
        self._start_when_compiled()

    def _decline(self) -> None:
        self.banner.note("That needs the rest of the lab. Press Esc, and open this scene in its tab.")

    def read_notes(self) -> None:
        """They were for whoever made the scene."""

    def first_session(self, setup: Setup) -> Session:
        return thaw(self._saved_run)

    def _status(self) -> Status:
        return Status(None, paused=True, touched=False)

    def discard(self) -> None:
        self.hide()
        with children.impatient(_RUNAWAY_SECONDS):
            self.storage.suspend()
        self.shut_down()
        for part in (self, self._unused, self.sidebar, self.transport, self.plot):
            part.deleteLater()

    def _lay_out(self) -> None:
        controls, transport = self._scene.controls, self.transport
        # Qt restyles a widget whenever it or an ancestor gets a parent, so what is not shown stays outside.
        self._unused = QWidget()
        for part in filter(None, (self.notes, *self.canvas.tools())):
            part.setParent(self._unused)
        self.stage.hide_keep_buttons()
        self.splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=1)
        self.splitter.addWidget(self.stage)
        beside = [self.sidebar.panel] if PANEL in controls and self.sidebar.panel else []
        if beside:
            (column := SidePanel()).hold(*beside)
            self.splitter.addWidget(column)
        if PLOT in controls:
            self.splitter.addWidget(self.plot)
            self.plot.stand_upright()
            self.splitter.setSizes([7000, *([3000] * (self.splitter.count() - 1))])

        named = named_tools(self.canvas)
        tools = [tool for name, tool in named.items() if name in controls]
        self._take_in_hand(named)
        settings = [self._setting(name) for name in controls if name in self.sidebar.form.editors]
        self.sidebar.form.fold.setChecked(True)
        fit_width(transport.counter, "Step 00,000", 4)
        first = fill(QHBoxLayout(), transport.play, transport.step, transport.counter, gap=10)
        if tools:
            strip = ToolStrip(*tools, None)
            strip.setContentsMargins(0, 0, 0, 0)
            first.addWidget(strip, 1)
        rows, room = [first], 0 if len(tools) > 2 else _SETTINGS_IN_A_ROW - bool(tools)
        for setting in settings:
            if not room:
                rows.append(fill(QHBoxLayout(), gap=10))
                room = _SETTINGS_IN_A_ROW + 1
            rows[-1].addLayout(setting, 1)
            room -= 1
        if len(settings) + bool(tools) < _SETTINGS_IN_A_ROW:
            first.addStretch(0 if tools else 1)
        bar = fill(QVBoxLayout(), *rows, margins=(24, 10, 24, 10), gap=6)
        whole = fill(QVBoxLayout(self), self.splitter, bar, gap=0)
        whole.setStretch(0, 1)
        whole.setSizeConstraint(QVBoxLayout.SizeConstraint.SetNoConstraint)
        self.setFocusProxy(self.canvas)

    def _take_in_hand(self, named: dict[str, QWidget]) -> None:
        """Of tools that exclude each other, the first that the scene names."""
        for tool in map(named.get, self._scene.controls):
            if isinstance(tool, QAbstractButton) and tool.group():
                tool.setChecked(True)
                return

    def _setting(self, name: str) -> QBoxLayout:
        form = self.sidebar.form
        editor = form.editors[name]
        row = fill(QHBoxLayout(), form.labels[name], editor, margins=(20, 0, 0, 0), gap=16)
        row.setStretch(1, 1)
        if isinstance(editor, NumberEditor):
            editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        return row

    def _fit(self) -> None:
        """The plot keeps its share of the width."""

    def _make_room_for_plot(self, *, will_be_forked: bool) -> None: ...

    def _share_with_plot(self, share: float, is_asked_for: bool) -> None: ...
