from cases.case import OF_SEARCH, Case, Effect
from lab.engines.breeding.actions import Pick, Pin, Revive
from lab.engines.interventions import Adjust
from lab.engines.plant import nursery
from lab.engines.plant.single import Mutate as Sport

PLANT = Case(
    "plant",
    {"dna": "lush"},
    [Adjust(changes={"rocks": 9}), Sport(), Adjust(changes={"physics": "living"})],
    effects={"dna": Effect(value="elm")},
)
GARDEN = Case(
    "garden",
    {"optimizer": "ga", "sowing": 300, "population": 12, "cycles": 20},
    [Adjust(changes={"mutation": 0.3}), Adjust(changes={"crossover": 0.0})],
    small={"optimizer": "ga", "sowing": 30, "population": 12, "cycles": 12},
    effects=OF_SEARCH | {"resow": Effect(value=1, steps=20)},
    long_step=({"sowing": 20_000}, 4),
)
NURSERY = Case(
    "nursery",
    {"panes": 9, "cycles": 12},
    [
        Adjust(changes={"mutation": 0.3}),
        Pin(pane=8),
        Pick(pane=1),
        Pick(pane=4),
        nursery.Breed(),
        nursery.SetDna(dna="elm"),
        Revive(ancestors=(2,)),
        nursery.Surprise(),
    ],
    effects=dict.fromkeys(("mutation", "screening", "wildness"), Effect(then=(Pick(pane=0), nursery.Breed()))),
)
