"""What a deck holds. Nothing here is ever changed: an edit makes a new one."""

from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from lab.engines.contract import MAX_STEPS

MAX_SCENES, MAX_TITLE, MAX_WORDS, MAX_ACTIONS = 200, 120, 600, 10_000
FASTEST = 1000
# A control is a setting's name, one of these, or `TOOL` and the name of a tool above the picture.
PLOT, PANEL, TOOL = "show:plot", "show:panel", "tool:"

Title = Annotated[str, Field(max_length=MAX_TITLE)]
Words = Annotated[str, Field(max_length=MAX_WORDS)]
Step = Annotated[int, Field(ge=0, le=MAX_STEPS)]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    def changed(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Action(_Model):
    """An intervention, as a script names it. In a recipe, "fork" forks the run and gives the fork other settings."""

    step: Step = 0
    action: str
    details: dict[str, Any] = {}


Actions = Annotated[list[Action], Field(max_length=MAX_ACTIONS)]


class Recipe(_Model):
    """How to make a run. Unlike a stored run, it gains from every later change of method."""

    preset: str | None = None
    settings: dict[str, Any] = {}
    seed: int = 0
    actions: Actions = []
    step: Step = 0
    view: dict[str, Any] = {}


class Scene(_Model):
    """It has a `recipe`, or else a `run`: a `.lab` file, compressed.

    `on_offer` has the words for each control that it could show, where those are not simply the experiment's.
    With a `rate` or `video_steps` of 0, they are what suits the experiment. The `demonstration` is what the page's
    video does to the run, at steps counted from the scene's. `holds` says what the run has of the user's own input.
    """

    title: Title
    question: Words = ""
    answer: Words = ""
    engine: str
    controls: Annotated[list[str], Field(max_length=100)] = []
    on_offer: Annotated[dict[str, str], Field(max_length=1000)] = {}
    playing: bool = False
    rate: Annotated[float, Field(ge=0, le=FASTEST)] = 0
    video_steps: Step = 0
    demonstration: Actions = []
    holds: str = ""
    recipe: Recipe | None = None
    run: Annotated[bytes, Field(exclude=True, repr=False)] = b""


class Deck(_Model):
    title: Title = ""
    note: Words = ""
    scenes: list[Scene] = []

    @property
    def name(self) -> str:
        return self.title.strip() or "Untitled deck"

    @property
    def holds(self) -> str:
        """What the user should know before handing it on."""
        return " ".join(dict.fromkeys(scene.holds for scene in self.scenes if scene.holds))

    def spliced(self, start: int, stop: int, *scenes: Scene) -> "Deck":
        return self.changed(scenes=[*self.scenes[:start], *scenes, *self.scenes[stop:]])


class Opened(NamedTuple):
    """`damage` says what was lost, if anything was."""

    deck: Deck
    damage: str = ""
