"""A seeded random user of the real window: `python -m benchmarks.random_user SEED --minutes M`, or `--actions N`.

Each line of standard output is a JSON object: an action about to be taken, or the figures of a finished sitting.
Whatever reaches standard error is a fault. The seed fixes the choices, but not how far a run has got when each lands.
"""

import argparse
import faulthandler
import gc
import json
import math
import os
import random
import shutil
import sys
import tempfile
import threading
import traceback
from collections import Counter
from contextlib import chdir
from functools import partial
from importlib.resources import files
from pathlib import Path
from time import monotonic, sleep, thread_time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from PySide6.QtCore import QEvent, QObject, Qt, QThread, QTimer, QUrl, Slot, qInstallMessageHandler
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QMenu, QMenuBar

from benchmarks.capped import allocated_megabytes, cap_memory, resident_megabytes
from benchmarks.gestures import Gestures
from benchmarks.samples import TEXTS
from lab.engines.contract import Engine
from lab.runs.timeline import Timeline
from lab.views.shell.desk import Desk
from lab.views.shell.launch import application
from lab.views.stage.tab import Tab
from lab.views.stage.workspace import Workspace
from lab.views.widgets.theme import theme

HANG_SECONDS, MEGABYTES = 60, 8000
_FREEZE_SECONDS = 0.2
_SHORT_LIVED = Engine, Timeline, Tab, QMainWindow
_ACTIONS_A_VISIT, _LEAST_VISITS, _MOST_CLOSED_DIALOGS = 40, 14, 3
_SCREEN = {"name": "projector", "width": 1366, "height": 768, "logicalDpi": 96, "logicalBaseDpi": 96}
# What Qt says of having no real screen, and of a drag that leaves the window.
_REMARKS = ("This plugin does not support", "Mouse event at")


def report(**figures):
    os.write(1, f"{json.dumps(figures)}\n".encode())  # in one piece, so that no other thread's words land in it


def complain(message):
    print(message, file=sys.stderr, flush=True)


def _pass_on(_, __, message):
    if not message.startswith(_REMARKS):
        complain("".join([*traceback.format_stack(limit=5)[:-1], message]))


def _our_functions(top):
    """The innermost first."""
    frames = (frame for frame, _ in traceback.walk_stack(top))
    return [frame.f_code.co_qualname for frame in frames if frame.f_globals.get("__name__", "").startswith("lab.")]


def _work_in_hand():
    """Of each tab's worker that is in the middle of something."""
    stacks = map(_our_functions, sys._current_frames().values())
    return "; ".join(" < ".join(names) for names in stacks if "Player.turn" in names)


