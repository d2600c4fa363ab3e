"""What the lab knows of an experiment before it imports the engine. Each package has its own in `experiment.py`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

Value = bool | int | float | str

TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".dat", ".data", ".tab")


class Files(NamedTuple):
    """The files that an experiment opens. It takes those `if_in_view` only while its own tab is in front."""

    title: str = ""
    suffixes: tuple[str, ...] = ()
    if_in_view: tuple[str, ...] = ()
    takes_folders: bool = False
    # What it does with such a file, for a user who must choose between tabs.
    purpose: str = ""

    def claims(self, path: Path, *, in_view: bool = False) -> bool:
        # The book gives its rule files no suffix.
        suffix = path.suffix.lower() or ".txt"
        if path.is_dir():
            return self.takes_folders
        return suffix in self.suffixes or (in_view and suffix in self.if_in_view)


class Output(NamedTuple):
    """A file that the engine writes. `menu` has a suggested name and a title for each entry of the Export menu."""

    help: str
    menu: Mapping[str, str]
    # With none, any name will do.
    suffixes: tuple[str, ...] = ()
    # The settings that matter to this file alone.
    settings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Restarts:
    """What a new run keeps of the last. `lab.runs.restarting` applies it."""

    # Settings that mean nothing once there is an input.
    replaced_by_input: tuple[str, ...] = ()
    # The suffixes of inputs that replace none of them.
    replacing_nothing: tuple[str, ...] = ()
    # Settings that speak of one input. They go back to their defaults with another, and stay out of pictures.
    tied_to_input: tuple[str, ...] = ()
    # Those of them that give nothing of the input away.
    public: tuple[str, ...] = ()
    presets_replace_input: bool = False
    # For a setting, the others that go back to their defaults when it is edited.
    resets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The kinds of intervention, such as drawing, that are made again unless the edit is to one of `cleared_by`.
    redone: tuple[str, ...] = ()
    cleared_by: tuple[str, ...] = ()

    def replaced_by(self, input_name: str) -> tuple[str, ...]:
        return () if input_name.lower().endswith(self.replacing_nothing) else self.replaced_by_input


@dataclass(frozen=True)
class StudyDefaults:
    """What a fair comparison needs to know."""

    # The setting that is usually compared, and its usual values. With none, it is the first that has a range.
    usual: tuple[str, list[Value] | str] | None
    budget: tuple[str, float]
    # Settings that change what a score means, so that runs are ranked only against those with the same.
    problem: tuple[str, ...] = ()
    # The changes that turn a search into random search.
    baseline: Mapping[str, Value] = field(default_factory=dict)
    # What a simulation's `score` is. With none, it is its first metric.
    measure: str = "score"
    # What a search's `score` is called in charts and sentences.
    score_name: str = "score"
    # Settings that a study has unless it says otherwise.
    fair: Mapping[str, Value] = field(default_factory=dict)


OPTIMIZERS: tuple[str, list[Value]] = "optimizer", ["ga", "pso", "aco", "cma"]


@dataclass(frozen=True, kw_only=True)
class Descriptor:
    """`engine` and `view` are import paths, as `module:Class`. Beside the engine lie NAME.toml and NAME.md."""

    name: str
    engine: str
    view: str
    # Experiments with one `tab` share it, each as a `part`. They are listed by `order`.
    tab: str
    part: str = ""
    order: int = 1000
    # Otherwise it gets a tab only when it is asked for.
    always_shown: bool = True
    # When a run with no limits of its own ends at the latest.
    usual_steps: int = 1000
    study: StudyDefaults
    files: Files = field(default_factory=Files)
    takes_text: bool = False
    # Whether it also gets what is pasted into a tab that takes no text.
    takes_stray_text: bool = False
    # By their command-line flags.
    outputs: Mapping[str, Output] = field(default_factory=dict)
    restarts: Restarts = field(default_factory=Restarts)
    # The kernels that the tab opens with, and any that its view calls, as patterns like "painting.*". It waits only for
    # these, or with none for all.
    first_kernels: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.tab}: {self.part}" if self.part else self.tab

    @property
    def module(self) -> str:
        return self.engine.partition(":")[0]

    def _beside_engine(self, suffix: str) -> str:
        return files(self.module.rpartition(".")[0]).joinpath(self.name + suffix).read_text(encoding="utf-8")

    @property
    def presets(self) -> str:
        """As TOML. The tab opens on the first."""
        return self._beside_engine(".toml")

    @property
    def explanation(self) -> str:
        """As Markdown."""
        return self._beside_engine(".md")
