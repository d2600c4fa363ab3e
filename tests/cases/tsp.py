from cases.case import Case, Effect
from lab.engines.interventions import Adjust
from lab.engines.tsp.actions import AddCity, DeleteCity, MoveCity, StartFrom, TakeBack, Visit

TSP = Case(
    "tsp",
    {"cities": 150, "population": 40, "solver": "race", "second": "auto", "third": "nnx", "fourth": "ox"},
    [
        Adjust(changes={"beta": 2.0}),
        AddCity(x=3.5, y=4),
        Visit(city=151),
        Visit(city=9),
        MoveCity(city=7, x=200, y=9),
        DeleteCity(city=3),
        TakeBack(keep=1),
        StartFrom(tour=range(1, 151)),
    ],
    small={"cities": 40, "population": 20},
    effects={"optimum": Effect(value=100.0, shows_in=lambda routes: routes.result()), "children": Effect(value=1)},
    long_step=({"cities": 3000, "solver": "ants"}, 4),
)
