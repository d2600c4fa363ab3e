"""Where the panes go."""

import math

import numpy as np

from lab.core.arrays import Ints2
from lab.engines.viewport import Viewport

_GAP, _CAPTION = 8, 17


def lay_out(count: int, viewport: Viewport, tallness: int) -> tuple[Ints2, int]:
    """The largest tiles that fit, and the height of their captions, which small ones do without."""
    gap = round(_GAP * viewport.density)
    width, height = viewport.width - gap, viewport.height - gap
    for caption in (round(_CAPTION * viewport.density), 0):
        pitches = [
            min(width // across, (height // math.ceil(count / across) - caption) // tallness)
            for across in range(1, count + 1)
        ]
        pitch = max(pitches)
        if pitch * tallness > 5 * caption:
            break
    columns = pitches.index(pitch) + 1
    gap = min(gap, max(pitch, 0) // 12)
    side = max(pitch - gap, 0)
    down = side * tallness + gap + caption
    row, column = np.divmod(np.arange(count), columns)
    left = (viewport.width - columns * (side + gap) + gap) // 2 + column * (side + gap)
    top = (viewport.height - math.ceil(count / columns) * down + gap) // 2 + row * down
    return np.column_stack([left, top, np.full((count, 2), (side, side * tallness))]), caption