class RandomUser(QObject):
    """Acts from a timer, one event at a time, so that it goes on inside the event loop of a dialog or a menu."""

    def __init__(self, seed, folder):
        super().__init__()
        self._pace = random.Random(seed)
        self._desk = Desk()
        self._gestures = Gestures(random.Random(seed), folder)
        self._events = iter(())
        # The level of the event loop in which each event still being handled was sent.
        self._in_flight = []
        # The longest wait for a pause, and what the workers were doing for most of it.
        self._wait = 0.0, ""
        self._ticked_at = self._time_used = 0.0
        self._action = ""
        # Where the window's thread has been seen during the present freeze.
        self._frozen_in = Counter()
        # Each one's seconds, those in which the window's thread had a processor, the action, and the place.
        self._freezes = []

    def begin(self, sittings, seconds, actions):
        self._events = (event for _ in range(sittings) for event in self._sitting(seconds, actions))
        self._ticked_at = monotonic()
        QTimer.singleShot(0, self, self._tick)
        # Or the user's own rests would count as part of a freeze.
        pulse = QTimer(self, interval=5)
        pulse.timeout.connect(self._note_freeze)
        pulse.start()
        QTimer.singleShot(1000, self, self._desk.kernels.request_all)  # as a real launch does
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self):
        while True:
            sleep(0.03)
            if monotonic() > self._ticked_at + _FREEZE_SECONDS / 2:
                if threading.main_thread().ident not in sys._current_frames():  # Python is exiting
                    return
                ours = _our_functions(sys._current_frames()[threading.main_thread().ident])
                self._frozen_in[" < ".join(ours[:3]) or "Qt"] += 1

    @Slot(QUrl)
    def ignore_link(self, url):
        report(action=f"leave the link {url.toString()} alone")

    def _note_freeze(self):
        places, self._frozen_in = self._frozen_in, Counter()
        if (seconds := monotonic() - self._ticked_at) > _FREEZE_SECONDS and self._action:
            place = max(places.copy(), key=places.get, default="")
            self._freezes.append((seconds, thread_time() - self._time_used, self._action, place))
        self._ticked_at, self._time_used = monotonic(), thread_time()

    def _tick(self):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        self._note_freeze()
        # Mostly quicker than any person, with now and then time for a run to move on.
        QTimer.singleShot(self._pace.choices((1, 10, 150), (40, 10, 1))[0], self, self._tick)
        # QTest lets timers fire in the middle of an event, where no person could act.
        if (level := QThread.currentThread().loopLevel()) not in self._in_flight:
            event = next(self._events, self._leave)
            self._in_flight.append(level)
            try:
                event()
            finally:
                self._in_flight.pop()

    def _leave(self):
        self._desk.close()
        QApplication.exit()

    def _sitting(self, seconds, actions):
        """From a launch, which brings back the last sitting's work, to closing every window."""
        ends_at, done, peak, pages = monotonic() + seconds, 0, (0.0, ""), set()
        self._wait, self._freezes = (0.0, ""), []
        stay = min(_ACTIONS_A_VISIT, max(actions // _LEAST_VISITS, 1))
        while done < actions and monotonic() < ends_at:
            if done % stay == 0:
                yield from self._leave_the_page()
            if not self._desk.windows:
                self._action = "launch"
                yield partial(self._desk.open, Workspace.resumed())
            page = yield from self._act(self._desk.windows[-1], move_on=done % stay == 0)
            done, peak, pages = done + 1, max(peak, (resident_megabytes(), self._action)), pages | {page}
        yield from self._close_everything()
        report(
            actions=done,
            pages=sorted(pages),
            freezes=sorted(self._freezes, reverse=True),
            wait=self._wait[0],
            wait_for=self._wait[1],
            peak=peak[0],
            peak_after=peak[1],
            left=resident_megabytes(),
            held=allocated_megabytes(),
        )

    def _act(self, window, *, move_on):
        page, name, events = self._gestures.next(window, move_on=move_on)
        self._action = f"{page}: {name}"
        report(action=self._action)
        yield from events
        return page

    def _workers_answer(self):
        """An urgent question gets through as a pause does, between any two slices of work."""
        began, waiting, work = monotonic(), set(), Counter()
        for tab in (tab for window in self._desk.windows for tab in window.findChildren(Tab)):
            if tab.worker.isRunning():
                waiting.add(tab)
                tab.player.ask(lambda _, tab=tab: waiting.discard(tab), urgent=True)
        while waiting:
            if monotonic() > began + HANG_SECONDS:
                for tab in waiting.copy():
                    player = tab.player
                    doing = f"{player.activity}, {len(player._commands)} commands, session {player.session}"
                    complain(f"The worker of {tab.engine} has not answered for {HANG_SECONDS} s: {doing}.")
                faulthandler.dump_traceback()
                os._exit(1)
            work[_work_in_hand()] += 1
            if monotonic() - began > self._wait[0]:
                self._wait = monotonic() - began, work.most_common(1)[0][0]
            yield lambda: None

    def _close_window(self):
        window = self._desk.windows[-1]
        if not window.is_held_up():  # as when a person closes it
            window.asks_before_closing = False
            window.close()

    def _leave_the_page(self):
        while (obstacle := self._gestures.obstacle()) or self._in_flight:
            yield obstacle.close if obstacle else lambda: None
        yield from self._workers_answer()
        while len(self._desk.windows) > 1:
            yield self._close_window

    def _close_everything(self):
        yield from self._leave_the_page()
        yield partial(QApplication.sendPostedEvents, None, QEvent.Type.DeferredDelete)
        self._count_closed_dialogs()
        self._action = "quit"
        while self._desk.windows:
            yield self._close_window
        self._action = ""  # with no window left, nothing can freeze
        # A job that is still packing a large run holds its window until it ends.
        given_up_at = monotonic() + HANG_SECONDS / 2
        while True:
            for _ in range(3):
                yield partial(QApplication.sendPostedEvents, None, QEvent.Type.DeferredDelete)
                yield gc.collect
            kept = Counter(type(each).__name__ for each in gc.get_objects() if issubclass(type(each), _SHORT_LIVED))
            if not kept or monotonic() > given_up_at:
                break
        if kept:
            complain(f"These stay in memory: {dict(kept)}.")
        if widgets := Counter(type(each).__name__ for each in QApplication.topLevelWidgets()):
            complain(f"These outlive the windows: {dict(widgets)}.")

    def _count_closed_dialogs(self):
        """A window takes its children with it, so these have to be counted while it is open."""
        owners = Counter(
            (type(each).__name__, id(each.parent()))
            for window in self._desk.windows
            for each in (*window.findChildren(QDialog), *window.findChildren(QMenu))
            if isinstance(each, QDialog) or not isinstance(each.parent(), QMenu | QMenuBar)
        )
        for (kind, _), count in owners.items():
            if count > _MOST_CLOSED_DIALOGS:
                complain(f"One widget still holds {count} closed {kind}s.")


def _furnish(folder):
    """Files to open and to drop. What the user saves and exports joins them."""
    folder.mkdir()
    for name, text in TEXTS.items():
        (folder / name).write_text(text, encoding="utf-8")
    for name in ("iris.csv", "cat.jpg", "essay.txt"):
        shutil.copyfile(files("lab_resources") / "data" / name, folder / name)
    return folder


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.random_user", description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--minutes", type=float, default=math.inf, help="in all")
    parser.add_argument("--actions", type=int, default=10**9, help="in each sitting")
    parser.add_argument("--sittings", type=int, default=1)
    options = parser.parse_args()
    cap_memory(MEGABYTES)
    faulthandler.enable(all_threads=False)
    with tempfile.TemporaryDirectory() as scratch, chdir(_furnish(Path(scratch, "files"))):
        os.environ["NATURE_LAB_HOME"] = str(Path(scratch, "home"))
        os.environ["XDG_CONFIG_HOME"] = str(Path(scratch, "config"))  # Qt's file dialog keeps its history there
        os.environ["XDG_DATA_HOME"] = str(Path(scratch, "data"))  # and the trash lies there
        Path("../screen.json").write_text(json.dumps({"screens": [_SCREEN]}))
        os.environ["QT_QPA_PLATFORM"] = "offscreen:configfile=../screen.json"
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        app = application()
        app.setQuitOnLastWindowClosed(False)
        qInstallMessageHandler(_pass_on)
        sys.setswitchinterval(0.0005)
        theme.start(dark=True)
        gc.freeze()  # as a real launch does
        user = RandomUser(options.seed, Path.cwd())
        for scheme in ("http", "https", "file", "mailto"):
            QDesktopServices.setUrlHandler(scheme, user, "ignore_link")
        user.begin(options.sittings, 60 * options.minutes / options.sittings, options.actions)
        app.exec()
        for scheme in ("http", "https", "file", "mailto"):
            QDesktopServices.unsetUrlHandler(scheme)


if __name__ == "__main__":
    main()
