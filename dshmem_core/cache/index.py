"""Documents, and for each term the set of those that hold it.

Sets are roaring bitmaps, so filtering and counting cost microseconds at any size. A document's number is never used
again: a changed document gets a new one, and the `live` set hides the old. The newest few documents are not posted on
disk, which keeps a write small; each process indexes those in memory.
"""

import gc
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

from dshmem_core.base.text import WORD, split_terms
from dshmem_core.cache.database import seal, transaction, unseal

_LABEL = "L"  # folded text has no capitals, so a label cannot clash with a term
_IN_SUBJECT = 2**30  # a term's set also has, raised by this, the documents that hold it in their subject
NOTHING = FrozenBitMap()
_UNPOSTED = 64
_BATCH = 25_000
_REMEMBERED = 1024
_MANY_WORDS = 1000


class Entry(NamedTuple):
    """A document to index. `labels` are for filters, `stamp` orders by age, and `data` is handed back on fetch."""

    folded: str
    labels: Iterable[str]
    stamp: str
    key: str
    id: str
    file: str
    position: int
    digest: bytes
    data: bytes


@contextmanager
def in_bulk() -> Iterator[None]:
    """Pause the cycle collector, which would walk a growing heap of plain records again and again."""
    if enabled := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _listed(ids: Iterable[int]) -> str:
    return msgspec.json.encode(list(ids)).decode()


