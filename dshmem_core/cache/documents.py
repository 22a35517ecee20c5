"""The table of documents: the text of each, the data that its owner gets back, and where it came from."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

import msgspec
from pyroaring import AbstractBitMap, FrozenBitMap

from dshmem_core.base.errors import CacheDamaged
from dshmem_core.cache.database import Database
from dshmem_core.cache.integrity import seal, unseal

_LABEL_SEPARATOR = b"\xff"  # a byte that no text holds; a tag may hold even NUL
_LABEL_SEPARATOR_DECODED = _LABEL_SEPARATOR.decode(errors="surrogateescape")
_LISTED = "json_each(?) CROSS JOIN docs ON n = value"  # the documents whose numbers are in a JSON list


class Entry(msgspec.Struct, frozen=True):
    """A document to index."""

    folded: str
    """Its text after `fold`. The first line is its subject."""

    labels: Iterable[str]
    """What it can be filtered by."""

    stamp: str
    """Text that sorts documents from the oldest to the newest, with no ties."""

    data: bytes
    """What its owner gets back."""

    file: str
    position: int
    key: str = ""
    id: str = ""

    checksum: bytes = b""
    """Of the text that it was read from, so that its owner need not read the same text again."""


class Place(NamedTuple):
    """Where in its file a document came from."""

    position: int
    number: int
    id: str
    checksum: bytes


class Stored(msgspec.Struct, frozen=True):
    """A document's data, and where it came from."""

    number: int
    file: str
    position: int
    checksum: bytes
    data: bytes


class Content(msgspec.Struct, frozen=True):
    """A document's text and data."""

    number: int
    folded: str
    data: bytes


def _json_list(numbers: Iterable[int]) -> str:
    return msgspec.json.encode(list(numbers)).decode()


class Documents:
    """The SQL for the table `docs`. A document is known by its number."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def insert(self, first_number: int, entries: Iterable[Entry]) -> None:
        rows = []
        for number, entry in enumerate(entries, first_number):
            labels = _LABEL_SEPARATOR.join(map(str.encode, entry.labels))
            place = (entry.file, entry.position, entry.checksum)
            rows.append((number, entry.folded, labels, entry.stamp, entry.key, entry.id, *place, seal(entry.data)))
        self._database.put_rows("INSERT OR FAIL INTO docs", rows)  # SQLite then keeps no journal of the statement

    def delete(self, numbers: Iterable[int]) -> None:
        self._database.sql.executemany("DELETE FROM docs WHERE n = ?", ((number,) for number in numbers))

    def move(self, number: int, file: str, position: int) -> None:
        self._database.sql.execute("UPDATE docs SET file = ?, position = ? WHERE n = ?", (file, position, number))

    def places(self, file: str) -> list[Place]:
        """The documents of one file, in its order."""
        rows = self._database.sql.execute("SELECT position, n, id, checksum FROM docs WHERE file = ?", (file,))
        return sorted(map(Place._make, rows))

    def numbers_in(self, file: str) -> FrozenBitMap:
        rows = self._database.sql.execute("SELECT n FROM docs WHERE file = ?", (file,))
        return FrozenBitMap(number for (number,) in rows)

    def files(self) -> list[str]:
        """The files that have any document."""
        return [file for (file,) in self._database.sql.execute("SELECT DISTINCT file FROM docs")]

    def with_key(self, key: str) -> list[Stored]:
        return self._stored("docs WHERE key = ? AND key > ''", key)  # the second test lets SQLite use its index

    def with_id(self, id: str) -> list[Stored]:
        return self._stored("docs WHERE docs.id = ? AND docs.id > ''", id)

    def with_numbers(self, numbers: Iterable[int]) -> list[Stored]:
        return self._stored(_LISTED, _json_list(numbers))

    def _stored(self, source: str, parameter: str) -> list[Stored]:
        """Newest first."""
        query = f"SELECT n, file, position, checksum, data FROM {source} ORDER BY stamp DESC, file, position"
        rows = self._database.sql.execute(query, (parameter,))
        return [
            Stored(number, file, position, checksum, unseal(data)) for number, file, position, checksum, data in rows
        ]

    def numbers_with_key(self, key: str) -> FrozenBitMap:
        rows = self._database.sql.execute("SELECT n FROM docs WHERE key = ? AND key > ''", (key,))
        return FrozenBitMap([number for (number,) in rows])

    def numbers_with_id(self, id: str) -> FrozenBitMap:
        rows = self._database.sql.execute("SELECT n FROM docs WHERE id = ? AND id > ''", (id,))
        return FrozenBitMap([number for (number,) in rows])

    def repeated(self, column: Literal["id", "key"]) -> list[str]:
        """The ids or the keys that more than one document has."""
        query = f"SELECT {column} FROM docs WHERE {column} > '' GROUP BY {column} HAVING count(*) > 1"
        return [value for (value,) in self._database.sql.execute(query)]

    def repeated_keys(self, keys: list[str]) -> set[str]:
        """Those of these keys that more than one document has."""
        if not keys:
            return set()
        count = "SELECT count(*) FROM docs WHERE docs.key = value AND docs.key > ''"
        query = f"SELECT value FROM json_each(?) WHERE ({count}) > 1"
        return {key for (key,) in self._database.sql.execute(query, (msgspec.json.encode(keys).decode(),))}

    def contents(self, numbers: Sequence[int] | AbstractBitMap) -> list[Content]:
        """These documents, newest first."""
        if not numbers:
            return []
        rows = self._database.sql.execute(f"SELECT stamp, n, folded, data FROM {_LISTED}", (_json_list(numbers),))
        found = [Content(number, folded, unseal(data)) for _, number, folded, data in sorted(rows, reverse=True)]
        if len(found) != len(numbers):
            raise CacheDamaged("a cached document is missing")
        return found

    def texts_and_labels(self, start: int, stop: int) -> Iterator[tuple[int, str, list[str]]]:
        """The number, folded text and labels of each document from number `start` up to `stop`."""
        query = "SELECT n, folded, labels FROM docs WHERE n >= ? AND n < ?"
        for number, folded, labels in self._database.sql.execute(query, (start, stop)):
            yield number, folded, labels.decode(errors="surrogateescape").split(_LABEL_SEPARATOR_DECODED)

    def containing(self, text: str, among: AbstractBitMap) -> FrozenBitMap:
        """Those of these documents that have `text` as a substring, found by reading each."""
        query = f"SELECT json_group_array(n) FROM {_LISTED} WHERE instr(folded, ?)"
        (found,) = self._database.sql.execute(query, (_json_list(among), text)).fetchone()
        return FrozenBitMap(msgspec.json.decode(found))

    def newest_by_sorting(self, among: AbstractBitMap, count: int) -> list[int]:
        query = f"SELECT n FROM {_LISTED} ORDER BY stamp DESC LIMIT ?"
        return [number for (number,) in self._database.sql.execute(query, (_json_list(among), count))]

    def newest_by_walking(self, among: AbstractBitMap, count: int) -> list[int]:
        """The same, by going through all documents from the newest until enough have been met."""
        rows = self._database.sql.execute("SELECT n FROM docs ORDER BY stamp DESC")
        found = list(islice((number for (number,) in rows if number in among), count))
        rows.close()
        return found
