"""A deck as one web page, with no script and nothing to fetch."""

from base64 import b64encode
from html import escape
from string import Template
from typing import NamedTuple

from lab.core.colours import Palette
from lab.core.resources import resource_text
from lab.decks.deck import Deck, Scene


class Clip(NamedTuple):
    """An MP4, its first frame as a JPEG, and its curves as SVG files."""

    video: bytes
    poster: bytes
    curves: list[bytes]


def _address(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"


def _section(number: int, scene: Scene, clip: Clip | None) -> str:
    parts = [f'<h2 dir="auto"><span>{number}</span> {escape(scene.title)}</h2>']
    if scene.question:
        parts.append(f'<p dir="auto">{escape(scene.question)}</p>')
    if clip:
        # It waits for a tap, so that the reader can predict first.
        parts.append(
            f'<video controls loop muted playsinline preload="none" poster="{_address("image/jpeg", clip.poster)}" '
            f'src="{_address("video/mp4", clip.video)}"></video>'
        )
        # In an image, a drawing's text can be nothing but text.
        pictures = [
            f'<img alt="The curves of this run" src="{_address("image/svg+xml", each)}">' for each in clip.curves
        ]
        # They run on to the video's end, so in the open they would give the answer away.
        if pictures:
            parts.append(f'<details><summary>Curves</summary><div class="curves">{"".join(pictures)}</div></details>')
    else:
        parts.append('<p class="faint">This scene could not be recorded.</p>')
    if scene.answer:
        parts.append(f'<details><summary>Answer</summary><p dir="auto">{escape(scene.answer)}</p></details>')
    return "<section>\n" + "\n".join(parts) + "\n</section>"


def page(deck: Deck, clips: list[Clip | None], palette: Palette) -> str:
    sections = [_section(number, *pair) for number, pair in enumerate(zip(deck.scenes, clips, strict=True), 1)]
    colours = {name: f"#{value:06x}" for name, value in vars(palette).items()}
    return Template(resource_text("deck.html")).substitute(
        colours, title=escape(deck.name), note=escape(deck.note), sections="\n".join(sections)
    )
