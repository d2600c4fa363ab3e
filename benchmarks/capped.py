"""Work that may crash, hang or eat the memory, in a child that is stopped if it does. Needs Linux."""

import ctypes
import faulthandler
import multiprocessing
import traceback
from pathlib import Path


class FaultError(Exception):
    """The child raised, died or ran out of time."""


def cap_memory(megabytes):
    import resource  # Windows has none, and tests import this file

    resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20,) * 2)


def _status(name):
    return int(Path("/proc/self/status").read_text().partition(f"{name}:")[2].split()[0]) / 2**10


def resident_megabytes():
    return _status("VmRSS")


def allocated_megabytes():
    """By glibc's count. The resident size also has freed memory that is kept for reuse, up to 64 MB a thread."""

    class Counts(ctypes.Structure):
        _fields_ = [("sizes", ctypes.c_size_t * 10)]

    count = ctypes.CDLL(None).mallinfo2
    count.restype = Counts
    _, _, _, _, mapped, _, _, in_heaps, _, _ = count().sizes
    return (mapped + in_heaps) / 2**20


def peak_megabytes():
    return _status("VmHWM")


def in_child(work, *, megabytes, seconds):
    """What `work` returns. The child is a fork, so kernels that this process has loaded cost nothing."""

    def child():
        faulthandler.enable()
        cap_memory(megabytes)
        try:
            sender.send((work(), ""))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            sender.send((None, f"{error!r:.200} at {Path(place.filename).name}:{place.lineno}"))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    sender.close()
    try:
        result, fault = receiver.recv() if receiver.poll(seconds) else (None, f"no answer in {seconds} s")
    except EOFError:
        process.join()
        result, fault = None, f"died with code {process.exitcode}"
    finally:
        process.kill()
        process.join()
        receiver.close()
    if fault:
        raise FaultError(fault)
    return result
