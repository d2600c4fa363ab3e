"""Starting Qt, with advice instead of a crash when it cannot start. Importing this loads no Qt."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from lab.core.errors import LabError
from lab.core.importing import without_collecting
from lab.core.machine.compiling import Compiler
from lab.core.resources import home, resource_text
from lab.runs.saved import Saved
from lab.runs.setup import Setup
from lab.runs.warming import request_kernels

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from lab.decks.deck import Opened

_NO_DISPLAY = "Start it from a desktop, connect with `ssh -X`, or use `nature-lab run ENGINE`, which needs no window."


def _missing_library(detail: str) -> str:
    if sys.platform != "linux":
        return f"Qt cannot start ({detail}). Try `pip install --force-reinstall PySide6-Essentials`."
    packages = " ".join(resource_text("debian-packages.txt").split())
    return (
        f"Qt needs a system library that is missing ({detail}). On Debian or Ubuntu run this; elsewhere install the "
        f"packages of like names:\n  sudo apt-get install {packages}"
    )


def check_display() -> None:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise LabError(f"There is no display to open the window on. {_NO_DISPLAY}")


def application(*, offscreen: bool = False) -> "QApplication":
    """The process's QApplication, made if need be."""
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication

        from lab.views.shell.application import Application
    except ImportError as error:
        raise LabError(_missing_library(str(error))) from None
    if isinstance(existing := QApplication.instance(), QApplication):
        return existing
    if not offscreen:
        check_display()
    complaints: list[str] = []

    def explain(kind: QtMsgType, _: object, message: str) -> None:
        complaints.append(message)
        if kind == QtMsgType.QtFatalMsg:
            if any("could not connect to display" in complaint for complaint in complaints):
                advice = f"The display {os.environ.get('DISPLAY', '')} does not answer. {_NO_DISPLAY}"
            else:
                advice = _missing_library(complaints[0].strip())
            print(f"nature-lab: {advice}", file=sys.stderr, flush=True)
            os._exit(2)  # Qt aborts as soon as this handler returns

    usual = qInstallMessageHandler(explain)
    created = Application(offscreen=offscreen)
    qInstallMessageHandler(usual)
    return created


def launch(
    *,
    file: Path | None = None,
    start: Setup | Saved | None = None,
    rate: float | None = None,
    fresh: bool = False,
    deck: "Opened | None" = None,
) -> int:
    """Open the window and return the exit code once it closes. A `deck` is presented; `file` is then its own."""
    if os.path.exists(home()) and not os.access(home(), os.R_OK | os.X_OK):  # noqa: PTH110
        raise LabError(f"Your work is kept in {home()}, which cannot be read. Allow that, or set NATURE_LAB_HOME.")
    with closing(Compiler()) as compiler:
        if isinstance(start, Setup):
            request_kernels(compiler, start.engine)  # the children work while Qt loads
        with without_collecting():
            app = application()
            from lab.views.shell.desk import run_windows

        return run_windows(app, compiler, file, start, rate, fresh, deck)
