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
    hawks: int = setting(0, "Hawks", low=0, high=8, live=True, help="How many hawks hunt by themselves")
    species: str = setting(
        "one",
        "Species",
        choices={"one": "one", "two": "two"},
        help="With two, a bird aligns with and steers towards only its own kind",
    )
    shyness: float = setting(
        30.0,
        "Shyness",
        low=0,
        high=200,
        unit="units",
        live=True,
        shown_if={"species": ("two",)},
        help="A bird turns away from a neighbour of the other species that is this close",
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
    hawk_speed: float = setting(
        1.4, "Hawk's speed", low=0.5, high=4, live=True, folded=True, help="As a multiple of the birds' speed"
    )
    alarm: float = setting(
        80.0,
        "Alarm radius",
        low=0,
        high=500,
        unit="units",
        live=True,
        folded=True,
        help="Birds flee from a hunting hawk that is this close",
    )
    roost: float = setting(
        0.0,
        "Roost",
        low=0,
        high=1,
        live=True,
        folded=True,
        help="How hard a bird at the edge of the sky turns back to its middle",
    )
    shade: bool = setting(
        False, "Shade", live=True, folded=True, help="Draw dark birds on an evening sky, with density as shade"
    )
    density: float = setting(
        1.0, "Density", low=0.1, high=100, folded=True, help="Birds per area; 1 is the book's 100 in 1024 x 768"
    )
    aspect: float = setting(4 / 3, "World shape", low=0.5, high=3, folded=True, help="The world's width over height")
    start: str = setting(
        "scattered",
        "Start",
        choices={"scattered": "scattered", "point": "on one point", "cloud": "in one cloud"},
        folded=True,
        help="Where the birds begin; their headings are random",
    )

    @property
    def world(self) -> tuple[float, float]:
        area = _BOOK_AREA * max(1, self.boids / _BOOK_BIRDS) / self.density
        width = float(round(math.sqrt(area * self.aspect)))
        return width, float(round(area / width))
