from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from lab.charts.curves import Plot, Series
from lab.core.errors import LabError
from lab.engines.breeding.actions import Pick
from lab.engines.breeding.breeder import Breeder, PanesFrame
from lab.engines.interventions import Adjust, Intervention
from lab.engines.merge.actions import BigBang, Breed, Cross, Kill, Mutate, Recolour, SetRule, Surprise
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.family import Family, Rule
from lab.engines.merge.looks import AXES
from lab.engines.merge.painting import CellViewport, portrait
from lab.engines.merge.pool import Lineage
from lab.engines.merge.rules import read_rule, read_rule_file, starter_names
from lab.engines.merge.settings import MultiverseSettings
from lab.engines.merge.smooth import SCHEMES, SmoothFamily
from lab.engines.palettes import RAMPS
from lab.engines.presets import built_in_presets
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.stage.view_parts import ViewPart
from lab.views.tabs.breeding import panes as decor
from lab.views.tabs.breeding.atlas import Territory
from lab.views.tabs.breeding.canvas import Entries
from lab.views.tabs.breeding.gallery import Collection
from lab.views.tabs.breeding.steered import SteeredCanvas
from lab.views.tabs.breeding.tree import Kind
from lab.views.tabs.merge.catalogue import CATALOGUES, CatalogueDialog
from lab.views.tabs.merge.common import RULE_FILES, Display, closer_look, copy_rule, make_keepsake, save_rule, universes
from lab.views.widgets.controls import Button
from lab.views.widgets.dialogs import choose_file
from lab.views.widgets.preferences import remember_file
from lab.views.widgets.theme import theme

_RECOLOUR = "palette-outline"
_RECOLOUR_TIP = "Other colours for it, which its children inherit"
_SMOOTH_RATE = 30
# Among pale pictures as well, a map from sparser to denser would be hard to read.
_DARK_SCHEMES = [scheme for scheme, ramp in enumerate(list(RAMPS.values())[:SCHEMES]) if ramp[0] < ramp[-1]]


def _from_atlas(family: Family, row: int, text: str) -> Rule:
    """In colours that its row decides, where they are free."""
    rule = family.read(text)
    return (
        family.recolourings(rule)[_DARK_SCHEMES[row % len(_DARK_SCHEMES)]] if isinstance(family, SmoothFamily) else rule
    )


@dataclass
class Mode:
    """The book's two-stage operations: copy `source` into each pane clicked, or cross it with a mother."""

    source: int
    crossing: bool
    mother: int | None = None


