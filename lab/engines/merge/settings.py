import math
from typing import Self

from pydantic import ValidationInfo, field_validator, model_validator

from lab.core.settings import Settings, setting
from lab.engines.breeding.settings import wildness_setting
from lab.engines.merge.families import FAMILIES, lenia
from lab.engines.merge.family import Rule
from lab.engines.merge.rules import opening_rules, read_rule, rule_text, split_rules
from lab.formats.grids import MAX_SIDE
from lab.search.random_search import random_search_setting

MAX_CELLS = MAX_SIDE**2
MIXED = "mixed"
_TITLES = {name: family.title for name, family in FAMILIES.items()}


def _rules_text(rules: str) -> str:
    return " ".join(map(rule_text, split_rules(rules)))


class MultiverseSettings(Settings):
    wildness: float = wildness_setting()
    mutation: float = setting(
        0.2,
        "Mutation size",
        low=0,
        high=1,
        live=True,
        shown_if={"screening": (False,)},
        help="The most that one of the book's mutations adds to or takes from a number",
    )
    screening: bool = setting(
        True,
        "Screening",
        live=True,
        help="Try children out of sight, search the atlas, and show the best; off, as the book does",
    )
    panes: int = setting(18, "Universes", low=1, high=256, help="How many universes run side by side")
    family: str = setting(
        "physics",
        "Family",
        choices={MIXED: "the smooth ones, mixed", **_TITLES},
        help="The kind of the first generation, and of random rules and surprises; any kind can be pasted in",
    )
    size: int = setting(
        200,
        "Size",
        low=2,
        high=1024,
        unit="cells",
        folded=True,
        help="The side of each universe. Smooth families are drawn from fewer cells, in proportion",
    )
    auto_kill: bool = setting(
        True, "Auto kill", live=True, folded=True, help="Replace universes that stop changing, except those you chose"
    )
    mutation_chance: float = setting(
        0.5,
        "Mutation chance",
        low=0,
        high=1,
        live=True,
        folded=True,
        help="The chance that one of the book's mutations changes each number",
    )
    start: str = setting(
        "starters",
        "Start with",
        choices={"starters": "the starters", "random": "random rules"},
        folded=True,
        help="The first generation, unless rules are given",
    )
    rules: str = setting(
        "", "Given rules", folded=True, help="Rules or starters' names for the first panes; the rest get their mutants"
    )

    _read_rules = field_validator("rules")(_rules_text)

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.panes * self.size**2 > MAX_CELLS:
            raise ValueError(f"{self.panes} universes of {self.size} x {self.size} exceed {MAX_CELLS:,} cells in all.")
        return self


class UniverseSettings(Settings):
    rule: str = setting("", "Rule", live=True, help="A rule of any family, or a starter's name")
    family: str = setting(
        "physics", "Family", choices=_TITLES, help="With no rule given, this family's first starter is run"
    )
    creature: str = setting(
        "",
        "Creature",
        folded=True,
        help="The name or code of one in the catalogue that is the input; by default the first",
    )
    size: int = setting(200, "Width", low=2, high=MAX_SIDE, unit="cells", folded=True, help="The side of a random grid")
    rows: int = setting(
        0,
        "Height",
        low=0,
        high=MAX_SIDE,
        unit="cells",
        folded=True,
        zero_means="square",
        help="Its height, at least 2, or 0 for a square",
    )

    @field_validator("rule", mode="before")
    @classmethod
    def _read_rule(cls, rule: object) -> str:
        return "" if isinstance(rule, str) and not rule.strip() else rule_text(rule)

    @property
    def chosen_rule(self) -> Rule:
        if self.rule or self.family == "physics":
            return read_rule(self.rule or "red")
        return opening_rules(FAMILIES[self.family])[0]

    @field_validator("family")
    @classmethod
    def _follows_the_rule(cls, family: str, given: ValidationInfo) -> str:
        return read_rule(rule).family.name if (rule := given.data.get("rule")) else family

    @field_validator("rows")
    @classmethod
    def _not_one_row(cls, rows: int) -> int:
        if rows == 1:
            raise ValueError("A universe needs at least 2 rows.")
        return rows


def closer_settings(rule: Rule) -> dict[str, object]:
    """Near the book's Run Singular window, at two pixels a cell, but in the shape of a screen."""
    room = 16 * math.ceil(lenia.FAMILY.room(rule) / 16) if rule.body else 0
    rows = min(max(rule.family.side(288), room), 1024)
    return {"rule": rule.text, "size": max(rule.family.side(512), 16 * (rows // 10)), "rows": rows}


class EvolutionSettings(Settings):
    towards: str = setting(
        "",
        "Towards",
        folded=True,
        help="Rules or starters' names, of any families, whose looks are the aim. With none, Heaton's objective is",
    )
    population: int = setting(100, "Population", low=10, high=2000, help="How many rules compete")
    crossover: float = setting(
        0.4, "Crossover", low=0, high=1, live=True, help="The chance of crossing two parents, not mutating one"
    )
    mutation: str = setting(
        "nudge",
        "Mutation",
        choices={"nudge": "nudge some genes", "swap": "swap two digits"},
        live=True,
        help="How a rule is mutated; Heaton swaps two hex digits",
    )
    restart: int = setting(
        12,
        "Restart after",
        low=0,
        high=200,
        unit="steps",
        live=True,
        zero_means="never",
        help="Start from new random rules, keeping the finds, once the mean score has stalled this long; 0 for never",
    )
    shortcut: bool = setting(
        True, "Shortcut", live=True, help="Skip a child's other four runs if its first is far below the population"
    )
    blind: bool = random_search_setting()

    _read_rules = field_validator("towards")(_rules_text)
