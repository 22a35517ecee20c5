"""Noticing the kinds of damage to a cache file that SQLite does not.

SQLite checks its own structure, but not a value or a key. So each value is sealed with a checksum. A key cannot be;
instead the last of us to close the file rounds its time to an even second, and any other writer wipes that mark.
"""

import os
import time
from contextlib import suppress

from xxhash import xxh3_64_digest

from dshmem_core.base.errors import CacheDamaged

_CHECKSUM_BYTES = 8
_EVEN_SECOND = 2 * 10**9  # nanoseconds; the coarsest file times that there are
_MARK_CHECKS = 20
_MARK_PAUSE = 0.005  # seconds between them


def seal(data: bytes) -> bytes:
    """`data` with its checksum."""
    return xxh3_64_digest(data) + data


def unseal(sealed: object) -> bytes:
    """The data that was sealed. Raises CacheDamaged if it is not the same any more."""
    if isinstance(sealed, bytes):
        data = sealed[_CHECKSUM_BYTES:]
        if sealed[:_CHECKSUM_BYTES] == xxh3_64_digest(data):
            return data
    raise CacheDamaged("a cached value is damaged")


def _unmarked_time(path: str) -> int | None:
    """The file's time, if nobody has it open and it lacks our mark."""
    try:
        written = os.stat(path).st_mtime_ns
    except OSError:
        return None
    is_open = os.path.exists(path + "-wal")
    if is_open or written % _EVEN_SECOND == 0:
        return None
    return written


def mark_closed(path: str) -> None:
    """Give a file that we have just closed our mark, unless others still have it open."""
    written = _unmarked_time(path)
    if written is not None:
        with suppress(OSError):
            os.utime(path, ns=(written, written - written % _EVEN_SECOND))


def check_mark(path: str) -> None:
    """Raise CacheDamaged if another program has written to the file since we closed it."""
    for _ in range(_MARK_CHECKS):
        if _unmarked_time(path) is None:
            return
        time.sleep(_MARK_PAUSE)  # another process of ours may be about to set the mark
    raise CacheDamaged("the cache file is not as we left it")
