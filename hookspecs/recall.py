"""What a recall strategy is given, a query and a corpus of documents, and what it answers."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, Self


class Query(NamedTuple):
    """What to look for."""

    text: str
    """As it was typed, and never empty."""

    limit: int = 20
    """How many hits are wanted. It is 0 when only a count is."""

    automatic: bool = False
    """Whether `text` is a user's whole message, and nobody asked for a search."""


class Document(NamedTuple):
    """A fact, a candidate or a past message, as a recall strategy sees it."""

    id: int
    """A number that is good for this query. It is not the fact's id."""

    subject: str
    """For a message, the speaker's name, if there is one."""

    value: str
    """A fact's current value, or a message's text."""

    extra: tuple[str, ...]
    """A fact's other searched text: its tags, cues, notes, quotes and older values."""

    folded: str
    """The subject, the value and each extra after `fold`, one on each line."""

    time: str
    """When a fact last changed or a message was said, as an ISO date or time."""

    session: str = ""
    """The session of a message."""

    position: int = 0
    """Its place in that session, from 0."""

    tags: tuple[str, ...] = ()
    """A fact's tags, as they were typed."""

    project: str = ""
    """The project of a fact; empty if it applies everywhere."""

    cues: tuple[str, ...] = ()
    """A fact's cues: words that a request might hold when the fact should come to mind."""

    @property
    def text(self) -> str:
        """The subject, the value and the extras as they were written, one on each line, and each once."""
        fields = filter(None, (self.subject, self.value, *self.extra))
        return "\n".join(dict.fromkeys(fields))


class Hit(NamedTuple):
    """A document that matches."""

    id: int

    score: float
    """Higher is better. Only the order counts."""

    strong: bool = True
    """Whether the match is beyond doubt. Auto-recall hands over strong hits, and only names the others."""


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

    Ids say nothing about age or order, except that those of a session's messages rise.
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
    """Decides which documents match a query. Several threads may call it at once."""

    def recall(self, query: Query, corpus: Corpus) -> Iterable[Hit]:
        """The matches, in any order; at least the best `query.limit` of them."""
