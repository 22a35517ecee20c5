"""erased.jsonl, which has one line for each record that was erased. It is synced, and only ever added to."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b

import msgspec

from dshmem_core.base.text import WORD_OR_LETTER, fold

_DIGEST_BYTES = 6
_START_DIGITS = 2  # of a first word's digest: enough to pass over most words, and too few to tell which it is

Digests = tuple[str, ...]


class Tombstone(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is left of a record: times, and salted digests by which its parts are recognized."""

    time: str
    """When it was erased."""
    salt: str
    id: str
    """The digest of its id."""
    id_is_derived: bool = False
    """Whether the id came from its subject, so that a record which is typed anew gets it too."""
    last_said: str = ""
    """The time of its newest version."""

    statements: Digests = ()
    """Of its kind, project and subject, with each value."""
    refs: Digests = ()
    """Of the messages that it was quoted from."""
    tags: Digests = ()
    """Of the tags that no other record had."""

    phrases: Digests = ()
    """Of the texts that tell of it wherever they stand."""
    words: Digests = ()
    """Of those that tell of it only in what is older than the erasure."""
    subjects: Digests = ()
    values: Digests = ()
    """A value tells of it where a subject stands beside it, however common the value is."""
    starts: tuple[tuple[str, int], ...] = ()
    """For each text of those four kinds, the `start_digest` of its first word, and its number of words."""


def digest(salt: str, text: str) -> str:
    return blake2b(f"{salt} {text}".encode(errors="replace"), digest_size=_DIGEST_BYTES).hexdigest()


def start_digest(salt: str, word: str) -> str:
    """A very short digest of a text's first word, by which a search knows where to try the whole text's."""
    return digest(salt, f"start {word}")[:_START_DIGITS]


def statement_key(kind: type, project: str, subject: str, value: str) -> str:
    """A text that is equal for two facts, or two candidates, that say the same."""
    return "\n".join([kind.__name__, project, fold(subject), fold(value)])


_folded_word = lru_cache(maxsize=50_000)(fold)


def words_of(text: str) -> list[str]:
    """The words by which texts are compared, so that case and punctuation do not count. In Chinese, characters."""
    return [_folded_word(word) for word in re.findall(WORD_OR_LETTER, text)]


def read_tombstones(data: bytes | None) -> set[Tombstone]:
    """The tombstones in a copy of the file. A line that cannot be read is passed over."""
    tombstones = set()
    for line in (data or b"").splitlines():
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            tombstones.add(msgspec.json.decode(line, type=Tombstone))
    return tombstones


def with_tombstones(data: bytes | None, tombstones: Iterable[Tombstone]) -> bytes:
    """A copy of the file with those of the tombstones that it lacks. Its lines are in order of time."""
    lines = set((data or b"").splitlines())
    lines.update(map(msgspec.json.encode, set(tombstones) - read_tombstones(data)))
    return b"".join(line + b"\n" for line in sorted(lines))
