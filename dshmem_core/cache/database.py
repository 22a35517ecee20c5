"""A connection to one SQLite file of the cache. The file is thrown away and rebuilt at any sign of damage."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, islice
from typing import TypeVar

import msgspec

from dshmem_core.base.errors import CacheDamaged
from dshmem_core.base.log import log_failure
from dshmem_core.cache.folder import CacheFolder
from dshmem_core.cache.integrity import check_mark, mark_closed

T = TypeVar("T")

PATIENCE = 120.0  # seconds that a write waits for another
DAMAGE = (CacheDamaged, sqlite3.DatabaseError, UnicodeDecodeError)

_VERSION = 16  # raise it whenever the schema, the terms, the labels or the masking change
_ROWS_PER_STATEMENT = 50  # old SQLite takes 999 parameters
_SET_UP_TRIES = 200
_SET_UP_PAUSE = 0.005  # seconds
_SHARED_PAGE = 32768  # bytes; SQLite maps its -shm file in regions of this size
_SET_UP = """
PRAGMA journal_mode=WAL;
PRAGMA synchronous=NORMAL;
CREATE TABLE IF NOT EXISTS docs (n INTEGER PRIMARY KEY, folded, labels, stamp, key, id, file, position, checksum, data);
CREATE INDEX IF NOT EXISTS by_stamp ON docs (stamp);
CREATE INDEX IF NOT EXISTS by_key ON docs (key) WHERE key > '';
CREATE INDEX IF NOT EXISTS by_id ON docs (id) WHERE id > '';
CREATE INDEX IF NOT EXISTS by_file ON docs (file);
CREATE TABLE IF NOT EXISTS segments (number INTEGER PRIMARY KEY, size);
CREATE TABLE IF NOT EXISTS postings (segment INTEGER, term, ids, PRIMARY KEY (segment, term)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS vocabulary (digits, words);
CREATE TABLE IF NOT EXISTS state (name PRIMARY KEY, data);
"""


class _Identity(msgspec.Struct, frozen=True):
    """What changes when a connection must not be used any more: a file was replaced, or this is a forked child."""

    process: int
    file_inode: int
    shared_memory_inode: int


def _open(path: str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)


@cache
def _statement(command: str, columns: int, rows: int) -> str:
    """Such as "INSERT INTO docs VALUES (?, ?), (?, ?)", for two columns and two rows."""
    placeholders = ", ".join("?" for _ in range(columns))
    values = ", ".join(f"({placeholders})" for _ in range(rows))
    return f"{command} VALUES {values}"


def _set_up(connection: sqlite3.Connection) -> None:
    """Create the tables. Wait a little for others who are opening or closing the file, which SQLite may not do.

    A longer wait means damage: a file that was emptied cannot be set up for as long as an idle process has it open.
    """
    for tries_left in reversed(range(_SET_UP_TRIES)):
        try:
            connection.executescript(_SET_UP)
            break
        except sqlite3.OperationalError as error:
            if not tries_left or not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            time.sleep(_SET_UP_PAUSE)
    connection.execute(f"PRAGMA busy_timeout={PATIENCE * 1000:.0f}")


class Database:
    """One connection, for one thread at a time. It is opened on first use, and again whenever it has to be.

    `shape` stands for the form of what its owner stores. A file of another shape is not read, but replaced.
    """

    def __init__(self, folder: CacheFolder, name: str, shape: str) -> None:
        self._folder = folder
        self._name = name
        self._shape = shape
        self._path = str(folder.path / f"{name}-{_VERSION}-{shape}.sqlite")
        self._connection: sqlite3.Connection | None = None
        self._opened_as: _Identity | None = None
        self._is_on_disk = True

    @property
    def sql(self) -> sqlite3.Connection:
        """The connection. It is there only inside `run`."""
        assert self._connection
        return self._connection

    @property
    def has_file(self) -> bool:
        return os.path.exists(self._path)

    def run(self, job: Callable[[], T]) -> T:
        """Do `job`. If the cache fails it, do it again on a new file; if that fails too, in memory from then on."""
        for try_disk_again in (True, False):
            try:
                self._connect()
                return job()
            except DAMAGE as error:
                log_failure(f"Using the cache {self._path}", error)
                self._discard()
                self._is_on_disk = self._is_on_disk and try_disk_again
        self._connect()
        return job()

    def copy_in_memory(self) -> "Database":
        """A private copy of what has been committed, which can be changed without waiting for anybody."""
        copy = Database(self._folder, self._name, self._shape)
        copy._is_on_disk = False
        copy._connection = _open(":memory:")
        self.sql.backup(copy._connection)
        return copy

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        sql = self.sql
        sql.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            sql.execute("COMMIT")
        finally:
            if sql.in_transaction:
                sql.execute("ROLLBACK")

    def put_rows(self, command: str, rows: Iterable[tuple[object, ...]]) -> None:
        """Run a command such as "INSERT INTO docs" for each row. Many to a statement take half the time."""
        remaining = iter(rows)
        while some := list(islice(remaining, _ROWS_PER_STATEMENT)):
            if len(some) < _ROWS_PER_STATEMENT:  # a statement of each length would crowd out those that SQLite keeps
                self.sql.executemany(_statement(command, len(some[0]), 1), some)
            else:
                self.sql.execute(_statement(command, len(some[0]), len(some)), list(chain.from_iterable(some)))

    def _connect(self) -> None:
        if self._connection and self._is_on_disk and not self._is_still_valid():
            self.close()
        if self._connection:
            return
        self._folder.create()
        if self._is_on_disk:
            self._remove_other_shapes()
            check_mark(self._path)
        self._connection = _open(self._path if self._is_on_disk else ":memory:")
        _set_up(self._connection)
        if self._is_on_disk:
            self._opened_as = self._identity()

    def _remove_other_shapes(self) -> None:
        """An earlier release's file would otherwise keep its text for ever."""
        if not os.path.exists(self._path):
            for path in self._folder.path.glob(f"{self._name}-*.sqlite*"):
                if not str(path).startswith(self._path):
                    with suppress(OSError):
                        path.unlink()

    def _is_still_valid(self) -> bool:
        return self._opened_as is not None and self._identity() == self._opened_as

    def _identity(self) -> _Identity | None:
        """None if a file is missing or was cut short.

        SQLite maps the -shm file, and touching a part that was cut off would kill the process. So it is lengthened.
        """
        try:
            shared_memory = os.stat(self._path + "-shm")
            if shared_memory.st_size < _SHARED_PAGE:
                os.truncate(self._path + "-shm", _SHARED_PAGE * 64)
                return None
            return _Identity(os.getpid(), os.stat(self._path).st_ino, shared_memory.st_ino)
        except OSError:
            return None

    def _discard(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                os.unlink(self._path + suffix)

    def close(self) -> None:
        if self._connection is None:
            return
        if self._opened_as:  # else the disk may be full, and lengthening the mapped file is what would kill us
            self._identity()
        self._connection.close()
        self._connection = None
        self._opened_as = None
        if self._is_on_disk:
            mark_closed(self._path)

    def __del__(self) -> None:
        with suppress(TypeError, AttributeError):  # late in a program's exit, this module's names may be gone
            self.close()
