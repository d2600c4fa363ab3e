"""A plan, checked and spelt out: every case that it asks for."""

import hashlib
import json
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any

from lab.core.errors import LabError, unknown
from lab.core.notes import taking_notes
from lab.core.pauses import with_pauses
from lab.core.settings import CodeName, Settings
from lab.core.state import digest
from lab.engines import descriptor, engine_class
from lab.engines.attachments import attachments_of
from lab.engines.catalogue import Value
from lab.engines.inputs import Input
from lab.engines.presets import preset_settings
from lab.engines.protocols import Declaring, Searching, Stored, settings_type_of
from lab.engines.tabular import read_options_of
from lab.formats.files import noting_reads
from lab.runs.manifest import up_to_date
from lab.runs.own_code import as_choice, code_in
from lab.runs.setup import Setup
from lab.studies.inputs import check_allowed, located, read_source
from lab.studies.plan import BUDGETS, MAX_CASES, MAX_RUNS, Plan
from lab.studies.ranges import values_of

BASELINE, TO_TARGET = "Random search", "to_target"
Reader = Callable[[str, str | None, Mapping[str, object], Path, Collection[str]], Input | None]


@dataclass(frozen=True, eq=False)
class Case:
    """One combination, to be run once for each seed. Only cases with the same `problem` are ranked together."""

    columns: dict[str, Value]
    setup: Setup
    problem: str
    method: str
    is_baseline: bool
    # All that decides its rows, as JSON.
    terms: str
    # The settings that the plan gives it. The rest are defaults.
    named: tuple[str, ...]
    # Whether it is a baseline that the plan did not spell out.
    is_added: bool = False

    @cached_property
    def key(self) -> str:
        """Its rows are stored under this, so those of another study are never taken."""
        return key_of(self.terms)

    @property
    def has_code(self) -> bool:
        return bool(code_in(self.setup))


def key_of(terms: str) -> str:
    return hashlib.sha256(terms.encode()).hexdigest()[:32]


def _fingerprint(source: Input | None) -> str:
    if source is None or source.built_in:
        return source.name if source else ""
    return source.code.fingerprint if source.code else f"{source.name} {digest(source.arrays)}"


def _plain(value: Value) -> Value:
    return str(value) if isinstance(value, CodeName) else value


