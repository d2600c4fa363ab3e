"""The Python API. Everything public here is covered by the promise that documented programs keep working."""

import signal
import warnings
import weakref
from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from lab.core.errors import LabError, LabWarning, unknown
from lab.core.notes import taking_notes
from lab.core.threads import check_threads, using_threads
from lab.engines.interventions import Adjust, parse_intervention
from lab.formats.destinations import Destination, check_suffix
from lab.formats.files import noting_reads
from lab.formats.options import TABLE_OPTIONS, ReadOptions
from lab.formats.predictions import Predictions
from lab.runs.interruption import deferred_interrupt
from lab.runs.lab_file import read_lab, write_lab
from lab.runs.limits import Limits
from lab.runs.outputs import Outputs, check_output, write_output
from lab.runs.run import CarryOn
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.runs.sharing import write_curves
from lab.studies import results
from lab.studies.findings import Question
from lab.studies.plan import BUDGETS, Plan, read_plan
from lab.studies.report import write_report
from lab.studies.study import Study
from lab.studies.table import write_rows

if TYPE_CHECKING:
    from lab.engines.train.model import Model

File = str | PathLike[str]


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    return {name: _plain_value(value) for name, value in values.items()}


def _plain_value(value: Any) -> Any:
    """Scripts often pass NumPy's numbers and arrays, ranges and paths."""
    if isinstance(value, dict):
        return _plain(value)
    if isinstance(value, range):
        return list(value)
    if isinstance(value, list):
        return [_plain_value(each) for each in value]
    return (
        value.tolist()
        if isinstance(value, np.generic | np.ndarray)
        else fspath(value)
        if isinstance(value, PathLike)
        else value
    )


def _path(file: File) -> Path:
    if not isinstance(file, str | PathLike):
        raise LabError(f"A file is given by its path, not by a {type(file).__name__}.")
    return Path(file).expanduser()


def _warn(remark: str) -> None:
    warnings.warn(remark, LabWarning, stacklevel=4)


def start(
    engine: str,
    source: File | Callable[..., Any] | None = None,
    *,
    seed: int = 0,
    preset: str | None = None,
    threads: int | None = None,
    **settings: Any,
) -> "Experiment":
    """A new experiment at step 0. `source` is the command line's INPUT; `settings` override the preset's."""
    source = source if source is None or callable(source) else _path(source)
    with noting_reads() as inputs:
        setup = Setup.checked(engine, source, seed, preset, _plain(settings))
    outputs = Outputs(inputs=frozenset(file.absolute() for file in inputs))
    experiment = Experiment(Session(setup, rewindable=False), threads, outputs)
    experiment._warn_of(experiment._session.run.notes())
    return experiment


def load(path: File, *, function: str | Callable[..., Any] | None = None, threads: int | None = None) -> "Experiment":
    """The experiment in a `.lab` file, at the step where it was saved. A file never holds your `function`."""
    session = Session(read_lab(_path(path)).given(function), rewindable=False)
    return Experiment(session, threads, Outputs.resuming(_path(path)))


def load_model(path: File) -> "TrainedModel":
    """The model in a file from `--model-out` or `write("model-out", …)`."""
    from lab.engines.train.model_file import read_model  # other experiments start sooner without it

    return TrainedModel(read_model(_path(path)))


def _reading(options: dict[str, Any]) -> ReadOptions:
    for name in options.keys() - TABLE_OPTIONS:
        raise unknown("option of reading", name, TABLE_OPTIONS)
    return ReadOptions.checked(options)


def _noted(predictions: Predictions) -> Predictions:
    for note in predictions.notes:
        _warn(note)
    return predictions


def _probabilities(predictions: Predictions) -> dict[str, list[float]]:
    if not predictions.probabilities:
        raise LabError("Only a network for classes gives probabilities, and only with its `probabilities` setting on.")
    return dict(predictions.probabilities)


class TrainedModel:
    """Made by `load_model`."""

    def __init__(self, model: "Model") -> None:
        self._model = model

    def __repr__(self) -> str:
        return f"<trained model: {self._model.description.summary}>"

    @property
    def inputs(self) -> list[str]:
        """The columns that a table must have."""
        return [column.name for column in self._model.inputs]

    def predict(self, table: File, **reading: Any) -> list[str] | list[float]:
        """What it says of each row of a table."""
        return _noted(self._model.predict(_path(table), _reading(reading))).values

    def probabilities(self, table: File, **reading: Any) -> dict[str, list[float]]:
        """For each class, its probability in each row of a table."""
        return _probabilities(_noted(self._model.predict(_path(table), _reading(reading))))


