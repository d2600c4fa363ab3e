"""`nature-lab`, or `python -m lab`."""

import os
import signal
import sys


def main() -> int:
    # Our kernels use the cores. An idle BLAS pool would spin on them after each small matrix product.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Until a command sets its own handler there is nothing to save, and an exception inside an import is not clean.
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    from lab.cli.commands import dispatch

    return dispatch(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
