import math

from lab.core.settings import Settings, setting

_BOOK_BIRDS, _BOOK_AREA = 100, 1024 * 768


class FlockSettings(Settings):
    separation: float = setting(
        0.25, "Separation", low=0, high=1, live=True, help="How hard a bird turns away from neighbours that crowd it"
    )
    alignment: float = setting(
        0.5, "Alignment", low=0, high=1, live=True, help="How hard a bird turns to its neighbours' mean heading"
    )
    cohesion: float = setting(
        0.01, "Cohesion", low=0, high=1, live=True, help="How hard a bird turns to its neighbours' centre"
    )
    boids: int = setting(
        100, "Birds", low=1, high=1_000_000, help="How many birds; above 100 the world grows to keep the density"
    )
    vision: str = setting(
        "nearest",
        "A bird heeds",
        choices={"nearest": "its nearest few", "radius": "those in sight"},
        live=True,
        help="Whether neighbours are the nearest few at any distance, or the birds within a sight radius",
    )
    neighbours: int = setting(
        5, "Neighbours", low=1, high=64, live=True, shown_if={"vision": ("nearest",)}, help="How many birds each heeds"
    )
    sight: float = setting(
        60.0,
        "Sight radius",
        low=1,
        high=500,
        unit="units",
        live=True,
        shown_if={"vision": ("radius",)},
        help="How far a bird sees; a bird is 10 units long",
    )
    attention: int = setting(
        32,
        "At most",
        low=1,
        high=64,
        unit="birds",
        live=True,
        shown_if={"vision": ("radius",)},
        help="With more birds than this in sight, a bird heeds the nearest of them",
    )
    crowding: float = setting(
        10.0,
        "Crowding radius",
        low=0,
        high=200,
        unit="units",
        live=True,
        folded=True,
        help="Separation acts on neighbours this close",
    )
    speed: float = setting(
        3.0, "Flying speed", low=0, high=20, unit="units", live=True, folded=True, help="How far a bird flies in a step"
    )
    density: float = setting(
        1.0, "Density", low=0.1, high=100, folded=True, help="Birds per area; 1 is the book's 100 in 1024 x 768"
    )
    aspect: float = setting(4 / 3, "World shape", low=0.5, high=3, folded=True, help="The world's width over height")
    start: str = setting(
        "scattered",
        "Start",
        choices={"scattered": "scattered", "point": "on one point"},
        folded=True,
        help="Where the birds begin; their headings are random",
    )

    @property
    def world(self) -> tuple[float, float]:
        area = _BOOK_AREA * max(1, self.boids / _BOOK_BIRDS) / self.density
        width = float(round(math.sqrt(area * self.aspect)))
        return width, float(round(area / width))
