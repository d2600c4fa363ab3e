from cases.case import Case, Effect
from lab.engines.interventions import Adjust
from lab.engines.viewport import Viewport

CLOUD = Case(
    "cloud",
    {"words": 30, "population": 24},
    [Adjust(changes={"gather": 2.0}), Adjust(changes={"repair": False})],
    effects={
        name: Effect(value=value, shows_in=lambda cloud: cloud.frame(Viewport(60, 40)).image.tobytes())
        for name, value in (("palette", "Ember"), ("background", "navy"))
    },
    long_step=({"population": 500}, 4),
)
MOSAIC = Case(
    "mosaic",
    {"grid": 40, "population": 10},
    [Adjust(changes={"crossover": 0.1}), Adjust(changes={"guided": False})],
)
