"""What the things that plugins offer must be able to do, and the corpus that the core hands to recall."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol, Self

from hookspecs.records import (
    Briefing,
    Document,
    Finding,
    Hit,
    Imported,
    Log,
    Material,
    ModelReply,
    Prompt,
    Proposal,
    Query,
    Session,
    Settings,
    ShardRequest,
    Skipped,
)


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


class ShardPolicy(Protocol):
    def should_shard(self, count: int, settings: Settings) -> bool:
        """Whether a store of `count` facts in one file is to be split now."""

    def place(self, request: ShardRequest) -> Mapping[str, str]:
        """A shard name for each fact id. A fact that is left out goes to `unsorted`."""


class Organizer(Protocol):
    def prompt(self, material: Material) -> Prompt:
        """What the model is asked."""

    def refuse(self, proposal: Proposal) -> str | None:
        """Why this must not be stored, or None."""


class BriefRenderer(Protocol):
    def render(self, briefing: Briefing) -> str:
        """The snapshot's text. It is called again with fewer facts until the text fits."""


class Model(Protocol):
    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        """One call, with thinking off and no retries. Raise `ModelError` with `retry_after` to get one."""


class Host(Protocol):
    def logs(self, settings: Settings) -> Iterable[Log]:
        """Every session log, found without opening any."""

    def read(self, log: Log) -> Session:
        """One log's dialogue: no tool output and no injected text. Raise if the log is damaged."""

    def install(self, settings: Settings, profile: str | None) -> Iterable[str]:
        """Wire dshmem into the host, and say what was changed. Safe to run twice."""

    def uninstall(self, settings: Settings, profile: str | None) -> Iterable[str]:
        """Undo `install`, and say what was changed."""

    def check(self, settings: Settings) -> Iterable[Finding]:
        """Whether the host is wired up, can start dshmem and uses the same memory directory."""


class Importer(Protocol):
    def read(self, path: Path) -> Iterable[Imported | Skipped]:
        """The statements in another product's file or folder, each as a fact with a subject of its own."""
