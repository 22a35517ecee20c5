"""Facts and candidates as documents of the index: what is stored for each, and getting the records back."""

from collections.abc import Iterable, Iterator
from typing import Any, Generic, NamedTuple

import msgspec
from pyroaring import FrozenBitMap
from xxhash import xxh3_64_hexdigest, xxh32_hexdigest

from dshmem_core.base.files import Signature
from dshmem_core.base.text import fold
from dshmem_core.cache.corpus import IndexCorpus
from dshmem_core.cache.database import Database
from dshmem_core.cache.documents import Content, Entry, Stored
from dshmem_core.cache.folder import CacheContext
from dshmem_core.cache.index import Index
from dshmem_core.store import labels, order
from dshmem_core.store.fields import BY_KEY
from dshmem_core.store.kinds import with_guessed_kind
from dshmem_core.store.layout import is_shard
from dshmem_core.store.records import R, masked, masked_by, searched_texts
from hookspecs.facts import Candidate, Change, Fact, Version
from hookspecs.recall import Document

_PAGE = 200  # records that a loop over a file reads at a time

# A record is stored as one byte for its kind, and then its fields in msgpack.
_FACT_MARK = b"f"
_CANDIDATE_MARK = b"c"
_decode_fact = msgspec.msgpack.Decoder(Fact).decode
_decode_candidate = msgspec.msgpack.Decoder(Candidate).decode

_FIELD_TRAITS = [(field.key, field.is_searched, field.is_masked) for field in BY_KEY.values()]
_SHAPE = xxh32_hexdigest(repr((Fact._fields, Version._fields, Candidate._fields, _FIELD_TRAITS)).encode())


class Remark(msgspec.Struct, frozen=True, array_like=True):
    """A doubt about something that a person typed. The record is used, and its file is written, all the same."""

    position: int
    """The record's place among the items of its file."""

    first_line: int
    """The line of the file on which that record starts."""

    line: int
    """Within the record, from 1."""

    why: str

    def sentence(self, file: str) -> str:
        return f"{file}, line {self.first_line + self.line - 1}: {self.why}."


class Sightings(msgspec.Struct, frozen=True, array_like=True):
    """What the index has seen of a file's hand edits, and the file itself does not tell."""

    saved_ns: int = 0
    """The file's time when a record's text last changed. Saving it again with the same records does not count."""

    retyped: tuple[str, ...] = ()
    """The ids of the facts whose value has no `check`, and was seen to change."""

    unseen_until_ns: int = 0
    """Before this time, such a value may have been changed without the index seeing it."""


class FileState(NamedTuple):
    """A file as it was when it was indexed."""

    signature: Signature
    checksum: int

    settled: bool
    """Whether any later edit must change the signature. Until then, only the checksum shows that it is the same."""

    records: int
    """How many it has, readable or not."""

    problem: str = ""
    """A sentence on its first damage, with the line."""

    remarks: tuple[Remark, ...] = ()
    """The first few, in the file's order."""

    edits_logged: bool = False
    """Whether the times of all its hand edits are known to be in edits.jsonl."""

    sightings: Sightings = Sightings()


class ReadRecord(msgspec.Struct, frozen=True):
    """A record that has been read from a file, and has yet to be indexed. The fields are as in `Row`."""

    position: int
    checksum: bytes
    record: Fact | Candidate


class Row(msgspec.Struct, Generic[R], frozen=True):
    """A fact or a candidate, and where it stands."""

    number: int
    """Of its document in the index."""

    file: str

    position: int
    """Its place among the items of that file, from 0."""

    checksum: bytes
    """Of its text in the file; empty unless it `is_standalone`."""

    record: R

    @property
    def is_standalone(self) -> bool:
        """Whether its text can be read, and so changed or moved, without the rest of its file."""
        return bool(self.checksum)


def _encode(record: Fact | Candidate) -> bytes:
    mark = _FACT_MARK if isinstance(record, Fact) else _CANDIDATE_MARK
    return mark + msgspec.msgpack.encode(record)


def _decode(data: bytes) -> Fact | Candidate:
    if data.startswith(_FACT_MARK):
        return _decode_fact(data[1:])
    return _decode_candidate(data[1:])


def _folded(record: Fact | Candidate) -> str:
    return "\n".join(map(fold, (record.subject, record.value, *searched_texts(record))))


def _last_changed(record: Fact | Candidate) -> str:
    if isinstance(record, Candidate):
        return record.last_seen
    return record.history[-1].at or record.history[-1].date


def _prepare(file: str, item: ReadRecord) -> tuple[Fact | Candidate, Entry]:
    """A record with its secrets masked, and all that the index will hold of it."""
    record: Any = item.record  # of one kind or the other, which the type checker cannot follow
    safe = masked(record)
    how_masked = masked_by(record, safe)
    if isinstance(safe, Fact):
        safe = with_guessed_kind(safe)
    record_labels = labels.of_record(safe)
    if how_masked:
        record_labels.append(labels.SECRET)
    if how_masked == "label":
        record_labels.append(labels.BY_LABEL)

    folded = _folded(safe)
    data = _encode(safe)
    tie_breaker = f"{safe.id} {xxh3_64_hexdigest(data)}"  # never a number, which a rebuilt cache would change
    changed = order.given_at(safe) if isinstance(safe, Fact) else safe.last_seen or order.AFTER_ANY_TIME
    stamp = f"{changed} {tie_breaker}"
    subject = folded.partition("\n")[0]
    if labels.FORGOTTEN in record_labels or safe.undone_by:
        subject = ""  # so that the subject is free for a new fact
    return safe, Entry(folded, record_labels, stamp, data, file, item.position, subject, safe.id, item.checksum)


