"""From a session to a scene, and from a scene to a session."""

import gzip
import io
import json
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lab.core.errors import LabError
from lab.decks.deck import MAX_ACTIONS, Action, Recipe, Scene
from lab.decks.deck_file import DAMAGE, MAX_BYTES, unpacked
from lab.engines import engine_class
from lab.engines.interventions import Adjust, parse_intervention
from lab.engines.protocols import settings_type_of
from lab.runs.lab_file import read_lab, write_lab
from lab.runs.own_code import allowed_for
from lab.runs.saved import Freezer, Saved
from lab.runs.session import Session
from lab.runs.setup import Setup

# It is called at every pause of some long work, and raises to end that.
Pause = Callable[[], object]
_FILE = "scene.lab"


def freeze(session: Session, view: dict[str, Any]) -> Saved:
    """The runs on show, up to the present step. Their future would give the answer away."""
    timelines = [Freezer(0).freeze(run.timeline.branch(run.steps), present=run.checkpoint()) for run in session.runs]
    return Saved(timelines[::-1], session.run.steps, session.beside is not None, view)


def thaw(saved: Saved) -> Session:
    """Whatever is done in it, `saved` stays as it was."""
    return Session(replace(saved, timelines=[timeline.branch() for timeline in saved.timelines]))


def still_to_come(session: Session) -> list[Action]:
    """What the user did after the present step, before rewinding to it."""
    timeline, now = session.run.timeline, session.run.steps
    entries = timeline.journal[timeline.entries_by(now) :][:MAX_ACTIONS]
    return [Action(step=step - now, action=kind, details=json.loads(details)) for step, kind, details in entries]


def changed_settings(session: Session) -> list[str]:
    """Those that the user has adjusted, or that differ across a fork."""
    own, other = (run.engine.settings for run in (session.run, session.runs[0]))
    names = [name for name in own.declared() if getattr(own, name) != getattr(other, name, None)]
    for entry in session.run.timeline.journal:
        if entry.kind == Adjust.kind():
            names += json.loads(entry.details)["changes"]
    return list(dict.fromkeys(names))


def packed(saved: Saved) -> bytes:
    with TemporaryDirectory() as folder:
        write_lab(path := Path(folder, _FILE), saved)
        if path.stat().st_size > MAX_BYTES:
            raise LabError(f"This run is too large for a deck, which holds up to {MAX_BYTES // 2**30} GB.")
        data = io.BytesIO()
        with path.open("rb") as file, gzip.GzipFile(fileobj=data, mode="wb", compresslevel=1, mtime=0) as packer:
            shutil.copyfileobj(file, packer)
        return data.getvalue()


def prepare(scene: Scene, pause: Pause = lambda: None) -> Saved:
    """A stored run is opened as any `.lab` file is, so it runs only code that the user has named too."""
    if scene.recipe:
        return _follow(scene.engine, scene.recipe, pause)
    with TemporaryDirectory() as folder:
        path = Path(folder, _FILE)
        try:
            with path.open("wb") as file:
                for piece in unpacked(scene.run, MAX_BYTES):
                    pause()
                    file.write(piece)
            saved = read_lab(path)
            return saved.given(*allowed_for(saved.timelines[0].setup))
        except (*DAMAGE, LabError) as error:
            raise LabError(f"Its run cannot be opened: {str(error).removeprefix(f'{_FILE}: ')}") from None


def go_on(session: Session, step: int, pause: Pause) -> None:
    while not session.settled or session.goal < step:
        for _ in session.slices(step):
            pause()


def act(session: Session, action: Action, pause: Pause) -> None:
    if action.action != "fork":
        engine = engine_class(session.run.setup.engine)
        intervention = parse_intervention(engine.name, engine.interventions, action.action, action.details)
        for _ in session.plan_and_apply(intervention):
            pause()
        return
    session.fork()
    setup = session.run.present_setup()
    settings = setup.settings.changed(action.details)
    if not all(settings.declared()[name].live for name in action.details):
        session.begin(replace(setup, settings=settings))
    elif action.details:
        session.apply(Adjust(changes={name: getattr(settings, name) for name in action.details}))


def _follow(engine: str, recipe: Recipe, pause: Pause) -> Saved:
    # A setting that the engine does not declare may name a file, which a deck from elsewhere must not read.
    settings_type_of(engine_class(engine)).checked(recipe.settings)
    session = Session(Setup.checked(engine, None, recipe.seed, recipe.preset, recipe.settings))
    for action in recipe.actions:
        go_on(session, action.step, pause)
        act(session, action, pause)
    go_on(session, recipe.step, pause)
    return freeze(session, recipe.view)
