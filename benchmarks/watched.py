"""The real program, reporting what reaches its screen: `python -m benchmarks.watched [nature-lab's arguments]`.

Each line of output is an event, the time, and a number.
"""

import os
import sys
from time import monotonic

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from PySide6.QtCore import QEvent

from lab.__main__ import main
from lab.views.shell.window import LabWindow


def report(event, number):
    print(event, monotonic(), number, flush=True)


def watched_event(window, event, usual=LabWindow.event):
    # Qt paints a window's dirty widgets, and sends the result to the screen, within this one event.
    drawing = event.type() == QEvent.Type.UpdateRequest
    handled = usual(window, event)
    if drawing:
        report("page", window.tabs.currentIndex())
    if drawing and (tab := window.built.get(window.current_engine)):
        report("frame", tab.steps if tab.canvas.frame else -1)
        report("rate", tab.transport.rate)
        if window.current_engine == "model":
            breed = tab.switch.mapToGlobal(tab.switch.tabRect(1).center())
            report("breed_left", breed.x())
            report("breed_top", breed.y())
        if tab.canvas.frame and window.current_engine == "multiverse":
            report("picks", len(tab.canvas.ticked()))
            report("tile", tab.canvas.tile(0).width())
            report("left", tab.canvas.tile(0).center().x())
            report("top", tab.canvas.mapToGlobal(tab.canvas.tile(0).center()).y())
    return handled


LabWindow.event = watched_event
sys.exit(main())
