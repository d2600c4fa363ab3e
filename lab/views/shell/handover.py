"""Opening a window on a script's run. It has a process of its own, so the script or notebook goes on."""

import os
import pickle
import subprocess
import sys
import threading

from lab.core.errors import LabError
from lab.runs.saved import Saved
from lab.views.shell.launch import check_display, launch


def hand_over(saved: Saved) -> None:
    import cloudpickle  # which can send a class that was defined in a notebook

    check_display()
    try:
        parcel = cloudpickle.dumps(saved)
    except Exception as error:
        raise LabError(f"Your code cannot be sent to the window ({error}). Put it in a file, and start that.") from None
    # Pickle finds a user's modules where the script did.
    environment = {
        "OPENBLAS_NUM_THREADS": "1",
        **os.environ,
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
    }
    window = subprocess.Popen(
        [sys.executable, "-m", __name__], stdin=subprocess.PIPE, env=environment, start_new_session=True
    )
    assert window.stdin
    with window.stdin:
        window.stdin.write(parcel)
    threading.Thread(target=window.wait, daemon=True).start()


def _take_over() -> int:
    saved: Saved = pickle.load(sys.stdin.buffer)
    return launch(start=saved, fresh=True)


if __name__ == "__main__":
    sys.exit(_take_over())
