"""`nature-lab present`."""

import sys
from pathlib import Path

from lab.cli.arguments import Parser, add_overwrite
from lab.cli.headless import tell
from lab.core.errors import LabError
from lab.decks.deck import Deck
from lab.decks.library import SHIPPED, find_deck
from lab.formats.destinations import Destination, check_suffix
from lab.runs.own_code import allow
from lab.usercode.code import Code
from lab.views.shell.launch import application, launch


def present(words: list[str]) -> int:
    parser = Parser("present", "Give a lesson on the whole screen, or write it as a web page.", "DECK [--html FILE]")
    parser.add_argument("deck", metavar="DECK", help=f"a .deck file, or one of: {', '.join(SHIPPED)}")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write one page that works offline; open no window")
    parser.add_argument("--function", action="append", default=[], metavar="FILE.py", help="let code that it names run")
    add_overwrite(parser)
    arguments = parser.read(words)
    for name in arguments.function:
        allow(Code.of(name))
    opened, file = find_deck(arguments.deck), Path(arguments.deck)
    if not opened.deck.scenes:
        raise LabError(f"{file.name} has no scenes.")
    tell([opened.damage] if opened.damage else [])
    if arguments.html is None:
        return launch(file=file if file.is_file() else None, deck=opened)
    check_suffix(arguments.html, "--html", ".html", ".htm")
    with Destination(arguments.html, "page", arguments.overwrite, inputs=[file]).writing() as path:
        tell(_write_page(path, opened.deck))
    return 0


def _write_page(path: Path, deck: Deck) -> list[str]:
    application(offscreen=True)
    from lab.views.shell.decks.recording import write_page
    from lab.views.widgets.theme import theme

    announced = set()

    def announce(progress: float) -> bool:
        number = round(progress * len(deck.scenes)) + 1
        if number not in announced and sys.stderr.isatty():
            print(f"Recording scene {number} of {len(deck.scenes)}", file=sys.stderr)
        announced.add(number)
        return True

    theme.start(dark=True)
    return write_page(path, deck, announce)
