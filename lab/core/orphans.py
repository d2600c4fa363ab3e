"""No child process outlives the lab."""

import os
import threading
import time


def end_with_parent(parent: int) -> None:
    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=follow, daemon=True).start()
