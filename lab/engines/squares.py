"""What pictures of square cells have in common."""

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Image, Ints
from lab.core.colours import Palette
from lab.engines.viewport import OPAQUE


def blend(colours: list[int], along: NDArray[np.float64]) -> Ints:
    """Points from 0 to 1 on the way through some colours."""
    stops = np.linspace(0, 1, len(colours))
    channels = (np.interp(along, stops, [colour >> shift & 0xFF for colour in colours]) for shift in (16, 8, 0))
    red, green, blue = (channel.round().astype(np.int64) for channel in channels)
    return OPAQUE | red << 16 | green << 8 | blue


def rule_lines(image: Image, rows: Ints, columns: Ints, palette: Palette, *, strong: bool = True) -> None:
    """Lines where the cell changes from one pixel to the next. If `strong`, every tenth stands out."""
    inks = blend([palette.field, palette.line], np.array([0.4, 0.9] if strong else [0.7]))
    for every, ink in zip((1, 10), inks, strict=False):
        for cells, pixels in ((rows, image), (columns, image.T)):
            pixels[1:][(np.diff(cells) != 0) & (cells[1:] % every == 0)] = ink
