"""The command line's grammar. An engine's flags come from its settings."""

import re
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import NoReturn

from lab.core.errors import LabError, unknown
from lab.core.settings import Setting
from lab.engines import descriptor, descriptors, engine_class
from lab.engines.attachments import attachments_of
from lab.engines.catalogue import Output
from lab.engines.presets import built_in_presets
from lab.engines.protocols import Declaring, ReadingInput, settings_type_of
from lab.engines.tabular import read_options_of
from lab.runs.own_code import MODEL, is_model, typed_setup
from lab.runs.setup import Setup, read_input
from lab.runs.sharing import flag


class Parser(ArgumentParser):
    def __init__(self, command: str, description: str | None, usage: str) -> None:
        name = f"nature-lab {command}"
        super().__init__(
            name, f"{name} {usage}", description, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False
        )

    def error(self, message: str) -> NoReturn:
        raise LabError(message[0].upper() + message[1:] + ".")

    def has(self, option: str) -> bool:
        return option in self._option_string_actions

    def read(self, words: list[str]) -> Namespace:
        # A value such as -7:7 or -x^2 would be taken for an option.
        joined: list[str] = []
        for word in words:
            action = self._option_string_actions.get(joined[-1]) if joined else None
            if action and action.nargs is None and re.match(r"-[^-]", word) and word != "-h":
                joined[-1] += f"={word}"
            else:
                joined.append(word)
        arguments, strays = self.parse_known_intermixed_args(joined)
        for stray in strays:
            if stray.startswith("--"):
                raise unknown("option", stray.partition("=")[0], self._option_string_actions)
        if strays:
            raise LabError(f"Unexpected argument: {strays[0]}. Put quotes round a value that has spaces in it.")
        return arguments


def _help(setting: Setting) -> str:
    return f"{setting.help} ({setting.allowed}; default {setting.default_text})".replace("%", "%%")


def with_engine(command: str, words: list[str]) -> list[str]:
    """They start with an engine, also where the user began with a model."""
    if not words or words[0].startswith("-"):
        raise LabError(f"`{command}` needs an engine first: {', '.join(descriptors())}.")
    if words[0].lower().endswith(".lab"):
        raise LabError(
            f"A saved run opens with `nature-lab {words[0]}`, and goes on with `nature-lab resume {words[0]}`."
        )
    return [MODEL, *words] if is_model(words[0]) else words


def engine_parser(command: str, words: list[str]) -> Parser:
    """The arguments that `run` and `show` share, for the engine that `words` starts with."""
    engine = engine_class(words[0])
    model = None
    if issubclass(engine, Declaring) and words[1:] and not words[1].startswith("-"):
        with redirect_stdout(sys.stderr):
            model = read_input(engine.name, words[1])
    input_help = engine.input_help if issubclass(engine, ReadingInput) else ""
    parser = Parser(f"{command} {engine.name}", engine.__doc__, f"{'[INPUT] ' if input_help else ''}[options]")
    parser.set_defaults(_model=model)
    parser.add_argument("engine", help=SUPPRESS)
    parser.add_argument("input", nargs="?", metavar="INPUT", help=input_help or SUPPRESS)
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed gives the same run (default 0)")
    parser.add_argument(
        "--preset",
        metavar="NAME",
        help=f"start from one of: {', '.join(built_in_presets(engine.name))}, or one of your own",
    )
    for name, description in attachments_of(engine).items():
        parser.add_argument(flag(name), default=SUPPRESS, metavar="PATH", help=description)
    add_read_options(parser, read_options_of(engine))
    group = parser.add_argument_group("settings")
    for name, setting in settings_type_of(engine, model).declared().items():
        option = group.add_argument(flag(name), default=SUPPRESS, metavar="VALUE", help=_help(setting))
        if setting.kind is bool:
            option.nargs = "?"
            option.const = "true"
    return parser


def add_read_options(parser: Parser, options: Mapping[str, str]) -> None:
    group = parser.add_argument_group("reading a table")
    for name, description in options.items():
        group.add_argument(flag(name), default=SUPPRESS, metavar="VALUE", help=description)


def setup_from(arguments: Namespace) -> Setup:
    engine = engine_class(arguments.engine)
    declared = {
        *settings_type_of(engine, arguments._model).declared(),
        *attachments_of(engine),
        *read_options_of(engine),
    }
    settings = {name: value for name, value in vars(arguments).items() if name in declared}
    return typed_setup(
        arguments.engine, arguments._model or arguments.input, arguments.seed, arguments.preset, settings
    )


def idle_flags(arguments: Namespace) -> list[str]:
    """A note on each setting that was given without the one file that it is for."""
    return [
        f"--{setting} does nothing by itself. Add --{name} FILE."
        for name, output in descriptor(arguments.engine).outputs.items()
        for setting in output.settings
        if setting in vars(arguments) and not getattr(arguments, name)
    ]


def _picture_size(text: str) -> tuple[int, int]:
    if not (size := re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", text)):
        raise ArgumentTypeError(f"give it as WIDTHxHEIGHT, such as 1920x1080, not {text!r}")
    return int(size[1]), int(size[2])


def add_run_options(parser: Parser, outputs: Mapping[str, Output]) -> None:
    limits = parser.add_argument_group("limits (the first one reached ends the run)")
    limits.add_argument("--steps", type=int, metavar="N", help="steps to run")
    limits.add_argument("--seconds", type=float, metavar="S", help="engine time to spend")
    limits.add_argument("--evaluations", type=int, metavar="N", help="solutions to score (searches only)")
    limits.add_argument("--stop-at", type=float, metavar="SCORE", help="a score to reach or pass (searches only)")
    parser.add_argument("--threads", type=int, metavar="N", help="threads to use (default: all cores)")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    files = parser.add_argument_group("files")
    files.add_argument("--save", type=Path, metavar="FILE.lab", help="save the run, also after Ctrl+C")
    files.add_argument("--image", type=Path, metavar="FILE", help="the last step as .png or, for line drawings, .svg")
    files.add_argument("--record", type=Path, metavar="FILE", help="every step as a frame of an .mp4, .webp or .gif")
    files.add_argument("--curves", type=Path, metavar="FILE.csv", help="the metrics of every step")
    files.add_argument(
        "--pixels", type=_picture_size, default=(1280, 720), metavar="WxH", help="of pictures (default 1280x720)"
    )
    files.add_argument("--fps", type=int, default=25, metavar="N", help="a recording's frames a second (default 25)")
    for name, output in outputs.items():
        files.add_argument(f"--{name}", type=Path, dest=name, metavar="FILE", help=output.help)
    add_overwrite(parser)


def add_overwrite(parser: Parser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="let an output replace a file that is no earlier output"
    )
