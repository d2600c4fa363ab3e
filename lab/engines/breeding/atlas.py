"""A map of living genomes, made beforehand by `scripts/make_atlas.py`."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints, Ints2


class Axis(NamedTuple):
    """A column of the looks that a user can ask for less or more of, in these words."""

    column: int
    less: str
    more: str
    # How far a nudge asks to go, in the atlas's standard deviations.
    stride: float = 0.8


@dataclass(frozen=True)
class Atlas:
    """Genomes as text, each with its looks and its quality from 0 to 1.

    Looks times `weights` are places, of which two at random lie about 1 apart. Two lives of one genome lie about
    `spread` apart.
    """

    texts: list[str]
    looks: Floats2
    quality: Floats
    weights: Floats
    spread: float

    @cached_property
    def places(self) -> Floats2:
        return self.looks * self.weights

    @cached_property
    def rows(self) -> dict[str, int]:
        return {text: row for row, text in enumerate(self.texts)}

    def nearest(self, row: int, count: int) -> Ints:
        rows: Ints = distances(self.places[row, None], self.places)[0].argsort(kind="stable")[:count]
        return rows

    def chart(self, rows: Ints, across: Axis, up: Axis, columns: int, lines: int, wanted: int = -1) -> Ints2:
        """A map, from the top, whose squares share these rows equally. Each shows its best, or the one `wanted`."""
        chart = np.full((lines, columns), -1)
        for column, strip in enumerate(np.array_split(rows[self.looks[rows, across.column].argsort()], columns)):
            for line, square in enumerate(np.array_split(strip[self.looks[strip, up.column].argsort()], lines)):
                if len(square):
                    chart[-1 - line, column] = wanted if wanted in square else square[self.quality[square].argmax()]
        return chart

    def write(self, path: Path) -> None:
        """A byte is enough for a look."""
        low = self.looks.min(axis=0)
        step = np.maximum(np.ptp(self.looks, axis=0), 1e-9) / 255
        np.savez_compressed(
            path,
            texts=np.frombuffer("\n".join(self.texts).encode(), np.uint8),
            levels=((self.looks - low) / step).round().astype(np.uint8).T.copy(),
            low=low,
            step=step,
            quality=(255 * self.quality).round().astype(np.uint8),
            weights=self.weights,
            spread=self.spread,
        )


@cache
def shipped_atlas(name: str) -> Atlas:
    with files("lab_resources").joinpath(f"data/atlas-{name}.npz").open("rb") as file, np.load(file) as stored:
        looks = stored["low"] + stored["step"] * stored["levels"].T
        texts = stored["texts"].tobytes().decode().splitlines()
        return Atlas(texts, looks, stored["quality"] / 255, stored["weights"], float(stored["spread"]))


def distances(these: Floats2, those: Floats2) -> Floats2:
    squares = (these**2).sum(axis=1)[:, None] + (those**2).sum(axis=1) - 2 * these @ those.T
    lengths: Floats2 = np.sqrt(np.maximum(squares, 0))
    return lengths