class MultiverseCanvas(SteeredCanvas):
    noun = "universe"
    breeding = Breed
    surprising = Surprise
    axes = AXES
    buttons = {**SteeredCanvas.buttons, _RECOLOUR: _RECOLOUR_TIP}  # noqa: RUF012
    rate = 15
    plot = Plot("change", (Series("change", "Mean share of cells changing", "accent"),), height=0)

    def __init__(self, control: Controller[Breeder[Any, Any, Any]]) -> None:
        super().__init__(control)
        self.mode: Mode | None = None
        tip = "Let the computer evolve universes like your picks. With no picks, it looks for MergeLife rules."
        self.hands_off = Button("robot-outline", tip, self._hand_off, text="Hands off")
        tip = "Browse a catalogue of Lenia creatures, such as Bert Chan's animals.json"
        self.creatures = Button("jellyfish-outline", tip, self.action(self._choose_catalogue), text="Creatures…")
        tip = "The book's viewer: 28 random rules, and no screening"
        self.book = Button("book-open-variant", tip, lambda: self.control.begin(built_in_presets("multiverse")["book"]))
        self.looks = Display(self.refresh)
        self.looping = "your first pick, or else of pane 1,", self._loop_favourite

    def tools(self) -> list[QWidget | None]:
        return [self.breed, self.surprise, self.back, self.hint, self.looks.palette, self.looks.relief, self.looks.calm]

    def panel(self) -> QWidget:
        return self.side_panel(self.hands_off, self.creatures, self.book)

    def rate_for(self, setup: Setup) -> float:
        assert isinstance(setup.settings, MultiverseSettings)
        return self.rate if setup.settings.family in ("physics", "mergelife") else _SMOOTH_RATE

    def view_parts(self) -> dict[str, ViewPart]:
        return self.looks.view_parts()

    def request(self) -> CellViewport:
        return CellViewport(**self.surface(), **self.looks.options())

    def kind(self) -> Kind:
        return Kind(
            self.noun,
            Lineage.rule,
            lambda rule: starter_names().get(rule, ""),
            partial(portrait, style=self.looks.style, side=128),
            genes=lambda rule: rule.numbers,
        )

    def collection(self) -> Collection:
        return universes()

    def territories(self) -> list[Territory]:
        assert self.frame
        families = dict.fromkeys([self._rule(self.frame.panes.by_liking()[0]).family, *FAMILIES.values()])
        return [
            Territory(each.name, each.title[0].upper() + each.title[1:], partial(_from_atlas, each))
            for each in families
        ]

    def add(self, specimen: Rule) -> None:
        self._give(specimen, None)

    def _liked(self) -> list[int]:
        panes = self.frame.panes if self.frame else None
        return [] if panes is None else (panes.picked if panes.picked.any() else panes.kept()).nonzero()[0].tolist()

    def _loop_favourite(self) -> None:
        if self.frame:
            make_keepsake(self, self._rule(min(self._liked(), default=0)), self.looks.style, is_loop=True)

    def _hand_off(self) -> None:
        self.control.send("rules", " ".join(self._rule(pane).text for pane in self._liked()))

    def _choose_catalogue(self) -> None:
        if path := choose_file(self, "Open a catalogue of Lenia creatures", CATALOGUES):
            self.open(path)

    def begin(self, setup: Setup) -> None:
        super().begin(setup)
        self.mode = None

    @property
    def is_picking(self) -> bool:
        return self.mode is None

    def advice(self, frame: PanesFrame[MultiverseSettings]) -> str:
        if self.mode is None:
            return super().advice(frame)
        if not self.mode.crossing:
            return f"Click panes to copy {self.mode.source + 1} into them. Esc ends this."
        if self.mode.mother is None:
            return f"{self.mode.source + 1} is the father. Click the mother. Esc ends this."
        return "Click panes to fill them with children. Esc ends this."

    def _set_mode(self, mode: Mode | None) -> None:
        self.mode = mode
        if self.frame:
            self.display(self.frame)

    def renew(self, action: Intervention | None = None) -> None:
        self._set_mode(None)
        super().renew(action)

    def _rule(self, pane: int) -> Rule:
        assert self.frame
        rule: Rule = self.frame.panes.rule(pane)
        return rule

    def choose(self, pane: int) -> None:
        mode = self.mode
        if mode is None:
            super().choose(pane)
        elif pane in (mode.source, mode.mother):
            return
        elif not mode.crossing:
            self.control.intervene(SetRule(pane=pane, rule=self._rule(mode.source).text))
        elif mode.mother is None:
            self._set_mode(Mode(mode.source, True, pane))
        else:
            self.control.intervene(Cross(pane=pane, father=mode.source, mother=mode.mother))

    def look_closer(self, specimen: Rule) -> None:
        self.control.spin_off(closer_look(specimen))

    def _give(self, rule: Rule, pane: int | None) -> None:
        self.control.note(
            "The rule is in the pool, and picked." if pane is None else f"The rule is in pane {pane + 1}."
        )
        self.control.intervene(SetRule(pane=pane, rule=rule.text))

    def open(self, path: Path) -> None:
        if path.suffix.lower() == ".json":
            self.offer(CatalogueDialog(self, path, self.looks.style))
        else:
            self._give(read_rule_file(path), None)
        remember_file(path)

    def _load(self, pane: int) -> None:
        if path := choose_file(self, "Load physics", RULE_FILES):
            self._give(read_rule_file(path), pane)

    def copy(self) -> None:
        if self.cursor_pane is None:
            raise LabError("Point at a universe to copy its rule.")
        copy_rule(self, self._rule(self.cursor_pane))

    def paste(self, text: str) -> None:
        self._give(read_rule(text), self.cursor_pane)

    def menu(self, pane: int) -> QMenu:
        """The operations of the book's viewer, under its names."""
        assert self.frame
        # Taken now, in case auto kill replaces the universe while the menu is open.
        rule, act, auto_kill = self._rule(pane), self.control.intervene, self.frame.settings.auto_kill
        keepsake = partial(make_keepsake, self, rule, self.looks.style)
        groups: Entries = [
            *self.wish_entries(pane),
            [
                ("Run singular: look closer", "Run it large, with a gene editor", lambda: self.look_closer(rule)),
                ("Keep in the gallery…", "Under a name of your own", lambda: self.keep(rule)),
                ("Wallpaper…", "A picture that fills your screen", partial(keepsake, is_loop=False)),
                ("Loop…", "A short film with no seam", partial(keepsake, is_loop=True)),
                ("Other colours", _RECOLOUR_TIP, lambda: act(Recolour(pane=pane))),
                self.pin_entry(pane),
                ("Big bang", "The same physics on a new random grid", lambda: act(BigBang(pane=pane))),
                ("Kill universe", "A new random physics", lambda: act(Kill(pane=pane))),
            ],
            [
                ("Mutate single", "Replace this with a mutant of it", lambda: act(Mutate(pane=pane))),
                ("Mutate across", "Fill all other panes with its mutants", lambda: act(Mutate(pane=pane, across=True))),
                ("Crossover", "Click a mother, then panes for the children", lambda: self._set_mode(Mode(pane, True))),
                ("Copy pane", "Click panes to give them this physics", lambda: self._set_mode(Mode(pane, False))),
                ("Deselect", "End crossover or copying, and unpick all", self._deselect),
            ],
            [
                ("Copy rule\tCtrl+C", "As text, in the book's format", lambda: copy_rule(self, rule)),
                (
                    "Paste rule\tCtrl+V",
                    "A rule of any family",
                    lambda: self._give(read_rule(QApplication.clipboard().text()), pane),
                ),
                ("Save physics…", "To a file in the book's format", lambda: save_rule(self, rule)),
                ("Load physics…", "From a file in the book's format", lambda: self._load(pane)),
            ],
            [
                (
                    "Stop\tEnter" if self.playing else "Start\tEnter",
                    "All panes",
                    partial(self.control.set_playing, not self.playing),
                ),
                ("Single step\tSpace", "All panes", self.control.step),
                ("Reset: kill every pane", "New random physics everywhere", lambda: act(Kill())),
                (
                    "Auto kill",
                    "Replace universes that stop changing",
                    lambda: act(Adjust(changes={"auto_kill": not auto_kill})),
                ),
            ],
        ]
        menu = self.menu_of(groups)
        menu.actions()[-1].setCheckable(True)
        menu.actions()[-1].setChecked(auto_kill)
        return menu

    def _deselect(self) -> None:
        self._set_mode(None)
        if self.frame:
            for pane in self.frame.panes.picked.nonzero()[0].tolist():
                self.control.intervene(Pick(pane=pane))

    def press_button(self, name: str, pane: int) -> None:
        if name == _RECOLOUR:
            self.control.intervene(Recolour(pane=pane))
        else:
            super().press_button(name, pane)

    def escape(self) -> None:
        self._set_mode(None)

    def figures(self, frame: PanesFrame[MultiverseSettings], pane: int) -> str:
        change = frame.panes.change[pane]
        return f"{'<1%' if 0 < change < 0.01 else f'{change:.0%}'} · {frame.panes.age[pane]}"

    def describe(self, frame: PanesFrame[MultiverseSettings], pane: int) -> str:
        title = f"Universe {pane + 1}, {self._rule(pane).family.title}: {self.lineage(frame, pane)}"
        return f"{title}\n{frame.panes.age[pane]:,} steps old; {frame.panes.change[pane]:.1%} of its cells are changing"

    def draw(self, painter: QPainter, frame: PanesFrame[MultiverseSettings]) -> None:
        super().draw(painter, frame)
        palette = theme.palette
        if self.mode and self.mode.source < len(frame.tiles):
            decor.draw_badge(
                painter, self.tile(self.mode.source), "father" if self.mode.crossing else "copying", palette.orange
            )
            if self.mode.mother is not None:
                decor.draw_badge(painter, self.tile(self.mode.mother), "mother", palette.orange)
