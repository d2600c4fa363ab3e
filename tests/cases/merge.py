from cases.case import Case, Effect
from lab.engines.breeding.actions import Pick, Pin, Revive
from lab.engines.interventions import Adjust
from lab.engines.merge.actions import BigBang, Breed, Cross, Kill, Mutate, Paint, Recolour, SetRule, Sow, Surprise

MULTIVERSE = Case(
    "multiverse",
    {"panes": 9, "size": 190, "screening": False},
    [
        Adjust(changes={"mutation": 0.4}),
        Pin(pane=8),
        Pick(pane=1),
        Pick(pane=4),
        Breed(),
        Kill(pane=2),
        BigBang(pane=3),
        Mutate(pane=0, across=True),
        Cross(pane=5, father=0, mother=1),
        SetRule(pane=6, rule="lichen"),
        Recolour(pane=1),
        SetRule(pane=7, rule="moonfish"),
        SetRule(pane=4, rule="arteries"),
        Revive(ancestors=(2,)),
        Surprise(children=[{"rule": name} for name in ["plankton", "red"] * 3 + ["rust"]]),
    ],
    small={"panes": 4, "size": 24, "screening": False},
    effects={
        **dict.fromkeys(("mutation", "mutation_chance", "screening", "wildness"), Effect(then=(Pick(pane=0), Breed()))),
        "auto_kill": Effect({"start": "random", "panes": 30}, steps=60),
    },
)
UNIVERSE = Case(
    "universe",
    {"size": 603},
    [Adjust(changes={"rule": "purple"}), Paint(x=9, y=9, run=50), Sow(), Adjust(changes={"rule": "lichen"})],
    effects={"rule": Effect(value="lichen")},
)
RULES = Case(
    "rules",
    {"population": 10},
    [Adjust(changes={"crossover": 1.0}), Adjust(changes={"shortcut": False})],
    effects={"restart": Effect(value=1), "mutation": Effect(steps=2), "crossover": Effect(steps=1)},
    long_step=({"population": 400}, 4),
)
