"""From a plan to a study: its inputs, which are read once, what the user has agreed to, and its stored runs."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from lab.core.errors import LabError
from lab.engines import engine_class
from lab.engines.inputs import Input
from lab.engines.protocols import Declaring
from lab.formats.files import note_read
from lab.studies.carrying import anchored
from lab.studies.inputs import UnconfirmedError, check_allowed, read_source
from lab.studies.plan import Plan, read_plan
from lab.studies.shares import UnconfirmedShareError, check_shares
from lab.studies.store import as_stored, copy_runs, open_store
from lab.studies.study import Study
from lab.usercode.code import Code, names_code, split_name
from lab.views.widgets.dialogs import choose_one

UNCONFIRMED = UnconfirmedError, UnconfirmedShareError
Unconfirmed = UnconfirmedError | UnconfirmedShareError


class StudyReader:
    def __init__(self, folder: Path, store: Path) -> None:
        self._folder = folder
        self._store = store
        self._allowed: set[str] = set()
        self._shares: set[str] = set()
        self._sources: dict[object, Input | None] = {}

    def allow(self, *named: Code) -> None:
        self._allowed.update(code.whole_name for code in named)

    def may_run(self, parent: QWidget, plan: Plan) -> bool:
        return all(self._trusts_code(parent, name) for name in plan.code_names)

    def confirm(self, parent: QWidget, unconfirmed: Unconfirmed) -> bool:
        """Whether the user agrees to what reading has stopped at."""
        if isinstance(unconfirmed, UnconfirmedError):
            return self._trusts_code(parent, unconfirmed.name)
        return self._trusts_share(parent, unconfirmed.share)

    def _trusts_code(self, parent: QWidget, name: str) -> bool:
        """Asks the user, unless they have named this code or agreed before."""
        question = f"This study runs the Python code in {name}. Do you trust it?"
        if name in self._allowed or choose_one(parent, question, ["Run it"], risky=True):
            self._allowed.add(name)
        return name in self._allowed

    def _trusts_share(self, parent: QWidget, share: str) -> bool:
        question = f"This study reads a file on {share}. Connecting signs you in there. Do you trust that computer?"
        if choose_one(parent, question, ["Connect"], risky=True):
            self._shares.add(share)
        return share in self._shares

    def open(self, path: Path, in_view: Plan) -> Plan:
        """The runs that lie beside the file are copied to the store."""
        check_shares(plan := read_plan(path), path, self._shares)
        plan = anchored(plan, path.parent)
        if (runs := path.with_suffix(".runs")).is_file():
            with suppress(UnconfirmedError):  # it is read again once the user has agreed
                study = as_stored(self.study_of(plan, in_view), runs)
                copy_runs(runs, self._store, study)
                return study.plan
        return plan

    def matched(self, study: Study, *, keeps_plan: bool) -> Study:
        """It takes over the stored runs that fit it. Unless it `keeps_plan`, it is also set up as they were."""
        if self._store.exists():
            with suppress(LabError), open_store(self._store) as store:  # showing the runs reports it
                study = study if keeps_plan else store.as_stored(study)
                store.adopt_older(study)
        return study

    def study_of(self, plan: Plan, in_view: Plan) -> Study:
        """Code is only read until `may_run` has asked the user. But a model must run to declare its settings."""
        if issubclass(engine_class(plan.engine), Declaring):
            for name in filter(names_code, plan.inputs):
                check_allowed(name, self._folder, self._allowed)
        read = partial(self._read, max(len(in_view.inputs), 1))
        study = Study(plan, self._folder, allowed=plan.code_names, read=read)
        _ = study.metrics  # found here, and not on the window's thread
        return study

    def _read(
        self,
        kept: int,
        engine: str,
        name: str | None,
        attached: Mapping[str, object],
        folder: Path,
        allowed: Collection[str],
    ) -> Input | None:
        """A large table is not read again at each edit, unless it has changed. The last `kept` inputs stay."""
        file = Path(folder, split_name(name or "")[0])
        key = engine, name, repr(attached), file.is_file() and file.stat().st_mtime_ns
        if key not in self._sources:
            self._sources = dict(list(self._sources.items())[-kept:])
            self._sources[key] = read_source(engine, name, attached, folder, allowed)
        note_read(file)
        return self._sources[key]
