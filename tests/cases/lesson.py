from cases.case import Case, Effect
from lab.engines.interventions import Adjust

LESSON = Case(
    "lesson",
    {"topic": "elitism"},
    [Adjust(changes={"mutation": 0.5})],
    effects={"flip": Effect(steps=30)},
)
