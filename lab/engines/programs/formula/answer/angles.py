"""The search takes an angle's sine and cosine as two variables. A textbook joins them into one wave where it can."""

import math
from collections.abc import Iterator

import numpy as np

from lab.engines.programs.formula.answer.terms import Factor, Term, factors_in
from lab.engines.programs.formula.laws.tables import BRACKET, COS
from lab.formats.formulas import Node


def _angles(variables: list[Node]) -> Iterator[tuple[Node, int, int]]:
    """Each in radians, with the numbers of its sine and its cosine."""
    for sine, variable in enumerate(variables):
        if variable.symbol == "sin" and variable.children and (cosine := Node("cos", variable.children)) in variables:
            yield variable.children[0], sine, variables.index(cosine)


def _doubled(angle: Node) -> Node:
    return Node("/", (angle.children[0], Node(90.0))) if angle.children else Node("*", (Node(2.0), angle))


def _join_product(term: Term, sine: int, cosine: int, double: int) -> None:
    """sin(θ)*cos(θ) is sin(2*θ)/2."""
    if (power := term.powers.get(sine)) and term.powers.get(cosine) == power:
        term.multiply({sine: -1, cosine: -1, double: 1}, power)
        term.coefficient /= 2**power


def _join_sum(terms: list[Term], sine: int, cosine: int, angle: int) -> bool:
    """a*sin(θ) + b*cos(θ) is r*cos(θ - φ). Whether they were there."""
    odd, even = (
        next((term for term in terms if term.powers == {variable: 1} and not term.factors), None)
        for variable in (sine, cosine)
    )
    if not (odd and even) or abs(odd.coefficient) == abs(even.coefficient):
        return False
    wave = Factor(COS, 1.0, [Term(1.0, {angle: 1.0}), Term(-math.atan2(odd.coefficient, even.coefficient))])
    terms.remove(odd)
    terms.remove(even)
    terms.append(Term(math.hypot(odd.coefficient, even.coefficient), {}, [wave], odd.size + even.size))
    return True


def _join_square(terms: list[Term], sine: int, cosine: int, angle: int) -> None:
    """Beside a constant, cos(θ + p)*cos(θ + q) is one squared wave: cos(θ + (p + q)/2)² - sin((p - q)/2)²."""
    constant = next((term for term in terms if term.is_constant), None)
    for term in terms:
        if not (constant and term.powers in ({sine: 1}, {cosine: 1}) and len(term.factors) == 1):
            continue
        (wave,) = term.factors
        if (wave.kind, wave.power) == (COS, 1) and wave.terms[0] == Term(1.0, {angle: 1.0}):
            own, phase = -math.pi / 2 * (sine in term.powers), wave.terms[1]
            constant.coefficient -= term.coefficient * math.sin((own - phase.coefficient) / 2) ** 2
            phase.coefficient = (own + phase.coefficient) / 2
            term.powers = {}
            wave.power = 2.0


def join_waves(terms: list[Term], variables: list[Node]) -> list[Node]:
    """In place. Returns the variables, followed by those that the joined waves need."""
    added: list[Node] = []
    for node, sine, cosine in _angles(variables):
        angle, double = len(variables) + len(added), len(variables) + len(added) + 1
        added += [node, Node("sin", (_doubled(node),))]
        for outer, factor in list(factors_in(terms)):
            for term in factor.terms:
                _join_product(term, sine, cosine, double)
            is_joined = _join_sum(factor.terms, sine, cosine, angle)
            if is_joined and factor.kind == BRACKET and len(factor.terms) == 1:
                (only,) = factor.terms
                outer.coefficient *= float(np.float64(only.coefficient) ** factor.power)
                factor.kind = COS
                factor.terms = only.factors[0].terms
        for term in terms:
            _join_product(term, sine, cosine, double)
        _join_sum(terms, sine, cosine, angle)
        _join_square(terms, sine, cosine, angle)
    return variables + added
