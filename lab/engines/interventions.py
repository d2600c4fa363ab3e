"""What a user can do to a run."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_snake

from lab.core.errors import LabError, unknown


class Intervention(BaseModel):
    """Something that the user does to a run, between two steps."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def kind(cls) -> str:
        """Its name in saved files and scripts, such as `draw_wall`."""
        return to_snake(cls.__name__)

    @property
    def gesture(self) -> str | None:
        """A quick succession with one gesture, such as a drag, is undone as a whole. "" joins whatever came before."""
        return None


class Adjust(Intervention):
    """Change live settings."""

    changes: dict[str, bool | int | float | str]

    @property
    def gesture(self) -> str:
        return " ".join(self.changes)


def parse_intervention(engine: str, known: Iterable[type[Intervention]], kind: str, details: object) -> Intervention:
    """From a saved run or a script."""
    kinds = {Adjust.kind(): Adjust} | {each.kind(): each for each in known}
    if kind not in kinds:
        raise unknown(f"{engine} action", kind, kinds)
    try:
        return kinds[kind].model_validate(details)
    except ValidationError as failure:
        error = failure.errors()[0]
        raise LabError(f"{kind}, {'.'.join(map(str, error['loc']))}: {error['msg']}.") from None
