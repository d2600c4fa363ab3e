"""Where one run may write, from the command line or from Python."""

from dataclasses import dataclass
from pathlib import Path

from lab.core.errors import LabError, unknown
from lab.engines import descriptor
from lab.engines.contract import AnyEngine
from lab.engines.protocols import Exporting
from lab.formats.destinations import Destination, check_suffix, is_among
from lab.runs.lab_file import manifest_of
from lab.usercode.code import split_name


@dataclass(frozen=True)
class Outputs:
    """`inputs` are the files that the run was made from, and `origin` is the saved run that it goes on with.

    A command replaces only outputs of its own `engine`. A script names none, since it may use one file for many.
    """

    engine: str = ""
    inputs: frozenset[Path] = frozenset()
    origin: Path | None = None

    @classmethod
    def resuming(cls, file: Path, engine: str = "") -> "Outputs":
        """A saved run has only the names of its inputs, which most likely lie beside it or in the working folder."""
        names = [Path(split_name(each.name)[0]).name for each in manifest_of(file).inputs if not each.built_in]
        inputs = {folder.absolute() / name for folder in (file.parent, Path()) for name in names}
        return cls(engine, frozenset({file.absolute(), *inputs}), file.absolute())

    def destination(self, path: Path, kind: str, *, overwrite: bool) -> Destination:
        if kind != "save":
            return Destination(path, kind, overwrite, self.engine, self.inputs)
        is_origin = self.origin is not None and is_among(path, [self.origin])
        return Destination(path, kind, overwrite or is_origin, self.engine, recognises=self._is_from_script)

    def _is_from_script(self, path: Path) -> bool:
        """The window saves a view, and what was made there by hand no command can make again."""
        try:
            manifest = manifest_of(path)
        except LabError:
            return False
        return self.engine in ("", manifest.engine) and not manifest.view


def check_output(engine: str, output: str, path: Path) -> None:
    """Refuse one of an engine's own files before the run, and not after it."""
    outputs = descriptor(engine).outputs
    if output not in outputs:
        raise unknown(f"{engine} output", output, outputs)
    check_suffix(path, f"--{output}", *outputs[output].suffixes)


def write_output(engine: AnyEngine, output: str, path: Path) -> str:
    """Returns what the user should know of the file, before handing it on."""
    check_output(engine.name, output, path)
    assert isinstance(engine, Exporting)
    return engine.write(output, path) or ""
