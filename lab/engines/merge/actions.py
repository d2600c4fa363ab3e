"""What a user can do to the multiverse and to one universe."""

from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field, NonNegativeInt

from lab.engines.breeding.actions import Kin
from lab.engines.breeding.steered import SteeredBreed
from lab.engines.interventions import Intervention
from lab.engines.merge.family import Rule
from lab.engines.merge.rules import read_rule, rule_text
from lab.engines.merge.sub_rules import KEYS

RuleText = Annotated[str, BeforeValidator(rule_text)]
Place = Annotated[float, Field(ge=-1e6, le=1e6)]


class Child(Kin, frozen=True):
    rule: RuleText

    @property
    def genome(self) -> Rule:
        return read_rule(self.rule)


class Breed(SteeredBreed):
    children: tuple[Child, ...] = ()


class Surprise(Breed):
    """As `Breed`, but with universes unlike any seen so far."""

    is_surprise: ClassVar[bool] = True


class Kill(Intervention):
    """A new random rule for one pane, or for all."""

    pane: NonNegativeInt | None = None


class BigBang(Intervention):
    """The same rule on a new grid."""

    pane: NonNegativeInt


class Mutate(Intervention):
    """Replace a pane by its mutant or, `across`, every other pane."""

    pane: NonNegativeInt
    across: bool = False


class Cross(Intervention):
    """Put a child of two panes in a third."""

    pane: NonNegativeInt
    father: NonNegativeInt
    mother: NonNegativeInt


class SetRule(Intervention):
    """Give a pane a rule, which auto kill then spares. With no pane, it takes a free one and is picked."""

    rule: RuleText
    pane: NonNegativeInt | None = None


class Recolour(Intervention):
    """Give a pane the next colours that its family allows, or so many on. Nothing else about it changes."""

    pane: NonNegativeInt
    by: int = 1


class Sow(Intervention):
    """The same rule on a new grid."""


class Paint(Intervention):
    """A stroke from (x, y), in cells. `key` is one of the family's inks, such as a key colour; with none, noise."""

    x: Place
    y: Place
    run: Place = 0.0
    rise: Place = 0.0
    radius: Annotated[float, Field(ge=0.5, le=1000)] = 3.0
    key: Annotated[int, Field(ge=0, lt=KEYS)] | None = None

    @property
    def gesture(self) -> str:
        return "painting"
