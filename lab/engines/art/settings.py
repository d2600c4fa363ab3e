from pydantic import field_validator

from lab.core.settings import Settings, setting
from lab.engines.palettes import palette_text, parse_colour
from lab.search.generations import Breeding
from lab.search.random_search import random_search_setting
from lab.search.selection import Mating, Selection

_TILES, _CIRCLES = {"medium": ("tiles",)}, {"medium": ("circles",)}
CLEAR = "none"
_ROUNDS, _ELITES = 5, 3


def breeding(crossover: float) -> Breeding:
    """The book's tournaments and elites."""
    return Breeding(Selection(0, _ROUNDS, 0.0, 0.0, False), Mating(crossover), _ELITES)


class CloudSettings(Settings):
    words: int = setting(100, "Words", low=1, high=400, help="How many of the most frequent words are shown")
    skip: str = setting("", "Leave out", help="Words to leave out, with spaces or commas between them")
    turns: bool = setting(True, "Turn words", help="Words may stand on end")
    palette: str = setting(
        "", "Palette", live=True, folded=True, help="A palette's name, such as Ember, or colours such as 'navy #ff8800'"
    )
    background: str = setting(
        "",
        "Background",
        live=True,
        folded=True,
        help="A colour, or none for a clear one; by default the palette's first",
    )
    capitals: bool = setting(True, "Capitals", folded=True, help='Words keep their usual capitals, as "DNA" does')
    repair: bool = setting(
        True, "Repair", live=True, help="In each child, a word that hits a larger one moves to a free place"
    )
    common: bool = setting(False, "Common words", folded=True, help='Also show words such as "the" and "and"')
    largest: int = setting(72, "Largest", low=20, high=120, unit="pixels", folded=True, help="The top word's size")
    smallest: int = setting(12, "Smallest", low=6, high=20, unit="pixels", folded=True, help="The rarest word's size")
    shapes: str = setting(
        "glyphs",
        "Shapes",
        choices={"glyphs": "The letters", "boxes": "Boxes"},
        folded=True,
        help="What must not overlap. With letters, small words nest in large ones",
    )
    population: int = setting(40, "Population", low=4, high=500, folded=True, help="Layouts in each generation")
    crossover: float = setting(
        0.2, "Crossover", low=0, high=1, live=True, folded=True, help="The chance of a splice, not a mutation"
    )
    penalty: float = setting(
        100.0,
        "Overlap costs",
        low=1,
        high=10_000,
        live=True,
        shown_if={"repair": (False,)},
        help="How many white pixels are as bad as one that overlaps",
    )
    gather: float = setting(
        8.0, "Gather", low=0, high=30, live=True, folded=True, help="The cost of ink far from the middle; 0 in the book"
    )
    blind: bool = random_search_setting()

    @field_validator("palette")
    @classmethod
    def _read_palette(cls, text: str) -> str:
        return palette_text(text) if text.strip() else ""

    @field_validator("background")
    @classmethod
    def _read_background(cls, text: str) -> str:
        text = text.strip().lower()
        return CLEAR if text in (CLEAR, "clear", "transparent") else text and f"#{parse_colour(text):06x}"


class MosaicSettings(Settings):
    medium: str = setting(
        "tiles", "Made of", choices={"tiles": "Tiles", "circles": "Circles"}, help="What the picture is made of"
    )
    grid: int = setting(48, "Cells", low=2, high=64, shown_if=_TILES, help="Tiles along the picture's longer side")
    guided: bool = setting(
        True,
        "Cell by cell",
        live=True,
        shown_if=_TILES,
        help="Children keep the better tile in each cell. Off, they are spliced or change one cell, as in the book",
    )
    population: int = setting(
        40, "Population", low=4, high=500, folded=True, shown_if=_TILES, help="Mosaics in each generation"
    )
    crossover: float = setting(
        0.6,
        "Crossover",
        low=0,
        high=1,
        live=True,
        folded=True,
        shown_if=_TILES,
        help="The chance of crossing parents, not mutating one",
    )
    detail: int = setting(
        8,
        "Detail",
        low=1,
        high=32,
        unit="pixels",
        folded=True,
        shown_if=_TILES,
        help="The side at which a tile is compared with its cell",
    )
    circles: int = setting(900, "Circles", low=10, high=3000, shown_if=_CIRCLES, help="How many are drawn, in order")
    colours: int = setting(
        32, "Colours", low=2, high=256, shown_if=_CIRCLES, help="The size of the palette, taken from the picture"
    )
    opacity: float = setting(
        0.7, "Opacity", low=0.1, high=1, shown_if=_CIRCLES, help="How much a circle hides what is under it"
    )
    reach: float = setting(
        0.3, "Mutation", low=0.01, high=2, live=True, shown_if=_CIRCLES, help="How far a circle moves, in radii"
    )
    blind: bool = random_search_setting()
