"""The view of the index that a recall strategy gets."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar

from pyroaring import FrozenBitMap

from dshmem_core.base.errors import CacheDamaged
from dshmem_core.cache.folder import CacheFolder
from dshmem_core.cache.index import Index
from hookspecs.recall import Document

Progress = Callable[[str, int, int], None]


class CacheContext(NamedTuple):
    """Where slow work keeps its results, and who hears how far it has got."""

    folder: CacheFolder
    progress: Progress


P = ParamSpec("P")
T = TypeVar("T")


def _reporting_damage(method: Callable[P, T]) -> Callable[P, T]:
    """Turn SQLite's errors into ours, since they pass through a plugin, which may use SQLite too."""

    @wraps(method)
    def reporting(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return method(*arguments, **keywords)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise CacheDamaged(str(error)) from error

    return reporting


class IndexCorpus:
    """Implements `Corpus` over the documents `ids`. `unpack` turns a row into its record and its document."""

    def __init__(
        self,
        index: Index,
        ids: FrozenBitMap,
        unpack: Callable[[int, str, bytes], tuple[Any, Document]],
        cache: CacheContext,
        *,
        conversational: bool = False,
    ) -> None:
        self._index, self._unpack, self._cache = index, unpack, cache
        self._records: dict[int, Any] = {}
        self.ids: Any = ids
        self.conversational, self.epoch = conversational, index.epoch
        self.left_out = 0

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Document]:
        numbers = self._index.newest(self.ids, len(self.ids))
        for start in range(0, len(numbers), 500):
            yield from (self._unpack(*row)[1] for row in self._index.fetch(numbers[start : start + 500]))

    @_reporting_damage
    def documents(self, ids: Iterable[int]) -> list[Document]:
        documents = []
        for row in self._index.fetch(self.among(ids)):
            self._records[row[0]], document = self._unpack(*row)
            documents.append(document)
        return documents

    def records(self, ids: list[int]) -> list[Any]:
        """The facts or messages behind documents, in the order asked."""
        if missing := [number for number in ids if number not in self._records]:
            self.documents(missing)
        return [self._records[number] for number in ids]

    def among(self, ids: Iterable[int]) -> Any:
        return self.ids & (ids if isinstance(ids, FrozenBitMap) else FrozenBitMap(ids))

    @_reporting_damage
    def newest(self, ids: Any, count: int) -> Any:
        return ids if len(ids) <= count else FrozenBitMap(self._index.newest(ids, max(count, 0)))

    @_reporting_damage
    def containing(self, text: str) -> Any:
        return self._index.containing(text, self.ids)

    @_reporting_damage
    def holding(self, terms: Iterable[str], *, subject: bool = False) -> Any:
        return self.ids & self._index.holding(terms, subject=subject)

    @_reporting_damage
    def words(self, fragment: str) -> list[str]:
        return self._index.words(fragment)

    @_reporting_damage
    def titled(self, subject: str) -> Any:
        return self.ids & self._index.keyed(subject)

    @_reporting_damage
    def dated(self, pattern: str) -> Any:
        return self.ids & self._index.labelled(*self._index.labels("day:", pattern))

    @_reporting_damage
    def session(self, name: str) -> Any:
        return self.ids & self._index.labelled(f"session:{name}")

    def leave_out(self, count: int) -> None:
        self.left_out = max(0, int(count))

    def cache_folder(self, name: str) -> Path:
        return self._cache.folder.create(f"strategy-{Path(name).name}")

    def progress(self, label: str, done: int, total: int) -> None:
        self._cache.progress(label, done, total)
