"""Which law is recommended, which others fit as well, and how far it can be trusted."""

import math
from dataclasses import dataclass, field

import numpy as np

from lab.core.arrays import Floats
from lab.core.streams import generator
from lab.engines.programs.formula.answer.formula import Formula, Statement
from lab.engines.programs.formula.answer.reading import LawReader
from lab.engines.programs.formula.answer.strays import Strays, strays_of
from lab.engines.programs.formula.data import Data
from lab.engines.programs.formula.laws import tables
from lab.engines.programs.formula.laws.breeding import COST, ERROR, LENGTH
from lab.engines.programs.formula.laws.search import Island
from lab.engines.programs.formula.units import converting_nodes
from lab.formats.formulas import Node

# The hall's laws are read in full if they are among so many, and within so many nats, of its best.
_CONTENDERS, _REACH = 8, 15.0
# The front shows so many laws that are simpler than the best, and so many that are dearer.
_SIMPLER, _DEARER = 7, 4
# A rival is at most so many nats behind, which is odds of 30 to 1; or of 150, if it is no freer and fits as well.
_RIVALS, _RIVALRY, _EQUAL_RIVALRY = 3, 3.4, 5.0
# Or so many, if it fits as well with a straight line in place of a term.
_LINE_RIVALRY = 10.0
_TRIAL_POINTS, _APART, _FAR_APART = 500, 2.0, 6.0
# Beyond these a shape is no longer simple, a fit explains little, or its residuals are no chance.
_SIMPLE, _SIMPLE_CONSTANTS, _LEAST_EXPLAINED, _PATTERN = 22, 6, 0.8, 4.0
_LEAST_SPARE_ROWS = 4
# The share of the variance that a formula may leave, and still be more than a hint.
_LITTLE_LEFT = 0.5


@dataclass(frozen=True, eq=False)
class Rival:
    """`odds` are against it. It parts from the recommended law at `point`, by `gap` standard deviations."""

    formula: Formula
    odds: float
    point: dict[str, float]
    gap: float


@dataclass(frozen=True, eq=False)
class Standing:
    """The `front` rises in size. `confidence` is law, rivals, curve or constant, and `verdict` says that in words."""

    front: list[Formula]
    recommended: int
    rivals: list[Rival] = field(default_factory=list)
    confidence: str = ""
    verdict: str = ""
    contenders: list[Formula] = field(default_factory=list)
    strays: Strays | None = None

    @property
    def best(self) -> Formula:
        return self.front[self.recommended]


def stated(formula: Formula) -> Statement:
    assert formula.statement
    return formula.statement


def _trial_points(data: Data) -> tuple[dict[str, Floats], Floats]:
    """Settings that could be measured next, up to half as far again as the data reaches; and how far out each lies."""
    rng = generator(0)
    points = data.values(rng.choice(data.graded, _TRIAL_POINTS))
    beyond = np.zeros(_TRIAL_POINTS)
    for variable, column in zip(data.variables, data.columns[:, data.graded], strict=True):
        low, high = column.min(), column.max()
        if variable.level is not None or low == high:
            continue
        shares = rng.uniform(-0.5, 1.5, _TRIAL_POINTS)
        drawn = low + shares * (high - low)
        if low > 0:
            drawn = np.where(shares < 0, low * (low / high) ** (-shares / 3), drawn)
        is_moved = (rng.random(_TRIAL_POINTS) < 2 / len(data.names)) & ((drawn >= 0) | (low < 0))
        place = 10.0 ** np.floor(np.log10(np.minimum(np.abs(drawn), high - low).clip(1e-300)) - 1)
        points[variable.name] = np.where(is_moved, np.rint(drawn / place) * place, points[variable.name])
        beyond += is_moved * (np.abs(shares - 0.5) - 0.5).clip(0)
    return points, beyond


