"""The `.deck` file, which `docs/decks.md` describes.

It is a tar file, because a zip that has lost its end has lost all. Each part is compressed by itself, with a checksum.
"""

import gzip
import io
import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from pydantic import BaseModel, Field

from lab.core.errors import LabError, listing
from lab.decks.deck import MAX_SCENES, Deck, Opened, Scene, Title, Words
from lab.formats.files import naming, read_bytes, replacing

SUFFIX, FORMAT, VERSION = ".deck", "nature-lab-deck", 1
MAX_BYTES, _TEXT_BYTES = 2**30, 16 * 2**20
_COVER = "deck.json.gz"
_PART = re.compile(r"scene-(\d{1,3})\.(json|lab)\.gz")
DAMAGE = (OSError, EOFError, zlib.error)


class _Header(BaseModel, defer_build=True):
    format: str
    version: int


class _Cover(_Header):
    title: Title
    note: Words
    scenes: int = Field(ge=0, le=MAX_SCENES)


def write_deck(path: Path, deck: Deck) -> None:
    cover = _Cover(format=FORMAT, version=VERSION, title=deck.title, note=deck.note, scenes=len(deck.scenes))
    parts = {_COVER: _packed(cover)}
    for number, scene in enumerate(deck.scenes, 1):
        parts[f"scene-{number}.json.gz"] = _packed(scene)
        if scene.run:
            parts[f"scene-{number}.lab.gz"] = scene.run
    if sum(len(data) + 2**14 for data in parts.values()) > MAX_BYTES:
        raise LabError(f"Cannot write {path}: it would pass the limit of {MAX_BYTES // 2**30} GB.")
    with replacing(path) as file, tarfile.open(fileobj=file, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in parts.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


def _packed(model: BaseModel) -> bytes:
    return gzip.compress(model.model_dump_json(indent=1).encode(), mtime=0)


def unpacked(data: bytes, limit: int) -> Iterator[bytes]:
    """Piece by piece. Damage raises one of `DAMAGE`."""
    with gzip.open(io.BytesIO(data)) as packed:
        while piece := packed.read(2**20):
            if packed.tell() > limit:
                raise OSError("it is too large")
            yield piece


def _text(data: bytes) -> bytes:
    return b"".join(unpacked(data, _TEXT_BYTES))


def _parts(file: IO[bytes]) -> dict[str, bytes]:
    """All that can be read. A damaged header is passed over, and with it that one part."""
    parts: dict[str, bytes] = {}
    with suppress(tarfile.TarError, ValueError), tarfile.open(fileobj=file, mode="r:", ignore_zeros=True) as archive:
        for _, member in zip(range(2 * MAX_SCENES + 1), archive, strict=False):
            is_ours = member.name == _COVER or _PART.fullmatch(member.name)
            if is_ours and member.type == tarfile.REGTYPE and (data := archive.extractfile(member)):
                parts[member.name] = data.read()
    return parts


def _cover(data: bytes) -> _Cover | None:
    try:
        header = _Header.model_validate_json(text := _text(data))
        is_known = (header.format, header.version) == (FORMAT, VERSION)
        cover = _Cover.model_validate_json(text) if is_known else None
    except (*DAMAGE, ValueError):
        return None
    if header.format == FORMAT and header.version > VERSION:
        raise LabError(
            f"it is from a newer Nature Lab (deck format {header.version}; this reads up to {VERSION}). Please upgrade."
        )
    return cover


def _scene(parts: dict[str, bytes], number: int) -> Scene | None:
    try:
        scene = Scene.model_validate_json(_text(parts[f"scene-{number}.json.gz"]))
        return scene.changed(run=b"" if scene.recipe else _checked(parts[f"scene-{number}.lab.gz"]))
    except (*DAMAGE, KeyError, ValueError):
        return None


def _checked(run: bytes) -> bytes:
    """The tar file's own checksums cover only its headers."""
    if not sum(map(len, unpacked(run, MAX_BYTES))):
        raise EOFError
    return run


def read_deck(path: Path) -> Opened:
    """It opens no run. A scene that is damaged is left out."""
    data = read_bytes(path, MAX_BYTES)
    with naming(path):
        parts = _parts(io.BytesIO(data))
        cover = _cover(parts.get(_COVER, b""))
        numbers = [int(found[1]) for found in map(_PART.fullmatch, parts) if found]
        count = cover.scenes if cover else min(max(numbers, default=0), MAX_SCENES)
        scenes = {number: _scene(parts, number) for number in range(1, count + 1)}
        good = [scene for scene in scenes.values() if scene]
        if not good and (count or not cover):
            why = "it is damaged, and none of its scenes is left." if parts else "it is not a Nature Lab deck."
            raise LabError(why if data else "it is empty.")
    lost = [] if cover else ["its title"]
    if missing := [number for number, scene in scenes.items() if scene is None]:
        lost.append(f"scene{'s' if len(missing) > 1 else ''} {listing(missing, quoted=False)}")
    left = "One scene is" if len(good) == 1 else f"{len(good)} scenes are"
    damage = f"{path.name} is damaged: {' and '.join(lost)} cannot be read. {left} whole." if lost else ""
    deck = Deck(title=cover.title, note=cover.note) if cover else Deck(title=path.stem[:100])
    return Opened(deck.changed(scenes=good), damage)
