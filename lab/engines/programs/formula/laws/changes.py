"""Mutation and crossover of laws. They change only the shape; the numbers come afterwards."""

from lab.core.arrays import Floats2
from lab.core.machine.kernels import lean, subroutine
from lab.core.machine.parts import kernel_part
from lab.engines.programs.formula.laws import tables
from lab.engines.programs.formula.laws.tables import (
    BRACKET,
    COS,
    EMPTY,
    EXP,
    FRESH,
    KIND,
    PARENT,
    POWERS,
    ROWS,
    SIN,
    SIZE,
    TERM,
    VALUE,
    Grammar,
    append,
    end_of,
    length,
)
from lab.engines.programs.formula.laws.values import Bench, chance, pick

_BRACKET_POWERS = (-1.0, -1.0, -1.0, -1.0, 1.0, 1.0, 2.0, 2.0, -2.0, 0.5, 0.5, -0.5, -0.5)
_FUNCTION_POWERS = (1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 2.0, 2.0, -1.0, -2.0)
_EXPONENTS = (1.0, 1.0, 1.0, 1.0, 1.0, -1.0, -1.0, 2.0, 2.0, -2.0)
# The most rows that a new factor takes.
_ROOM = 8


@subroutine
def _any(bench: Bench, law: Floats2, is_term: bool) -> int:
    """A random term, or a random sum, which may be row 0."""
    count = 0
    for row in range(length(law)):
        if (law[row, KIND] == TERM) == is_term:
            bench.stack[count] = row
            count += 1
    return int(bench.stack[pick(bench, count)])


@lean
def _any_column(grammar: Grammar, bench: Bench) -> int:
    return POWERS + int(grammar.draws[pick(bench, len(grammar.draws))])


@subroutine
def _multiply_by_variables(grammar: Grammar, bench: Bench, law: Floats2, term: int) -> None:
    how = chance(bench)
    if how < 0.2 and len(grammar.products):
        product, power = pick(bench, len(grammar.products)), _EXPONENTS[pick(bench, len(_EXPONENTS))]
        for variable in range(len(grammar.domains)):
            law[term, POWERS + variable] += power * grammar.products[product, variable]
        return
    other = _any(bench, law, True)
    if law[other, PARENT] == 0 or not tables.has_variables(law, other):
        other = _any(bench, law, True)
    # A product that stands within one function is likely to belong in others.
    if how > (0.5 if law[other, PARENT] > 0 else 0.85) and other != term and tables.has_variables(law, other):
        power, odd = _EXPONENTS[pick(bench, len(_EXPONENTS))], 0
        for column in range(POWERS, law.shape[1]):
            odd += law[other, column] % 2 != 0
        power = 0.5 if not odd and chance(bench) < 0.4 else power
        for column in range(POWERS, law.shape[1]):
            law[term, column] += power * law[other, column]
        return
    law[term, _any_column(grammar, bench)] += _EXPONENTS[pick(bench, len(_EXPONENTS))]
    for _ in range(min(grammar.inputs - 1, 3)):
        if chance(bench) < 0.55:
            break
        law[term, _any_column(grammar, bench)] += 1.0 if chance(bench) < 0.5 else -1.0


@subroutine
def _new_term(grammar: Grammar, bench: Bench, law: Floats2, parent: int) -> int:
    term = append(law, TERM, parent, 1.0)
    _multiply_by_variables(grammar, bench, law, term)
    return term


@lean
def _any_power(bench: Bench, kind: int) -> float:
    if kind == BRACKET:
        return _BRACKET_POWERS[pick(bench, len(_BRACKET_POWERS))]
    return 1.0 if kind == EXP else _FUNCTION_POWERS[pick(bench, len(_FUNCTION_POWERS))]


@lean
def _any_kind(grammar: Grammar, bench: Bench) -> int:
    return int(grammar.functions[pick(bench, len(grammar.functions))])


@lean
def _often_cancel(bench: Bench, law: Floats2, constant: int, function: int) -> None:
    """Some of the time, two terms start as f(x) - 1."""
    if chance(bench) < 0.4:
        law[constant, VALUE] = -1.0
        law[constant, SIZE] = law[function, SIZE] = tables.KEPT


