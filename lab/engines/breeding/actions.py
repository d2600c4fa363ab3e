"""What a user can do to any breeder."""

from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, Field, NonNegativeInt

from lab.engines.interventions import Intervention


class Pick(Intervention):
    """Mark a pane as a favourite, or unmark it if it is one."""

    pane: NonNegativeInt


class Pin(Intervention):
    """Keep a pane from being replaced, or let it go again."""

    pane: NonNegativeInt


class Revive(Intervention):
    """Bring ancestors back, as the only picks besides `panes`."""

    ancestors: tuple[NonNegativeInt, ...]
    panes: tuple[NonNegativeInt, ...] = ()


class Kin(BaseModel, frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False):
    """A child that is to be born. `parents` are panes. One that was `found` in an atlas only takes after its parent."""

    parents: Annotated[tuple[NonNegativeInt, ...], Field(max_length=2)] = ()
    found: bool = False


class Breed(Intervention):
    """The favourites and the pinned stay, and every other pane becomes a child of the favourites.

    Planning fills in `children` before this is recorded, so a replay does not search again. Each breeder's own
    subclass says how their genomes are written.
    """

    is_surprise: ClassVar[bool] = False
    children: tuple[Any, ...] = ()
