"""Of the equal forms of a law, the one that a textbook would print: a*S/(b + S), and not a/(1 + b/S)."""

import math

import numpy as np
from numpy.polynomial import Polynomial

from lab.core.arrays import Floats2
from lab.engines.programs.formula.answer.angles import join_waves
from lab.engines.programs.formula.answer.models import Model
from lab.engines.programs.formula.answer.terms import Factor, Term, factors_in, node_of, terms_of
from lab.engines.programs.formula.laws import tables
from lab.engines.programs.formula.laws.tables import ABS, BRACKET, COS, EXP, SIN
from lab.engines.programs.formula.laws.vocabulary import Vocabulary
from lab.formats.formulas import Node

_ODD = (SIN, tables.TAN, tables.TANH, tables.ASIN, tables.ATAN)


def _all_terms(terms: list[Term]) -> list[Term]:
    return [*terms, *(term for _, factor in factors_in(terms) for term in factor.terms)]


def _constant_of(terms: list[Term]) -> Term | None:
    return next((term for term in terms if term.is_constant), None)


def _linear_variable(term: Term) -> int | None:
    return next(iter(term.powers)) if list(term.powers.values()) == [1] and not term.factors else None


def _grow(term: Term, exponent: float) -> None:
    term.coefficient *= float(np.exp(exponent))


def _complete_square(outer: Term, factor: Factor) -> None:
    """exp(a*x^2 + b*x) is a peak with a centre."""
    for square in factor.terms:
        for linear in factor.terms:
            variable = _linear_variable(linear)
            if variable is not None and square.powers == {variable: 2} and not square.factors:
                centre = -linear.coefficient / (2 * square.coefficient)
                if square.coefficient < 0 and -square.coefficient * centre**2 < 200:
                    _grow(outer, -square.coefficient * centre**2)
                    square.powers = {}
                    square.factors = [Factor(BRACKET, 2.0, [Term(1.0, {variable: 1.0}), Term(-centre)])]
                    factor.terms.remove(linear)
                return


def _from_absolute_zero(outer: Term, factor: Factor, variables: list[Node]) -> None:
    """exp(b*T/(T + 273.15)) is a constant times exp(-273.15*b/(T + 273.15))."""
    for term in factor.terms:
        if term.factors or sorted(term.powers.values()) != [-1, 1] or abs(term.coefficient * factor.power) > 200:
            continue
        below, above = sorted(term.powers, key=term.powers.__getitem__)
        if variables[below].symbol != "+":
            continue
        own, zero = variables[below].children
        if own == variables[above] and not isinstance(zero.symbol, str):
            _grow(outer, term.coefficient * factor.power)
            term.coefficient *= -zero.symbol
            term.powers = {below: -1.0}


def _count_from_origins(outer: Term, factor: Factor, vocabulary: Vocabulary) -> None:
    """Growth is counted from the first year. A centre is given as it is, and not as an offset from there."""
    constant, inputs = _constant_of(factor.terms), {twin: own for own, twin in vocabulary.shifted.items()}
    for term in factor.terms:
        variable = _linear_variable(term)
        if variable in inputs and factor.kind in (BRACKET, ABS) and constant:
            term.powers = {inputs[variable]: 1.0}
            constant.coefficient -= term.coefficient * vocabulary.origins[inputs[variable]]
        elif variable in vocabulary.shifted and (factor.kind == EXP or (factor.kind in (SIN, COS) and constant)):
            term.powers = {vocabulary.shifted[variable]: 1.0}
            offset = term.coefficient * vocabulary.origins[variable]
            if constant:
                constant.coefficient += offset
            else:
                _grow(outer, offset)


def _negate(outer: Term, factor: Factor, *, is_odd: bool) -> None:
    for term in factor.terms:
        term.coefficient = -term.coefficient
        term.size = -term.size
    if is_odd and factor.power % 2:
        outer.coefficient = -outer.coefficient


def _as_allowed_wave(factor: Factor, vocabulary: Vocabulary) -> None:
    """The search takes whichever of sine and cosine has the smaller phase, but the user may have allowed only one."""
    if factor.kind in (SIN, COS) and factor.kind not in vocabulary.grammar.functions:
        if not (phase := _constant_of(factor.terms)):
            factor.terms.append(phase := Term(0.0))
        phase.coefficient += math.pi / 2 if factor.kind == COS else -math.pi / 2
        factor.kind = SIN + COS - factor.kind


