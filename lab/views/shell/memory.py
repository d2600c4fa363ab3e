"""Handing freed memory back to the system."""

import ctypes
import linecache
import platform
import threading
import time
from functools import cache

_SECONDS = 3


@cache
def keep_memory_tidy() -> None:
    """The GNU C library keeps what each thread frees for that thread, and each tab has threads of its own."""
    if platform.libc_ver()[0] == "glibc":
        threading.Thread(target=_trim, name="memory", daemon=True).start()


def _trim() -> None:
    library = ctypes.CDLL(None)
    while True:
        time.sleep(_SECONDS)
        linecache.clearcache()  # libraries leave whole source files there
        library.malloc_trim(0)
