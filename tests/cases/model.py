from cases.case import Case, Effect
from lab.engines.breeding.actions import Pick, Pin, Revive
from lab.engines.interventions import Adjust
from lab.engines.model.breeding import Breed, Surprise
from lab.engines.model.engine import Click

MODEL = Case("model", {"size": 40, "lightning": 2}, [Adjust(changes={"growth": 0.02}), Click(x=3, y=7)])
BREED = Case(
    "breed",
    {"size": 20, "panes": 5},
    [Adjust(changes={"gene_change": 0.5}), Pick(pane=1), Pin(pane=2), Breed(), Surprise(), Revive(ancestors=(0,))],
    effects={"gene_change": Effect(then=(Pick(pane=0), Breed()))},
)
