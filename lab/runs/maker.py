"""Who computed a stored step. Another maker may replay another past."""

from functools import cache

from pydantic import BaseModel, Field

from lab.core.machine.computer import lab_version, libraries, processor
from lab.engines import engine_class


class Maker(BaseModel, frozen=True, defer_build=True):
    version: str = Field(max_length=100)
    revision: int
    processor: str = Field(max_length=100)
    libraries: str = Field(max_length=100)


# Format 1 did not say on which computer it was written.
FORMAT_1_MAKER = Maker.model_construct(version="0.1.0", revision=1, processor="", libraries="")


@cache
def this_maker(engine: str) -> Maker:
    revision = engine_class(engine).revision
    return Maker(version=lab_version(), revision=revision, processor=processor(), libraries=libraries())


def why_replay_differs(maker: Maker, engine: str) -> str:
    """The likeliest cause, as a sentence."""
    here = this_maker(engine)
    if maker.revision != here.revision:
        return "The method has been improved since it was saved."
    if not maker.processor:
        return "It was probably made on another kind of processor, which rounds differently, or by an older method."
    if maker.processor != here.processor:
        return f"It was made on another kind of processor ({maker.processor}), which rounds differently."
    if maker != here:
        return f"It was made with other software (Nature Lab {maker.version}, {maker.libraries})."
    return "Something that it depends on, such as your own code, has changed."
