"""Decision regions."""

import numpy as np

from lab.core.arrays import Floats2, Image, Ints
from lab.core.colours import Palette
from lab.core.machine.kernels import kernel
from lab.engines.raster import mix


@kernel
def _shade(outputs: Floats2, colours: Ints, field: int, image: Image) -> None:
    pixels = image.reshape(-1)
    for pixel in range(len(pixels)):
        winner, highest, second = 0, -np.inf, -np.inf
        for output in range(len(outputs)):
            value = outputs[output, pixel]
            winner = output if value > highest else winner
            highest, second = max(highest, value), max(second, min(highest, value))
        lead = highest - second if highest > second else 0.0
        # A steep ramp draws a soft seam at the border; a gentle one shows confidence.
        strength = 36 * min(lead * 40, 1.0) + 60 * min(lead, 1.0)
        pixels[pixel] = mix(field, colours[winner % len(colours)], int(strength))


def regions(outputs: Floats2, side: int, palette: Palette) -> Image:
    """Each point in the colour of the winning output, stronger where it leads by more."""
    image = np.empty((side, side), np.uint32)
    _shade(np.ascontiguousarray(outputs), np.array(palette.classes), palette.field, image)
    return image
