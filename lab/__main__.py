"""`nature-lab`, or `python -m lab`."""

import io
import os
import signal
import sys

from lab.core.importing import without_collecting


def main() -> int:
    # Our kernels use the cores. An idle BLAS pool would spin on them after each small matrix product.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Until a command sets its own handler there is nothing to save, and an exception inside an import is not clean.
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    # Redirected on Windows, they would use an old code page that lacks most symbols and many users' letters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    from lab.cli.overview import overview

    if text := overview(sys.argv[1:]):
        print(text)
        return 0
    with without_collecting():
        from lab.cli.commands import dispatch

    return dispatch(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