def _unpack(content: Content) -> tuple[Fact | Candidate, Document]:
    record = _decode(content.data)
    document = Document(
        content.number,
        record.subject,
        record.value,
        searched_texts(record),
        content.folded,
        _last_changed(record),
        tags=record.tags,
        project=record.project,
        cues=record.cues if isinstance(record, Fact) else (),
    )
    return record, document


class FactIndex:
    """One thread's handle on the index of the memory's records. All that it holds has its secrets masked."""

    def __init__(self, cache: CacheContext, database: Database | None = None) -> None:
        self.cache = cache
        self.index = Index(database or Database(cache.folder, "facts", _SHAPE), FileState)
        self._tracked: _Tracker | None = None

    def private_copy(self) -> "FactIndex":
        return FactIndex(self.cache, self.index.database.copy_in_memory())

    def close(self) -> None:
        self.index.database.close()

    @property
    def files(self) -> dict[str, FileState]:
        return self.index.files

    @property
    def shards(self) -> list[str]:
        return sorted(filter(is_shard, self.files))

    # Changes

    def add(self, file: str, position: int, checksum: bytes, record: R) -> Row[R]:
        """Index a record that was read from a file."""
        (row,) = self.add_all(file, [ReadRecord(position, checksum, record)])
        return row

    def add_all(self, file: str, items: list[ReadRecord]) -> list[Row[Any]]:
        """The same for several records, which is quicker."""
        prepared = [_prepare(file, item) for item in items]
        numbers = self.index.add_all([entry for _, entry in prepared])
        rows: list[Row[Any]] = []
        for number, (safe, entry) in zip(numbers, prepared, strict=True):
            rows.append(Row(number, file, entry.position, entry.checksum, safe))
            if self._tracked:
                self._tracked.added[number] = safe
        return rows

    def drop(self, numbers: list[int]) -> None:
        if self._tracked:
            for stored in self.index.documents.with_numbers(numbers):
                if self._tracked.added.pop(stored.number, None) is None:
                    self._tracked.dropped.append(_decode(stored.data))
        self.index.drop(numbers)

    def start_tracking(self) -> None:
        """Keep a note of the records that are added and dropped from now on."""
        self._tracked = _Tracker()

    def stop_tracking(self) -> list[Change]:
        """What has become of which records since `start_tracking`."""
        changes = self._tracked.changes() if self._tracked else []
        self._tracked = None
        return changes

    # Look-ups

    def with_subject(self, kind: type[R], subject: str) -> list[Row[R]]:
        return _rows(kind, self.index.documents.with_key(fold(subject)))

    def with_id(self, kind: type[R], id: str) -> list[Row[R]]:
        return _rows(kind, self.index.documents.with_id(id))

    def with_numbers(self, kind: type[R], numbers: Iterable[int]) -> list[Row[R]]:
        """Like the two above, newest first."""
        return _rows(kind, self.index.documents.with_numbers(numbers))

    def records(self, kind: type[R], numbers: list[int]) -> list[R]:
        """The same without their places, which is quicker."""
        records = [_decode(content.data) for content in self.index.documents.contents(numbers)]
        return [record for record in records if isinstance(record, kind)]

    def in_file(self, kind: type[R], file: str) -> Iterator[Row[R]]:
        """A file's readable records, in its order."""
        numbers = [place.number for place in self.index.documents.places(file)]
        for start in range(0, len(numbers), _PAGE):
            yield from sorted(self.with_numbers(kind, numbers[start : start + _PAGE]), key=lambda row: row.position)

    def corpus(self, kind: type[R], numbers: FrozenBitMap) -> IndexCorpus[R]:
        """The documents `numbers`, all of which must be records of this kind."""
        return IndexCorpus(self.index, numbers, _unpack, self.cache)  # type: ignore[arg-type]


def _rows(kind: type[R], documents: list[Stored]) -> list[Row[R]]:
    rows = []
    for stored in documents:
        record = _decode(stored.data)
        if isinstance(record, kind):
            rows.append(Row(stored.number, stored.file, stored.position, stored.checksum, record))
    return rows


class _Tracker:
    """The records that have come into the index and left it. One that changes does both."""

    def __init__(self) -> None:
        self.added: dict[int, Fact | Candidate] = {}
        self.dropped: list[Fact | Candidate] = []

    def changes(self) -> list[Change]:
        old: dict[tuple[type, str], list[Fact | Candidate]] = {}
        for record in self.dropped:
            old.setdefault((type(record), record.id), []).append(record)
        changes = []
        for after in self.added.values():
            same = old.get((type(after), after.id))
            before = same.pop(0) if same else None
            if before != after:
                changes.append(Change(before, after))
        changes += [Change(before, None) for removed in old.values() for before in removed]
        return changes
