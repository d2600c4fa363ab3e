from cases.case import Case, Effect
from lab.engines.foraging.ground import Paint as Brush
from lab.engines.interventions import Adjust

_FOOD_AT_THE_NEST = Brush(what="food", x=2, y=5.5)

FORAGING = Case(
    "foraging",
    {"ants": 8000},
    [Adjust(changes={"wobble": 0.5}), Brush(what="food", x=2, y=5.5), Brush(what="wall", x=2.3, y=2, rise=5)],
    small={"ants": 200},
    effects={
        "endless": Effect(steps=60, then=(_FOOD_AT_THE_NEST,)),
        "scouts": Effect(steps=200, then=(_FOOD_AT_THE_NEST,)),
        "rival_scouts": Effect(steps=200, then=(Brush(what="food", x=16.5, y=5.5),)),
        "fading": Effect(steps=60),
    },
)
