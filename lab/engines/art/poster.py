"""A layout of words as pixels, or as SVG."""

import math
from xml.sax.saxutils import escape

import numpy as np
import PIL.Image

from lab.core.arrays import Image, Ints2
from lab.core.colours import LIGHT, Palette
from lab.engines.art.lettering import FINE, Word, outline
from lab.engines.viewport import OPAQUE, Bounds, Camera

_MARGIN = 8


def _colour(index: int, palette: Palette) -> int:
    inks = (*palette.series, palette.violet)
    return inks[index % len(inks)]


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

    def paint(self, layout: Ints2, camera: Camera, size: tuple[int, int], palette: Palette, paper: int) -> Image:
        # Pillow reads a number's low byte as red, so its bytes come out in the order that an `Image` has.
        sheet = PIL.Image.new("RGBX", size, OPAQUE | paper)
        corners = np.rint(camera.to_image(layout[:, :2].astype(float))).astype(int).tolist()
        for index, ((x, y), turned) in enumerate(zip(corners, layout[:, 2].tolist(), strict=True)):
            sheet.paste(OPAQUE | _colour(index, palette), (x, y), self._ink(index, turned, camera.scale))
        return np.frombuffer(sheet.tobytes(), np.uint32).reshape(size[::-1]).copy()

    def full_size(self, layout: Ints2) -> Image:
        left, top, width, height = self.bounds(layout)
        return self.paint(layout, Camera(left, top, FINE), (int(width) * FINE, int(height) * FINE), LIGHT, 0xFFFFFF)

    def svg(self, layout: Ints2, font: bytes) -> str:
        """Outlines, so that it looks the same where the font is missing."""
        left, top, width, height = self.bounds(layout)
        size = f'width="{width}" height="{height}"'
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}">',
            f'<rect {size} fill="#fff"/>',
        ]
        for index, (word, (x, y, turned)) in enumerate(zip(self.words, layout.tolist(), strict=True)):
            path, transform = outline(font, word)
            turn = " rotate(-90)" if turned else ""
            place = f"translate({x - left} {y - top + turned * word.mask.shape[1]}){turn} {transform}"
            fill, title = f"#{_colour(index, LIGHT):06x}", f"<title>{escape(word.text)}</title>"
            lines.append(f'<path fill="{fill}" transform="{place}" d="{path}">{title}</path>')
        return "\n".join([*lines, "</svg>\n"])


def steady_scale(scale: float) -> float:
    """Rounded down to steps of 4%, so that words are seldom drawn anew as the cloud shrinks."""
    return 1.04 ** math.floor(math.log(scale, 1.04))
