from cases.case import Case, Effect
from lab.engines.elementary.engine import ElementaryViewport
from lab.engines.interventions import Adjust

ELEMENTARY = Case(
    "elementary",
    {"start": "random", "width": 1000, "rows": 5, "flip": True},
    [
        Adjust(changes={"endless": True}),
        Adjust(changes={"endless": False}),
        Adjust(changes={"endless": True}),
        Adjust(changes={"endless": False}),
    ],
    effects={"endless": Effect(steps=12, shows_in=lambda rows: rows.frame(ElementaryViewport()).top)},
)
