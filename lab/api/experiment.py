"""One run of an experiment, from Python."""

import itertools
import signal
from ast import literal_eval
from collections.abc import Callable
from contextlib import closing, suppress
from html import escape
from io import BytesIO
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from lab.api.arguments import (
    File,
    OwnCode,
    as_code,
    as_name,
    as_path,
    as_settings,
    checking_arguments,
    checking_methods,
    plain,
    warn,
)
from lab.api.notebook import Animation, data_address, progress_in_cell
from lab.api.trained import predictions_of, probabilities_in
from lab.core.errors import LabError
from lab.core.notes import taking_notes
from lab.core.threads import check_threads, using_threads
from lab.engines.interventions import Adjust, parse_intervention
from lab.engines.protocols import Listing
from lab.formats.destinations import Destination, check_suffix
from lab.formats.files import noting_reads
from lab.formats.held import HeldTable
from lab.formats.pictures import check_film, to_pillow
from lab.formats.predictions import Predictions
from lab.runs.interruption import deferred_interrupt
from lab.runs.lab_file import read_lab, write_lab
from lab.runs.limits import Limits
from lab.runs.outputs import Outputs, check_output, write_output
from lab.runs.own_code import MODEL, code_in, typed_setup
from lab.runs.run import CarryOn
from lab.runs.session import Session
from lab.runs.sharing import write_curves
from lab.usercode.bases import Model
from lab.usercode.code import UNGUARDED, loading, names_code
from lab.usercode.failures import StoppedError
from lab.views.shell.camera import Camera
from lab.views.shell.handover import hand_over

if TYPE_CHECKING:
    import PIL.Image

_PICTURE, _FILM, _USUAL_FRAMES = (960, 540), (768, 432), 120


@checking_arguments
def start(
    engine: str | File | type[Model],
    source: Any = None,
    *,
    seed: int = 0,
    preset: str | None = None,
    threads: int | None = None,
    **settings: Any,
) -> "Experiment":
    """A new experiment at step 0. `engine` is a name such as "flock", or your own `lab.Model` or its file.

    `source` is the command line's INPUT, a function, or data in memory. `settings` override the preset's.
    `help(lab.experiments.flock)` lists those of one experiment, and `dir(lab.experiments)` lists the experiments.
    """
    source = as_path(source) if isinstance(source, str | PathLike) else source
    preset = None if preset is None else as_name("A preset", preset)
    with noting_reads() as inputs:
        setup = typed_setup(engine, source, seed, preset, as_settings(settings))
    outputs = Outputs(inputs=frozenset(file.absolute() for file in inputs))
    experiment = Experiment(Session(setup, rewindable=False), threads, outputs)
    experiment._warn_of(experiment._session.run.notes())
    return experiment


@checking_arguments
def load(path: File, *, function: OwnCode | None = None, threads: int | None = None) -> "Experiment":
    """The experiment in a `.lab` file, at the step where it was saved. A file never holds your code.

    So give `function` again: your function, model, optimiser or operator, its file, or a list of them.
    """
    session = Session(read_lab(as_path(path)).given(*as_code(function)), rewindable=False)
    return Experiment(session, threads, Outputs.resuming(as_path(path)))


