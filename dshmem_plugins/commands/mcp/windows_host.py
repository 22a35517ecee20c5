"""Waiting for the end of the host on Windows, where a process keeps its parent's id after that has gone."""

import ctypes
import os
import sys
import threading
from ctypes import wintypes

assert sys.platform == "win32"

import _winapi  # noqa: E402

_ALL_PROCESSES = 0x2  # TH32CS_SNAPPROCESS


class _Process(ctypes.Structure):
    """PROCESSENTRY32W."""

    _fields_ = (
        ("size", wintypes.DWORD),
        ("usage", wintypes.DWORD),
        ("id", wintypes.DWORD),
        ("heap", ctypes.c_size_t),
        ("module", wintypes.DWORD),
        ("threads", wintypes.DWORD),
        ("parent_id", wintypes.DWORD),
        ("priority", wintypes.LONG),
        ("flags", wintypes.DWORD),
        ("program", wintypes.WCHAR * wintypes.MAX_PATH),
    )


def wait_for_host() -> None:
    """Return once the program that started us has gone; never, if we may not watch it."""
    try:
        host = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, _host_id())
    except OSError:
        threading.Event().wait()
    else:
        _winapi.WaitForSingleObject(host, _winapi.INFINITE)


def _host_id() -> int:
    """The nearest ancestor that is more than a launcher, since those stay for as long as we do."""
    launchers = ["dshmem.exe"]
    if sys.prefix != sys.base_prefix:  # a virtual environment's python.exe only starts the real one
        launchers.insert(0, os.path.basename(sys.executable).lower())
    processes = _processes()
    ancestor = os.getppid()
    for launcher in launchers:
        if ancestor in processes and processes[ancestor].program.lower() == launcher:
            ancestor = processes[ancestor].parent_id
    return ancestor


def _processes() -> dict[int, _Process]:
    """All that are running, by id."""
    kernel = ctypes.WinDLL("kernel32")
    kernel.CreateToolhelp32Snapshot.restype = wintypes.HANDLE
    snapshot = wintypes.HANDLE(kernel.CreateToolhelp32Snapshot(_ALL_PROCESSES, 0))
    processes = {}
    entry = _Process(size=ctypes.sizeof(_Process))
    has_entry = kernel.Process32FirstW(snapshot, ctypes.byref(entry))
    while has_entry:
        processes[entry.id] = _Process.from_buffer_copy(entry)
        has_entry = kernel.Process32NextW(snapshot, ctypes.byref(entry))
    kernel.CloseHandle(snapshot)
    return processes