def _gaps(one: Statement, other: Statement, points: dict[str, Floats]) -> Floats:
    """In standard deviations of a measurement."""
    own, theirs = one.answers(points), other.answers(points)
    with np.errstate(all="ignore"):
        least = math.sqrt(one.fitter.noise.floor / max(one.variance, 1e-300))
        scatter = one.scatter(np.maximum(np.abs(own), np.abs(theirs))) * max(least, 1.0)
        return np.nan_to_num(np.abs(own - theirs) / (scatter + 1e-6 * np.abs(own)), posinf=0)


def is_same_law(one: Formula, other: Formula, data: Data) -> bool:
    return bool(np.quantile(_gaps(stated(one), stated(other), _trial_points(data)[0]), 0.98) < 0.3 * _APART)


def _reach(best: Formula, other: Formula, lines: list[Formula]) -> float:
    own, theirs = (len(stated(each).constants) + len(stated(each).snapped) for each in (best, other))
    fits_as_well = other.shares[0] < best.shares[0] * (1 + 2 / len(stated(best).fitter.rows))
    if fits_as_well and any(other is each for each in lines):
        # Rows that show no bend cannot vouch for one, however few constants it takes.
        return _LINE_RIVALRY
    return _EQUAL_RIVALRY if theirs <= own and fits_as_well else _RIVALRY


def _rivals(best: Formula, contenders: list[Formula], lines: list[Formula], data: Data) -> list[Rival]:
    """One that could never be told from the best, or from another rival, is only another way to write that."""
    points, beyond = _trial_points(data)
    rivals: list[Rival] = []
    # The straight lines go first, so that odder shapes cannot crowd them out.
    for formula in [*lines, *contenders]:
        behind = stated(formula).length - stated(best).length
        if formula is best or not behind < _reach(best, formula, lines) or len(rivals) == _RIVALS:
            continue
        gaps = _gaps(stated(best), stated(formula), points)
        is_new = all(_gaps(stated(each.formula), stated(formula), points).max() > _APART / 2 for each in rivals)
        if gaps.max() > _APART and is_new:
            is_telling = gaps >= min(0.9 * gaps.max(), _FAR_APART)
            at = int(np.where(is_telling, beyond - 1e-6 * np.log1p(gaps), np.inf).argmin())
            used = {node.symbol for each in (best, formula) for node in each.tidy.walk()}
            point = {name: float(f"{points[name][at]:.12g}") for name in data.names if name in used}
            rivals.append(Rival(formula, math.exp(behind), point, float(gaps[at])))
    return sorted(rivals, key=lambda rival: rival.odds)


def _has_pattern(statement: Statement, data: Data) -> bool:
    """Whether neighbouring rows miss on the same side more often than chance allows."""
    fitter = statement.fitter
    answers = statement.answers(fitter.values)
    residuals = fitter.residuals(answers)
    for key in (answers, *data.columns[:20, fitter.rows]):
        ordered = residuals[np.argsort(key, kind="stable")]
        correlation = ordered[1:] @ ordered[:-1] / (residuals @ residuals + 1e-300)
        if correlation > max(_PATTERN / math.sqrt(len(residuals)), 0.15):
            return True
    return False


def _most_chi_squared(spare: int) -> float:
    """What chance gives once in 500 times. Errors are often a little too small, so twice the usual is allowed."""
    from scipy.special import chdtri  # slow to import

    return max(2.0 * spare, float(chdtri(spare, 1 / 500)))


def doubts(formula: Formula, data: Data) -> str:
    """Why the rows do not bear a formula out, as the end of a sentence; or nothing."""
    statement = stated(formula)
    fitter, spare = statement.fitter, len(data.graded) - len(statement.constants)
    error = fitter.error(statement.model)
    if error <= fitter.noise.floor:
        return ""
    if _has_pattern(statement, data):
        return "its residuals still show a pattern"
    chi_squared = error * len(fitter.rows) / fitter.gain**2
    if data.errors is not None and chi_squared > _most_chi_squared(max(spare, 1)):
        return "it misses the points by more than their errors allow"
    explained = 1 - min(formula.shares[0], formula.error / data.variance)
    if explained < _LEAST_EXPLAINED:
        return f"it explains only {max(explained, 0):.0%} of the outcome's variance"
    return ""


