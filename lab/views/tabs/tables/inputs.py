"""What the TSP and Trading tabs say of a table. Their roles are options of the reading, and no settings."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from lab.core.errors import LabError
from lab.engines.inputs import Input
from lab.engines.programs.trading.engine import Trading, check_days
from lab.engines.tabular import Tabular
from lab.formats import places, prices
from lab.formats.bodies import Body
from lab.formats.options import PLACE_OPTIONS, PRICE_OPTIONS, as_pairs
from lab.formats.problems import Metric, Problem
from lab.views.tabs.tables.purpose import IGNORE, Purpose, Reading, Review


class _ByEngine(Purpose):
    """The engine reads `name`, which may be several files, of which the first is shown."""

    # The roles that go to some column unless the user has given them to none.
    optional: ClassVar[tuple[str, ...]]

    def __init__(self, engine: type[Tabular], name: Path) -> None:
        self._engine = engine
        self._name = name

    def found(self, body: Body) -> tuple[dict[str, int], tuple[str, ...]]:
        """Each role's column, and the tickers."""
        raise NotImplementedError

    def describe(self, source: Input) -> str:
        """What was read, or a `LabError` that says why it cannot be used."""
        raise NotImplementedError

    def review(self, reading: Reading, roles: list[str] | None, extras: Mapping[str, str]) -> Review:
        options, tickers = reading.options, tuple[str, ...]()
        if roles is not None:
            named = {role: name for role, name in zip(roles, reading.names, strict=True) if role != IGNORE}
            options = replace(options, roles=as_pairs(dict.fromkeys(self.optional, "") | named))
        shown = roles or [IGNORE] * len(reading.names)
        if reading.body:
            with suppress(LabError):
                columns, tickers = self.found(replace(reading.body, options=options))
                by_column = {column: role for role, column in columns.items()}
                shown = [by_column.get(column, IGNORE) for column in range(len(shown))]
        try:
            source = self._engine.read(str(self._name), options)
            summary = self.describe(source)
        except LabError as error:
            cause = str(error).removeprefix(f"{getattr(reading.source, 'name', '')}: ")
            return Review(shown, cause, tickers=tickers)
        return Review(shown, summary, True, source, notes=source.notes, tickers=tickers)


class Places(_ByEngine):
    verb = "Find a route"
    roles: ClassVar = {**places.ROLES, IGNORE: "Ignore"}
    read_options = PLACE_OPTIONS
    optional = ("name",)

    def known(self, cells: list[str]) -> int:
        return places.count_known(cells)

    def found(self, body: Body) -> tuple[dict[str, int], tuple[str, ...]]:
        return places.place_roles(body), ()

    def describe(self, source: Input) -> str:
        problem = Problem.of(source.arrays)
        if problem.metric == Metric.MATRIX:
            return f"Fares between {len(problem):,} places."
        across, up, _ = problem.points[0]
        if problem.is_globe:
            return (
                f"{len(problem):,} places on the globe. {problem.name(0)} is at latitude {up:g}, longitude {across:g}."
            )
        return f"{len(problem):,} places on a flat map. {problem.name(0)} is at x {across:g}, y {up:g}."

    def review(self, reading: Reading, roles: list[str] | None, extras: Mapping[str, str]) -> Review:
        review = super().review(reading, roles, extras)
        # The columns of a matrix have no roles.
        is_matrix = review.source and review.source.arrays["costs"].size and "fare" not in review.roles
        return replace(review, roles=[]) if is_matrix else review


class Prices(_ByEngine):
    verb = "Trade"
    roles: ClassVar = {**prices.ROLES, IGNORE: "Ignore"}
    read_options = PRICE_OPTIONS
    optional = ("ticker", "advancing", "declining")

    def __init__(self, name: Path, evaluation_days: int) -> None:
        super().__init__(Trading, name)
        self._evaluation_days = evaluation_days

    def known(self, cells: list[str]) -> int:
        return prices.count_known(cells)

    def found(self, body: Body) -> tuple[dict[str, int], tuple[str, ...]]:
        listing = prices.find_listing(body)
        return listing.roles, tuple(listing.tickers)

    def describe(self, source: Input) -> str:
        rows = source.arrays["market"]
        check_days(len(rows), self._evaluation_days)
        first, last = (f"{close:g} on {prices.spelt(day)}" for day, close, _ in rows[[0, -1]])
        return f"{len(rows):,} days, from {first} to {last}."
