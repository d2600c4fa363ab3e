"""Measures of a full-size universe that the screen and the ranker know nothing of."""

import zlib

import numpy as np
from scipy import ndimage

from lab.core.streams import generator


def film(rules, steps, seed, side=200):
    """Each rule's cells, as bytes [row][column][channel], at each of some steps."""
    family = rules[0].family
    grids, genes, frames = family.grids(len(rules), side, side), np.array([rule.numbers for rule in rules]), []
    grids.cells[...] = family.random_cells(grids.cells.shape, generator(seed, 99))
    for step in range(1, max(steps) + 1):
        grids.step(genes)
        if step in steps:
            frames.append(family.to_bytes(grids.cells).transpose(0, 2, 3, 1))
    return list(zip(*frames, strict=True))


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


def contact_sheet(pictures, path, across):
    from PIL import Image

    framed = [np.pad(picture, ((2, 2), (2, 2), (0, 0)), constant_values=30) for picture in pictures]
    framed += [np.zeros_like(framed[0])] * (-len(framed) % across)
    Image.fromarray(np.vstack([np.hstack(framed[at : at + across]) for at in range(0, len(framed), across)])).save(path)
