"""Words as ink: pictures of them from Pillow, and their outlines from HarfBuzz, which also shapes them for Pillow."""

import io
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import regex
import uharfbuzz
from numpy.typing import NDArray
from PIL import ImageDraw, ImageFont, features

from lab.core.errors import LabError

# Words are drawn this many times larger than the pixels in which they are packed.
FINE = 4
_UNJOINED = regex.compile(r"[\p{Latin}\p{Greek}\p{Cyrillic}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Common}]*")


class Word(NamedTuple):
    """`ink` is `FINE` times the size of `mask`, which reaches a little beyond it. `origin` is where its baseline
    starts, in the mask's pixels."""

    text: str
    size: float
    ink: PIL.Image.Image
    mask: NDArray[np.bool_]
    origin: tuple[float, float]


def _pillow_font(font: bytes, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(io.BytesIO(font), size)


def font_name(font: bytes) -> str:
    """Refuses what is no font with outlines."""
    try:
        name = " ".join(filter(None, _pillow_font(font, 41).getname()))
    except OSError:
        name = None
    if name is None or not _shaper(font).face.glyph_count:
        raise LabError("it is not a TrueType or OpenType font with outlines.")
    return name


@lru_cache(maxsize=2)
def _shaper(font: bytes) -> Any:
    return uharfbuzz.Font(uharfbuzz.Face(font))


def _shaped(font: bytes, text: str) -> Any:
    buffer = uharfbuzz.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    uharfbuzz.shape(_shaper(font), buffer)
    return buffer


def covers(font: bytes, text: str) -> bool:
    return all(glyph.codepoint for glyph in _shaped(font, text).glyph_infos)


def _set(face: ImageFont.FreeTypeFont, text: str, size: float) -> Word:
    if not (features.check("raqm") or _UNJOINED.fullmatch(text)):
        raise LabError(f"To shape the letters of {text!r}, Pillow needs the FriBiDi library. Please install it.")
    left, top, right, bottom = face.getbbox(text, anchor="ls")
    # More room at the ends, or two words in a line would read as one.
    across = 1 + round(size / 12)
    width, height = int(right - left) // FINE + 2 * across + 3, int(bottom - top) // FINE + 5
    if max(width, height) > 100 * size:
        raise LabError(f"The font draws {text!r} far larger than a word can be, so it is damaged.")
    ink, origin = PIL.Image.new("L", (width * FINE, height * FINE)), ((across + 1) * FINE - left, 2 * FINE - top)
    ImageDraw.Draw(ink).text(origin, text, 255, face, anchor="ls")
    from scipy.ndimage import maximum_filter  # slow to import

    mask = maximum_filter(np.asarray(ink.reduce(FINE)) > 0, (3, 2 * across + 1))
    return Word(text, size, ink, mask, (origin[0] / FINE, origin[1] / FINE))


@lru_cache(maxsize=4)
def typeset(font: bytes, texts: tuple[str, ...], sizes: tuple[int, ...]) -> list[Word]:
    faces = lru_cache(maxsize=1)(lambda size: _pillow_font(font, size * FINE))
    return [_set(faces(size), text, size) for text, size in zip(texts, sizes, strict=True)]


class _Pen:
    """Writes an SVG path. HarfBuzz calls these names."""

    def __init__(self) -> None:
        self.steps: list[str] = []
        self.x = self.y = 0

    def _add(self, command: str, *points: tuple[float, float]) -> None:
        self.steps.append(command + " ".join(f"{self.x + x:g} {-self.y - y:g}" for x, y in points))

    def moveTo(self, point: tuple[float, float]) -> None:  # noqa: N802
        self._add("M", point)

    def lineTo(self, point: tuple[float, float]) -> None:  # noqa: N802
        self._add("L", point)

    def qCurveTo(self, *points: tuple[float, float]) -> None:  # noqa: N802
        self._add("Q", *points)

    def curveTo(self, *points: tuple[float, float]) -> None:  # noqa: N802
        self._add("C", *points)

    def closePath(self) -> None:  # noqa: N802
        self._add("Z")


def outline(font: bytes, word: Word) -> tuple[str, str]:
    """An SVG path, and the transform that lays it on the word's mask."""
    shaper, buffer, pen, advance = _shaper(font), _shaped(font, word.text), _Pen(), 0
    for glyph, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
        pen.x = advance + place.x_offset
        pen.y = place.y_offset
        advance = advance + place.x_advance
        shaper.draw_glyph_with_pen(glyph.codepoint, pen)
    return "".join(
        pen.steps
    ), f"translate({word.origin[0]:g} {word.origin[1]:g}) scale({word.size / shaper.face.upem:g})"