@subroutine
def _new_factor(grammar: Grammar, bench: Bench, law: Floats2, term: int) -> None:
    """A function of a product, of a product and a constant, or of a squared distance from a centre."""
    kind = _any_kind(grammar, bench)
    factor = append(law, kind, term, _any_power(bench, kind))
    how, inside = chance(bench), 0
    if (kind == EXP and how < 0.3) or (kind == BRACKET and how < 0.1):
        if kind == BRACKET:
            append(law, TERM, factor, 1.0)
        square = append(law, BRACKET, append(law, TERM, factor, 1.0), 2.0)
        law[append(law, TERM, square, 1.0), _any_column(grammar, bench)] = 1.0
        other = append(law, TERM, square, 1.0)
        law[other, _any_column(grammar, bench)] = 1.0 if grammar.inputs > 1 and chance(bench) < 0.3 else 0.0
    elif kind == BRACKET and how < 0.35:
        one = append(law, TERM, factor, 1.0)
        inner = EXP if chance(bench) < 0.4 else _any_kind(grammar, bench)
        is_known = False
        for each in grammar.functions:
            is_known |= each == inner
        function = append(law, inner if is_known else BRACKET, append(law, TERM, factor, 1.0), 1.0)
        inside = _new_term(grammar, bench, law, function)
        _often_cancel(bench, law, one, int(law[function, PARENT]))
    elif kind == BRACKET or (kind == tables.ABS and how > 0.5):
        if how < 0.8:
            append(law, TERM, factor, 1.0)
        else:
            _new_term(grammar, bench, law, factor)
        _new_term(grammar, bench, law, factor)
    else:
        inside = _new_term(grammar, bench, law, factor)
        if kind != EXP and how < (0.5 if kind in (SIN, COS) else 0.3):
            append(law, TERM, factor, 1.0)
    if inside and kind != EXP and kind != COS and chance(bench) < 0.35:
        # Like sin(x)/x or x/(exp(x) - 1), the factor then only bends a term that was right for small x.
        for column in range(POWERS, law.shape[1]):
            law[term, column] -= law[factor, VALUE] * law[inside, column]


@subroutine
def _graft(donor: Floats2, row: int, law: Floats2, parent: int) -> int:
    """A copy of a term or a factor with all under it, or 0 if there is no room."""
    first, end = length(law), end_of(donor, row)
    if first + end - row > ROWS:
        return 0
    tables.copy_rows(donor, row, end, law, first)
    for copy in range(first, first + end - row):
        law[copy, PARENT] += first - row
    law[first, PARENT] = parent
    law[first, SIZE] = FRESH
    return first


@subroutine
def _add_term(grammar: Grammar, bench: Bench, law: Floats2) -> None:
    sibling, how = _any(bench, law, True), chance(bench)
    parent = int(law[sibling, PARENT])
    if how < 0.2:
        append(law, TERM, parent, 1.0)
    elif how < 0.4:
        _new_term(grammar, bench, law, parent)
    elif how < 0.55:
        term = _graft(law, sibling, law, parent)
        if term and end_of(law, sibling) > sibling + 1 and chance(bench) < 0.4:
            law[term + 1, VALUE] += 1.0 if chance(bench) < 0.6 else -2 * law[term + 1, VALUE]
        elif term:
            _multiply_by_variables(grammar, bench, law, term)
    else:
        term = append(law, TERM, parent, 1.0)
        for column in range(POWERS, law.shape[1] if how < 0.85 else 0):
            law[term, column] = law[sibling, column]
        if how < 0.7:
            _multiply_by_variables(grammar, bench, law, term)
        else:
            _new_factor(grammar, bench, law, term)


@subroutine
def _wrap(grammar: Grammar, bench: Bench, law: Floats2) -> None:
    """A term, or all of its sum, goes into a function."""
    term, rows = _any(bench, law, True), length(law)
    parent, kind, takes_all = int(law[term, PARENT]), _any_kind(grammar, bench), chance(bench) < 0.6
    outer = append(law, TERM, parent, 1.0)
    factor = append(law, kind, outer, _any_power(bench, kind) if chance(bench) < 0.6 else 1.0)
    power = law[factor, VALUE]
    for row in range(1, rows):
        if row == term or (takes_all and law[row, PARENT] == parent):
            law[row, PARENT] = factor
            law[outer, SIZE] += law[row, SIZE]
            if kind != BRACKET or power != 1:
                law[row, SIZE] = FRESH
            if kind == BRACKET and power != 1:
                # Each term alone still gives what it gave.
                for column in range(POWERS, law.shape[1]):
                    law[row, column] /= power
                for inner in range(row + 1, rows):
                    law[inner, VALUE] /= power if law[inner, PARENT] == row else 1.0
    if kind == BRACKET and (tables.children(law, factor) == 0 or chance(bench) < 0.7) and power != 1:
        added = append(law, TERM, factor, 1.0)
        if chance(bench) < 0.6:
            _multiply_by_variables(grammar, bench, law, added)
    elif kind == BRACKET and power == 1:
        if chance(bench) < 0.5:
            _new_factor(grammar, bench, law, outer)
        else:
            _multiply_by_variables(grammar, bench, law, outer)


