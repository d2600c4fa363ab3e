from typing import Any, Self

from pydantic import model_validator

from lab.core.settings import Settings, setting

MAX_SEARCHERS = 2000


def _for(mode: str, default: Any, label: str, help: str, **details: Any) -> Any:
    return setting(default, label, help=help, shown_if={"mode": (mode,)}, live=True, **details)


class ForagingSettings(Settings):
    mode: str = setting(
        "colony",
        "Mode",
        choices={"colony": "Living colony", "aco": "Nest-to-goal ACO"},
        help="Ants that roam freely, a pace a step, or the optimiser whose ants each find a whole path a step",
    )
    scene: str = setting(
        "several",
        "Scene",
        choices={
            "open": "Open ground",
            "obstacle": "One obstacle",
            "several": "Several obstacles",
            "bridge": "Double bridge",
            "even": "Double bridge, equal branches",
            "maze": "Maze",
            "picnic": "Picnic",
            "meadow": "Meadow",
            "rivals": "Two nests",
        },
        help="The walls and the food to start with",
    )
    ants: int = setting(
        0,
        "Ants",
        low=0,
        high=200_000,
        zero_means="automatic",
        help="How many ants. With 0: 3,000 in a colony, 30 in ACO. Two nests share them",
    )
    fading: float = _for(
        "colony", 0.01, "Evaporation", "The share of a trail that is lost in each step", low=0, high=0.2
    )
    scouts: float = _for(
        "colony", 0.05, "Scouts", "The share of ants that leave the nest paying no heed to trails", low=0, high=1
    )
    rival_scouts: float = setting(
        0.05,
        "Violet's scouts",
        low=0,
        high=1,
        live=True,
        shown_if={"mode": ("colony",), "scene": ("rivals",)},
        help="The share of scouts in the rival colony",
    )
    wobble: float = _for(
        "colony", 0.25, "Wobble", "How far an ant's heading strays in a step", low=0, high=1.5, unit="radians"
    )
    endless: bool = _for("colony", True, "Endless food", "Food is not used up")
    alpha: float = _for("aco", 1.0, "Follow trails (α)", "How strongly pheromone sways an ant", low=0, high=5)
    beta: float = _for(
        "aco", 5.0, "Head for food (β)", "How strongly nearness to the food sways an ant", low=0, high=15
    )
    evaporation: float = _for("aco", 0.5, "Evaporation (ρ)", "The share of pheromone lost in each step", low=0, high=1)
    wander: float = _for("aco", 0.01, "Wander", "The chance that an ant picks a square blindly", low=0, high=1)
    deposit: float = _for(
        "aco", 500.0, "Deposit (Q)", "Each ant lays this, divided by its path's length", low=0.01, high=1e6, folded=True
    )

    @property
    def count(self) -> int:
        return self.ants or (3000 if self.mode == "colony" else 30)

    @model_validator(mode="after")
    def _few_searchers(self) -> Self:
        if self.mode == "aco" and self.ants > MAX_SEARCHERS:
            raise ValueError(f"Nest-to-goal ACO takes up to {MAX_SEARCHERS:,} ants, not {self.ants:,}.")
        return self

    def giving_way(self, name: str, value: object) -> dict[str, object]:
        return {"ants": 0} if name == "mode" and self.ants > MAX_SEARCHERS else {}
