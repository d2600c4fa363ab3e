"""What one universe starts from: random cells, a grid from a file, or a creature from a catalogue."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from lab.core.errors import LabError, unknown
from lab.core.state import within
from lab.engines.inputs import Input
from lab.engines.merge.families import lenia, physics
from lab.engines.merge.family import Cells, Rule
from lab.engines.merge.settings import UniverseSettings
from lab.engines.merge.smooth import MAX_SIDE, SmoothFamily
from lab.engines.merge.sub_rules import KeyColourFamily
from lab.formats.grids import grid_fault, read_grid
from lab.formats.lenia import Creature, parse_catalogue, read_catalogue


def read_beginning(path: Path) -> Input:
    if path.suffix.lower() == ".json":
        arrays = {"catalogue": np.frombuffer(read_catalogue(path).encode(), np.uint8)}
        return Input(path.name, arrays, path=path.absolute())
    return Input(path.name, {"grid": read_grid(path)}, path=path.absolute())


def _creatures(source: Input) -> list[Creature]:
    return parse_catalogue(source.arrays["catalogue"].tobytes().decode())


def is_beginning(source: Input) -> bool:
    if "catalogue" in source.arrays:
        with suppress(ValueError):
            return bool(_creatures(source))
        return False
    return "grid" in source.arrays and not grid_fault(source.arrays["grid"])


def _named(creatures: list[Creature], name: str) -> list[Creature]:
    """By code, by whole name or, failing those, by the first words of a name."""
    words = name.replace("_", " ").casefold().split()
    for fits in (
        lambda each: each.code == name.strip(),
        lambda each: words in (each.name.casefold().split(), [each.code.casefold()]),
        lambda each: each.name.casefold().split()[: len(words)] == words,
    ):
        if found := list(filter(fits, creatures)):
            return found
    raise unknown("creature", name, dict.fromkeys(each.name for each in creatures))


def first_rule(settings: UniverseSettings, source: Input | None) -> tuple[Rule, list[str]]:
    """With what the user should know of the choice."""
    if source is None or "catalogue" not in source.arrays:
        if settings.creature:
            raise LabError("A creature comes from a catalogue. Give one, such as animals.json, as the input.")
        return settings.chosen_rule, []
    if settings.rule:
        return settings.chosen_rule, []
    first, *others = _named(_creatures(source), settings.creature)
    note = f"This is {first.name} ({first.code}), the first of {1 + len(others)} that fit. A code chooses just one."
    return lenia.FAMILY.alone(lenia.FAMILY.creature(first)), [note] if others else []


def fresh_grid(rule: Rule, rows: int, columns: int, rng: np.random.Generator) -> Cells:
    """[row][column][channel]."""
    family = rule.family
    if isinstance(family, KeyColourFamily):
        return family.random_cells((rows, columns, 3), rng)
    if max(rows, columns) > MAX_SIDE:
        raise LabError(f"A universe of {family.title} can have up to {MAX_SIDE:,} cells a side.")
    return family.start(rule, rows, columns, rng).transpose(1, 2, 0)


def _key_colours(grid: Cells, family: KeyColourFamily, name: str) -> Cells:
    """A file holds either floats from -1 to 1, or bytes."""
    if grid.max() > 1 and (grid.min() < 0 or (grid % 1).any()):
        raise LabError(f"{name} must hold only numbers from -1 to 1, or only whole numbers from 0 to 255.")
    if grid.max() > 1 or (grid.dtype.kind in "iu" and grid.min() >= 0 and family.cell_type is np.uint8):
        return family.from_bytes(grid.astype(np.uint8))
    return grid if family is physics.FAMILY else family.from_bytes(physics.FAMILY.to_bytes(grid))


def first_grid(rule: Rule, settings: UniverseSettings, source: Input | None, rng: np.random.Generator) -> Cells:
    family = rule.family
    if source is None or "catalogue" in source.arrays:
        rows = settings.rows or settings.size
        if source and rule.body and (least := max(lenia.FAMILY.body(rule).shape)) > min(rows, settings.size):
            raise LabError(f"That creature is {least} cells across, so it needs a size of at least that.")
        return fresh_grid(rule, rows, settings.size, rng)
    grid = source.arrays["grid"]
    channels = family.fields if isinstance(family, SmoothFamily) else family.channels
    if grid.shape[2] != channels:
        raise LabError(
            f"{source.name} has the shape {grid.shape}; a grid of {family.title} is (rows, columns, {channels})."
        )
    if isinstance(family, KeyColourFamily):
        return _key_colours(grid, family, source.name)
    grid = grid / 255 if grid.dtype.kind in "iu" and grid.max() > 1 else grid
    if not within(grid, *family.cell_range):
        raise LabError(f"{source.name} has values outside {family.cell_range[0]:g} to {family.cell_range[1]:g}.")
    cells = fresh_grid(rule, grid.shape[0], grid.shape[1], rng)
    cells[..., :channels] = grid
    return cells