def study(
    file: File | None = None,
    *,
    out: File | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    overwrite: bool = False,
    **keys: Any,
) -> "Results":
    """Run a study: a TOML file's, a shipped one's, or none, with any `keys` in place of its own."""
    function = keys.pop("input") if callable(keys.get("input")) else None
    keys = _plain(keys) | ({"input": []} if function else {})
    if keys.keys() & BUDGETS:
        keys = dict.fromkeys(BUDGETS) | keys
    plan = Plan.checked(keys) if file is None else read_plan(_path(file)).changed(**keys)
    # Inputs that the caller names are looked for from the working folder, and may be functions.
    is_own = file is None or "input" in keys
    folder = Path() if file is None or is_own else _path(file).parent
    planned = Study(plan, folder, allowed=plan.inputs if is_own else (), function=function)
    scratch = TemporaryDirectory(prefix="nature-lab-")
    table = _path(out or Path(scratch.name, "study.csv"))
    with deferred_interrupt() as pressed:
        place = {"workers": workers, "scheduler": scheduler, "fresh": fresh}
        out_file = Destination(table, "rows", overwrite)
        path = results.run_into(planned, out_file, lambda progress: not pressed.is_set(), _warn, **place)
    if pressed.is_set():
        signal.raise_signal(signal.SIGINT)
    return Results(planned, path, scratch)


class Results:
    """Made by `study`."""

    def __init__(self, planned: Study, path: Path, scratch: TemporaryDirectory[str]) -> None:
        self._study = planned
        self._path = path
        weakref.finalize(self, scratch.cleanup)

    def rows(self) -> list[dict[str, Any]]:
        """One for each run, as in the CSV file."""
        return results.all_rows(self._study, self._path)

    def summary(self) -> str:
        """What `nature-lab study` prints."""
        return results.summary(self._study, self._path)

    def replay(self, row: Mapping[str, Any]) -> "Experiment":
        """The run of one of the `rows`, at its last step."""
        case = next((each for each in self._study.cases if each.columns.items() <= row.items()), None)
        if case is None or "steps" not in row:
            raise LabError("That is not the row of a finished run of this study.")
        again = Experiment(Session(replace(case.setup, seed=row["seed"]), rewindable=False), None).step(row["steps"])
        if again.digest != row.get("digest"):
            raise LabError(f"That run cannot be replayed. {results.REPLAY_DIFFERS}")
        return again

    def save_csv(self, path: File, *, overwrite: bool = False) -> None:
        with results.checked(self._study, Destination(_path(path), "rows", overwrite)).writing() as out:
            write_rows(self._study, self._path, out)

    def save_report(self, path: File, *, overwrite: bool = False) -> None:
        with results.checked(self._study, Destination(_path(path), "report", overwrite)).writing() as out:
            write_report(self._study, self._path, out, Question())


