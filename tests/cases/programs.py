from cases.case import Case, Effect
from lab.engines.interventions import Adjust
from lab.engines.programs.formula.engine import AddPoint, ErasePoints, TryFormula
from lab.engines.programs.trail.engine import SetFood, TryProgram

FORMULA = Case(
    "formula",
    {"data": "drawn", "population": 160},
    [
        Adjust(changes={"tuning": 0.6}),
        AddPoint(x=1, y=7),
        ErasePoints(x=8, y=7, radius=1),
        TryFormula(text="sin(x) + x^3", adopt=True),
    ],
    effects={"doom": Effect({"size_limit": 7})},
    long_step=({"population": 10_000}, 4),
)
TRAIL = Case(
    "trail",
    {"restart": 4},
    [Adjust(changes={"crossover": 0.5}), SetFood(row=0, column=2, food=False), TryProgram(text="koza")],
    long_step=({"population": 10_000, "moves": 5000}, 3),
)
TRADING = Case(
    "trading",
    {"population": 200, "generations": 10, "runs": 20},
    [Adjust(changes={"generations": 1})],
    effects={"generations": Effect(value=1)},
    long_step=({"population": 10_000}, 4),
)