def _intricacy(node: Node, depth: int = 0) -> int:
    """Its nodes, with more for a function or a fitted power, and much more for a function within another."""
    is_function = bool(node.children) and node.symbol in tables.NAMES
    is_fitted_power = node.symbol == "^" and bool(node.children) and isinstance(node.children[1].symbol, str)
    own = 4 + 9 * depth if is_function else 4 if is_fitted_power else 1
    return own + sum(_intricacy(child, depth + is_function) for child in node.children)


def _stray_remark(strays: Strays | None, data: Data) -> str:
    return f" Check {strays.describe(data)}, far from the rest." if strays else ""


def _inputs_of(formula: Formula, data: Data) -> set[str | float]:
    return {node.symbol for node in stated(formula).general.walk()} & set(data.names)


def _confidence(best: Formula, rivals: list[Rival], strays: Strays | None, data: Data) -> tuple[str, str]:
    statement = stated(best)
    used = _inputs_of(best, data)
    if not used:
        return "constant", "No relation shows: no formula found does better than a constant."
    # Using one more input, once, makes a law no less simple.
    intricacy = _intricacy(statement.general) - converting_nodes(statement.general) - 2 * len(used)
    letters = {constant.letter for constant in statement.constants}
    is_exact = statement.fitter.error(statement.model) <= statement.fitter.noise.floor
    reason = doubts(best, data)
    if len(data.graded) - len(statement.constants) - len(statement.snapped) < _LEAST_SPARE_ROWS:
        reason = "there are too few rows to test it"
    elif len(letters) > _SIMPLE_CONSTANTS or intricacy > _SIMPLE * (2 if is_exact else 1):
        reason = "nothing simple fits"
    if strays and strays.bends:
        reason = "it bends for what may be a slip"
    if reason:
        return "curve", f"This is only a curve through the points, not a law: {reason}."
    if rivals:
        others = "another formula" if len(rivals) == 1 else f"{len(rivals)} other formulas"
        return "rivals", f"This is the likeliest law found, but the rows do not rule out {others}."
    how = "to the last digit of the data" if is_exact else "within the scatter"
    return "law", f"It fits {how}, and no other formula found comes close."


def _leading(hall: Island) -> list[int]:
    """The cells whose laws fit better than all that are cheaper, thinned out around the best."""
    cells = np.flatnonzero(hall.filled)
    cells = cells[np.argsort(hall.marks[cells, COST], kind="stable")]
    errors = hall.marks[cells, ERROR]
    cells = cells[errors < 0.999 * np.minimum.accumulate(np.append(np.inf, errors[:-1]))]
    best = int(hall.marks[cells, LENGTH].argmin())
    simpler = np.unique(np.linspace(0, best, _SIMPLER + 1).round().astype(int))
    dearer = np.unique(np.linspace(best, len(cells) - 1, _DEARER + 1).round().astype(int))
    return list(cells[np.union1d(simpler, dearer)].tolist())


def _order(formula: Formula) -> tuple[float, int]:
    return round(stated(formula).length, 6), formula.size


def _constant_instead(best: Formula, contenders: list[Formula], data: Data) -> Formula | None:
    """Among so many formulas some fit noise a little. One that explains little must beat a constant clearly."""
    if best.error < _LITTLE_LEFT * data.variance:
        return None
    close = (each for each in contenders if stated(each).length < stated(best).length + _EQUAL_RIVALRY)
    return next((each for each in close if not _inputs_of(each, data)), None)


