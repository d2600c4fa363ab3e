"""Labelled rows, and their preparation for a network."""

import csv
from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Floats2, Ints
from lab.core.resources import resource_text
from lab.engines.contract import Input


def iris() -> Input:
    header, *rows = csv.reader(resource_text("data/iris.csv").splitlines())
    classes = list(dict.fromkeys(row[-1] for row in rows))
    arrays = {
        "columns": np.array([f"{name} (cm)" for name in header[:-1]]),
        "classes": np.array(classes),
        "values": np.array([row[:-1] for row in rows], float),
        "labels": np.array([classes.index(row[-1]) for row in rows]),
    }
    return Input("iris", arrays, built_in=True)


@dataclass(frozen=True)
class Dataset:
    columns: list[str]
    classes: list[str]
    values: Floats2
    labels: Ints

    @classmethod
    def of(cls, source: Input) -> "Dataset":
        arrays = source.arrays
        return cls(arrays["columns"].tolist(), arrays["classes"].tolist(), arrays["values"], arrays["labels"])

    def normalise(self, values: Floats2) -> Floats2:
        """Map each column's range in the data set to [-1, 1]; a constant column becomes 0."""
        low, span = self.values.min(axis=0), np.ptp(self.values, axis=0)
        return np.where(span > 0, 2 * (values - low) / np.where(span > 0, span, 1) - 1, 0.0)

    def extent(self, column: int) -> tuple[float, float]:
        """A column's range, with a margin for drawing."""
        values = self.values[:, column]
        margin = 0.06 * (np.ptp(values) or 1.0)
        return values.min() - margin, values.max() + margin

    def plane(self, across: int, up: int, side: int) -> Floats2:
        """A square grid of rows over two columns, top row first.

        The other columns follow their least-squares fit to these two, so the slice passes through the data.
        """
        x, y = np.meshgrid(np.linspace(*self.extent(across), side), np.linspace(*self.extent(up)[::-1], side))
        known = np.column_stack([self.values[:, [across, up]], np.ones(len(self.values))])
        slope_x, slope_y, constant = np.linalg.lstsq(known, self.values)[0]
        rows: Floats2 = x.reshape(-1, 1) * slope_x + y.reshape(-1, 1) * slope_y + constant
        return rows
