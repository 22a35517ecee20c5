"""The calls to Windows that Python has no function for. Import this only on Windows, and only where it is used."""

import ctypes
import os
import sys
from ctypes import wintypes

assert sys.platform == "win32"

import msvcrt  # noqa: E402

_READ_AND_APPEND = 0x80000000 | 0x4  # GENERIC_READ | FILE_APPEND_DATA
_SHARE_ALL = 0x7  # others may read, write and delete meanwhile
_OPEN_OR_CREATE = 4  # OPEN_ALWAYS
_NO_HANDLE = wintypes.HANDLE(-1).value

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = wintypes.HANDLE
_exit_timer = wintypes.HANDLE()


def open_for_appending(path: str) -> int:
    """A descriptor whose writes Windows itself puts at the end of the file.

    With O_APPEND, the C library seeks and then writes, so two processes can write over each other.
    """
    access = wintypes.DWORD(_READ_AND_APPEND)
    handle = _kernel.CreateFileW(path, access, _SHARE_ALL, None, _OPEN_OR_CREATE, 0, None)
    if handle == _NO_HANDLE:
        error = ctypes.WinError(ctypes.get_last_error())
        error.filename = path
        raise error
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)


def is_console(descriptor: int) -> bool:
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
    return bool(_kernel.GetConsoleMode(handle, ctypes.byref(wintypes.DWORD())))


def exit_after(seconds: float) -> None:
    """End this process with status 0 then, unless this is called again. No Python code has to run for that."""
    if _exit_timer:
        _kernel.DeleteTimerQueueTimer(None, _exit_timer, None)
    milliseconds = round(seconds * 1000)
    _kernel.CreateTimerQueueTimer(ctypes.byref(_exit_timer), None, _kernel.ExitProcess, None, milliseconds, 0, 0)
