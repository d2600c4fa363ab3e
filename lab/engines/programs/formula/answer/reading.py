"""Laws from the search, and the user's own models, fitted and graded alike.

The search has seen only training rows. Its laws are fitted and ranked on all the rows, since those are what a user has.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.machine.kernels import uncompiled
from lab.engines.programs.common import size
from lab.engines.programs.formula.answer.formula import Constant, Formula, Statement, answers
from lab.engines.programs.formula.answer.guessing import fit_from_scratch
from lab.engines.programs.formula.answer.models import Fitter, Model, substituted
from lab.engines.programs.formula.answer.phases import phases_of, plainest
from lab.engines.programs.formula.answer.snapping import (
    IN_DEGREES,
    NO_PI,
    PHASE,
    WITH_PI,
    Nice,
    snapped,
    with_nice_numbers,
)
from lab.engines.programs.formula.answer.terms import (
    Term,
    factors_in,
    node_of,
    plain_node,
    table_of,
    terms_from,
    terms_of,
)
from lab.engines.programs.formula.answer.textbook import textbook_model
from lab.engines.programs.formula.laws import prices, tables
from lab.engines.programs.formula.laws.vocabulary import Vocabulary
from lab.engines.programs.formula.limits import with_limits
from lab.engines.programs.formula.noise import Noise
from lab.engines.programs.formula.simplify import rounded
from lab.engines.programs.formula.units import (
    DEGREES,
    Unit,
    converting_nodes,
    dimensions,
    unit_text,
    units_of_constants,
)
from lab.formats.formulas import Node, evaluate
from lab.formats.notations import python

_REMEMBERED = 500
# With no more rows than this, the noise that the search chose for a law is chosen again with more care.
_FEW_ROWS = 200
_LETTERS, _EXPONENT_LETTERS = "abcdfghkqruvwz", "nmp"
# What a constant costs for having a dimension, and a node of a model that the search could not have written.
_DIMENSION_PRICE, _NODE_PRICE = 1.5, 1.5
# A term that correlates so well with its input hardly bends.
_STRAIGHT = 0.9
_EXACTLY, _MOST_TO_SNAP, _STARTS_A_GROUP = 1e-8, 5, 30


def _exponents(model: Model) -> set[str | float]:
    return {node.children[1].symbol for node in model.node.walk() if node.symbol == "^" and node.children}


def _unused(letters: str, taken: set[str]) -> Iterator[str]:
    numbered = (f"{letters[0]}{number}" for number in itertools.count(1))
    return (name for name in itertools.chain(letters, numbered) if name not in taken)


def _total(nodes: list[Node]) -> Node:
    return Node("+", (_total(nodes[:-1]), nodes[-1])) if len(nodes) > 1 else nodes[0]


def _without_minus(node: Node) -> Node | None:
    """The opposite of a number or a product that starts with a minus."""
    if not isinstance(node.symbol, str):
        return Node(-node.symbol) if node.symbol < 0 else None
    if node.symbol in ("*", "/") and (first := _without_minus(node.children[0])):
        return Node(node.symbol, (first, node.children[1]))
    return node.children[0] if node.symbol == "neg" and node.children else None


def _signed(node: Node) -> Node:
    """y - 2*x, and not y + -2*x."""
    children = tuple(map(_signed, node.children))
    if node.symbol in ("+", "-", "neg") and children and (last := _without_minus(children[-1])):
        return last if node.symbol == "neg" else Node("-" if node.symbol == "+" else "+", (children[0], last))
    return Node(node.symbol, children)


def _spread(fitter: Fitter) -> float:
    """The error of a constant."""
    data = fitter.noise.data
    level = np.full(len(fitter.rows), data.mean(data.target[fitter.rows], fitter.rows))
    return max(float(fitter.errors(level)), 100 * fitter.noise.floor)


class LawReader:
    """It remembers what it has read."""

    def __init__(self, vocabulary: Vocabulary, seed: int) -> None:
        self._vocabulary = vocabulary
        self._data = data = vocabulary.data
        self._seed = seed
        self._has_units = any(data.units) or bool(data.outcome_unit)
        self._searched = {noise: Fitter(noise, data.searched) for noise in vocabulary.noises}
        self._ranked = {noise: Fitter(noise, data.ranked) for noise in vocabulary.noises}
        self._whole = {noise: Fitter(noise, data.graded) for noise in vocabulary.noises}
        self._spread = _spread(self._ranked[vocabulary.noises[0]])
        self._whole_spread = _spread(self._whole[vocabulary.noises[0]])
        # The rows that have one set of constants.
        self._alike = self._searched if data.groups else self._whole
        self._known: dict[object, Formula] = {}

    def _remember(self, key: object, formula: Formula) -> None:
        if len(self._known) >= _REMEMBERED:
            self._known = {}
        self._known[key] = formula

    def found(self, law: Floats2, *, with_offset: bool = False) -> Formula:
        """With an offset, a constant is added to it."""
        if (key := (law.tobytes(), with_offset)) not in self._known:
            noise = self._vocabulary.noises[int(law[0, tables.VALUE])]
            model, freed = self._textbook(law)
            if len(self._alike[noise].rows) <= _FEW_ROWS:
                model, noise = self._likeliest([model])
            price = prices.price_of(self._vocabulary.grammar, law) + noise.price - prices.ONE * freed
            if with_offset:
                model = Model(Node("+", (model.node, Node("#"))), model.constants | {"#": 1e-9 * self._data.unit})
                price += prices.PRICES[tables.TERM]
            model, exact, snapping_price = self._snapped(self._alike[noise].fitted(model), noise)
            formula = self._graded(self._lettered(model), noise, price + snapping_price, exact)
            self._remember(key, replace(formula, evolved=plain_node(law, self._vocabulary.variables)))
        return self._known[key]

    def straightened(self, formula: Formula) -> Formula | None:
        """With x - c for each x^p - d. Near its zero the two are alike, so the search may have met only the odd one."""
        if self._data.groups or not formula.statement or (law := self.table(formula.tidy)) is None:
            return None
        terms, is_changed = terms_of(law), False
        for _, factor in factors_in(terms):
            constant, *others = sorted(factor.terms, key=lambda term: not term.is_constant)
            if not (constant.is_constant and len(others) == 1 and len(others[0].powers) == 1 and not others[0].factors):
                continue
            ((variable, power),) = others[0].powers.items()
            if power != 1 and constant.coefficient * others[0].coefficient < 0:
                with np.errstate(all="ignore"):
                    zero = np.float64(-constant.coefficient / others[0].coefficient) ** (1 / power)
                    constant.coefficient *= power
                    others[0].coefficient = float(-constant.coefficient / zero)
                others[0].powers = {variable: 1.0}
                is_changed = True
        if not is_changed or (law := table_of(terms, len(self._vocabulary.variables))) is None:
            return None
        law[0, tables.VALUE] = self._vocabulary.noises.index(formula.statement.fitter.noise)
        return self.found(law)

    def with_lines(self, formula: Formula) -> list[Formula]:
        """With a straight line in place of an added term that hardly bends, such as the background of a peak."""
        if self._data.groups or not formula.statement or (law := self.table(formula.tidy)) is None:
            return []
        terms, fitter, formulas = terms_of(law), formula.statement.fitter, []
        for term in terms if sum(not each.is_constant for each in terms) > 1 else []:
            node = node_of([term], self._vocabulary.variables, lambda value, _: Node(value))
            used = [name for name in self._data.names if Node(name) in node.walk()]
            if len(used) != 1 or (not term.factors and list(term.powers.values()) == [1]):
                continue
            x, y, powers = fitter.values[used[0]], answers(node, fitter.values), {self._data.names.index(used[0]): 1.0}
            with np.errstate(all="ignore"):
                if not abs(correlation := np.corrcoef(x, y)[0, 1]) > _STRAIGHT:
                    continue
            slope = correlation * y.std() / x.std()
            line, others = [Term(slope, powers), Term(y.mean() - slope * x.mean())], []
            for other in (each for each in terms if each is not term):
                if like := next((each for each in line if each.powers == other.powers and not other.factors), None):
                    like.coefficient += other.coefficient
                else:
                    others.append(other)
            if (law := table_of([*others, *line], len(self._vocabulary.variables))) is not None:
                law[0, tables.VALUE] = self._vocabulary.noises.index(fitter.noise)
                formulas.append(self.found(law))
        return formulas

    def _textbook(self, law: Floats2) -> tuple[Model, int]:
        """And how many coefficients of 1 have become constants, as phases, for a dimension, or for groups."""
        if not (self._data.groups or self._has_units):
            return textbook_model(law, self._vocabulary), 0
        model = textbook_model(law, self._vocabulary, names_ones=True)
        units, ones = self._units(model), [name for name, value in model.constants.items() if abs(value - 1) < 1e-9]
        phases = [
            list(model.constants)[place] for place in phases_of(model, self._searched[self._vocabulary.noises[0]])
        ]
        kept = [name for name in ones if not (self._data.groups or name in phases or dimensions(units[name] or {}))]
        nices = dict.fromkeys(kept, Nice(Fraction(1), 0, 0.0))
        for name, value in model.constants.items():
            if abs(value / tables.RADIAN - 1) < 1e-9 and self._vocabulary.grammar.radian == tables.RADIAN:
                nices[name] = Nice(Fraction(180), -1, 0.0)
        free = {name: value for name, value in model.constants.items() if name not in nices}
        return Model(with_nice_numbers(model.node, nices), free), len(ones) - len(kept)

    def fit_own(self, model: Model) -> Floats:
        """Values for a model that has none, under whichever noise suits it best."""
        if not model.constants:
            return model.numbers
        noises = self._vocabulary.noises[:2]
        fits = [fit_from_scratch(model, noise, self._data.searched, self._seed) for noise in noises]
        fitted, noise = self._likeliest(fits)
        return plainest(fitted, self._alike[noise]).numbers

    def _likeliest(self, models: Iterable[Model]) -> tuple[Model, Noise]:
        fits = [(fitter.fitted(model), noise) for model in models for noise, fitter in self._alike.items()]

        def cost(fit: tuple[Model, Noise]) -> float:
            model, noise = fit
            fitter = self._alike[noise]
            return fitter.surprise(model) + noise.price

        return min(fits, key=cost)

    def table(self, node: Node) -> Floats2 | None:
        """A formula with its numbers, as the search would hold it; None if it could not."""
        with np.errstate(all="ignore"):
            terms = terms_from(node, self._data.names, lambda part: float(evaluate(part, {"pi": math.pi})))
        return table_of(terms, len(self._vocabulary.variables))

    def own(self, model: Model) -> Formula:
        """Its constants keep their names, and none snaps."""
        if (key := (model.node, model.numbers.tobytes())) not in self._known:
            fitted, noise = self._likeliest([model])
            law = self.table(fitted.filled_in())
            price = math.inf if law is None else prices.price_of(self._vocabulary.grammar, law)
            nodes = size(model.node) - converting_nodes(model.node)
            price = min(price, _NODE_PRICE * nodes) + noise.price
            self._remember(key, self._graded(fitted, noise, price, []))
        return self._known[key]

    def _units(self, model: Model) -> dict[str, Unit | None]:
        data = self._data
        variables = {"pi": {}, **dict(zip(data.names, data.units, strict=True))}
        return units_of_constants(model.node, model.constants, variables, data.outcome_unit)

    def _snapped(self, model: Model, noise: Noise) -> tuple[Model, list[Constant], float]:
        """With what was taken as exact, and the price of that. A measured quantity with a unit keeps its error."""
        fitter, names, data = self._alike[noise], list(model.constants), self._data
        spare = max(len(fitter.rows) - len(names), 1)
        variance = fitter.credited_error(model) * len(fitter.rows) / spare
        errors, correlations = fitter.uncertainty(model, variance)
        units, exponents = self._units(model), [name in _exponents(model) for name in names]
        may_snap = []
        for name, value, error, is_exponent in zip(names, model.numbers, errors, exponents, strict=True):
            is_pure = not self._has_units or ((unit := units[name]) is not None and not dimensions(unit))
            # Among many constants, some are bound to lie near a simple number.
            is_telling = error < _EXACTLY * value or (is_pure and len(names) <= _MOST_TO_SNAP)
            may_snap.append(is_exponent or (is_telling and not data.groups))
        pis = NO_PI if "pi" in data.names else IN_DEGREES if DEGREES in data.units else WITH_PI
        kinds = [pis] * len(names)
        for place in phases_of(model, fitter):
            if errors[place] >= _EXACTLY * model.numbers[place]:
                kinds[place] = PHASE
                may_snap[place] &= pis != NO_PI
        nices, numbers = snapped(model.numbers, errors, correlations, may_snap, exponents, kinds)
        if not nices:
            return model, [], 0.0
        node = with_nice_numbers(model.node, {names[place]: nice for place, nice in nices.items()})
        free = {name: float(numbers[place]) for place, name in enumerate(names) if place not in nices}
        simpler = fitter.fitted(Model(node, free))
        # The errors were worked out from slopes, which can mislead.
        if not fitter.error(simpler) <= variance * (1 + 9 * len(nices) / len(fitter.rows)):
            return model, [], 0.0
        exact = []
        for place, nice in nices.items():
            text = python(with_nice_numbers(Node("#"), {"#": nice}))
            if errors[place] > _EXACTLY * nice.value:
                exact.append(Constant(text, text, "", model.numbers[place], errors[place], ""))
        return simpler, exact, sum(nice.price for nice in nices.values())

    def _lettered(self, model: Model) -> Model:
        data, exponents = self._data, _exponents(model)
        taken = {name.casefold() for each in (*data.variables, data.explained) for name in (each.name, each.symbol)}
        letters, powers = _unused(_LETTERS, taken), _unused(_EXPONENT_LETTERS, taken)
        in_order = dict.fromkeys(str(node.symbol) for node in model.node.walk() if node.symbol in model.constants)
        names = {name: next(powers if name in exponents else letters) for name in in_order}
        node = substituted(model.node, {name: Node(letter) for name, letter in names.items()})
        return Model(node, {letter: model.constants[name] for name, letter in names.items()})

    def _by_group(self, model: Model, noise: Noise) -> tuple[Model, list[tuple[str, str]]]:
        """Each constant becomes a sum over the groups' flags. With the letter and the group of each new constant."""
        data = self._data
        if not (data.groups and model.constants):
            return model, [(letter, "") for letter in model.constants]
        usual, fits = self._searched[noise].error(model) / self._searched[noise].gain ** 2, []
        for flags in data.group_flags:
            rows = data.graded[flags[data.graded] > 0][: len(data.ranked)]
            fitter = Fitter(noise, rows)
            fits.append(fitter.fitted(model))
            if not fitter.error(fits[-1]) / fitter.gain**2 < 3 * usual + noise.floor:
                fits[-1] = fit_from_scratch(fits[-1], noise, rows, self._seed, _STARTS_A_GROUP)
            elif (fits[-1].numbers < 0).any():
                fits[-1] = plainest(fits[-1], fitter)
        constants: dict[str, float] = {}
        sums, meanings = {}, []
        for letter in model.constants:
            names = [f"{letter}[{group.level_text}]" for group in data.groups]
            constants |= {name: fit.constants[letter] for name, fit in zip(names, fits, strict=True)}
            sums[letter] = _total(
                [Node("*", (Node(name), Node(group.name))) for name, group in zip(names, data.groups, strict=True)]
            )
            meanings += [(letter, group.level_text) for group in data.groups]
        return Model(substituted(model.node, sums), constants), meanings

    def _written_out(self, model: Model, fitter: Fitter) -> Node:
        """Numbers get as few digits as move the fit by a small share of their errors."""
        error, noise = fitter.error(model), fitter.noise
        # Where only rounding is left, the numbers that the data was made from fit a little worse than the fitted ones.
        slack = 4 * len(model.constants) if error <= noise.floor else 0.02
        limit = error * (1 + slack / len(fitter.rows)) + noise.precision
        if not (model.constants and limit < math.inf):
            return model.filled_in()

        def having(numbers: Node) -> Model:
            return model.having(np.array([each.symbol for each in numbers.children]))

        # Only the constants are rounded. A number that the user typed stays as it is.
        numbers = Node("constants", tuple(map(Node, model.constants.values())))
        return _signed(having(rounded(numbers, lambda each: fitter.error(having(each)) <= limit)).filled_in())

    def _graded(self, general: Model, noise: Noise, price: float, exact: list[Constant]) -> Formula:
        data, ranked, whole = self._data, self._ranked[noise], self._whole[noise]
        units = self._units(general)
        model, meanings = self._by_group(general, noise)
        trained = ranked.fitted(model) if len(data.ranked) < len(data.graded) else whole.fitted(model)
        model = whole.fitted(model if len(data.ranked) < len(data.graded) else trained)
        price += _DIMENSION_PRICE * sum(bool(unit and dimensions(unit)) for unit in units.values())
        counts = len(model.constants), whole.credited_error(model), self._whole_spread, len(data.graded)
        length = uncompiled(prices.description_length)(price, *counts)
        variance = whole.variance(model)
        errors, correlations = whole.uncertainty(model, variance)
        constants = [
            Constant(name, letter, group, value, float(doubt), unit_text(units[letter] or {}, data.unit_spellings))
            for (name, value), (letter, group), doubt in zip(model.constants.items(), meanings, errors, strict=True)
        ]
        tidy = self._written_out(model, whole)
        held_out = answers(trained.filled_in(), data.values(data.held_out))
        held_out_error = float(Fitter(noise, data.held_out).errors(held_out)) if len(held_out) else math.nan
        return Formula(
            general.node,
            tidy,
            with_limits(tidy, {"pi": np.full(len(data.graded), math.pi)} | whole.values),
            size(general.filled_in()),
            data.error(answers(tidy, whole.values), data.graded),
            data.error(held_out, data.held_out),
            (ranked.error(trained) / self._spread, held_out_error / self._spread),
            Statement(general.node, constants, exact, model, whole, correlations, variance, length),
        )
