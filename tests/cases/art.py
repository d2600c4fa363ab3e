from cases.case import Case
from lab.engines.interventions import Adjust

CLOUD = Case(
    "cloud",
    {"words": 30, "population": 24},
    [Adjust(changes={"gather": 2.0}), Adjust(changes={"repair": False})],
    long_step=({"population": 500}, 4),
)
MOSAIC = Case(
    "mosaic",
    {"grid": 40, "population": 10},
    [Adjust(changes={"crossover": 0.1}), Adjust(changes={"guided": False})],
)