def _turn_up_squares(terms: list[Term]) -> None:
    """a - b*cos(x + p)^2 is (a - b) + b*cos(x + p + π/2)^2."""
    constant = _constant_of(terms)
    for term in terms:
        if constant and term.coefficient < 0 and not term.powers and len(term.factors) == 1:
            (wave,) = term.factors
            if wave.kind in (SIN, COS) and wave.power == 2 and (phase := _constant_of(wave.terms)):
                constant.coefficient += term.coefficient
                term.coefficient = -term.coefficient
                phase.coefficient += math.pi / 2


def _straighten_wave(outer: Term, factor: Factor) -> None:
    """A positive frequency and, where a phase allows it, a positive amplitude."""
    if factor.power % 1:
        return
    if next(term for term in factor.terms if not term.is_constant).coefficient < 0:
        _negate(outer, factor, is_odd=factor.kind in _ODD)
    if factor.kind in (SIN, COS) and (phase := _constant_of(factor.terms)):
        if outer.coefficient < 0 and factor.power % 2:
            outer.coefficient = -outer.coefficient
            phase.coefficient += math.pi
        phase.coefficient = math.remainder(phase.coefficient, math.pi if factor.power % 2 == 0 else math.tau)
    if factor.kind in (SIN, COS, tables.TAN) and (phase := _constant_of(factor.terms)) and abs(phase.coefficient) == 1:
        # One radian is no special phase, so it gets a letter.
        phase.coefficient *= 1 + 1e-12


def _clear_fractions(outer: Term, factor: Factor, positive: set[int]) -> None:
    """Within a denominator, unless they are ratios such as v/c, which mean something as they are."""
    if factor.power % 1:
        first = next((term for term in factor.terms if term.coefficient > 0), None)
        if (
            first
            and all(term.powers and max(term.powers.values()) < 0 for term in factor.terms)
            and set(first.powers) <= positive
        ):
            _take_out(outer, factor, first.powers)
        return
    for term in factor.terms if factor.power < 0 else []:
        below = {variable: power for variable, power in term.powers.items() if power < 0}
        if below and (below == term.powers or any(outer.powers.get(each, 0) > 0 for each in term.powers)):
            _take_out(outer, factor, below)


def _take_out(outer: Term, factor: Factor, powers: dict[int, float]) -> None:
    outer.multiply(powers, factor.power)
    for term in factor.terms:
        term.multiply(powers, -1)


def _lead(outer: Term, factor: Factor) -> Term:
    """The term whose coefficient is to be 1."""
    constant = _constant_of(factor.terms)
    others = [term for term in factor.terms if term is not constant] or factor.terms
    plainest = min(others, key=lambda term: (len(term.factors), len(term.powers), abs(term.coefficient) != 1))
    is_simple = len(others) == 1 and len(plainest.powers) == 1 and not plainest.factors
    if constant is None or (is_simple and (factor.power >= 1 or set(plainest.powers) <= set(outer.powers))):
        return plainest
    is_pole = is_simple and factor.power % 1 == 0 and plainest.coefficient * constant.coefficient < 0
    return plainest if is_pole else constant


def _straighten_bracket(outer: Term, factor: Factor, positive: set[int]) -> None:
    if factor.kind == BRACKET:
        _clear_fractions(outer, factor, positive)
    lead = _lead(outer, factor)
    scale = abs(lead.coefficient) or 1.0
    outer.coefficient *= float(np.float64(scale) ** factor.power)
    for term in factor.terms:
        term.coefficient /= scale
    if factor.kind == ABS or factor.power % 2 == 0:
        if lead.coefficient < 0:
            _negate(outer, factor, is_odd=False)
    elif factor.power % 1 == 0:
        signs = {term.coefficient > 0 for term in factor.terms}
        # It is to have no minus or, failing that, to be mostly above 0.
        if signs == {False} or (len(signs) == 2 and (sum(term.size for term in factor.terms) or outer.coefficient) < 0):
            _negate(outer, factor, is_odd=True)


def _variables_in(term: Term) -> list[int]:
    return [*term.powers, *(each for factor in term.factors for inner in factor.terms for each in _variables_in(inner))]


def _under_one_root(term: Term) -> None:
    halves = {variable: 2 * power for variable, power in term.powers.items() if abs(power) == 0.5}
    if len(halves) > 1:
        side = 1.0 if max(halves.values()) > 0 else -1.0
        term.multiply(halves, -0.5)
        term.factors.insert(
            0, Factor(BRACKET, side / 2, [Term(1.0, {each: side * power for each, power in halves.items()})])
        )


