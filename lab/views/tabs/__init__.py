"""One view per engine. Each is imported when its tab is first shown."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lab.views.widgets.canvas import Canvas


@dataclass(frozen=True)
class View:
    """`suffixes` are the files that it opens. A view that is not `standing` gets a tab only when asked for.

    Views with one title share a tab, within which each is a `part`.
    """

    title: str
    canvas: str
    files: str = ""
    suffixes: tuple[str, ...] = ()
    standing: bool = True
    takes_text: bool = False
    part: str = ""

    @property
    def reads_tables(self) -> bool:
        return ".csv" in self.suffixes

    @property
    def full_title(self) -> str:
        return f"{self.title}: {self.part}" if self.part else self.title


# The one tab that is no engine's.
COMPARE = "compare"
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".dat", ".data", ".tab")
_POINTS = (".gpx", ".kml", ".kmz", ".geojson", ".json")
_DNA = (".dna", ".txt")
_TEXTS = (".txt", ".md", ".ttf", ".otf", ".ttc")
_PHOTOS = (".jpg", ".jpeg", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff", ".heic")
VIEWS = {
    "flock": View("Flocking", "lab.views.tabs.flock:FlockCanvas"),
    "foraging": View("Ants", "lab.views.tabs.foraging:ForagingCanvas"),
    "tsp": View(
        "TSP",
        "lab.views.tabs.tsp.canvas:RouteCanvas",
        "Maps and tours",
        (".tsp", ".atsp", ".tour", *_POINTS, *_TABLES),
    ),
    "life": View(
        "Game of Life",
        "lab.views.tabs.life.canvas:LifeCanvas",
        "Life patterns",
        (".rle", ".cells", ".lif", ".life", ".mc", ".gz"),
        takes_text=True,
    ),
    "elementary": View("Elementary CA", "lab.views.tabs.elementary.canvas:ElementaryCanvas"),
    "multiverse": View(
        "Multiverse",
        "lab.views.tabs.merge.multiverse:MultiverseCanvas",
        "Rules",
        (".txt", ".rule", ".bin"),
        takes_text=True,
    ),
    "plant": View("Plant box", "lab.views.tabs.plant.single:PlantCanvas", "DNA", _DNA, takes_text=True, part="Grow"),
    "garden": View("Plant box", "lab.views.tabs.plant.garden:GardenCanvas", takes_text=True, part="Evolve"),
    "nursery": View("Plant box", "lab.views.tabs.plant.nursery:NurseryCanvas", takes_text=True, part="Breed"),
    "formula": View(
        "Programs",
        "lab.views.tabs.programs.formula:FormulaCanvas",
        "Tables",
        _TABLES,
        takes_text=True,
        part="Formulas",
    ),
    "trail": View("Programs", "lab.views.tabs.programs.trail:TrailCanvas", takes_text=True, part="Santa Fe ant"),
    "trading": View("Programs", "lab.views.tabs.programs.trading:TradingCanvas", "Prices", _TABLES, part="Trading"),
    "cloud": View(
        "Art", "lab.views.tabs.art.cloud:CloudCanvas", "Texts and fonts", _TEXTS, takes_text=True, part="Tag cloud"
    ),
    "mosaic": View("Art", "lab.views.tabs.art.mosaic:MosaicCanvas", "Photographs", _PHOTOS, part="Mosaic"),
    "train": View(
        "Training",
        "lab.views.tabs.train.network:TrainCanvas",
        "Tables",
        (*_TABLES, ".model"),
        takes_text=True,
        part="Network",
    ),
    "optimize": View("Training", "lab.views.tabs.train.landscape:LandscapeCanvas", part="Landscapes"),
    "lesson": View("Training", "lab.views.tabs.train.lessons:LessonCanvas", part="Lessons"),
    "universe": View(
        "Universe",
        "lab.views.tabs.merge.universe:UniverseCanvas",
        "Start grids",
        (".npy",),
        standing=False,
        takes_text=True,
    ),
    "rules": View("Hands off", "lab.views.tabs.merge.evolution:EvolutionCanvas", standing=False),
}


def title_of(page: str) -> str:
    return "Compare" if page == COMPARE else VIEWS[page].title


def siblings(page: str) -> list[str]:
    """The pages in its tab, itself among them."""
    return [other for other in (*VIEWS, COMPARE) if title_of(other) == title_of(page)]


def make_canvas(engine: str) -> "Canvas[Any]":
    canvas: Canvas[Any] = resolve_name(VIEWS[engine].canvas)()
    return canvas
