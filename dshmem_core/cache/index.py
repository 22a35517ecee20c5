"""The index: documents, which can be added and dropped, and found by their terms, labels, text and age.

A document's number is never used again. A changed document gets a new one, and the set `live` hides the old.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import msgspec
from pyroaring import AbstractBitMap, FrozenBitMap

from dshmem_core.base.text import WORD, split_terms
from dshmem_core.cache.database import Database
from dshmem_core.cache.documents import Documents, Entry
from dshmem_core.cache.integrity import seal, unseal
from dshmem_core.cache.postings import NOTHING, Postings

F = TypeVar("F")

_MAX_TAIL = 64  # documents that may wait to be posted
_SPARE_NUMBERS = 20_000  # with more dead numbers than this, and twice as many as live ones, the index starts again
_FEW_DOCUMENTS = 50  # so few are quicker to read than to narrow by the vocabulary
_MANY_WORDS = 1000  # with more words around a fragment, reading the documents is quicker
_MAX_REMEMBERED = 1024  # texts
_MAX_LABELLED = 64  # sets


class _Verified(msgspec.Struct, frozen=True):
    """The documents that have been read to see whether they contain some text, and those that do."""

    checked: FrozenBitMap = NOTHING
    found: FrozenBitMap = NOTHING


class Index(Generic[F]):
    """One thread's handle on an index. Use it inside `database.run`, and there inside `reading` or `writing`."""

    files: dict[str, F]
    """The owner's note on each file that it has indexed, of the type `file_type`. It is saved with the index."""

    live: FrozenBitMap
    """The numbers of the documents that have not been dropped."""

    epoch: bytes
    """Changes whenever a number could come to mean another document."""

    memo: dict[str, Any]
    """What readers have worked out about documents, by their numbers. It is emptied whenever the epoch changes."""

    def __init__(self, database: Database, file_type: type[F]) -> None:
        self.database = database
        self.documents = Documents(database)
        state_type = tuple[bytes, bytes, int, int, dict[str, file_type]]  # type: ignore[valid-type]
        self._decode_state = msgspec.msgpack.Decoder(state_type).decode
        self._loaded_from: tuple[object, int] | None = None
        self._start_empty()

    @property
    def version(self) -> tuple[bytes, int, int]:
        """A value that is the same, in any thread, for as long as no document is added or dropped."""
        return self.epoch, self._next, len(self.live)

    # Transactions

    @contextmanager
    def reading(self) -> Iterator[None]:
        """See the index as it is now, whatever others write meanwhile."""
        with self.database.transaction():
            self._load()
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Change the index, all or nothing."""
        try:
            with self.database.transaction(write=True):
                self._load()
                if self._next > 3 * len(self.live) + _SPARE_NUMBERS:
                    self._clear()
                yield
                self._save()
        except BaseException:
            self._loaded_from = None
            self._start_empty()
            raise

    def commit_so_far(self) -> None:
        """Inside `writing`, make what has been done stand even if the rest fails."""
        self._save()
        self.database.sql.execute("COMMIT")
        self.database.sql.execute("BEGIN IMMEDIATE")

    def diverge(self) -> None:
        """Inside `writing` on a private copy: from here on, its numbers are not those of the original."""
        self.epoch = os.urandom(8)
        self.memo = {}

    def _start_empty(self) -> None:
        self.epoch = os.urandom(8)
        self.memo = {}
        self.files = {}
        self.live = NOTHING
        self._next = 0
        self._added: list[int] = []
        self._dropped: list[int] = []
        self._postings = Postings(self.database, self.documents)
        self._verified: dict[str, _Verified] = {}
        self._labelled: dict[tuple[str, ...], FrozenBitMap] = {}  # the latest answers of `labelled`
        self._labelled_among = self.live  # for which they hold

    def _load(self) -> None:
        """Read the index's state, if another connection has changed it."""
        sql = self.database.sql
        source = (sql, sql.execute("PRAGMA data_version").fetchone()[0])
        if source == self._loaded_from:
            return
        row = sql.execute("SELECT data FROM state WHERE name = 'index'").fetchone()
        if row is None:
            self._start_empty()
        else:
            epoch, live, self._next, posted, self.files = self._decode_state(unseal(row[0]))
            self.live = FrozenBitMap.deserialize(live)
            if epoch != self.epoch:
                self.memo = {}
            if (epoch, posted) != (self.epoch, self._postings.posted):
                self.epoch = epoch
                self._postings = Postings(self.database, self.documents, posted)
                self._verified = {}
        self._loaded_from = source

    def _save(self) -> None:
        self.flush()
        if self._next - self._postings.posted > _MAX_TAIL:
            self._postings = self._postings.post(self._next)
        state = (self.epoch, self.live.serialize(), self._next, self._postings.posted, self.files)
        self.database.sql.execute("REPLACE INTO state VALUES ('index', ?)", (seal(msgspec.msgpack.encode(state)),))

    def _clear(self) -> None:
        for table in ("docs", "segments", "postings", "vocabulary"):
            self.database.sql.execute(f"DELETE FROM {table}")
        self._start_empty()

    # Changes

    def add(self, entry: Entry) -> int:
        """Add a document, and return its number."""
        return self.add_all([entry])[0]

    def add_all(self, entries: Sequence[Entry]) -> range:
        """Add several documents, which is quicker than one by one, and return their numbers."""
        numbers = range(self._next, self._next + len(entries))
        self._next = numbers.stop
        self.documents.insert(numbers.start, entries)
        self._added += numbers
        return numbers

    def drop(self, numbers: Sequence[int] | AbstractBitMap) -> None:
        self.documents.delete(numbers)
        self._dropped += numbers

    def flush(self) -> None:
        """Make what was added and dropped show in `live`."""
        if self._added or self._dropped:
            self.live = (self.live | FrozenBitMap(self._added)) - FrozenBitMap(self._dropped)
            self._added = []
            self._dropped = []

    # Look-ups

    def holding(self, terms: Iterable[str], *, subject: bool = False) -> FrozenBitMap:
        """A set to intersect with live documents: those that hold any of `terms`, anywhere or in the subject."""
        self._postings.catch_up(self._next)
        return self._postings.holding(terms, subject=subject)

    def holding_each(self, terms: Sequence[str]) -> dict[str, FrozenBitMap]:
        """The same for each of very many terms, with few queries. Those that no document holds are left out."""
        self._postings.catch_up(self._next)
        return self._postings.holding_each(terms)

    def labelled(self, *labels: str) -> FrozenBitMap:
        """The live documents that have any of `labels`."""
        self.flush()
        if self._labelled_among is not self.live or len(self._labelled) > _MAX_LABELLED:
            self._labelled_among = self.live
            self._labelled.clear()
        if labels not in self._labelled:
            self._postings.catch_up(self._next)
            self._labelled[labels] = self._postings.labelled(labels) & self.live
        return self._labelled[labels]

    def labels(self, prefix: str, pattern: str = "*") -> list[str]:
        """The labels, of dropped documents too, that start with `prefix` and go on like the glob `pattern`."""
        self._postings.catch_up(self._next)
        return self._postings.labels(prefix, pattern)

    def words(self, fragment: str) -> list[str]:
        """The known words that contain `fragment`."""
        self._postings.catch_up(self._next)
        return self._postings.words(fragment)

    def containing(self, text: str, among: FrozenBitMap) -> FrozenBitMap:
        """Those of these documents that have folded `text` as a substring.

        The postings narrow them down. Unless the text is a single term, those that are left are then read.
        """
        terms = split_terms(text)
        fragments = _words_at_the_ends(text)
        for term in reversed(terms):
            if term not in fragments:
                among &= self.holding([term])
                if not among:
                    return among

        is_certain = text in terms
        if is_certain or len(among) > _FEW_DOCUMENTS:
            for fragment in fragments:
                words = self.words(fragment) if len(fragment) > 1 else None
                if words is None or len(words) > _MANY_WORDS:
                    is_certain = False
                else:
                    among &= self.holding(words)
        if is_certain or not among:
            return among
        return self._verify(text, among)

    def _verify(self, text: str, among: FrozenBitMap) -> FrozenBitMap:
        known = self._verified.get(text, _Verified())
        unchecked = among - known.checked
        if unchecked:
            if len(self._verified) > _MAX_REMEMBERED:
                self._verified.clear()
            found = self.documents.containing(text, unchecked)
            known = self._verified[text] = _Verified(known.checked | unchecked, known.found | found)
        return among & known.found

    def newest(self, among: AbstractBitMap, count: int) -> list[int]:
        """The newest `count` of these documents, in order."""
        cost_of_sorting = 2 * len(among)
        cost_of_walking = count * len(self.live) / max(len(among), 1)
        if cost_of_walking < cost_of_sorting:
            return self.documents.newest_by_walking(among, count)
        return self.documents.newest_by_sorting(among, count)


def _words_at_the_ends(text: str) -> set[str]:
    """The words that a text starts and ends with. In a document, each may be only a part of a longer word."""
    words = WORD.findall(text)
    ends = set()
    if words and text.startswith(words[0]):
        ends.add(words[0])
    if words and text.endswith(words[-1]):
        ends.add(words[-1])
    return ends
