"""One SQLite file of the cache, which is thrown away and rebuilt at any sign of damage."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from xxhash import xxh3_64_digest

from dshmem_core.base.errors import BusyError, CacheDamaged
from dshmem_core.cache.folder import CacheFolder

T = TypeVar("T")
PATIENCE = 120.0
_SHARED_PAGE = 32768
_EVEN_SECOND = 2 * 10**9
# The number rises whenever the schema, the terms, the masking or a stored record's shape changes.
_FILE = "{}-3.sqlite"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS docs (n INTEGER PRIMARY KEY, folded, labels, stamp, key, id, file, position, digest, data);
CREATE INDEX IF NOT EXISTS by_stamp ON docs (stamp);
CREATE INDEX IF NOT EXISTS by_key ON docs (key) WHERE key > '';
CREATE INDEX IF NOT EXISTS by_id ON docs (id) WHERE id > '';
CREATE INDEX IF NOT EXISTS by_file ON docs (file);
CREATE TABLE IF NOT EXISTS postings (term PRIMARY KEY, ids) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS vocabulary (digits, words);
CREATE TABLE IF NOT EXISTS state (name PRIMARY KEY, data);
"""


def seal(data: bytes) -> bytes:
    """`data` with a checksum: SQLite notices damage to its structure, but not to a value."""
    return xxh3_64_digest(data) + data


def unseal(sealed: bytes) -> bytes:
    if not isinstance(sealed, bytes) or sealed[:8] != xxh3_64_digest(data := sealed[8:]):
        raise sqlite3.DatabaseError("a cached value is damaged")
    return data


def _set_up(connection: sqlite3.Connection) -> None:
    """Waits a little for others who are opening or closing the file, which SQLite does not always do by itself.

    A longer wait means damage: a file that was emptied cannot be set up for as long as an idle process has it open.
    """
    for tries_left in reversed(range(200)):
        try:
            connection.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; {_SCHEMA}")
            break
        except sqlite3.OperationalError as error:
            if not tries_left or not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            time.sleep(0.005)
    connection.execute(f"PRAGMA busy_timeout={PATIENCE * 1000:.0f}")


class Database:
    """A connection that threads take turns on."""

    def __init__(self, folder: CacheFolder, name: str) -> None:
        self._folder = folder
        self._path = str(folder.path / _FILE.format(name))
        self._turn = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._opened: list[int] = []
        self._on_disk = True

    def run(self, job: Callable[[sqlite3.Connection], T], timeout: float = PATIENCE) -> T:
        """Do `job`. If the cache fails it, do it again on a new file, and then in memory."""
        if not self._turn.acquire(timeout=timeout):
            raise BusyError("The index is being built; try again in a moment.")
        try:
            for on_disk_next in (True, False):
                try:
                    return job(self._connect())
                except (CacheDamaged, sqlite3.DatabaseError, UnicodeDecodeError):
                    self.discard()
                    self._on_disk = self._on_disk and on_disk_next
            return job(self._connect())
        finally:
            self._turn.release()

    def _connect(self) -> sqlite3.Connection:
        if self._connection and self._on_disk and not (self._opened and self._identity() == self._opened):
            self.close()
        if self._connection is None:
            self._folder.create()
            if self._on_disk and self._was_written_by_others():
                raise sqlite3.DatabaseError("the cache file is not as we left it")
            path = self._path if self._on_disk else ":memory:"
            self._connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
            _set_up(self._connection)
            self._opened = self._identity() if self._on_disk else []
        return self._connection

    def _identity(self) -> list[int]:
        """What changes when a connection must not be used any more: a file was replaced, or this is a forked child."""
        try:
            shared = os.stat(self._path + "-shm")
            if shared.st_size < _SHARED_PAGE:  # SQLite maps this file: touching a part that was cut off would kill us
                os.truncate(self._path + "-shm", _SHARED_PAGE * 64)
                return []
            return [os.getpid(), shared.st_ino, os.stat(self._path).st_ino]
        except OSError:
            return []

    def _unmarked_time(self) -> int:
        """The file's time if nobody has it open and it lacks our mark, which is a time rounded to an even second."""
        with suppress(OSError):
            if (written := os.stat(self._path).st_mtime_ns) % _EVEN_SECOND and not os.path.exists(self._path + "-wal"):
                return written
        return 0

    def _was_written_by_others(self) -> bool:
        """Neither SQLite nor a seal notices a changed key, but the write that changed it wipes our mark."""
        for _ in range(20):
            if not self._unmarked_time():
                return False
            time.sleep(0.005)  # another process of ours may be about to set it
        return True

    def discard(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                os.unlink(self._path + suffix)

    def close(self) -> None:
        with self._turn:
            if self._connection:
                if self._opened:  # else the disk may be full, and lengthening the mapped file is what would kill us
                    self._identity()
                self._connection.close()
                self._connection, self._opened = None, []
                if self._on_disk and (written := self._unmarked_time()):
                    with suppress(OSError):
                        os.utime(self._path, ns=(written, written - written % _EVEN_SECOND))

    def __del__(self) -> None:
        self.close()


@contextmanager
def transaction(connection: sqlite3.Connection, *, write: bool = False) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