@subroutine
def _add_constant_to(bench: Bench, law: Floats2, factor: int) -> None:
    """f(x) becomes c + f(x), or 1/(c + 1/f(x)). Either is the same where f(x) is far from c."""
    power = -1.0 if chance(bench) < 0.6 else 1.0
    bracket = append(law, BRACKET, int(law[factor, PARENT]), power)
    constant, term = append(law, TERM, bracket, 1.0), append(law, TERM, bracket, 1.0)
    law[factor, PARENT] = term
    law[factor, VALUE] *= power
    _often_cancel(bench, law, constant, term)


@subroutine
def _alter_factor(grammar: Grammar, bench: Bench, law: Floats2, factor: int) -> None:
    how = chance(bench)
    if how < 0.35:
        law[factor, VALUE] = _any_power(bench, BRACKET)
    elif how < 0.6:
        kind = _any_kind(grammar, bench)
        law[factor, KIND] = kind
        law[factor, VALUE] = _any_power(bench, kind)
        if kind == BRACKET:
            append(law, TERM, factor, 1.0)
    elif how < 0.7:
        # Its terms get a function of their own: 1 + x becomes 1 + exp(x).
        term = _any(bench, law, True)
        inner = append(law, TERM, append(law, _any_kind(grammar, bench), term, 1.0), 1.0)
        for column in range(POWERS, law.shape[1]):
            law[inner, column] = law[term, column]
            law[term, column] = 0.0
    if how >= 0.7 or 0.35 <= how < 0.6:
        for term in range(factor + 1, end_of(law, factor)):
            if law[term, PARENT] == factor:
                law[term, SIZE] = FRESH


@subroutine
def _alter_variables(grammar: Grammar, bench: Bench, law: Floats2, term: int) -> None:
    how, one, other = chance(bench), _any_column(grammar, bench), _any_column(grammar, bench)
    if how < 0.4:
        law[term, one] += 1.0 if chance(bench) < 0.5 else -1.0
    elif how < 0.6:
        law[term, one], law[term, other] = law[term, other], law[term, one]
    elif how < 0.7:
        law[term, one] = 0.0
    else:
        for column in range(POWERS, law.shape[1] if how < 0.85 else 0):
            law[term, column] = 0.0
        _multiply_by_variables(grammar, bench, law, term)
    if law[term, PARENT] > 0 and chance(bench) < 0.4:
        law[term, SIZE] = FRESH


@subroutine
def _remove(bench: Bench, law: Floats2) -> None:
    row = 1 + pick(bench, length(law) - 1)
    if law[row, KIND] > BRACKET and chance(bench) < 0.3:
        law[row, KIND] = BRACKET
    elif law[row, KIND] != TERM or tables.children(law, int(law[row, PARENT])) > 1:
        law[row, KIND] = EMPTY


@kernel_part
def change(grammar: Grammar, bench: Bench, law: Floats2, mate: Floats2) -> None:
    """One random change. The law must be in prefix order, and is so afterwards."""
    how = chance(bench)
    has_room = length(law) + _ROOM + 2 <= ROWS
    factor, term = _any(bench, law, False), _any(bench, law, True)
    if how < 0.2 and has_room:
        _add_term(grammar, bench, law)
    elif how < 0.4 and has_room:
        _new_factor(grammar, bench, law, term)
    elif how < 0.46 and has_room:
        _wrap(grammar, bench, law)
    elif how < 0.52 and has_room and factor:
        _new_factor(grammar, bench, law, int(law[factor, PARENT]))
        law[factor, KIND] = EMPTY
    elif how < 0.56 and has_room and law[factor, KIND] > BRACKET:
        _add_constant_to(bench, law, factor)
    elif how < 0.66 and has_room and factor:
        _alter_factor(grammar, bench, law, factor)
    elif how < 0.78:
        _alter_variables(grammar, bench, law, term)
    elif how < 0.86:
        donor = mate if chance(bench) < 0.75 else law
        row = 1 + pick(bench, length(donor) - 1)
        _graft(donor, row, law, int(law[term, PARENT]) if donor[row, KIND] == TERM else term)
    else:
        _remove(bench, law)
    tables.reorder(law, bench.spare, bench.stack)
