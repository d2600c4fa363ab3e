"""The command line's grammar. An engine's flags come from its settings."""

from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from typing import NoReturn

from lab.core.errors import LabError, unknown
from lab.core.settings import Setting
from lab.engines import ENGINES, engine_class
from lab.engines.presets import presets
from lab.runs.setup import Setup

USAGE = f"""\
Watch nature-inspired algorithms work, steer them, and use them on your own problems.

  nature-lab [FILE]                          the window, opening FILE in the right tab
  nature-lab show ENGINE [INPUT] [settings]  the window, with that engine playing
  nature-lab run  ENGINE [INPUT] [settings]  no window and no display needed

Engines: {", ".join(ENGINES)}. `nature-lab run ENGINE --help` lists an engine's settings."""


class Parser(ArgumentParser):
    def __init__(self, command: str, description: str | None, usage: str) -> None:
        name = f"nature-lab {command}"
        super().__init__(
            name, f"{name} {usage}", description, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False
        )

    def error(self, message: str) -> NoReturn:
        raise LabError(message[0].upper() + message[1:] + ".")

    def read(self, words: list[str]) -> Namespace:
        arguments, strays = self.parse_known_intermixed_args(words)
        for stray in strays:
            if stray.startswith("--"):
                raise unknown("option", stray.partition("=")[0], self._option_string_actions)
        if strays:
            raise LabError(f"Unexpected argument: {strays[0]}. Put quotes round a value that has spaces in it.")
        return arguments


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _help(setting: Setting) -> str:
    return f"{setting.help} ({setting.allowed}; default {setting.default_text})"


def engine_parser(command: str, words: list[str]) -> Parser:
    """The arguments that `run` and `show` share, for the engine that `words` starts with."""
    if not words or words[0].startswith("-"):
        raise LabError(f"`{command}` needs an engine first: {', '.join(ENGINES)}.")
    engine = engine_class(words[0])
    parser = Parser(f"{command} {engine.name}", engine.__doc__, f"{'[INPUT] ' if engine.input_help else ''}[options]")
    parser.add_argument("engine", help=SUPPRESS)
    parser.add_argument("input", nargs="?", metavar="INPUT", help=engine.input_help or SUPPRESS)
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed gives the same run (default 0)")
    parser.add_argument("--preset", metavar="NAME", help=f"start from one of: {', '.join(presets(engine.name))}")
    group = parser.add_argument_group("settings")
    for name, setting in engine.settings_type.declared().items():
        option = group.add_argument(flag(name), default=SUPPRESS, metavar="VALUE", help=_help(setting))
        if setting.kind is bool:
            option.nargs, option.const = "?", "true"
    return parser


def setup_from(arguments: Namespace) -> Setup:
    declared = engine_class(arguments.engine).settings_type.declared()
    settings = {name: value for name, value in vars(arguments).items() if name in declared}
    return Setup.checked(arguments.engine, arguments.input, arguments.seed, arguments.preset, settings)


def add_run_options(parser: Parser, engine: str) -> None:
    limits = parser.add_argument_group("limits (the first one reached ends the run)")
    limits.add_argument("--steps", type=int, metavar="N", help="steps to run")
    limits.add_argument("--seconds", type=float, metavar="S", help="engine time to spend")
    limits.add_argument("--evaluations", type=int, metavar="N", help="solutions to score (searches only)")
    limits.add_argument("--stop-at", type=float, metavar="SCORE", help="a score to reach or pass (searches only)")
    parser.add_argument("--threads", type=int, metavar="N", help="threads to use (default: all cores)")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    for output, description in engine_class(engine).outputs.items():
        parser.add_argument(f"--{output}", dest=output, metavar="FILE", help=description)
