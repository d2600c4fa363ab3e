"""A layout of words as pixels, or as SVG."""

import math
from html import escape
from typing import NamedTuple

import numpy as np
import PIL.Image

from lab.core.arrays import Image, Ints2
from lab.core.colours import DARK, LIGHT, Palette
from lab.engines.art.lettering import FINE, Word, outline
from lab.engines.art.settings import CLEAR, CloudSettings
from lab.engines.palettes import RAMPS, along, colours_along, parse_colour, ramp
from lab.engines.viewport import OPAQUE, Bounds, Camera

_MARGIN = 8
# Words must differ from the paper by at least this, on Oklab's scale of lightness from 0 to 1.
_LEGIBLE = 0.33


class Scheme(NamedTuple):
    """Words take the `inks` in turn. A `clear` background is left out of files."""

    inks: tuple[int, ...]
    paper: int
    is_clear: bool = False


def scheme_of(settings: CloudSettings, theme: Palette, usual_paper: int) -> Scheme:
    is_clear = settings.background == CLEAR
    paper = ramp(settings.palette)[0] if settings.palette and not is_clear else usual_paper
    paper = parse_colour(settings.background) if settings.background and not is_clear else paper
    lightness = along((paper, paper), np.zeros(1))[0, 0]
    if not settings.palette:
        theme = theme if paper == usual_paper else DARK if lightness < 0.6 else LIGHT
        return Scheme((*theme.series, theme.violet), paper, is_clear)
    if settings.palette not in RAMPS:  # the user's own colours are used just as they are
        own = ramp(settings.palette)
        return Scheme(tuple(colour for colour in own if colour != paper) or own, paper, is_clear)
    places = np.linspace(0, 1, 41)
    gaps = abs(along(ramp(settings.palette), places)[:, 0] - lightness)
    legible = places[gaps >= min(_LEGIBLE, 0.8 * gaps.max())]
    # Neighbours in size get unlike shades.
    shades = np.quantile(legible, [0.75, 0.25, 1, 0.5, 0], method="nearest")
    return Scheme(tuple(colours_along(ramp(settings.palette), shades)), paper, is_clear)


class Poster:
    """A layout has a row for each word: x, y, and whether it is turned."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self._scale = 0.0
        self._inks: dict[tuple[int, int], PIL.Image.Image] = {}

    def boxes(self, layout: Ints2) -> Ints2:
        """Left, top, width and height."""
        sizes = np.array([word.mask.shape for word in self.words])
        return np.column_stack([layout[:, :2], np.where(layout[:, 2:], sizes, sizes[:, ::-1])])

    def bounds(self, layout: Ints2) -> Bounds:
        boxes = self.boxes(layout)
        low, high = boxes[:, :2].min(axis=0) - _MARGIN, (boxes[:, :2] + boxes[:, 2:]).max(axis=0) + _MARGIN
        return Bounds(*low.tolist(), *(high - low).tolist())

    def _ink(self, index: int, turned: int, scale: float) -> PIL.Image.Image:
        if scale != self._scale:
            self._scale = scale
            self._inks = {}
        if (index, turned) not in self._inks:
            ink = self.words[index].ink
            ink = ink.resize([max(1, round(side * scale / FINE)) for side in ink.size], PIL.Image.Resampling.BILINEAR)
            self._inks[index, turned] = ink.transpose(PIL.Image.Transpose.ROTATE_90) if turned else ink
        return self._inks[index, turned]

    def paint(self, layout: Ints2, camera: Camera, size: tuple[int, int], scheme: Scheme) -> Image:
        # Pillow reads a number's low byte as red, so its bytes come out in the order that an `Image` has.
        sheet = PIL.Image.new("RGBX", size, OPAQUE | scheme.paper)
        corners = np.rint(camera.to_image(layout[:, :2].astype(float))).astype(int).tolist()
        for index, ((x, y), turned) in enumerate(zip(corners, layout[:, 2].tolist(), strict=True)):
            sheet.paste(OPAQUE | scheme.inks[index % len(scheme.inks)], (x, y), self._ink(index, turned, camera.scale))
        return np.frombuffer(sheet.tobytes(), np.uint32).reshape(size[::-1]).copy()

    def full_size(self, layout: Ints2, scheme: Scheme) -> Image:
        left, top, width, height = self.bounds(layout)
        return self.paint(layout, Camera(left, top, FINE), (int(width) * FINE, int(height) * FINE), scheme)

    def cut_out(self, layout: Ints2, scheme: Scheme) -> PIL.Image.Image:
        """At full size, on a clear background."""
        cover = self.full_size(layout, Scheme((0xFFFFFF,), 0)).view(np.uint8)[:, ::4]
        on_black = self.full_size(layout, scheme._replace(paper=0))
        on_black.view(np.uint8)[:, 3::4] = cover
        return PIL.Image.frombytes("RGBA", on_black.shape[::-1], on_black.data, "raw", "BGRa")

    def svg(self, layout: Ints2, font: bytes, scheme: Scheme) -> str:
        """Outlines, so that it looks the same where the font is missing."""
        left, top, width, height = self.bounds(layout)
        size = f'width="{width}" height="{height}"'
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}">',
            *([] if scheme.is_clear else [f'<rect {size} fill="#{scheme.paper:06x}"/>']),
        ]
        for index, (word, (x, y, turned)) in enumerate(zip(self.words, layout.tolist(), strict=True)):
            path, transform = outline(font, word)
            turn = " rotate(-90)" if turned else ""
            place = f"translate({x - left} {y - top + turned * word.mask.shape[1]}){turn} {transform}"
            fill = f"#{scheme.inks[index % len(scheme.inks)]:06x}"
            title = f"<title>{escape(word.text, quote=False)}</title>"
            lines.append(f'<path fill="{fill}" transform="{place}" d="{path}">{title}</path>')
        return "\n".join([*lines, "</svg>\n"])


def steady_scale(scale: float) -> float:
    """Rounded down to steps of 4%, so that words are seldom drawn anew as the cloud shrinks."""
    return 1.04 ** math.floor(math.log(scale, 1.04))
