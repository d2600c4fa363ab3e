from cases.case import Case, Effect
from lab.engines.flock.engine import DrawWall, EraseWalls, Point
from lab.engines.interventions import Adjust

FLOCK = Case(
    "flock",
    {"boids": 5000},
    [
        Adjust(changes={"cohesion": 0.3, "hawks": 2}),
        Point(role="hawk", x=500, y=500, reach=400),
        DrawWall(x=100, y=100, run=900, rise=400, radius=50),
        DrawWall(x=3000, y=3000, radius=200),
        EraseWalls(x=100, y=100, radius=5),
    ],
    effects={
        "attention": Effect({"boids": 2000}, 1),
        "hawk_speed": Effect({"hawks": 1}),
        "alarm": Effect({"hawks": 1}),
        "shade": Effect(shows_in=lambda flock: flock.frame(flock.viewport_type(40, 30)).image.tobytes()),
    },
    long_step=({"boids": 400_000}, 4),
)
