"""The pages of bars: folds, numbers of units, and the Titanic's passengers."""

import math

import numpy as np
from PySide6.QtCore import QRectF

from lab.charts.chart import Bar, bar_chart, notice
from lab.engines.train.frames import TrainFrame
from lab.views.graphs.chart_view import Placed, in_a_row
from lab.views.tabs.inks import class_ink
from lab.views.tabs.train.fit import grade_text

_ROOM_FOR_TWO = 700


def _score_bar(name: str, score: float, ink: str) -> Bar:
    return Bar(name, score, ink, f"{score:#.3g}" if math.isfinite(score) else "")


def folds_page(frame: TrainFrame, area: QRectF) -> list[Placed]:
    """A narrow page has only the grades."""
    scores, grades = [], []
    for number, fold in enumerate(frame.folds, 1):
        scores.append(_score_bar(f"Fold {number}, training", fold.training, "wall"))
        if frame.graded_on == "validation rows":
            scores.append(_score_bar("validation", fold.stopping, class_ink(number - 1)))
        text = f"training, step {fold.steps:,}" if math.isnan(fold.grade) else grade_text(frame.sample, fold.grade)
        grades.append(Bar(f"Fold {number}", fold.grade, class_ink(number - 1), text))
    mean, spread = np.mean([bar.value for bar in grades]), np.std([bar.value for bar in grades], ddof=1)
    both = f"{mean:.1%} ± {spread:.1%}" if frame.sample.classes else f"R² {mean:.3f} ± {spread:.3f}"
    grades.append(Bar("Mean of folds", float(mean), "accent", "when all have ended" if math.isnan(mean) else both))
    for name, grade in frame.baselines.items():
        # A longer name loses its middle in a narrow chart, and "only women survive" would then say "men".
        grades.append(Bar(name.capitalize(), grade, "wall", f"{grade_text(frame.sample, grade)}, a guess"))
    title = "Graded once, on rows that it never saw"
    if frame.is_optimistic:
        title = "Optimistic: graded on the rows that stopped it"
    charts = [bar_chart("Scores while training (lower is better)", scores), bar_chart(title, grades, most=1)]
    return in_a_row(charts if area.width() > _ROOM_FOR_TWO else charts[1:], area)


def sizes_page(frame: TrainFrame, area: QRectF) -> list[Placed]:
    if not len(frame.sizes):
        return [(notice("Take a step first."), area)]
    most = frame.sizes[:, 1:].max(where=np.isfinite(frame.sizes[:, 1:]), initial=0)
    second = "Score on the validation rows" if frame.graded_on == "validation rows" else "Score expected on new rows"
    kept = next(iter(frame.verdicts.values())).units

    def bar(units: float, score: float) -> Bar:
        name = "1 unit" if units == 1 else f"{units:.0f} units"
        return _score_bar(f"kept: {name}", score, "accent") if units == kept else _score_bar(name, score, "wall")

    titles = enumerate(("Score on the training rows", second), 1)
    return in_a_row(
        [bar_chart(title, [bar(row[0], row[column]) for row in frame.sizes], most=most) for column, title in titles],
        area,
    )


def passengers_page(frame: TrainFrame, area: QRectF) -> list[Placed]:
    charts = []
    for number, (title, unit, rows) in enumerate(frame.passengers):
        bars = [
            Bar(name, value, class_ink(number), f"{value:.0%} of {count}" if unit else f"{value:.{int(count > 0)}f}")
            for name, value, count in rows
        ]
        charts.append(bar_chart(title, bars, most=1.0 if unit else 0.0))
    half = area.height() / 2
    return in_a_row(charts[:3], area.adjusted(0, 0, 0, -half)) + in_a_row(charts[3:], area.adjusted(0, half, 0, 0))