class Experiment:
    """Made by `start` or `load`. Bad input raises `LabError` and changes nothing."""

    def __init__(self, session: Session, threads: int | None, outputs: Outputs | None = None) -> None:
        self._outputs = outputs or Outputs()
        self._session = session
        self._threads = check_threads(threads)
        self._told = set[str]()

    def _warn_of(self, notes: list[str]) -> None:
        """Of each, once."""
        for note in notes:
            if note not in self._told:
                self._told.add(note)
                _warn(note)

    def __repr__(self) -> str:
        setup = self._session.run.setup
        return f"<{setup.engine} experiment, seed {setup.seed}, step {self.steps}>"

    @property
    def steps(self) -> int:
        return self._session.run.steps

    @property
    def settings(self) -> dict[str, Any]:
        values: dict[str, Any] = self._session.run.engine.settings.model_dump()
        return values

    @property
    def digest(self) -> str:
        """A hash of the state."""
        return self._session.run.engine.digest()

    def arrays(self) -> dict[str, NDArray[Any]]:
        """A copy of the state."""
        return self._session.run.engine.snapshot().arrays

    def metrics(self) -> dict[str, float]:
        """The numbers that the window plots, at this step."""
        return self._session.run.engine.metrics()

    def curves(self) -> dict[str, NDArray[np.float64]]:
        """`step`, `seconds` and each metric, from step 0 to this one."""
        return self._session.run.curves.columns(last=self.steps)

    def result(self) -> dict[str, Any]:
        """What `nature-lab run --json` prints."""
        result = self._session.run.result()
        self._warn_of(result["notes"])
        return result

    def step(self, count: int = 1) -> Self:
        return self._drive(lambda carry_on: self._session.advance(Limits(count), carry_on))

    def until(
        self,
        *,
        steps: int | None = None,
        seconds: float | None = None,
        evaluations: int | None = None,
        stop_at: float | None = None,
    ) -> Self:
        """Run on until the first of these limits, counted from here. With none, the engine's own apply."""
        limits = Limits(steps, seconds, evaluations, stop_at, endings=True)
        return self._drive(lambda carry_on: self._session.advance(limits, carry_on))

    def _drive(self, work: Callable[[CarryOn], None]) -> Self:
        with using_threads(self._threads), deferred_interrupt() as pressed:
            work(lambda progress: not pressed.is_set())
        for remark in self._session.take_remarks():
            _warn(remark)
        if pressed.is_set():
            signal.raise_signal(signal.SIGINT)
        return self

    def adjust(self, **settings: Any) -> Self:
        """Change live settings."""
        with taking_notes() as notes:
            checked = self._session.run.engine.settings.changed(_plain(settings))
            self._session.apply(Adjust(changes={name: getattr(checked, name) for name in settings}))
        self._warn_of(notes)
        return self

    def act(self, action: str, /, **details: Any) -> Self:
        """Do what a click does in the window, such as `act("pick", pane=3)`."""
        engine = self._session.run.engine
        with taking_notes() as notes:
            self._session.apply(parse_intervention(engine.name, engine.interventions, action, _plain(details)))
        self._warn_of(notes)
        return self

    def seek(self, step: int) -> Self:
        """Go to any step reached so far. Stepping on from there repeats what was done the first time."""
        run = self._session.run
        if step not in range(run.timeline.end + 1):
            raise LabError(f"This run has whole steps 0 to {run.timeline.end}, not {step}.")
        run.keeps = "many"
        return self._drive(lambda carry_on: run.seek(int(step), carry_on))

    def fork(self) -> "Experiment":
        """An independent copy at this step, with the same past."""
        return Experiment(Session(self._session.run.forked(), rewindable=False), self._threads, self._outputs)

    def predict(self, table: File, **reading: Any) -> list[str] | list[float]:
        """What a trained model says of each row of a table."""
        return _noted(self._session.run.predictor().predict(_path(table), _reading(reading))).values

    def probabilities(self, table: File, **reading: Any) -> dict[str, list[float]]:
        """For each class, its probability in each row of a table."""
        return _probabilities(_noted(self._session.run.predictor().predict(_path(table), _reading(reading))))

    def _destination(self, path: File, kind: str, overwrite: bool) -> Destination:
        return self._outputs.destination(_path(path), kind, overwrite=overwrite)

    def save(self, path: File, *, overwrite: bool = False) -> None:
        """Write a `.lab` file, which the window, `nature-lab resume` and `load` open."""
        check_suffix(_path(path), "Saving a run", ".lab")
        with self._destination(path, "save", overwrite).writing() as out:
            write_lab(out, self._session.capture())

    def write(self, output: str, path: File, *, overwrite: bool = False) -> None:
        """Write one of the engine's own files, named as on the command line: `write("pattern-out", "end.rle")`."""
        engine = self._session.run.engine
        check_output(engine.name, output, _path(path))
        with self._destination(path, output, overwrite).writing() as out:
            held = write_output(engine, output, out)
        if held:
            self._warn_of([f"Saved {Path(path).name}. {held}"])

    def save_curves(self, path: File, *, overwrite: bool = False) -> None:
        """Write `curves` as CSV."""
        with self._destination(path, "curves", overwrite).writing() as out:
            write_curves(out, [self._session.run.curves.until(self.steps)])
