"""The fonts that are installed on this computer, by name."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from PIL import ImageFont

from lab.core.errors import unknown

_PLAIN_STYLES = ("Regular", "Book", "Roman", "Normal")


@cache
def system_fonts() -> dict[str, Path]:
    """In alphabetical order. A family's name alone stands for its plain style, or else for its first."""
    from matplotlib.font_manager import findSystemFonts

    faces = []
    for name in findSystemFonts():
        with suppress(OSError):  # a font of bitmaps, or a damaged one
            family, style = ImageFont.truetype(name, 41).getname()
            faces += [(family, style or "Regular", Path(name))] if family else []
    found: dict[str, Path] = {}
    for family, style, file in sorted(faces, key=lambda face: (face[1] not in _PLAIN_STYLES, face)):
        found.setdefault(family, file)
        if style not in _PLAIN_STYLES:
            found.setdefault(f"{family} {style}", file)
    return dict(sorted(found.items(), key=lambda item: item[0].casefold()))


def font_file(given: Path) -> Path:
    """A file as it is, and anything else as a font's name."""
    if given.exists() or len(given.parts) > 1 or given.suffix.lower() in (".ttf", ".otf", ".ttc"):
        return given
    by_name = {name.casefold(): file for name, file in system_fonts().items()}
    words = given.name.replace("-", " ").split()
    plain = words[:-1] if words and words[-1].title() in _PLAIN_STYLES else words
    for name in (given.name, " ".join(words), " ".join(plain)):
        if name.casefold() in by_name:
            return by_name[name.casefold()]
    raise unknown("font or file", given.name, by_name, otherwise="None with a like name is installed.")
