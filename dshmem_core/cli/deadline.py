"""The deadline of a command that an agent waits for, such as its hook: it ends within 3 s, with status 0.

It is kept here, and not by the command, since a plugin can hang before any command is found. It tells a hang from a
busy machine: a process that is still running and has had little processor time is only waiting for its turn, and goes
on for a few seconds more.
"""

import atexit
import faulthandler
import os
import sys
import threading
import time
from contextlib import suppress

_LIMIT_SECONDS = 2.4  # Python's start comes before this, and the exit after
_BUSY_LIMIT_SECONDS = 8  # the installer has agents wait for 10
_LOOK_SECONDS = 0.4  # the span over which progress is judged
_FAIR_PROCESSOR_SECONDS = 2 if sys.platform == "win32" else 0.6  # many times what an answer takes
_LEAST_SHARE = 0.02  # of a processor; with less, no answer would be ready within the longer limit either
_STALL_SECONDS = 0.3  # how late the watching thread may be before it is taken to be held up too
_BUSY_STALL_SECONDS = 1.5
_TRACEBACK_SECONDS = 0.1  # for saying where it is held up


def keep_deadline() -> None:
    """Have this process end in time, with status 0, whatever it goes on to do."""
    _go_on_in_child()
    _end_if_stalled(_LIMIT_SECONDS + _STALL_SECONDS)
    threading.Thread(target=_watch, args=[time.monotonic()], daemon=True).start()
    atexit.register(_skip_teardown)  # the first to be registered runs last


def _go_on_in_child() -> None:
    """Return in a child process. Its parent only waits, and exits with 0 even if the child crashes or is ended."""
    if sys.platform == "win32":  # which has no fork, and a second start of Python would slow every prompt
        return
    try:
        child = os.fork()
    except OSError:  # at the limit of processes, the rest of the deadline still holds
        return
    if child:
        with suppress(ChildProcessError):  # which means that it has ended, if the agent ignores SIGCHLD
            os.waitpid(child, 0)
        os._exit(0)


def _skip_teardown() -> None:
    """End the process once all else is done. The agent would wait while Python frees each module and object."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):  # it is broken, closed or missing
            stream.flush()
    os._exit(0)


def _end_if_stalled(seconds: float) -> None:
    """Set a timer that works even while native code, such as a regular expression, lets no Python thread run."""
    if sys.platform == "win32":  # where no parent turns faulthandler's status of 1 into 0
        from dshmem_core.base.windows import exit_after

        faulthandler.dump_traceback_later(seconds, file=2)
        exit_after(seconds + _TRACEBACK_SECONDS)
    else:
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)


def _watch(start: float) -> None:
    time.sleep(_LIMIT_SECONDS - _LOOK_SECONDS)
    while _is_only_slow() and time.monotonic() - start < _BUSY_LIMIT_SECONDS - _LOOK_SECONDS:
        _end_if_stalled(_LOOK_SECONDS + _BUSY_STALL_SECONDS)
    try:
        where = sys._current_frames()[threading.main_thread().ident or 0].f_code.co_filename
        os.write(2, os.fsencode(f"dshmem: gave up after {time.monotonic() - start:.1f} s, held up in {where}\n"))
    finally:
        os._exit(0)


def _is_only_slow() -> bool:
    """Watch the process for a moment, and return whether it is at work and has yet to get its fair time."""
    before = time.process_time()
    time.sleep(_LOOK_SECONDS)
    used = time.process_time()
    return used - before >= _LEAST_SHARE * _LOOK_SECONDS and used < _FAIR_PROCESSOR_SECONDS