class Study:
    """Files are looked for from `folder`. `held` is an input in memory, in place of the plan's.

    `choices` has the code in memory that the plan's settings name.
    """

    def __init__(
        self,
        plan: Plan,
        folder: Path = Path(),
        *,
        allowed: Collection[str] = (),
        held: object = None,
        choices: Collection[CodeName] = (),
        read: Reader = read_source,
    ) -> None:
        self.plan = plan
        self._with_plan = partial(Study, folder=folder, allowed=allowed, held=held, choices=choices, read=read)
        self.kind = engine_class(plan.engine)
        self.subject = descriptor(plan.engine).study
        self.is_search = issubclass(self.kind, Searching)
        plan.limits.check_for(self.kind)
        about_input = (*attachments_of(self.kind), *read_options_of(self.kind))
        attached = {name: plan.settings[name] for name in about_input if name in plan.settings}
        fixed = {name: value for name, value in plan.settings.items() if name not in attached}
        has_input = bool(plan.inputs) or held is not None
        with noting_reads() as self.files:
            if held is None:
                names = plan.inputs or [""]
                sources = {name: read(plan.engine, name or None, attached, folder, allowed) for name in names}
            else:
                sources = {"": Setup.checked(plan.engine, held, settings=attached).source}
            self.settings_type, *others = {settings_type_of(self.kind, source) for source in sources.values()}
            if others:
                raise LabError("The models of one study must all declare the same settings.")
            self.declared = self.settings_type.declared()
            self._check_names(fixed, has_input=has_input)
            self._fixed = preset_settings(plan.engine, plan.preset) | {**self.subject.fair, **fixed}
            self.varied = {name: values_of(self.declared[name], given) for name, given in plan.vary.items()}
            self._check_size()
            self._choices = self._read_code(folder, allowed) | {str(name): name for name in choices}
        short = {name: source.name if source else name for name, source in sources.items()}
        self._sources = {
            short[name] if len(set(short.values())) == len(short) else name: (source, _fingerprint(source))
            for name, source in sources.items()
        }
        in_cases = [name for case in plan.cases for name in case if name != "name"]
        self._factors = list(dict.fromkeys([*in_cases, *self.varied]))
        with taking_notes() as self.notes:
            self.cases = list({(each.problem, each.method): each for each in with_pauses(self._spelt_out())}.values())
        self.notes += (f"{source.name}: {note}" for source in filter(None, sources.values()) for note in source.notes)
        self.columns = list(self.cases[0].columns)

    def _check_names(self, fixed: Mapping[str, Value], *, has_input: bool) -> None:
        plan = self.plan
        in_cases = {name for case in plan.cases for name in case} - {"name"}
        for name in (*fixed, *plan.vary, *in_cases):
            if name not in self.declared and (name in Plan.model_fields or name == "seed"):
                key = "seeds" if name == "seed" else name
                raise LabError(f"{name} is not a setting. Write {key} = ... at the top, above every [table].")
            if name not in self.declared:
                raise unknown("setting", name, self.declared)
            if has_input and name in descriptor(plan.engine).restarts.replaced_by_input and name not in fixed:
                raise LabError(f"Varying {name} would do nothing, because the input decides that.")
        for name in in_cases.intersection(plan.vary):
            raise LabError(f"{name} is both under [vary] and in a case. Keep one.")
        if not self.is_search and (plan.baseline or plan.target is not None):
            raise LabError(f"{plan.engine} is not a search, so it has no baseline or target.")
        names = [str(case["name"]) for case in plan.cases if "name" in case]
        if len(set(names)) < len(names):
            raise LabError("Two cases have the same name.")

    def _read_code(self, folder: Path, allowed: Collection[str]) -> dict[str, CodeName]:
        """That which the settings name. None of it is run yet."""
        found = {}
        for name in set(self.plan.code_names).difference(self.plan.inputs):
            check_allowed(name, folder, allowed)
            found[name] = as_choice(located(name, folder), "optimiser")
        if len(set(map(str, found.values()))) < len({each.code.whole_name for each in found.values()}):
            raise LabError("Two files of code in this study have the same name. Rename one.")
        return found

    def _check_size(self) -> None:
        plan = self.plan
        count = math.prod(map(len, self.varied.values())) * max(len(plan.inputs), 1) * max(len(plan.cases), 1)
        runs = count * (plan.seeds if isinstance(plan.seeds, int) else len(plan.seeds))
        if count > MAX_CASES or runs > MAX_RUNS:
            raise LabError(
                f"A study can have {MAX_CASES:,} combinations and {MAX_RUNS:,} runs. This has {count:,} and {runs:,}."
            )

    def _spelt_out(self) -> Iterator[Case]:
        baselines = []
        for source, case, values in product(self._sources, self.plan.cases or [{}], product(*self.varied.values())):
            changes = {name: value for name, value in case.items() if name != "name"}
            changes |= dict(zip(self.varied, values, strict=True))
            settings = self._checked(changes, source)
            yield (made := self._case(source, settings, str(case.get("name", "")), changes))
            if self.plan.baseline:
                baselines.append((made, source, changes))
        # One for each problem, unless the plan has its own.
        has_own = {made.problem for made, _, _ in baselines if made.is_baseline}
        for made, source, changes in baselines:
            if made.problem not in has_own:
                has_own.add(made.problem)
                posed = {name: value for name, value in changes.items() if name in self.subject.problem}
                settings = self._checked({**posed, **self.subject.baseline}, source)
                yield replace(self._case(source, settings, BASELINE, posed), method=BASELINE, is_added=True)

    def _checked(self, changes: Mapping[str, Value], source_name: str = "") -> Settings:
        """A choice may be written in either case."""
        source, _ = self._sources.get(source_name, (None, ""))
        values: dict[str, Any] = {**(source.implied if source else {}), **self._fixed, **changes}
        for name, each in self.declared.items():
            if each.choices and name in values and (text := str(values[name])) not in each.choices:
                values[name] = self._choices[text] if text in self._choices else text.lower()
        return self.settings_type.checked(values)

    def _case(self, source_name: str, settings: Settings, name: str, changes: Mapping[str, Value]) -> Case:
        plan, (source, fingerprint) = self.plan, self._sources[source_name]
        several, baseline = len(self._sources) > 1, self.subject.baseline
        columns: dict[str, Value] = {"input": source_name} if several else {}
        columns |= {"case": name} if any("name" in case for case in plan.cases) else {}
        shown = (*self._factors, *(baseline if plan.baseline else ()), *self.subject.fair)
        columns |= {each: _plain(getattr(settings, each)) for each in shown}
        posed = [each for each in self._factors if each in self.subject.problem]
        # With nothing else to compare, the problems themselves are.
        is_sweep = len(posed) == len(self._factors) and not name and not plan.baseline
        problem = ([source_name] if several else []) + [self.describe(each, getattr(settings, each)) for each in posed]
        method = ([name] if name else []) + [
            self.describe(each, getattr(settings, each))
            for each in changes
            if each not in posed and (each in self.varied or not name)
        ]
        if is_sweep:
            problem, method = [], problem
        terms = {name: getattr(plan, name) for name in ("engine", *BUDGETS, "stop_at")} | {"target": plan.goal}
        terms |= {"revision": self.kind.revision, "settings": settings.model_dump(), "input": fingerprint}
        if own := [name.code.fingerprint for name in settings.code_names() if name.code]:
            terms["code"] = own
        return Case(
            columns,
            Setup(plan.engine, settings, 0, source),
            ", ".join(problem),
            ", ".join(method) or "These settings",
            bool(baseline) and all(getattr(settings, each) == value for each, value in baseline.items()),
            json.dumps(terms | {"measure": self.tracked}, sort_keys=True),
            (*self._fixed, *changes),
        )

    def key_today(self, terms: str) -> str | None:
        """The key that a case stored by an earlier release has now, if it is one of this engine's."""
        try:
            old = json.loads(terms)
            if old["engine"] != self.plan.engine:
                return None
            settings = up_to_date(self.kind, Stored(old["settings"]), old.get("revision", 1)).settings
            today: dict[str, Any] = {"revision": self.kind.revision}
            today["settings"] = self.settings_type.checked(settings).model_dump()
            # Format 1 has the version, and a digest of built-in data too.
            if old.pop("version", None):
                name = old["input"].rpartition(" ")[0]
                if any(source and source.built_in and source.name == name for source, _ in self._sources.values()):
                    today["input"] = name
        except (ValueError, KeyError, TypeError, AttributeError):
            return None
        return key_of(json.dumps(old | today, sort_keys=True))

    def with_former_defaults(self) -> "Study":
        """As the first release read the plan: it now names the settings whose defaults have changed since."""
        former: dict[str, Value] = {}
        for case in (each for each in self.cases if not each.is_added):
            named = {name: getattr(case.setup.settings, name) for name in case.named}
            settings = up_to_date(self.kind, Stored(named), 1).settings
            former |= {name: value for name, value in settings.items() if name not in named}
        if not former:
            return self
        study = self._with_plan(self.plan.changed(settings=self.plan.settings | former))
        spelt = " and ".join(f"{name} = {json.dumps(value)}" for name, value in former.items())
        study.notes.append(
            f"An earlier release stored this study's runs with its default, {spelt}, so the study keeps that. "
            "For another value, name it among the study's settings."
        )
        return study

    def describe(self, name: str, value: Value) -> str:
        setting = self.declared[name]
        if setting.choices and name in ("optimizer", "solver", "method", "function", "map", "data", "scene"):
            return self.text(name, value)
        return f"{setting.label}{':' if setting.choices else ''} {self.text(name, value)}"

    def text(self, name: str, value: Value) -> str:
        """Unlike in the form, no two values read alike."""
        setting = self.declared[name]
        if isinstance(value, CodeName):
            namesakes = [each for each in self._choices.values() if each.name == value.name and each != value]
            return str(value) if namesakes else value.name
        if setting.kind is str and not setting.choices:
            return str(value)
        return f"{value:,.12g}" if setting.low is not None and value else setting.text(value)

    @property
    def tracked(self) -> str:
        """The metric that is a simulation's score. A search has its own."""
        return "" if self.is_search else self.plan.measure or self.subject.measure or next(iter(self.metrics), "")

    @cached_property
    def metrics(self) -> list[str]:
        """Those of a user's model, which only running it tells."""
        if not issubclass(self.kind, Declaring):
            return []
        source, _ = next(iter(self._sources.values()))
        return list(Setup(self.plan.engine, self._checked({}), 0, source).build().metrics())

    @property
    def size(self) -> int:
        return len(self.cases) * len(self.plan.seed_list)

    @property
    def keys(self) -> list[str]:
        return [case.key for case in self.cases]

    def count_finished(self, finished: Callable[[str], set[int]]) -> int:
        seeds = self.plan.seed_list
        return sum(seed in seeds for key in with_pauses(self.keys) for seed in finished(key))

    @property
    def usual_axis(self) -> str:
        return "seconds" if self.plan.seconds else "evaluations" if self.is_search else "steps"

    @property
    def usual_measure(self) -> str:
        """What is ranked. Runs that stop at a score differ only in how soon they got there."""
        if self.is_search and self.plan.measure:
            return self.plan.measure
        return "score" if self.plan.stop_at is None else TO_TARGET

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(case.problem for case in self.cases))
