"""The calls to Windows that Python has no function for. Import this only on Windows, and only where it is used."""

import ctypes
import sys
from ctypes import wintypes

assert sys.platform == "win32"

import msvcrt  # noqa: E402

_EXCLUSIVE = 0x2  # LOCKFILE_EXCLUSIVE_LOCK
_FAR_OFFSET = 2**30  # in units of 4 GB. A lock keeps readers from its bytes, so ours is where no file has any

_kernel = ctypes.WinDLL("kernel32")
_exit_timer = wintypes.HANDLE()


class _Position(ctypes.Structure):
    """OVERLAPPED."""

    _fields_ = (
        ("internal", ctypes.c_size_t * 2),
        ("low", wintypes.DWORD),
        ("high", wintypes.DWORD),
        ("event", wintypes.HANDLE),
    )


def lock_until_closed(descriptor: int) -> None:
    """Wait for any other process that has locked this file, and lock it. Where a disk has no locks, do nothing."""
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
    _kernel.LockFileEx(handle, _EXCLUSIVE, 0, 1, 0, ctypes.byref(_Position(high=_FAR_OFFSET)))


def is_console(descriptor: int) -> bool:
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
    return bool(_kernel.GetConsoleMode(handle, ctypes.byref(wintypes.DWORD())))


def exit_after(seconds: float) -> None:
    """End this process with status 0 then, unless this is called again. No Python code has to run for that."""
    if _exit_timer:
        _kernel.DeleteTimerQueueTimer(None, _exit_timer, None)
    milliseconds = round(seconds * 1000)
    _kernel.CreateTimerQueueTimer(ctypes.byref(_exit_timer), None, _kernel.ExitProcess, None, milliseconds, 0, 0)
