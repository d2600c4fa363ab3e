"""Colour maps, by name or of the user's own colours."""

import re

import numpy as np

from lab.core.arrays import Floats, Floats2, Image
from lab.core.errors import LabError, excerpt

# From the background to the brightest. A smooth rule's gene for colour is a place in this list, so only add to it.
RAMPS = {
    "Abyss": (0x020614, 0x0A2A5E, 0x0F7FA8, 0x4FE3D0, 0xF2FFF4),
    "Ember": (0x0A0308, 0x4A0D2A, 0xC2331F, 0xFCA035, 0xFFF7D1),
    "Orchid": (0x07041A, 0x33146B, 0xA32C9E, 0xFF7FA0, 0xFFF0DC),
    "Aurora": (0x030A14, 0x14305C, 0x14957F, 0x9BE564, 0xFBFFD9),
    "Gold": (0x070910, 0x1D2B45, 0x8A6A3A, 0xEDB94F, 0xFFF9E3),
    "Porcelain": (0xF7F4EC, 0xC2D8E6, 0x5C93C9, 0x1F4596, 0x0B1540),
    "Coral": (0x04141C, 0x0C4A56, 0xD1605A, 0xFFB07C, 0xFFF5E6),
    "Glacier": (0x05060F, 0x232A63, 0x5470D6, 0xA5CDFF, 0xFFFFFF),
    "Forest": (0x060C07, 0x16391F, 0x4C8530, 0xCBD05A, 0xFFFBDD),
    "Rose": (0xFFF6EE, 0xFBCDB8, 0xEE7C82, 0xA32A6B, 0x35103F),
    "Night": (0x05030F, 0x3A0F73, 0x2F6BE0, 0x3FE0D0, 0xFFFFFF),
    "Ink": (0xF6F3EC, 0xC4C1BB, 0x7E7C79, 0x393837, 0x0E0E0E),
    "Soft": (0x14161F, 0x24398A, 0x9A4F9E, 0xF2CD5C, 0xF8F3E6),
    "Ocean": (0x03101F, 0x0F4C75, 0x1B8A8F, 0xBFE8D2, 0xF4FBF7),
    "Pastel": (0x3D3A50, 0x6F7FC4, 0xF29CA3, 0xFBEAB0, 0xFFFDF8),
    "The book's": (0x000000, 0x0000FF, 0xFF0000, 0xFFFF00, 0xFFFFFF),
}
MAX_COLOURS = 16
SHIFTS = np.array([16, 8, 0])
# Ottosson's Oklab, in which equal steps look equal.
_TO_CONES = np.array([[0.412221, 0.536333, 0.051446], [0.211903, 0.680700, 0.107397], [0.088302, 0.281719, 0.629979]])
_TO_LAB = np.array([[0.210454, 0.793618, -0.004072], [1.977998, -2.428592, 0.450594], [0.025904, 0.782772, -0.808676]])


def parse_colour(text: str) -> int:
    from PIL.ImageColor import getrgb

    try:
        red, green, blue = getrgb(f"#{text}" if re.fullmatch(r"[0-9a-fA-F]{6}", text) else text)[:3]
    except ValueError:
        raise LabError(f"{excerpt(text)} is no colour. Write one as #ff8800, or by a name such as navy.") from None
    return min(red, 255) << 16 | min(green, 255) << 8 | min(blue, 255)


def palette_text(text: str) -> str:
    """The usual spelling of a palette's name, or of the user's own colours from the background on."""
    known = {name.casefold(): name for name in RAMPS}
    if text.strip().casefold() in known:
        return known[text.strip().casefold()]
    colours = re.findall(r"[^\s,;-]+", text)
    if not 2 <= len(colours) <= MAX_COLOURS:
        raise LabError(
            f"A palette is one of {', '.join(RAMPS)}, or 2 to {MAX_COLOURS} colours such as 'black #ff8800 white', "
            f"not {excerpt(text)}."
        )
    return " ".join(f"#{parse_colour(colour):06x}" for colour in colours)


def ramp(palette: str) -> tuple[int, ...]:
    return RAMPS.get(palette) or tuple(map(parse_colour, palette.split()))


def along(colours: tuple[int, ...], places: Floats) -> Floats2:
    """In Oklab."""
    light = ((np.array(colours)[:, None] >> SHIFTS & 255) / 255) ** 2.2
    stops = np.cbrt(light @ _TO_CONES.T) @ _TO_LAB.T
    return np.column_stack([np.interp(places, np.linspace(0, 1, len(colours)), part) for part in stops.T])


def packed_colours(lab: Floats2) -> Image:
    light = (lab @ np.linalg.inv(_TO_LAB).T) ** 3 @ np.linalg.inv(_TO_CONES).T
    packed: Image = ((255 * light.clip(0, 1) ** (1 / 2.2)).round().astype(int) << SHIFTS).sum(axis=-1).astype(np.uint32)
    return packed


def colours_along(colours: tuple[int, ...], places: Floats) -> list[int]:
    """At places from 0 to 1 on a ramp."""
    found: list[int] = packed_colours(along(colours, places)).tolist()
    return found
