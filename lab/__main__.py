"""`nature-lab`, or `python -m lab`."""

import io
import os
import signal
import sys


def main() -> int:
    # Our kernels use the cores. An idle BLAS pool would spin on them after each small matrix product.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Until a command sets its own handler there is nothing to save, and an exception inside an import is not clean.
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    from lab.cli.commands import dispatch

    # A column's name may have letters that the terminal, or a pipe on Windows, has not.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return dispatch(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
