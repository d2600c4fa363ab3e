"""For each engine: settings large enough to use several threads, and a use of each of its interventions."""

from lab.engines.contract import Adjust
from lab.engines.flock.engine import DrawWall, EraseWalls, Point
from lab.engines.foraging.ground import Paint as Brush
from lab.engines.life.actions import Clear, Draw, Fill, Move, Stamp, Transform
from lab.engines.merge.actions import BigBang, Breed, Cross, Kill, Mutate, Paint, SetRule, Surprise
from lab.engines.picking import Pick, Pin, Revive
from lab.engines.plant import nursery
from lab.engines.plant.single import Mutate as Sport
from lab.engines.programs.formula.engine import AddPoint, ErasePoints, TryFormula
from lab.engines.programs.trail.engine import SetFood, TryProgram
from lab.engines.tsp.actions import AddCity, DeleteCity, MoveCity, StartFrom, TakeBack, Visit

CASES = {
    "flock": (
        {"boids": 5000},
        [
            Adjust(changes={"cohesion": 0.3}),
            Point(role="hawk", x=500, y=500, reach=400),
            DrawWall(x=100, y=100, run=900, rise=400, radius=50),
            DrawWall(x=3000, y=3000, radius=200),
            EraseWalls(x=100, y=100, radius=5),
        ],
    ),
    "foraging": (
        {"ants": 8000},
        [Adjust(changes={"wobble": 0.5}), Brush(what="food", x=2, y=5.5), Brush(what="wall", x=2.3, y=2, rise=5)],
    ),
    "tsp": (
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
    ),
    "life": (
        {"soup": 300},
        [
            Draw(x=-200, y=9, run=400, rise=77, pen=3),
            Adjust(changes={"rule": "B36/S23"}),
            Stamp(pattern="bo$2bo$3o!", x=900, y=-900),
            Clear(left=0, top=0, width=50, height=70),
            Fill(left=140, top=0, width=90, height=33, density=0.3),
            Move(left=-99, top=-99, width=40, height=50, run=7, rise=-300),
            Transform(left=-20, top=-60, width=45, height=30, turn="clockwise"),
            Adjust(changes={"rule": "345/2/4:T2000,2000"}),
        ],
    ),
    "elementary": (
        {"start": "random", "width": 1000, "rows": 5, "flip": True},
        [
            Adjust(changes={"endless": True}),
            Adjust(changes={"endless": False}),
            Adjust(changes={"endless": True}),
            Adjust(changes={"endless": False}),
        ],
    ),
    "multiverse": (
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
            Revive(ancestors=(2,)),
            Surprise(children=[{"rule": name} for name in ["plankton", "red"] * 3 + ["rust"]]),
        ],
    ),
    "universe": (
        {"size": 603},
        [Adjust(changes={"rule": "purple"}), Paint(x=9, y=9, run=50), Adjust(changes={"rule": "lichen"})],
    ),
    "rules": ({"population": 10}, [Adjust(changes={"crossover": 1.0}), Adjust(changes={"shortcut": False})]),
    "plant": ({"dna": "lush"}, [Adjust(changes={"rocks": 9}), Sport(), Adjust(changes={"physics": "living"})]),
    "garden": (
        {"optimizer": "ga", "sowing": 300, "population": 12, "cycles": 20},
        [Adjust(changes={"mutation": 0.3}), Adjust(changes={"crossover": 0.0})],
    ),
    "nursery": (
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
    ),
    "formula": (
        {"data": "drawn", "population": 160},
        [
            Adjust(changes={"tuning": 0.6}),
            AddPoint(x=1, y=7),
            ErasePoints(x=8, y=7, radius=1),
            TryFormula(text="sin(x) + x^3", adopt=True),
        ],
    ),
    "trail": (
        {"restart": 4},
        [Adjust(changes={"crossover": 0.5}), SetFood(row=0, column=2, food=False), TryProgram(text="koza")],
    ),
    "trading": ({"population": 200, "generations": 10, "runs": 20}, [Adjust(changes={"generations": 1})]),
    "cloud": ({"words": 30, "population": 24}, [Adjust(changes={"gather": 2.0}), Adjust(changes={"repair": False})]),
    "mosaic": ({"grid": 40, "population": 10}, [Adjust(changes={"crossover": 0.1}), Adjust(changes={"guided": False})]),
    "train": ({"optimizer": "race"}, [Adjust(changes={"inertia": 0.7, "mutation": 0.3, "spread": 0.5})]),
    "optimize": (
        {"optimizer": "race", "dimensions": 40, "islands": 2, "migration": 2, "population": 400},
        [Adjust(changes={"species": "kmedoids", "species_count": 3}), Adjust(changes={"steady": True})],
    ),
    "lesson": ({"topic": "elitism"}, [Adjust(changes={"mutation": 0.5})]),
}
