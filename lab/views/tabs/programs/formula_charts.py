"""A formula's fit, its residuals, and the front that it lies on."""

from typing import Any

import numpy as np

from lab.charts.chart import Axis, Chart, Dots, Line, Mark, diagonal, segments, xy
from lab.core.arrays import Floats
from lab.engines.programs.formula.frames import Fit, FormulaFrame
from lab.engines.programs.formula.front import EXACT
from lab.formats import notations


def chosen_place(frame: FormulaFrame) -> int:
    """On the front. The user's own formula comes after its end."""
    return next((n for n, each in enumerate(frame.front) if each is frame.chosen), len(frame.front))


def _rows(fit: Fit, values: Floats, *, labelled: bool) -> list[Mark]:
    marks: list[Mark] = []
    if fit.errors is not None:
        ends = (np.column_stack([fit.across, values + side * fit.errors]) for side in (-1, 1))
        marks.append(Line(*segments(*ends), "wall", width=1, is_guide=True))
    size = 8 if len(values) < 60 else 4.5
    for rows, ink, label in ((~fit.held_out, "blue", "training rows"), (fit.held_out, "orange", "held-out rows")):
        if rows.any():
            marks.append(Dots(fit.across[rows], values[rows], ink, label if labelled else "", 0.85, size=size))
    return marks


def fit_charts(frame: FormulaFrame, table: str) -> tuple[Chart, Chart]:
    fit = frame.fit
    outcome, first_input = frame.headings
    span, up = map(tuple, fit.spans.tolist())
    across = Axis(f"{outcome}, by the formula" if fit.curve is None else first_input, span)
    guide = diagonal(span) if fit.curve is None else Line(*xy(fit.curve), "accent", "formula", is_guide=True)
    hint = "Click to add a point, right-click to remove one" if frame.is_drawn else table
    reach = 1.2 * max(np.abs(fit.residuals).max(), 1e-6 * frame.variance**0.5)
    if fit.errors is not None:
        reach = max(reach, 1.2 * np.median(fit.errors))
    residuals = [Line(span, (0, 0), "wall", width=1, is_guide=True), *_rows(fit, fit.residuals, labelled=False)]
    return (
        Chart(across, Axis(outcome, up), [*_rows(fit, fit.target, labelled=True), guide], hint=hint),
        Chart(across, Axis("residual", (-reach, reach)), residuals, is_underneath=True),
    )


def front_chart(frame: FormulaFrame) -> Chart:
    """Each formula's key is its place on the front."""
    formulas = [*frame.front, frame.typed] if frame.typed else frame.front
    sizes = np.array([each.size for each in formulas], float)
    errors = np.array([(each.error, each.held_out_error) for each in formulas]) / frame.variance
    training, held_out = errors.clip(EXACT, 100).T
    count = len(frame.front)
    tips = [
        f"{notations.python(each.tidy, 4)[:70]}\n{each.size} nodes; {share:.3g} unexplained"
        for each, share in zip(formulas, training, strict=True)
    ]

    def dots(places: list[int], ink: str, label: str = "", **style: Any) -> Dots:
        return Dots(
            sizes[places], training[places], ink, label, tips=[tips[place] for place in places], keys=places, **style
        )

    marks = [
        Line(sizes[:count].repeat(2)[1:], training[:count].repeat(2)[:-1], "wall", width=1, is_guide=True),
        Dots(sizes, held_out, "orange", "held out" if frame.fit.held_out.any() else "", size=5),
        dots(list(range(count)), "blue", size=8),
        *([dots([count], "pink", "yours", size=10)] if frame.typed else []),
        dots([chosen_place(frame)], "accent", size=11),
        dots([frame.recommended], "accent", "recommended", size=20, hollow=True),
    ]
    across = Axis("nodes", (0, 1.06 * max(sizes.max(), 10)))
    return Chart(across, Axis("share left unexplained", log=True), marks, hint="Click a formula, or use the arrow keys")
