"""How palettes colour universes: smooth fields by level and tint, the others by giving the eight keys new colours."""

from functools import lru_cache

import numpy as np

from lab.core.arrays import Image
from lab.engines.palettes import RAMPS, SHIFTS, along, colours_along, packed_colours, ramp

# Each smooth rule is then drawn as its gene for colour says.
OWN_COLOURS = "Their own"
# In the order black, red, green, yellow, blue, purple, cyan, white. Other palettes take theirs from their ramps.
_KEYS = {
    OWN_COLOURS: (0x080A1E, 0xE0426B, 0x0F7C9C, 0xFFC46B, 0x1F2175, 0x8A45D6, 0x5FE0E6, 0xFFF8EE),
    "Soft": (0x14161F, 0xCF4A3C, 0x4C9F68, 0xF2CD5C, 0x24398A, 0x9A4F9E, 0x7FD0DA, 0xF8F3E6),
    "The book's": (0x000000, 0xFF0000, 0x00FF00, 0xFFFF00, 0x0000FF, 0xFF00FF, 0x00FFFF, 0xFFFFFF),
    "Ocean": (0x03101F, 0x0F4C75, 0x1B8A8F, 0xBFE8D2, 0x0A2447, 0xF08A6C, 0x5CC8D7, 0xF4FBF7),
    "Ember": (0x0F0608, 0x8C1C13, 0xD9661F, 0xFFD27A, 0x2E1029, 0x5E2149, 0xF29E4C, 0xFFF6DF),
    "Forest": (0x0E140D, 0x7A4A21, 0x3F7D3A, 0xDCD37A, 0x173028, 0xB5653B, 0x93BF85, 0xF3F0DA),
    "Pastel": (0x3D3A50, 0xF29CA3, 0xA8DCB4, 0xFBEAB0, 0x6F7FC4, 0xB58BD0, 0xB5E6EE, 0xFFFDF8),
    "Night": (0x05050C, 0x2A1245, 0x0B3B3C, 0xFFC857, 0x0D1533, 0xF0479B, 0x3FE0D0, 0xFFFFFF),
    "Ink": (0x111111, 0x555555, 0xA0A0A0, 0xE4E4E4, 0x303030, 0x787878, 0xC4C4C4, 0xFFFFFF),
}
LEVELS = 64
_KEY_PLACES = np.array([0, 2, 4, 6, 1, 3, 5, 7]) / 7
_FIELD_LEVELS = 512
_TINTS = 48
# How far a tint turns the hue either way, in radians.
_HUE_SWING = 0.75
# A hue's chroma times its share of a ramp.
_PLAIN_TO_SEE = 0.008


@lru_cache(maxsize=40)
def field_table(palette: str, scheme: int) -> Image:
    """[tint][level]. A tint turns the hue, though not the background's. `scheme` is the gene for colour."""
    colours = list(RAMPS.values())[scheme] if palette == OWN_COLOURS else ramp(palette)
    places = np.linspace(0, 1, _FIELD_LEVELS)
    lightness, a, b = along(colours, places).T
    turned = (a + 1j * b) * np.exp(1j * _HUE_SWING * np.linspace(-1, 1, _TINTS)[:, None] * np.minimum(4 * places, 1))
    return packed_colours(np.stack(np.broadcast_arrays(lightness, turned.real, turned.imag), axis=-1)) | np.uint32(
        0xFF000000
    )


@lru_cache(maxsize=40)
def hue_count(scheme: int) -> float:
    """Of twelve hues, how many a gene for colour shows. One that is dull or rare counts as part of one."""
    _, a, b = along(list(RAMPS.values())[scheme], np.linspace(0, 1, _FIELD_LEVELS)).T
    amounts, _ = np.histogram(np.arctan2(b, a), 12, (-np.pi, np.pi), weights=np.hypot(a, b) / _FIELD_LEVELS)
    return float(np.minimum(amounts / _PLAIN_TO_SEE, 1).sum())


@lru_cache(maxsize=40)
def key_colours(palette: str) -> tuple[int, ...]:
    return _KEYS.get(palette) or tuple(colours_along(ramp(palette), _KEY_PLACES))


@lru_cache(maxsize=8)
def colour_table(palette: str) -> Image:
    """A colour for each red (the row) and each green and blue, in 64 levels. Empty for the cells' own colours."""
    if palette == "The book's":
        return np.empty((0, 0), np.uint32)
    corners = (np.array(key_colours(palette))[:, None] >> SHIFTS & 255).reshape(2, 2, 2, 3)
    shares = np.linspace((1, 0), (0, 1), LEVELS)
    channels = (
        np.einsum("bgrc,Rr,Gg,Bb->RGBc", corners, shares, shares, shares, optimize=True).round().astype(np.uint32)
    )
    table: Image = 0xFF000000 | channels[..., 0] << 16 | channels[..., 1] << 8 | channels[..., 2]
    return np.ascontiguousarray(table.reshape(LEVELS, -1))
