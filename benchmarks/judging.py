"""Measures of a full-size universe that the screen and the breeder know nothing of."""

import zlib

import numpy as np
from scipy import ndimage

from lab.engines.merge import painting
from lab.engines.merge.painting import Style
from lab.engines.merge.smooth import SmoothFamily
from lab.engines.merge.trials import start_trial

# One palette for every smooth rule, as their colours are a free choice.
PLAIN = Style("Abyss")


def as_rgb(image):
    return image.view(np.uint8).reshape(*image.shape, 4)[..., 2::-1]


def _drawn(rule, grids, pixels, style):
    image = np.empty((pixels, pixels), np.uint32)
    tiles = np.array([[0, 0, pixels, pixels]])
    painting.draw(image, grids, rule.genes[None], tiles, pixels / grids.cells.shape[3], style)
    return as_rgb(image)


def _started(rule, seed):
    """As a pane of the usual size, on a grid that no trial has."""
    side = rule.family.side(200)
    return start_trial([rule], side, side, 1000 + seed)


def pane_picture(rule, seed, pixels, steps=0, style=None):
    grids = _started(rule, seed)
    grids.run(rule.genes[None], steps or rule.family.ripe)
    return _drawn(rule, grids, pixels, style or Style())


def film(rules, steps, seed):
    """Each rule's pane, as bytes [row][column][channel], at each of some steps."""
    films = []
    for rule in rules:
        grids = _started(rule, seed)
        style = PLAIN if isinstance(rule.family, SmoothFamily) else Style("The book's")
        films.append([])
        for more in np.diff(steps, prepend=0).tolist():
            grids.run(rule.genes[None], more)
            films[-1].append(_drawn(rule, grids, 200, style))
    return films


def coarse(picture):
    """64 colours."""
    return (picture >> 6) @ np.array([1, 4, 16], np.uint8)


def packed_size(array):
    return len(zlib.compress(np.ascontiguousarray(array).tobytes(), 6))


def is_formless(picture):
    """Whether it packs nearly as badly as its cells do when shuffled."""
    image = coarse(picture)
    return packed_size(image) > 0.8 * packed_size(np.random.default_rng(0).permutation(image.ravel()))


def verdict(before, last_but_one, last):
    """By compression, at steps 440, 499 and 500. An empty 200 x 200 picture packs into 61 bytes."""
    now = coarse(last)
    if packed_size(now) < 600 or packed_size(now ^ coarse(before)) < 600:
        return "dead"
    if abs((last.mean(axis=(0, 1)) - last_but_one.mean(axis=(0, 1))) @ (0.3, 0.59, 0.11)) > 25:
        return "strobing"
    return "formless" if is_formless(last) else "good"


def verdicts(rules, seed):
    frames = film(rules, (440, 499, 500), seed)
    return [verdict(*each) for each in frames], [each[-1] for each in frames]


def patches(picture):
    """The sizes of the connected patches that differ from the median colour."""
    labels, _ = ndimage.label(abs(picture - np.median(picture, axis=(0, 1))).sum(axis=2) > 150, np.ones((3, 3)))
    return np.bincount(labels.ravel())[1:]


def contact_sheet(pictures, path, across, numbered=False):
    from PIL import Image, ImageDraw

    if numbered:
        pictures = [Image.fromarray(np.ascontiguousarray(picture)) for picture in pictures]
        for number, picture in enumerate(pictures, 1):
            ImageDraw.Draw(picture).text(
                (3, 0), str(number), "white", font_size=18, stroke_width=2, stroke_fill="black"
            )
    framed = [np.pad(picture, ((2, 2), (2, 2), (0, 0)), constant_values=30) for picture in pictures]
    framed += [np.zeros_like(framed[0])] * (-len(framed) % across)
    Image.fromarray(np.vstack([np.hstack(framed[at : at + across]) for at in range(0, len(framed), across)])).save(path)