class Index:
    """Use it inside `reading` or `writing`. `files` is the owner's note of what has been indexed, saved with it."""

    def __init__(self, files_type: Any) -> None:
        self._decode = msgspec.msgpack.Decoder(tuple[bytes, bytes, int, int, files_type]).decode
        self.sql: sqlite3.Connection
        self._seen: tuple[object, int] | None = None
        self.epoch = b""
        self.generation = 0
        self._reset()

    def _reset(self) -> None:
        self.files: dict[str, Any] = {}
        self.live = NOTHING
        self._added: list[int] = []
        self._dropped: list[int] = []
        self._next = self._posted = 0
        self._forget()

    def _forget(self) -> None:
        self._tail: defaultdict[str, list[int]] = defaultdict(list)
        self._tail_end, self._tail_words = self._posted, ""
        self._searched: dict[str, list[str]] = {}
        self._vocabulary: dict[bool, str] = {}
        self._memo: dict[Any, Any] = {}

    def _load(self, sql: sqlite3.Connection) -> None:
        self.sql = sql
        seen = (sql, sql.execute("PRAGMA data_version").fetchone()[0])
        if seen != self._seen:
            self.generation += 1
            before = (self.epoch, self._posted)
            if row := sql.execute("SELECT data FROM state WHERE name = 'index'").fetchone():
                self.epoch, live, self._next, self._posted, self.files = self._decode(unseal(row[0]))
                self.live = FrozenBitMap.deserialize(live)
            else:
                self.epoch = os.urandom(8)
                self._reset()
            if before != (self.epoch, self._posted):
                self._forget()
            self._seen = seen

    @contextmanager
    def reading(self, sql: sqlite3.Connection) -> Iterator[None]:
        with transaction(sql):
            self._load(sql)
            yield

    @contextmanager
    def writing(self, sql: sqlite3.Connection) -> Iterator[None]:
        try:
            with transaction(sql, write=True):
                self._load(sql)
                if self._next > 3 * len(self.live) + 20_000:  # mostly dead numbers: start again
                    self._clear()
                yield
                self._save()
        except BaseException:
            self._seen, self.epoch = None, b""
            self._reset()
            raise
        finally:
            self.generation += 1

    def _save(self) -> None:
        self.settle()
        if self._next - self._posted > _UNPOSTED:
            self._post()
        state = (self.epoch, self.live.serialize(), self._next, self._posted, self.files)
        self.sql.execute("REPLACE INTO state VALUES ('index', ?)", (seal(msgspec.msgpack.encode(state)),))

    def keep(self) -> None:
        """Inside `writing`, make what has been done so far stand even if the rest fails."""
        self._save()
        self.sql.execute("COMMIT")
        self.sql.execute("BEGIN IMMEDIATE")

    def _clear(self) -> None:
        for table in ("docs", "postings", "vocabulary"):
            self.sql.execute(f"DELETE FROM {table}")
        self.epoch = os.urandom(8)
        self._reset()

    def add(self, entry: Entry) -> int:
        number, self._next = self._next, self._next + 1
        labels = b"\xff".join(map(str.encode, entry.labels))  # a byte that no text holds; a tag may hold even NUL
        row = (number, entry.folded, labels, *entry[2:-1], seal(entry.data))
        self.sql.execute("INSERT INTO docs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._added.append(number)
        return number

    def drop(self, numbers: Sequence[int]) -> None:
        self.sql.executemany("DELETE FROM docs WHERE n = ?", zip(numbers, strict=True))
        self._dropped += numbers

    def settle(self) -> None:
        """Make what was added and dropped show in look-ups by term."""
        if self._added or self._dropped:
            self.live = (self.live | FrozenBitMap(self._added)) - FrozenBitMap(self._dropped)
            self._added, self._dropped = [], []

    def _invert(self, start: int, stop: int, into: defaultdict[str, list[int]]) -> None:
        rows = self.sql.execute("SELECT n, folded, labels FROM docs WHERE n >= ? AND n < ?", (start, stop))
        for number, folded, labels in rows:
            subject, _, rest = folded.partition("\n")
            named, raised = set(split_terms(subject)), number + _IN_SUBJECT
            for term in named.union(split_terms(rest)):
                into[term].append(number)
            for term in named:
                into[term].append(raised)
            for label in labels.decode(errors="surrogateescape").split("\udcff"):
                into[_LABEL + label].append(number)

    @in_bulk()
    def _post(self) -> None:
        for start in range(self._posted, self._next, _BATCH):
            fresh: defaultdict[str, Any] = defaultdict(list)
            self._invert(start, start + _BATCH, fresh)
            known = self._stored(list(fresh)) if start else {}
            for term, sealed in known.items():
                fresh[term] = BitMap.deserialize(unseal(sealed)) | BitMap(fresh[term])
            rows = ((term, seal(BitMap(fresh[term], False, False).serialize())) for term in sorted(fresh))
            self.sql.executemany("REPLACE INTO postings VALUES (?, ?)", rows)
            new = list(filter(WORD.fullmatch, fresh.keys() - known))
            for digits in (False, True):  # apart, since numbers are many and hold no fragment that has a letter
                words = "\n".join(word for word in new if word.isdigit() == digits).encode()
                self.sql.execute("INSERT INTO vocabulary VALUES (?, ?)", (digits, seal(words)))
        self._posted = self._next
        self._forget()

    def _stored(self, terms: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for start in range(0, len(terms), 500):
            some = terms[start : start + 500]
            marks = ",".join("?" * len(some))
            found.update(self.sql.execute(f"SELECT term, ids FROM postings WHERE term IN ({marks})", some))
        return found

    def _catch_up(self) -> None:
        if self._tail_end < self._next:
            self._invert(self._tail_end, self._next, self._tail)
            self._tail_end, self._tail_words = self._next, "\n".join(["", *filter(WORD.fullmatch, self._tail), ""])
            self._searched.clear()
        for memo in (self._memo, self._searched):
            if len(memo) > _REMEMBERED:
                memo.clear()

    def holding(self, terms: Iterable[str], *, subject: bool = False) -> FrozenBitMap:
        """A set to intersect with live documents: those that hold any of `terms`, anywhere or in the subject."""
        self._catch_up()
        sets = []
        for term in terms:
            if (ids := self._memo.get(term)) is None:
                row = self.sql.execute("SELECT ids FROM postings WHERE term = ?", (term,)).fetchone()
                ids = self._memo[term] = FrozenBitMap.deserialize(unseal(row[0])) if row else NOTHING
            if term in self._tail:
                ids |= FrozenBitMap(self._tail[term])
            if ids:
                sets.append(ids)
        found = sets[0] if len(sets) == 1 else FrozenBitMap.union(*sets) if sets else NOTHING
        return found.shift(-_IN_SUBJECT) if subject and found else found

    def labelled(self, *labels: str) -> FrozenBitMap:
        """The live documents that have any of `labels`."""
        return self.holding([_LABEL + label for label in labels]) & self.live

    def labels(self, prefix: str, pattern: str = "*") -> list[str]:
        """The labels, of dead documents too, that start with `prefix` and go on like the glob `pattern`."""
        self._catch_up()
        low = _LABEL + prefix
        rows = self.sql.execute(
            "SELECT term FROM postings WHERE term >= ? AND term < ? AND substr(term, ?) GLOB ?",
            (low, low + "\U0010ffff", len(low) + 1, pattern),
        )
        fresh = (term for term in self._tail if term.startswith(low) and fnmatchcase(term[len(low) :], pattern))
        return sorted({term[1:] for term in (*(row[0] for row in rows), *fresh)})

    def words(self, fragment: str) -> list[str]:
        """The known words that contain `fragment`."""
        self._catch_up()
        searched = self._searched
        for length in range(len(fragment), 2, -1):  # a stem is often looked up just before its word
            if (found := searched.get(fragment[:length])) is not None:
                return [word for word in found if fragment in word]
        texts = [self._tail_words, self._words(digits=False), self._words(digits=True) if fragment.isdigit() else ""]
        searched[fragment] = found = list({word for text in texts for word in _lines_with(text, fragment)})
        return list(found)

    def _words(self, *, digits: bool) -> str:
        if digits not in self._vocabulary:
            rows = self.sql.execute("SELECT words FROM vocabulary WHERE digits = ?", (digits,))
            self._vocabulary[digits] = b"\n".join([b"", *(unseal(words) for (words,) in rows), b""]).decode()
        return self._vocabulary[digits]

    def containing(self, text: str, within: FrozenBitMap) -> FrozenBitMap:
        """Those of `within` that have folded `text` as a substring."""
        words = WORD.findall(text)
        # A word at either end of the text may be the middle of a longer one in a document.
        open_ended = {word for word in words[:1] if text.startswith(word)} | {w for w in words[-1:] if text.endswith(w)}
        terms = split_terms(text)
        proven = text in terms
        for term in reversed(terms):
            if term not in open_ended and not (within := within & self.holding([term])):
                return within
        for fragment in open_ended if proven or len(within) > 50 else ():
            if len(fragment) > 1 and len(longer := self.words(fragment)) <= _MANY_WORDS:
                within &= self.holding(longer)
            else:
                proven = False
        return within if proven or not within else self._verified(text, within)

    def _verified(self, text: str, ids: FrozenBitMap) -> FrozenBitMap:
        checked, found = self._memo.get(("text", text), (NOTHING, NOTHING))
        if unchecked := ids - checked:
            query = "SELECT json_group_array(n) FROM json_each(?) CROSS JOIN docs ON n = value WHERE instr(folded, ?)"
            found |= FrozenBitMap(
                msgspec.json.decode(self.sql.execute(query, (_listed(unchecked), text)).fetchone()[0])
            )
            self._memo["text", text] = (checked | unchecked, found)
        return ids.intersection(found)

    def newest(self, ids: AbstractBitMap, count: int) -> list[int]:
        """The newest `count` of `ids`, in order. Walks all documents by age if that will be quicker than sorting."""
        if len(ids) ** 2 * 2 > count * len(self.live):
            rows = self.sql.execute("SELECT n FROM docs ORDER BY stamp DESC")
            found = list(islice((number for (number,) in rows if number in ids), count))
            rows.close()
            return found
        query = "SELECT n FROM json_each(?) CROSS JOIN docs ON n = value ORDER BY stamp DESC LIMIT ?"
        return [number for (number,) in self.sql.execute(query, (_listed(ids), count))]

    def fetch(self, ids: Iterable[int]) -> list[tuple[int, str, bytes]]:
        """The number, folded text and data of live documents, newest first."""
        numbers = list(ids)
        query = "SELECT stamp, n, folded, data FROM json_each(?) CROSS JOIN docs ON n = value"
        rows = sorted(self.sql.execute(query, (_listed(numbers),)), reverse=True) if numbers else []
        if len(rows) != len(numbers):
            raise sqlite3.DatabaseError("a cached document is missing")
        return [(number, folded, unseal(data)) for _, number, folded, data in rows]

    def repeated(self, column: str) -> list[str]:
        query = f"SELECT {column} FROM docs WHERE {column} > '' GROUP BY {column} HAVING count(*) > 1"
        return [value for (value,) in self.sql.execute(query)]

    def keyed(self, key: str) -> FrozenBitMap:
        return FrozenBitMap([n for (n,) in self.sql.execute("SELECT n FROM docs WHERE key = ? AND key > ''", (key,))])


def _lines_with(text: str, fragment: str) -> Iterator[str]:
    end = 0
    while fragment and (found := text.find(fragment, end)) > 0:
        end = text.index("\n", found)
        yield text[text.rindex("\n", 0, found) + 1 : end]
