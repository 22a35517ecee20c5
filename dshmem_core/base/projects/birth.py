"""When a folder was made. Nothing else tells it from a later one at its path, since inodes are used again."""

import os
import sys

# From statx(2), whose structure is the same on every architecture. Python has no call for it.
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_MASK = slice(0, 4)
_BTIME = slice(80, 92)  # seconds, then nanoseconds


def birth_marks(folder: str) -> tuple[str, ...]:
    """One mark that no later folder at this path will have; none if the folder is gone or the disk keeps no birth."""
    try:
        birth = _birth(folder)
    except (OSError, ImportError, AttributeError):  # the last, where the system has no such call or field
        return ()
    return (f"born {birth}",) if birth else ()


def _birth(folder: str) -> str:
    if sys.platform == "linux":
        import ctypes  # here, since only a write in a plain folder needs it

        status = ctypes.create_string_buffer(_STATX_BYTES)
        ctypes.CDLL(None).statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, status)
        is_known = int.from_bytes(status.raw[_MASK], sys.byteorder) & _STATX_BTIME
        return status.raw[_BTIME].hex() if is_known else ""
    if sys.platform == "win32":
        return str(os.stat(folder).st_ctime_ns)
    return str(os.stat(folder).st_birthtime)
