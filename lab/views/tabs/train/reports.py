"""The pages of bars: folds, numbers of units, and the Titanic's passengers."""

import math

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from lab.engines.train.picture import TrainFrame
from lab.views.tabs.train.fit import grade_text
from lab.views.tabs.train.grades import draw_headline
from lab.views.theme import theme
from lab.views.widgets.figures import CENTRED, Bar, draw_bars, write


def _columns(area: QRectF, count: int) -> list[QRectF]:
    width = (area.width() - 12) / count
    return [QRectF(16 + index * width, area.top() + 8, width - 20, area.height() - 14) for index in range(count)]


def _fold_boxes(area: QRectF, line: float, scores: int, grades: int) -> tuple[QRectF | None, QRectF]:
    """For so many bars of each kind. A narrow page stacks them, or has only the grades if both would be unreadable."""
    if area.width() > 50 * line:
        left, right = _columns(area, 2)
        return left, right
    (whole,), titles = _columns(area, 1), line + 12
    row = (whole.height() - 2 * titles) / (scores + grades)
    if row < 0.9 * line:
        return None, whole
    split = titles + row * scores
    return whole.adjusted(0, 0, 0, split - whole.height() - 4), whole.adjusted(0, split, 0, 0)


def _score_bar(label: str, score: float, most: float, ink: int) -> Bar:
    return Bar(label, score / most, ink, "" if math.isnan(score) else f"{score:#.3g}")


def _most(scores: list[float]) -> float:
    return max((score for score in scores if math.isfinite(score)), default=0.0) or 1.0


def draw_folds(painter: QPainter, area: QRectF, frame: TrainFrame) -> None:
    palette, folds = theme.palette, frame.folds
    area = draw_headline(painter, area, frame.report.headline if frame.report else "Training the folds…")
    most, scores, grades = _most([score for fold in folds for score in (fold.training, fold.stopping)]), [], []
    for number, fold in enumerate(folds, 1):
        ink = palette.classes[(number - 1) % len(palette.classes)]
        scores.append(_score_bar(f"Fold {number}, training", fold.training, most, palette.wall))
        scores += [_score_bar("validation", fold.stopping, most, ink)] * (frame.graded_on == "validation rows")
        waiting = f"training, step {fold.steps:,}"
        grades.append(
            Bar(
                f"Fold {number}",
                fold.grade,
                ink,
                waiting if math.isnan(fold.grade) else grade_text(frame.sample, fold.grade),
            )
        )
    mean, spread = np.mean([fold.grade for fold in folds]), np.std([fold.grade for fold in folds], ddof=1)
    both = f"{mean:.1%} ± {spread:.1%}" if frame.sample.classes else f"R² {mean:.3f} ± {spread:.3f}"
    grades.append(Bar("Mean", float(mean), palette.accent, "when all have ended" if math.isnan(mean) else both))
    grades += [
        Bar(f"Guess: {name}", grade, palette.wall, grade_text(frame.sample, grade))
        for name, grade in frame.baselines.items()
    ]
    for_scores, for_grades = _fold_boxes(area, painter.fontMetrics().height(), len(scores), len(grades))
    if for_scores:
        draw_bars(painter, for_scores, "Scores while training (lower is better)", scores)
    title = (
        "Optimistic: graded on the rows that stopped it"
        if frame.is_optimistic
        else "Graded once, on rows that it never saw"
    )
    draw_bars(painter, for_grades, title, grades)


def draw_sizes(painter: QPainter, area: QRectF, frame: TrainFrame) -> None:
    palette, most = theme.palette, _most(frame.sizes[:, 1:].ravel().tolist())
    if not len(frame.sizes):
        write(painter, area, "Take a step first.", palette.faint, CENTRED)
    second = "Score on the validation rows" if frame.graded_on == "validation rows" else "Score expected on new rows"
    kept = next(iter(frame.verdicts.values())).units
    for box, title, column in zip(_columns(area, 2), ("Score on the training rows", second), (1, 2), strict=True):
        bars = [
            _score_bar(
                f"{'kept: ' * (row[0] == kept)}{row[0]:.0f} unit{'s' * (row[0] > 1)}",
                row[column],
                most,
                palette.accent if row[0] == kept else palette.wall,
            )
            for row in np.where(np.isfinite(frame.sizes), frame.sizes, np.nan).tolist()
        ]
        draw_bars(painter, box, title, bars)


def draw_passengers(painter: QPainter, area: QRectF, frame: TrainFrame) -> None:
    palette, (*boxes, last) = theme.palette, _columns(area, 4)
    boxes += [last.adjusted(0, 0, 0, -last.height() / 2), last.adjusted(0, last.height() / 2, 0, 0)]
    for box, ink, (title, unit, rows) in zip(boxes, palette.classes, frame.passengers, strict=False):
        most = 1.0 if unit else _most([value for _, value, _ in rows])
        bars = [
            Bar(label, value / most, ink, f"{value:.0%} of {count}" if unit else f"{value:.{int(count > 0)}f}")
            for label, value, count in rows
        ]
        draw_bars(painter, box, title, bars)
