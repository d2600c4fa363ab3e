"""Display palettes. Each gives the eight key colours new ones and blends between them; cells are not affected."""

from functools import cache

import numpy as np

from lab.core.arrays import Image

# In the order black, red, green, yellow, blue, purple, cyan, white.
PALETTES = {
    "Soft": (0x14161F, 0xCF4A3C, 0x4C9F68, 0xF2CD5C, 0x24398A, 0x9A4F9E, 0x7FD0DA, 0xF8F3E6),
    "The book's": (),
    "Ocean": (0x03101F, 0x0F4C75, 0x1B8A8F, 0xBFE8D2, 0x0A2447, 0xF08A6C, 0x5CC8D7, 0xF4FBF7),
    "Ember": (0x0F0608, 0x8C1C13, 0xD9661F, 0xFFD27A, 0x2E1029, 0x5E2149, 0xF29E4C, 0xFFF6DF),
    "Forest": (0x0E140D, 0x7A4A21, 0x3F7D3A, 0xDCD37A, 0x173028, 0xB5653B, 0x93BF85, 0xF3F0DA),
    "Pastel": (0x3D3A50, 0xF29CA3, 0xA8DCB4, 0xFBEAB0, 0x6F7FC4, 0xB58BD0, 0xB5E6EE, 0xFFFDF8),
    "Night": (0x05050C, 0x2A1245, 0x0B3B3C, 0xFFC857, 0x0D1533, 0xF0479B, 0x3FE0D0, 0xFFFFFF),
    "Ink": (0x111111, 0x555555, 0xA0A0A0, 0xE4E4E4, 0x303030, 0x787878, 0xC4C4C4, 0xFFFFFF),
}
USUAL_PALETTE = next(iter(PALETTES))
LEVELS = 64


@cache
def colour_table(name: str) -> Image:
    """A colour for each red (the row) and each green and blue, in 64 levels. Empty for the cells' own colours."""
    if not PALETTES[name]:
        return np.empty((0, 0), np.uint32)
    corners = (np.array(PALETTES[name])[:, None] >> np.array([16, 8, 0]) & 255).reshape(2, 2, 2, 3)
    ramp = np.linspace((1, 0), (0, 1), LEVELS)
    channels = np.einsum("bgrc,Rr,Gg,Bb->RGBc", corners, ramp, ramp, ramp, optimize=True).round().astype(np.uint32)
    table: Image = 0xFF000000 | channels[..., 0] << 16 | channels[..., 1] << 8 | channels[..., 2]
    return np.ascontiguousarray(table.reshape(LEVELS, -1))


def key_colour(name: str, key: int) -> int:
    own = 0xFF0000 * (key & 1) | 0xFF00 * (key >> 1 & 1) | 0xFF * (key >> 2)
    return PALETTES[name][key] if PALETTES[name] else own
