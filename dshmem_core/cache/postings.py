"""The inverted index: for each term and each label, the set of the documents that have it.

Sets are roaring bitmaps, so combining and counting them costs microseconds at any size. A set is never made smaller:
it goes on listing documents that were dropped, and the caller leaves those out.

The newest few documents, the tail, are not posted on disk, which keeps a write small. Each reader inverts them itself.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import filterfalse, islice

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
            stored = self._stored(list(inverted)) if start else {}
            self._database.put_rows("REPLACE INTO postings", _merged(inverted, stored))
            self._add_words([word for word in filter(WORD.fullmatch, inverted) if word not in stored])
            start = stop
        return Postings(self._database, self._documents, end)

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

    def _stored(self, terms: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for start in range(0, len(terms), _TERMS_PER_QUERY):
            some = terms[start : start + _TERMS_PER_QUERY]
            marks = ",".join("?" * len(some))
            found.update(self._database.sql.execute(f"SELECT term, ids FROM postings WHERE term IN ({marks})", some))
        return found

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

    def _read_set(self, term: str) -> FrozenBitMap:
        row = self._database.sql.execute("SELECT ids FROM postings WHERE term = ?", (term,)).fetchone()
        return FrozenBitMap.deserialize(unseal(row[0])) if row else NOTHING

    def labelled(self, labels: Iterable[str]) -> FrozenBitMap:
        return self.holding([_LABEL + label for label in labels])

    def labels(self, prefix: str, pattern: str) -> list[str]:
        """The labels that start with `prefix` and go on like the glob `pattern`, in order."""
        start = _LABEL + prefix
        rows = self._database.sql.execute(
            "SELECT term FROM postings WHERE term >= ? AND term < ? AND substr(term, ?) GLOB ?",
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


def _merged(inverted: _Inverted, stored: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """Rows for the table, in its order: each term, with its new documents and those that it had."""
    for term in sorted(inverted):
        numbers = BitMap(inverted[term], False, False)  # neither copy-on-write nor optimised, which is quicker
        if term in stored:
            numbers |= BitMap.deserialize(unseal(stored[term]))
        yield term, seal(numbers.serialize())


def _lines_with(text: str, fragment: str) -> Iterator[str]:
    """The lines that contain `fragment`, of a text that starts and ends with a line break."""
    found = text.find(fragment)
    while found > 0:
        end = text.index("\n", found)
        yield text[text.rindex("\n", 0, found) + 1 : end]
        found = text.find(fragment, end)
