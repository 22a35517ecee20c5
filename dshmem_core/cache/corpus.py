"""A part of an index as a recall strategy sees it. `Corpus`, in hookspecs, says what each member does."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

from pyroaring import FrozenBitMap

from dshmem_core.base.errors import CacheDamaged
from dshmem_core.cache.database import DAMAGE
from dshmem_core.cache.documents import Content
from dshmem_core.cache.folder import CacheContext
from dshmem_core.cache.index import Index
from hookspecs.recall import Document, Ids

# The labels that a corpus's owner must give its documents, for `dated` and `session`.
DAY_LABEL = "day:"
SESSION_LABEL = "session:"

_PAGE = 500  # documents that a loop reads at a time

P = ParamSpec("P")
T = TypeVar("T")
Bitmap = Any  # a FrozenBitMap, whose own annotations are too narrow for it to count as `Ids`


def _reporting_damage(method: Callable[P, T]) -> Callable[P, T]:
    """Turn SQLite's errors into ours, since they pass through a plugin, which may use SQLite too."""

    @wraps(method)
    def reporting(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return method(*arguments, **keywords)
        except DAMAGE as error:
            raise CacheDamaged(str(error)) from error

    return reporting


def lacking_at_most(most: int, sets: Iterable[Ids], among: Ids) -> list[Ids]:
    """Those of `among` that are in all the sets, those that are in all but one, and so on up to all but `most`."""
    found = [among] * (most + 1)
    for ids in sets:
        for lacking in reversed(range(len(found))):
            found[lacking] &= ids
            if lacking:
                found[lacking] |= found[lacking - 1]
        if not found[-1]:
            break
    return found


class IndexCorpus(Generic[T]):
    """The documents `ids` of an index. Behind each is a record of type `T`; `unpack` makes both from what is stored."""

    def __init__(
        self,
        index: Index[Any],
        ids: FrozenBitMap,
        unpack: Callable[[Content], tuple[T, Document]],
        cache: CacheContext,
        *,
        conversational: bool = False,
    ) -> None:
        self._index = index
        self._unpack = unpack
        self._cache = cache
        self._records: dict[int, T] = {}
        self.ids: Bitmap = ids
        self.conversational = conversational
        self.epoch = index.epoch
        self.left_out = 0

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Document]:
        numbers = self.by_age(self.ids, len(self.ids))
        for start in range(0, len(numbers), _PAGE):
            for content in self._contents(numbers[start : start + _PAGE]):
                yield self._unpack(content)[1]

    @_reporting_damage
    def _contents(self, numbers: list[int] | FrozenBitMap) -> list[Content]:
        return self._index.documents.contents(numbers)

    def documents(self, ids: Iterable[int]) -> list[Document]:
        documents = []
        for content in self._contents(self.among(ids)):
            record, document = self._unpack(content)
            self._records[document.id] = record
            documents.append(document)
        return documents

    def among(self, ids: Iterable[int]) -> Bitmap:
        return self.ids & (ids if isinstance(ids, FrozenBitMap) else FrozenBitMap(ids))

    def newest(self, ids: Bitmap, count: int) -> Bitmap:
        if len(ids) <= count:
            return ids
        return FrozenBitMap(self.by_age(ids, max(count, 0)))

    @_reporting_damage
    def containing(self, text: str) -> Bitmap:
        return self._index.containing(text, self.ids)

    @_reporting_damage
    def holding(self, terms: Iterable[str], *, subject: bool = False) -> Bitmap:
        return self.ids & self._index.holding(terms, subject=subject)

    @_reporting_damage
    def words(self, fragment: str) -> list[str]:
        return self._index.words(fragment)

    @_reporting_damage
    def titled(self, subject: str) -> Bitmap:
        return self.ids & self._index.documents.numbers_with_key(subject)

    @_reporting_damage
    def dated(self, pattern: str) -> Bitmap:
        return self.ids & self._index.labelled(*self._index.labels(DAY_LABEL, pattern))

    @_reporting_damage
    def session(self, name: str) -> Bitmap:
        return self.ids & self._index.labelled(SESSION_LABEL + name)

    def leave_out(self, count: int) -> None:
        self.left_out = max(0, int(count))

    def cache_folder(self, name: str) -> Path:
        return self._cache.folder.create(f"strategy-{Path(name).name}")

    def progress(self, label: str, done: int, total: int) -> None:
        self._cache.progress(label, done, total)

    # For the core only

    @_reporting_damage
    def by_age(self, ids: Bitmap, count: int) -> list[int]:
        """The newest `count` of `ids`, in order."""
        return self._index.newest(ids, count)

    @property
    def memo(self) -> dict[str, Any]:
        return self._index.memo

    @_reporting_damage
    def holding_each(self, terms: Sequence[str]) -> dict[str, Bitmap]:
        """A set to intersect with `ids`, for each of these terms that any document holds."""
        return self._index.holding_each(terms)

    @_reporting_damage
    def of_days(self, days: Iterable[str]) -> Bitmap:
        return self.ids & self._index.labelled(*(DAY_LABEL + day for day in days))

    def hide(self, ids: Iterable[int]) -> None:
        """Take these documents out of the corpus, before a strategy gets it."""
        self.ids = self.ids - FrozenBitMap(ids)

    def each_record(self, ids: Iterable[int]) -> Iterator[tuple[int, T]]:
        """These documents' ids and records, in any order. Few are in memory at a time."""
        numbers = list(ids)
        for start in range(0, len(numbers), _PAGE):
            for content in self._contents(numbers[start : start + _PAGE]):
                yield content.number, self._unpack(content)[0]

    def records(self, ids: list[int]) -> list[T]:
        """The records behind these documents, in the order asked."""
        missing = [id for id in ids if id not in self._records]
        if missing:
            self.documents(missing)
        return [self._records[id] for id in ids]
