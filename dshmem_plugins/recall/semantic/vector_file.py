"""The SQLite file in which computed vectors are saved. It is only a cache, so losing it costs nothing but time."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from zlib import crc32

from dshmem_core.plugin import log_failure

_BUSY_TIMEOUT_SECONDS = 30  # how long to wait for another process that is saving vectors


class VectorFile:
    """Vectors by key, each with a checksum. A failure is logged and never raised, and the file is thrown away."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """The vectors for those of `keys` that are saved and undamaged."""
        vectors = {}
        try:
            with self._transaction() as database:
                for key in keys:
                    rows = database.execute("SELECT vector, checksum FROM vectors WHERE key = ?", [key])
                    for vector, checksum in rows:
                        if isinstance(vector, bytes) and crc32(vector) == checksum:
                            vectors[key] = vector
        except sqlite3.Error as error:
            log_failure(f"Reading the vectors in {self._path}", error)
            self._discard()
            return {}
        return vectors

    def write(self, vectors: Mapping[bytes, bytes]) -> None:
        """Save vectors under their keys."""
        rows = [(key, vector, crc32(vector)) for key, vector in vectors.items()]
        try:
            with self._transaction() as database:
                database.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        except sqlite3.Error as error:
            log_failure(f"Saving vectors in {self._path}", error)
            self._discard()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection of the caller's own, which commits and closes at the end."""
        with closing(sqlite3.connect(self._path, timeout=_BUSY_TIMEOUT_SECONDS)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector, checksum)")
            yield database

    def _discard(self) -> None:
        try:
            self._path.unlink(missing_ok=True)
        except OSError as error:
            log_failure(f"Removing {self._path}", error)
