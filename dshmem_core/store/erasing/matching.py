"""Recognizing erased records and erased text, by their tombstones."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from dshmem_core.base.errors import DamagedError, StoreError
from dshmem_core.base.text import WORD_OR_LETTER
from dshmem_core.store.disk import Disk
from dshmem_core.store.erasing.tombstones import (
    Tombstone,
    digest,
    read_tombstones,
    start_digest,
    statement_key,
    words_of,
)
from dshmem_core.store.layout import ERASED
from hookspecs.facts import Candidate

MARK = "[erased]"

# The kinds of text that a search looks for. Each is a field of a tombstone.
DISTINCTIVE = ("phrases",)
STANDING_ALONE = ("phrases", "words")
STATED = ("phrases", "values")
ALL = ("phrases", "words", "values")

_MAX_REMEMBERED_WORDS = 50_000
_FIELDS = ("statements", "refs", "tags", "phrases", "words", "subjects", "values")


class _Found(NamedTuple):
    """A text of a tombstone's, as a range of words."""

    field: str
    tombstone: Tombstone
    first: int
    end: int


class _Salted:
    """The tombstones that share a salt, so that one digest serves for them all."""

    def __init__(self, salt: str, tombstones: Iterable[Tombstone]) -> None:
        self._salt = salt
        self._start = lru_cache(_MAX_REMEMBERED_WORDS)(partial(start_digest, salt))
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        self._by_digest: defaultdict[str, list[tuple[str, Tombstone]]] = defaultdict(list)
        for tombstone in tombstones:
            self._by_digest[tombstone.id].append(("id", tombstone))
            for field in _FIELDS:
                for one in getattr(tombstone, field):
                    self._by_digest[one].append((field, tombstone))
            for word_start, length in tombstone.starts:
                self._lengths[word_start].add(length)

    def look_up(self, text: str) -> list[tuple[str, Tombstone]]:
        return self._by_digest.get(digest(self._salt, text), [])

    def search(self, words: list[str]) -> Iterator[_Found]:
        for first, word in enumerate(words):
            for length in self._lengths.get(self._start(word), ()):
                end = first + length
                if end <= len(words):
                    for field, tombstone in self.look_up(" ".join(words[first:end])):
                        yield _Found(field, tombstone, first, end)


class Erased:
    """What some tombstones stand for. It is false if there are none."""

    def __init__(self, tombstones: Iterable[Tombstone]) -> None:
        by_salt = defaultdict(list)
        for tombstone in tombstones:
            by_salt[tombstone.salt].append(tombstone)
        self._groups = [_Salted(salt, group) for salt, group in by_salt.items()]

    def __bool__(self) -> bool:
        return bool(self._groups)

    def _with(self, field: str, text: str) -> list[Tombstone]:
        return [tombstone for group in self._groups for name, tombstone in group.look_up(text) if name == field]

    def with_id(self, id: str) -> list[Tombstone]:
        return self._with("id", id)

    def stating(self, kind: type, project: str, subject: str, value: str) -> list[Tombstone]:
        """The tombstones of the records that said this."""
        return self._with("statements", statement_key(kind, project, subject, value))

    def was_stated(self, projects: Iterable[str], subject: str, value: str) -> bool:
        """Whether an erased fact or candidate of one of these projects said this."""
        return any(self.stating(Candidate, project, subject, value) for project in projects)  # a fact's has both kinds

    def was_quoted(self, ref: str) -> bool:
        return bool(self._with("refs", ref))

    def is_tag(self, name: str) -> bool:
        """Whether only erased records had a tag, however it is spelt."""
        return bool(self._with("tags", " ".join(words_of(name))))

    def _find(self, text: str, kinds: tuple[str, ...], said_at: str) -> list[_Found]:
        if not self._groups:
            return []
        words = words_of(text)
        found = [one for group in self._groups for one in group.search(words) if said_at <= one.tombstone.time]
        if not found:
            return []
        with_subject = {one.tombstone for one in found if one.field == "subjects"}
        telling = [one for one in found if one.field != "values" or one.tombstone in with_subject]
        return [one for one in telling if one.field in kinds]

    def is_in(self, text: str, kinds: tuple[str, ...] = ALL) -> bool:
        return bool(self._find(text, kinds, said_at=""))

    def removed_from(self, text: str, kinds: tuple[str, ...] = ALL, *, said_at: str = "") -> str:
        """The text with MARK in place of what was erased. With `said_at`, only of what was erased since then."""
        found = self._find(text, kinds, said_at)
        if not found:
            return text
        spans = [word.span() for word in re.finditer(WORD_OR_LETTER, text)]
        parts = []
        copied_to = 0
        for first, end in sorted((one.first, one.end) for one in found):
            if spans[first][0] >= copied_to:
                parts += [text[copied_to : spans[first][0]], MARK]
            copied_to = max(copied_to, spans[end - 1][1])
        return "".join([*parts, text[copied_to:]])


def erased_from(disk: Disk) -> Erased:
    """All that was erased from a memory. Raises StoreError if that cannot be known."""
    try:
        return _parsed(disk.read(ERASED))
    except DamagedError as error:
        raise StoreError(f"{ERASED}: {error}.") from error


@lru_cache(maxsize=1)  # it is asked for with each session that is read
def _parsed(data: bytes | None) -> Erased:
    return Erased(read_tombstones(data))
