"""What a recall strategy is given, and what it answers."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, Self


class Query(NamedTuple):
    """What to look for. `automatic` means that `text` is a user's whole message, and nobody asked for a search."""

    text: str
    limit: int = 20
    automatic: bool = False


class Document(NamedTuple):
    """A fact or a past message, as a recall strategy sees it.

    For a fact, `extra` holds its tags, notes, quotes and older values. For a message, `subject` is the speaker's
    name, if any, and `value` the text. `folded` is the subject, the value and each extra after `fold`, one a line.
    """

    id: int
    subject: str
    value: str
    extra: tuple[str, ...]
    folded: str
    time: str
    session: str = ""
    position: int = 0

    @property
    def text(self) -> str:
        """All the fields as written, one a line, each once."""
        return "\n".join(dict.fromkeys(filter(None, (self.subject, self.value, *self.extra))))


class Hit(NamedTuple):
    """A matching document. Only strong hits are auto-recalled."""

    id: int
    score: float
    strong: bool = True


class Ids(Protocol):
    """A frozen set of document ids. Set operations take microseconds at any size."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[int]: ...
    def __contains__(self, id: int, /) -> bool: ...
    def __and__(self, other: Self, /) -> Self: ...
    def __or__(self, other: Self, /) -> Self: ...
    def __sub__(self, other: Self, /) -> Self: ...


class Corpus(Protocol):
    """The documents that one query may find, with secrets masked. Valid only during that query.

    Ids say nothing about age or order, except that a session's messages have consecutive ids.
    Look-ups take text after `fold`.
    """

    @property
    def ids(self) -> Ids:
        """Every document's id."""

    @property
    def conversational(self) -> bool:
        """Whether the documents are messages rather than facts."""

    @property
    def epoch(self) -> bytes:
        """In any two corpora with the same epoch, the same id means the same text."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Document]:
        """Every document, newest first."""

    def documents(self, ids: Iterable[int]) -> Sequence[Document]:
        """These documents, newest first."""

    def among(self, ids: Iterable[int]) -> Ids:
        """Those of `ids` that are in this corpus."""

    def newest(self, ids: Ids, count: int) -> Ids:
        """The `count` newest of `ids`."""

    def containing(self, text: str) -> Ids:
        """The documents that have `text` as a substring of any field."""

    def holding(self, terms: Iterable[str], *, subject: bool = False) -> Ids:
        """The documents that have any of `terms` (as `split_terms` cuts them), anywhere or in the subject."""

    def words(self, fragment: str) -> Sequence[str]:
        """The indexed words that contain `fragment`. Some may be in no document of this corpus."""

    def titled(self, subject: str) -> Ids:
        """The facts with exactly this subject."""

    def dated(self, pattern: str) -> Ids:
        """The documents with an ISO date that fits a pattern such as `2026-03-*` or `*-03-02`."""

    def session(self, name: str) -> Ids:
        """The messages of one session."""

    def leave_out(self, count: int) -> None:
        """Report `count` matches that the strategy does not yield, for the total. The last call counts."""

    def cache_folder(self, name: str) -> Path:
        """A folder for the strategy's own files. It may vanish at any time, or not be writable."""

    def progress(self, label: str, done: int, total: int) -> None:
        """Report slow work; a terminal shows it as a bar."""


class RecallStrategy(Protocol):
    def recall(self, query: Query, corpus: Corpus) -> Iterable[Hit]:
        """The matches, in any order; at least the best `query.limit` of them."""