@checking_methods
class Experiment:
    """Made by `start` or `load`. Bad input raises `LabError` and changes nothing."""

    def __init__(self, session: Session, threads: int | None, outputs: Outputs | None = None) -> None:
        self._outputs = outputs or Outputs()
        self._session = session
        self._threads = check_threads(plain(threads))
        self._told = set[str]()
        self._has_code = bool(code_in(session.run.setup))

    def _warn_of(self, notes: list[str]) -> None:
        """Of each, once."""
        for note in notes:
            if note not in self._told:
                self._told.add(note)
                warn(note)

    def __repr__(self) -> str:
        setup = self._session.run.setup
        name = setup.source.name if setup.engine == MODEL and setup.source else setup.engine
        return f"<{name} experiment, seed {setup.seed}, step {self.steps}>"

    @property
    def steps(self) -> int:
        """How many have been run."""
        return self._session.run.steps

    @property
    def settings(self) -> dict[str, Any]:
        """A copy. `adjust` changes the live ones."""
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
        """`step`, `seconds` and each metric, from step 0 to this one. `DataFrame(run.curves())` takes them."""
        return self._session.run.curves.columns(last=self.steps)

    def result(self) -> dict[str, Any]:
        """What `nature-lab run --json` prints."""
        result = self._session.run.result()
        self._warn_of(result["notes"])
        return result

    def step(self, count: int = 1) -> Self:
        """Run so many steps."""
        if count is None:
            raise LabError("step takes a number of steps. To run to the usual end, call until().")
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
        def carry_on(progress: float) -> bool:
            show(progress, f"step {self.steps:,}")
            return not pressed.is_set()

        with using_threads(self._threads), deferred_interrupt() as pressed, progress_in_cell() as show:
            try:
                work(carry_on)
            except StoppedError as stop:
                warn(str(stop))
        for remark in self._session.take_remarks():
            warn(remark)
        if self._has_code:
            self._warn_of(self._session.run.notes())
        if pressed.is_set():
            signal.raise_signal(signal.SIGINT)
        return self

    def adjust(self, **settings: Any) -> Self:
        """Change live settings."""
        for name, value in settings.items():
            if callable(value) or (names_code(value) and name in ("optimizer", "crossing", "mutant", "selection")):
                raise LabError(f"Your own code is chosen when a run starts, so give {name} to lab.start.")
        with taking_notes() as notes:
            checked = self._session.run.engine.settings.changed(as_settings(settings))
            self._session.apply(Adjust(changes={name: getattr(checked, name) for name in settings}))
        self._warn_of(notes)
        return self

    def act(self, action: str, /, **details: Any) -> Self:
        """Do what a click does in the window, such as `act("pick", pane=3)`."""
        engine = self._session.run.engine
        with taking_notes() as notes:
            self._session.apply(
                parse_intervention(engine.name, engine.interventions, as_name("An action", action), plain(details))
            )
        self._warn_of(notes)
        return self

    def seek(self, step: int) -> Self:
        """Go to any step reached so far. Stepping on from there repeats what was done the first time."""
        run = self._session.run
        if not (isinstance(step, Real) and step in range(run.timeline.end + 1)):
            raise LabError(f"This run has whole steps 0 to {run.timeline.end}, not {step}.")
        run.keeps = "many"
        return self._drive(lambda carry_on: run.seek(int(step), carry_on))

    def fork(self) -> "Experiment":
        """An independent copy at this step, with the same past."""
        return Experiment(Session(self._session.run.forked(), rewindable=False), self._threads, self._outputs)

    def predict(self, table: Any, **reading: Any) -> list[Any]:
        """What a trained model says of each row of a table: a file, a DataFrame, a dict of columns or an array."""
        predictions = predictions_of(self._session.run.predictor(), table, reading)
        labels = self._labels(predictions)
        return [labels.get(value, value) for value in predictions.values] if labels else predictions.values

    def _labels(self, predictions: Predictions) -> dict[Any, Any]:
        """Classes are text, unless they came from memory as numbers or as truth values."""
        source, classes = self._session.run.setup.source, {*predictions.probabilities, *predictions.values}
        if not (source and source.name == HeldTable.name and all(isinstance(each, str) for each in classes)):
            return {}
        with suppress(ValueError, SyntaxError):
            labels = {name: literal_eval(str(name)) for name in classes if len(str(name)) < 30}
            if len(labels) == len(classes) and all(isinstance(each, int | float) for each in labels.values()):
                return labels
        return {}

    def probabilities(self, table: Any, **reading: Any) -> dict[Any, list[float]]:
        """For each class, its probability in each row of a table."""
        predictions = predictions_of(self._session.run.predictor(), table, reading)
        labels = self._labels(predictions)
        return {labels.get(name, name): chances for name, chances in probabilities_in(predictions).items()}

    def population(self) -> dict[str, NDArray[Any]]:
        """A search's present members as columns, in your own units, with their scores."""
        if not isinstance(engine := self._session.run.engine, Listing):
            raise LabError(f"{engine.name} has no table of members. See arrays().")
        return engine.members()

    def picture(
        self, width: int = _PICTURE[0], height: int = _PICTURE[1], *, curves: bool = False
    ) -> "PIL.Image.Image":
        """What the window would show, as a Pillow image. It needs no display."""
        with closing(self._camera(width, height, curves)) as camera:
            return to_pillow(camera.still(self._session.run))

    def animate(
        self,
        steps: int | None = None,
        *,
        every: int = 1,
        fps: int = 25,
        width: int = _FILM[0],
        height: int = _FILM[1],
        curves: bool = False,
    ) -> Animation:
        """Run so many steps, and film `every` so many. By default it takes 120 frames."""
        if not all(isinstance(each, Integral) and each > 0 for each in (every, fps, width, height)):
            raise LabError("every, fps, width and height must be whole numbers of 1 or more.")
        limits = Limits(_USUAL_FRAMES * every if steps is None else steps, endings=steps is None)
        run, frames = self._session.run, itertools.count()
        with TemporaryDirectory() as folder, closing(self._camera(width, height, curves)) as camera:
            check_film(path := Path(folder, "film.mp4"), (width, height), fps)
            with camera.recording(run, path, fps) as record:

                def each_step() -> None:
                    if next(frames) % every == every - 1:
                        record()

                self._drive(lambda carry_on: self._session.advance(limits, carry_on, each_step))
            return Animation(path.read_bytes(), 1 + next(frames) // every)

    def _camera(self, width: int, height: int, curves: bool) -> Camera:
        if not (isinstance(width, Integral) and isinstance(height, Integral)):
            raise LabError("A picture's width and height are whole numbers of pixels.")
        camera = Camera(
            self._session.run.setup.engine, (int(width), int(height)), self._session.run if curves else None
        )
        camera.use_view(self._session.view)
        return camera

    def _repr_html_(self) -> str:
        self.picture(curves=self.steps > 0).save(png := BytesIO(), "png")
        source = data_address("image/png", png.getvalue())
        return (
            f'<img src="{source}" style="width: 720px; max-width: 100%"><br><small>{escape(repr(self)[1:-1])}</small>'
        )

    def show(self) -> None:
        """Open the window on a copy of this run, paused where it stands. The script goes on meanwhile."""
        if loading.get():
            raise LabError(UNGUARDED)
        hand_over(self._session.capture())

    def _destination(self, path: File, kind: str, overwrite: bool) -> Destination:
        return self._outputs.destination(as_path(path), kind, overwrite=overwrite)

    def save(self, path: File, *, overwrite: bool = False) -> None:
        """Write a `.lab` file, which the window, `nature-lab resume` and `load` open."""
        check_suffix(as_path(path), "Saving a run", ".lab")
        with self._destination(path, "save", overwrite).writing() as out:
            write_lab(out, self._session.capture())

    def write(self, output: str, path: File, *, overwrite: bool = False) -> None:
        """Write one of the engine's own files, named as on the command line: `write("pattern-out", "end.rle")`."""
        engine = self._session.run.engine
        check_output(engine.name, as_name("An output", output), as_path(path))
        with self._destination(path, output, overwrite).writing() as out:
            held = write_output(engine, output, out)
        if held:
            self._warn_of([f"Saved {Path(path).name}. {held}"])

    def save_curves(self, path: File, *, overwrite: bool = False) -> None:
        """Write `curves` as CSV."""
        with self._destination(path, "curves", overwrite).writing() as out:
            write_curves(out, [self._session.run.curves.until(self.steps)])
