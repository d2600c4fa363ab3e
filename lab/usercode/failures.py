"""Telling users where their own code failed, and stopping it when it will not end."""

import sysconfig
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from lab.core.errors import LabError
from lab.usercode.code import Code

T = TypeVar("T")

_LIBRARIES = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), str(Path(__file__).parents[1]), "<frozen")
_LONGEST_MESSAGE = 500
# When each thread that is in the user's code went in.
_entered: dict[int, float] = {}


class StoppedError(LabError):
    """The user has stopped their code."""


class _Interruption(BaseException):
    """The user's own `except Exception` does not swallow it."""


def interrupt(after_seconds: float = 0.0) -> None:
    """For a signal's handler: stop the user's code, if this thread has been in it for so long."""
    entered = _entered.get(threading.get_ident())
    if entered is not None and monotonic() - entered >= after_seconds:
        raise _Interruption


def guarded(code: Code, function: Callable[..., T], *arguments: Any) -> T:
    """Call something that runs the user's code. Whatever goes wrong becomes a `LabError` that shows their line."""
    thread = threading.get_ident()
    _entered[thread] = monotonic()
    try:
        return function(*arguments)
    except _Interruption as stop:
        raise StoppedError(_at_their_line(code, stop, "it was stopped here.")) from None
    except LabError as error:
        raise LabError(_at_their_line(code, error, str(error))) from None
    except (Exception, SystemExit) as error:
        words = error.msg if isinstance(error, SyntaxError) else str(error)
        if "read-only" in words:
            words += ". An array above the methods is a constant, and picture and metrics only look at the state."
            words += " To change an array, make it in setup and change it in step."
        raise LabError(_at_their_line(code, error, f"{type(error).__name__}: {words[:_LONGEST_MESSAGE]}")) from error
    finally:
        _entered.pop(thread, None)


def _is_library(file: str) -> bool:
    return file.startswith(_LIBRARIES) or file.endswith((".pyx", ".pxd", ".pxi"))


def _at_their_line(code: Code, error: BaseException, words: str) -> str:
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return f"{Path(error.filename).name}, line {error.lineno}: {words}\n    {(error.text or '').strip()}"
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [each for each in frames if each.filename == str(code.path) or not _is_library(each.filename)]
    if not theirs:
        return words if isinstance(error, LabError) else f"{code.title}: {words}"
    frame = theirs[-1]
    within = "" if frame.name == "<module>" else f", in {frame.name}"
    # Jupyter gives each cell a file with a number for its name.
    file = "Your cell" if Path(frame.filename).stem.isdecimal() else Path(frame.filename).name
    return f"{file}, line {frame.lineno}{within}: {words}\n    {frame.line}".rstrip()