def standing_of(hall: Island, reader: LawReader, data: Data) -> Standing:
    lengths = hall.marks[:, LENGTH]
    close = [
        cell for cell in np.argsort(lengths, kind="stable")[:_CONTENDERS] if lengths[cell] < lengths.min() + _REACH
    ]
    formulas = [reader.found(hall.laws[cell]) for cell in dict.fromkeys([*close, *_leading(hall)])]
    if data.groups:
        # The search saw one group, in which an offset may happen to be 0.
        formulas.append(reader.found(hall.laws[close[0]], with_offset=True))
    sound = [each for each in formulas if math.inf not in (each.error, each.held_out_error)] or formulas
    contenders = sorted(sound, key=_order)
    best = contenders[0]
    if (plainer := reader.straightened(best)) and math.inf not in (plainer.error, plainer.held_out_error):
        sound = [*(each for each in sound if stated(each).general != stated(plainer).general or each is best), plainer]
        contenders = sorted(sound, key=_order)
        are_alike = _gaps(stated(best), stated(plainer), _trial_points(data)[0]).max() <= _APART
        best = plainer if stated(plainer).length < stated(best).length + _RIVALRY * are_alike else best
    lines = [each for each in reader.with_lines(best) if math.inf not in (each.error, each.held_out_error)]
    sound = [*sound, *lines]
    contenders = sorted(sound, key=_order)
    best = min([best, *lines], key=_order)
    best = _constant_instead(best, contenders, data) or best
    front: list[Formula] = []
    for formula in sorted(sound, key=lambda each: (each.size, each is not best, each.shares[0])):
        is_outdone = formula.size <= best.size and formula.shares[0] <= best.shares[0]
        is_exact = front and front[-1] is best and stated(best).variance <= stated(best).fitter.noise.floor
        is_better = not front or (formula.size > front[-1].size and formula.shares[0] < 0.9999 * front[-1].shares[0])
        if formula is best or (is_better and not is_outdone and not is_exact):
            front.append(formula)
    rivals = _rivals(best, contenders, lines, data)
    recommended = next(place for place, each in enumerate(front) if each is best)
    strays = strays_of(stated(best), map(stated, contenders))
    confidence, verdict = _confidence(best, rivals, strays, data)
    return Standing(front, recommended, rivals, confidence, verdict + _stray_remark(strays, data), contenders, strays)


def _advantage(best: Formula, own: Formula) -> str:
    """Why it ranks higher, in words that agree with the chart of sizes and shares."""
    if best.shares[0] < 0.9 * own.shares[0]:
        return "fits clearly better"
    fit = (
        "better" if best.shares[0] < own.shares[0] else "about as well" if 0.9 * best.shares[0] < own.shares[0] else ""
    )
    if best.size < own.size:
        return f"is simpler, {f'and fits {fit}' if fit else 'though yours fits better'}"
    has_fewer = len(stated(best).constants) < len(stated(own).constants)
    merit = "has fewer constants to fit" if has_fewer else "is made of parts that are more usual in laws"
    return f"is no shorter than yours and fits {fit or 'worse'}, but ranks higher because it {merit}"


def ranking(own: Formula, standing: Standing, data: Data) -> tuple[int, str]:
    """The place of the user's formula among those found, from 1, and that in words."""
    if not own.error < math.inf:
        return len(standing.contenders) + 1, "It has no value on some rows."
    doubt = doubts(own, data)
    remarks = _stray_remark(standing.strays, data)
    if loose := dict.fromkeys(constant.letter for constant in stated(own).constants if constant.error == math.inf):
        remarks += f" The rows cannot tell the value of {' or '.join(loose)}."
    ending = (f" But {doubt}." if doubt else "") + remarks
    if is_same_law(standing.best, own, data):
        return 1, f"It gives the same curve as the best law found.{ending}"
    behind = stated(own).length - stated(standing.best).length
    if behind <= 0:
        return 1, f"It ranks above every law found.{ending}"
    place = 1 + sum(stated(each).length < stated(own).length for each in standing.contenders)
    if behind < _RIVALRY:
        return place, f"It is about as good as the best law found.{ending}"
    cause = _advantage(standing.best, own)
    found = "formula found, which is only a curve," if standing.confidence == "curve" else "law found"
    pattern = f" In yours, {doubt.replace('its ', 'the ', 1)}." if "pattern" in doubt else ""
    return place, f"The best {found} {cause}.{pattern}{remarks}"
