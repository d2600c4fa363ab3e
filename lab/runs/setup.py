"""Everything that decides how a run starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from os import PathLike, fspath
from pathlib import Path

from lab.core.errors import LabError
from lab.core.notes import taking_notes
from lab.core.settings import Settings
from lab.engines import descriptor, engine_class
from lab.engines.attachments import Attaching, attachments_of
from lab.engines.contract import AnyEngine
from lab.engines.inputs import Input
from lab.engines.presets import preset_settings
from lab.engines.protocols import Calling, Declaring, ReadingInput, TakingData, settings_type_of
from lab.engines.tabular import Tabular, read_options_of
from lab.formats.files import note_read
from lab.formats.options import AS_FOUND, ReadOptions

MAX_SEED = 2**31 - 1


def refuse_zip(path: Path) -> None:
    """For a file that nothing could read."""
    if path.suffix.lower() == ".zip" and path.is_file():
        raise LabError(f"{path.name} is a zip archive. Unpack it first, and then open what is inside.") from None


def read_input(engine: str, source: object, options: ReadOptions = AS_FOUND) -> Input:
    """From a path, the name of built-in data, a function, or data in memory."""
    kind = engine_class(engine)
    if isinstance(source, Input):
        return source
    if callable(source):
        if not issubclass(kind, Calling):
            raise LabError(f"{engine} takes no function.")
        return kind.from_function(source)
    if not isinstance(source, str | PathLike):
        if not issubclass(kind, TakingData):
            raise LabError(f"{engine} takes no data of the type {type(source).__name__}.")
        return kind.from_data(source, options)
    if not issubclass(kind, ReadingInput):
        raise LabError(f"{engine} takes no input file.")
    try:
        read = kind.read(fspath(source), options) if issubclass(kind, Tabular) else kind.read(fspath(source))
    except LabError:
        refuse_zip(Path(source))
        raise
    for file in read.files:
        note_read(file)
    return read


@dataclass(frozen=True)
class Setup:
    engine: str
    settings: Settings
    seed: int = 0
    source: Input | None = None
    # About what was typed, so a changed set-up has none.
    notes: list[str] = field(default_factory=list, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.seed, Integral) and 0 <= self.seed <= MAX_SEED):
            raise LabError(f"The seed must be a whole number from 0 to {MAX_SEED:,}, not {self.seed!r}.")
        if issubclass(kind := engine_class(self.engine), Attaching):
            object.__setattr__(self, "source", kind.completed(self.source, self.settings))

    @classmethod
    def checked(
        cls,
        engine: str,
        source: object = None,
        seed: int = 0,
        preset: str | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> "Setup":
        """`settings` override the preset's, and may name attachments and options of reading, but bring in no code."""
        kind = engine_class(engine)
        settings = dict(settings or {})
        files = {name: Path(str(settings.pop(name))) for name in attachments_of(kind) if name in settings}
        options = ReadOptions.checked({name: settings.pop(name) for name in read_options_of(kind) if name in settings})
        declaring = None
        if source is not None and issubclass(kind, Declaring):
            source = declaring = read_input(engine, source)
        with taking_notes() as notes:
            chosen = settings_type_of(kind, declaring).checked({**preset_settings(engine, preset), **settings})
        for name in (
            descriptor(engine).restarts.replaced_by(str(source) if isinstance(source, str | PathLike) else "")
            if source is not None
            else ()
        ):
            if name in settings:
                notes.append(f"{name} has no effect, because the input decides that.")
        read = None if source is None else read_input(engine, source, options)
        if read is None or read.options != options:
            notes += (f"{name} has no effect, because no table is read." for name in options.given())
        for name, path in files.items():
            assert issubclass(kind, Attaching)
            read = kind.attach(read, name, path)
        if read and read.implied:
            resets = descriptor(engine).restarts.resets
            settled = {*settings, *(other for name in settings for other in resets.get(name, ()))}
            chosen = chosen.changed({name: value for name, value in read.implied.items() if name not in settled})
        setup = cls(engine, chosen, seed, read)
        setup.notes.extend(notes)
        return setup

    @property
    def all_notes(self) -> list[str]:
        return [*self.notes, *(self.source.notes if self.source else ())]

    def saved_with(self) -> str:
        """What the user should know that a saved run holds, before handing it on."""
        kind = engine_class(self.engine)
        is_own = self.source is not None and not self.source.built_in
        return kind.saved_with(self.source) if self.source and is_own and issubclass(kind, ReadingInput) else ""

    def build(self) -> AnyEngine:
        return engine_class(self.engine)(self.settings, int(self.seed), self.source)
