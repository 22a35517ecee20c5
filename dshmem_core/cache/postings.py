"""The inverted index: for each term and each label, the set of the documents that have it.

Sets are roaring bitmaps, so combining and counting them costs microseconds at any size. A set is never made smaller:
it goes on listing documents that were dropped, and the caller leaves those out.

The newest few documents, the tail, are not posted on disk, which keeps a write small. Each reader inverts them itself.
The others are in segments, of which only the last is still written to. So a write takes no longer in a large index.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import filterfalse, islice

import msgspec
from pyroaring import BitMap, FrozenBitMap

from dshmem_core.base.text import WORD, split_terms
from dshmem_core.cache.database import Database
from dshmem_core.cache.documents import Documents
from dshmem_core.cache.integrity import seal, unseal

NOTHING = FrozenBitMap()

_LABEL = "L"  # starts a label's term; folded text has no capitals, so it cannot clash with a word
_IN_SUBJECT = 2**30  # a term's set also has, raised by this, the documents that hold it in their subject
_BATCH = 25_000  # documents that are inverted in memory at a time
_MAX_TERMS = 100_000  # or fewer documents, if they have so many terms; Chinese has one for nearly each character
_SEGMENT_SIZE = 2_000_000  # pairs of a term and a document, after which a new segment starts
_ALL_SEGMENTS = "segments CROSS JOIN postings ON segment = number"
_TERMS_PER_QUERY = 500  # old SQLite takes 999 parameters
_MAX_REMEMBERED = 4096  # look-ups

_Inverted = defaultdict[str, list[int]]


class Postings:
    """The sets of the documents with numbers below `posted`, which are on disk, and those of the tail after them."""

    def __init__(self, database: Database, documents: Documents, posted: int = 0) -> None:
        self._database = database
        self._documents = documents
        self.posted = posted

        self._tail: _Inverted = defaultdict(list)
        self._tail_end = posted
        self._tail_words = "\n"
        self._sets: dict[str, FrozenBitMap] = {}
        self._vocabulary: dict[bool, str] = {}
        self._words_with: dict[str, list[str]] = {}

    # Adding documents

    def catch_up(self, end: int) -> None:
        """Make the tail reach to document number `end`. Call it before a look-up."""
        if self._tail_end < end:
            known = len(self._tail)
            self._invert(self._tail_end, end, self._tail)
            self._tail_end = end
            new_terms = list(islice(reversed(self._tail), len(self._tail) - known))  # from the end, past no old one
            new_words = filter(WORD.fullmatch, reversed(new_terms))
            self._tail_words += "".join(f"{word}\n" for word in new_words)
            self._words_with.clear()
        for remembered in (self._sets, self._words_with):
            if len(remembered) > _MAX_REMEMBERED:
                remembered.clear()

    def post(self, end: int) -> "Postings":
        """Write the documents up to number `end` to disk, and return the postings that go on from there."""
        start = self.posted
        while start < end:
            inverted: _Inverted = defaultdict(list)
            stop = self._invert(start, min(start + _BATCH, end), inverted, _MAX_TERMS)
            self._write(inverted)
            start = stop
        return Postings(self._database, self._documents, end)

    def _write(self, inverted: _Inverted) -> None:
        """Merge these sets into the last segment, a few at a time; or start a new segment with them."""
        sql = self._database.sql
        last = sql.execute("SELECT number, size FROM segments ORDER BY number DESC LIMIT 1").fetchone()
        segment, size = last or (0, 0)
        if size > _SEGMENT_SIZE:
            segment += 1
            size = 0
        terms = sorted(inverted)
        new_terms = []
        for start in range(0, len(terms), _TERMS_PER_QUERY):
            some = terms[start : start + _TERMS_PER_QUERY]
            stored = self._stored(segment, some) if size else {}
            rows = [(segment, term, _merged(inverted[term], stored.get(term))) for term in some]
            self._database.put_rows("REPLACE INTO postings", rows)
            new_terms += [term for term in some if term not in stored]
        sql.execute("REPLACE INTO segments VALUES (?, ?)", (segment, size + sum(map(len, inverted.values()))))
        self._add_words(list(filter(WORD.fullmatch, new_terms)))

    def _invert(self, start: int, stop: int, into: _Inverted, max_terms: float = math.inf) -> int:
        """Add the documents from `start` up to `stop`, or until there are so many terms; return the next number."""
        for number, folded, labels in self._documents.texts_and_labels(start, stop):
            subject, _, rest = folded.partition("\n")
            subject_terms = set(split_terms(subject))
            for term in subject_terms.union(split_terms(rest)):
                into[term].append(number)
            raised = number + _IN_SUBJECT
            for term in subject_terms:
                into[term].append(raised)
            for label in labels:
                into[_LABEL + label].append(number)
            if len(into) > max_terms:
                return number + 1
        return stop

    def _stored(self, segment: int, terms: Sequence[str]) -> dict[str, bytes]:
        query = f"SELECT term, ids FROM postings WHERE segment = ? AND term IN ({','.join('?' * len(terms))})"
        return dict(self._database.sql.execute(query, (segment, *terms)))

    def _add_words(self, words: list[str]) -> None:
        """Numbers are kept apart, since they are many and hold no fragment that has a letter."""
        for digits, choose in ((False, filterfalse), (True, filter)):
            lines = "\n".join(choose(str.isdigit, words))
            self._database.sql.execute("INSERT INTO vocabulary VALUES (?, ?)", (digits, seal(lines.encode())))

    # Looking up

    def holding(self, terms: Iterable[str], *, subject: bool = False) -> FrozenBitMap:
        """A set to intersect with live documents: those that hold any of `terms`, anywhere or in the subject."""
        sets = []
        for term in terms:
            numbers = self._sets.get(term)
            if numbers is None:
                numbers = self._sets[term] = self._read_set(term)
            if term in self._tail:
                numbers |= FrozenBitMap(self._tail[term])
            if numbers:
                sets.append(numbers)
        if not sets:
            return NOTHING
        found = sets[0] if len(sets) == 1 else FrozenBitMap.union(*sets)
        return found.shift(-_IN_SUBJECT) if subject else found

    def holding_each(self, terms: Sequence[str]) -> dict[str, FrozenBitMap]:
        """A set to intersect with live documents, for each of these terms that any document holds."""
        sets = {term: FrozenBitMap(self._tail[term]) for term in self._tail.keys() & terms}
        source = "segments CROSS JOIN json_each(?) CROSS JOIN postings ON segment = number AND term = value"
        query = f"SELECT term, ids FROM {source}"
        for term, ids in self._database.sql.execute(query, (msgspec.json.encode(sorted(terms)).decode(),)):
            sets[term] = sets.get(term, NOTHING) | FrozenBitMap.deserialize(unseal(ids))
        return sets

    def _read_set(self, term: str) -> FrozenBitMap:
        numbers = NOTHING
        for (ids,) in self._database.sql.execute(f"SELECT ids FROM {_ALL_SEGMENTS} WHERE term = ?", (term,)):
            found = FrozenBitMap.deserialize(unseal(ids))
            numbers = numbers | found if numbers else found
        return numbers

    def labelled(self, labels: Iterable[str]) -> FrozenBitMap:
        return self.holding([_LABEL + label for label in labels])

    def labels(self, prefix: str, pattern: str) -> list[str]:
        """The labels that start with `prefix` and go on like the glob `pattern`, in order."""
        start = _LABEL + prefix
        rows = self._database.sql.execute(
            f"SELECT term FROM {_ALL_SEGMENTS} WHERE term >= ? AND term < ? AND substr(term, ?) GLOB ?",
            (start, start + "\U0010ffff", len(start) + 1, pattern),
        )
        terms = {term for (term,) in rows}
        terms.update(term for term in self._tail if term.startswith(start) and fnmatchcase(term[len(start) :], pattern))
        return sorted(term.removeprefix(_LABEL) for term in terms)

    def words(self, fragment: str) -> list[str]:
        """The known words that contain `fragment`."""
        for length in range(len(fragment), 2, -1):  # a stem is often looked up just before its word
            wider = self._words_with.get(fragment[:length])
            if wider is not None:
                return [word for word in wider if fragment in word]
        texts = [self._tail_words, self._stored_words(digits=False)]
        if fragment.isdigit():
            texts.append(self._stored_words(digits=True))
        found = self._words_with[fragment] = list({word for text in texts for word in _lines_with(text, fragment)})
        return list(found)

    def _stored_words(self, *, digits: bool) -> str:
        """One text with a word on each line, which is far quicker to search than a list."""
        if digits not in self._vocabulary:
            rows = self._database.sql.execute("SELECT words FROM vocabulary WHERE digits = ?", (digits,))
            self._vocabulary[digits] = b"\n".join([b"", *(unseal(words) for (words,) in rows), b""]).decode()
        return self._vocabulary[digits]


def _merged(added: list[int], stored: bytes | None) -> bytes:
    """A term's set as it is to be stored, with its new documents and those that it had."""
    numbers = BitMap(added, False, False)  # neither copy-on-write nor optimised, which is quicker
    if stored is not None:
        numbers |= BitMap.deserialize(unseal(stored))
    return seal(numbers.serialize())


def _lines_with(text: str, fragment: str) -> Iterator[str]:
    """The lines that contain `fragment`, of a text that starts and ends with a line break."""
    found = text.find(fragment)
    while found > 0:
        end = text.index("\n", found)
        yield text[text.rindex("\n", 0, found) + 1 : end]
        found = text.find(fragment, end)