def _order(terms: list[Term], *, is_argument: bool) -> None:
    """Polynomials fall in degree. Otherwise a constant comes first, and if it can be helped a minus does not."""
    is_falling = is_argument or not any(term.factors for term in terms)
    terms.sort(
        key=lambda term: (
            term.is_constant == is_falling,
            len(term.factors),
            -sum(term.powers.values()),
            _variables_in(term),
        )
    )
    if (first := next((term for term in terms if term.coefficient > 0), None)) and len(terms) == 2:
        terms.sort(key=lambda term: term is not first)


def _polynomial(terms: list[Term]) -> Polynomial | None:
    """Their sum, if they are all polynomials. They must have one variable between them."""
    total = Polynomial([0.0])
    for term in terms:
        product = Polynomial([term.coefficient])
        parts = [(Polynomial([0.0, 1.0]), power) for power in term.powers.values()]
        for factor in term.factors:
            if factor.kind != BRACKET or (inner := _polynomial(factor.terms)) is None:
                return None
            parts.append((inner, factor.power))
        for base, power in parts:
            if power < 0 or power % 1:
                return None
            product *= base ** int(power)
        total += product
    return total


def _expanded(terms: list[Term], vocabulary: Vocabulary) -> list[Term]:
    """A polynomial in one input is multiplied out, unless that makes it longer or the input lies far from 0."""
    variables = {variable for term in terms for variable in _variables_in(term)}
    if len(variables) != 1 or not any(term.factors for term in terms) or variables & set(vocabulary.shifted):
        return terms
    if (polynomial := _polynomial(terms)) is None or (len(terms) == 1 and len(terms[0].factors) == 1):
        return terms
    (variable,) = variables
    powers = [
        Term(each, {variable: float(n)} if n else {})
        for n, each in enumerate(polynomial.coef.astype(float).tolist())
        if each
    ]
    return powers if 0 < len(powers) <= len(_all_terms(terms)) else terms


def _with_common_factor(terms: list[Term]) -> list[Term]:
    shared = {}
    for variable in terms[0].powers:
        powers = [term.powers.get(variable, 0) for term in terms]
        if len(set(powers)) == 1:
            shared[variable] = powers[0]
    if len(terms) < 2 or not shared:
        return terms
    for term in terms:
        term.multiply(shared, -1)
    return [Term(1.0, shared, [Factor(BRACKET, 1.0, terms)])]


@np.errstate(all="ignore")
def textbook_model(law: Floats2, vocabulary: Vocabulary, *, names_ones: bool = False) -> Model:
    """Its constants are named #0, #1 and so on, and are never negative. Signs are written out.

    With `names_ones`, a coefficient of 1 is a constant too, unless it only sets the scale of a bracket.
    """
    terms, positive = terms_of(law), set(np.flatnonzero(vocabulary.grammar.domains == tables.POSITIVE).tolist())
    variables = join_waves(terms, vocabulary.written_variables)
    _turn_up_squares(terms)
    terms = _expanded(terms, vocabulary)
    if names_ones:
        for number, term in enumerate(_all_terms(terms), 1):
            term.coefficient *= 1 + 1e-12 * number
    terms = _with_common_factor(terms)
    for outer, factor in factors_in(terms):
        if factor.kind == EXP:
            _complete_square(outer, factor)
            _from_absolute_zero(outer, factor, variables)
    for outer, factor in factors_in(terms):
        _as_allowed_wave(factor, vocabulary)
        _count_from_origins(outer, factor, vocabulary)
        if factor.kind in (BRACKET, ABS):
            _straighten_bracket(outer, factor, positive)
    for outer, factor in factors_in(terms):
        if factor.kind == COS or factor.kind in _ODD:
            _straighten_wave(outer, factor)
        outer.factors.sort(key=lambda each: each.kind)
        is_denominator = factor.kind == BRACKET and (factor.power < 0 or factor.power % 1 != 0)
        _order(factor.terms, is_argument=factor.kind != BRACKET)
        if is_denominator and (constant := _constant_of(factor.terms)) and constant.coefficient > 0:
            factor.terms.sort(key=lambda term: term is not constant)
    _order(terms, is_argument=False)
    for term in _all_terms(terms):
        _under_one_root(term)

    constants: dict[str, float] = {}
    exponents: dict[float, str] = {}

    def named(value: float, is_exponent: bool) -> Node:
        # Clearing a fraction leaves one exponent in two places.
        name = exponents.setdefault(value, f"#{len(constants)}") if is_exponent else f"#{len(constants)}"
        constants[name] = value
        return Node(name)

    return Model(node_of(terms, variables, named), constants)
