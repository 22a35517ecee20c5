"""The index of the fact and candidate files: keeping it true to them, and looking records up in it."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from pyroaring import FrozenBitMap
from xxhash import xxh3_64_digest

from dshmem_core.base.errors import DamagedError
from dshmem_core.base.files import Signature, is_settled
from dshmem_core.base.masking import mask, may_hold_secret
from dshmem_core.base.text import fold
from dshmem_core.cache.corpus import CacheContext, IndexCorpus
from dshmem_core.cache.database import unseal
from dshmem_core.cache.index import Entry, Index
from dshmem_core.store.codec import Complain, evidence_of, ignore, masked, to_candidate, to_fact
from dshmem_core.store.disk import JOURNAL, Disk, checksum
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors
from hookspecs.facts import Candidate, Fact
from hookspecs.recall import Document

FACTS, CANDIDATES, UNSORTED, SHARD_INDEX = "facts.yaml", "candidates.yaml", "facts/unsorted.yaml", "facts/_index.yaml"
_BEFORE_HASH = rb"(?m)^[ -]*value:(?:[ \t]+#\S| +(\S.*?) #\d)"  # as in `value: #fff` and `value: see ticket #12`
_decode_fact = msgspec.msgpack.Decoder(Fact).decode
_decode_candidate = msgspec.msgpack.Decoder(Candidate).decode


class FileState(NamedTuple):
    """A file as it was indexed. Until it is `settled`, only its checksum shows that it is still the same."""

    signature: Signature
    checksum: int
    settled: bool
    records: int
    problem: str = ""


R = TypeVar("R", Fact, Candidate)


class Row(NamedTuple, Generic[R]):
    """A fact or candidate and where it stands. `digest` is empty if its text cannot be read by itself."""

    number: int
    file: str
    position: int
    digest: bytes
    record: R

    @property
    def is_standalone(self) -> bool:
        """Whether its text can be read, and so changed or moved, without the rest of its file."""
        return bool(self.digest)


def is_shard(name: str) -> bool:
    return name.startswith("facts/") and name.endswith((".yaml", ".yml")) and name != SHARD_INDEX


def digest_of(file: str, piece: bytes) -> bytes:
    return xxh3_64_digest(piece, seed=file == CANDIDATES)


def _fields(record: Fact | Candidate) -> tuple[str, ...]:
    """What is searched beside the subject and the value."""
    if isinstance(record, Candidate):
        return (*record.tags, *filter(None, (record.note, record.quote)))
    fields = [*record.tags]
    for version in reversed(record.history):
        fields += (version.value, version.note, version.quote)
    value = record.value
    return tuple(field for field in fields if field and field != value)


def _folded(record: Fact | Candidate) -> str:
    return "\n".join(map(fold, (record.fact, record.value, *_fields(record))))


def _time(record: Fact | Candidate) -> str:
    if isinstance(record, Candidate):
        return record.last_seen
    return record.history[-1].at or record.history[-1].date


def _unpack(number: int, folded: str, data: bytes) -> tuple[Fact | Candidate, Document]:
    record = _decode(data)
    return record, Document(number, record.fact, record.value, _fields(record), folded, _time(record))


def _decode(data: bytes) -> Any:
    return _decode_fact(data[1:]) if data[:1] == b"f" else _decode_candidate(data[1:])


class FactIndex:
    def __init__(self, disk: Disk, cache: CacheContext) -> None:
        self.disk, self._cache = disk, cache
        self.index = Index(dict[str, FileState])
        self._listing: tuple[Signature | None, list[str]] = (None, [])

    @property
    def files(self) -> dict[str, FileState]:
        return self.index.files

    @property
    def problems(self) -> list[str]:
        """A sentence for each damaged file, with its line."""
        return sorted(state.problem for state in self.files.values() if state.problem)

    @property
    def shards(self) -> list[str]:
        return sorted(filter(is_shard, self.files))

    def _scan(self) -> dict[str, Signature]:
        folder = self.disk.signature("facts")
        if folder is None or folder != self._listing[0]:
            names = [*filter(is_shard, self.disk.names("facts"))] if folder else []
            self._listing = (folder if folder and is_settled(folder) else None, names)
        signature = self.disk.signature
        return {name: found for name in (FACTS, CANDIDATES, *self._listing[1]) if (found := signature(name))}

    def _is_current(self, name: str, found: Signature, contents: dict[str, bytes | None] | None = None) -> bool:
        state = self.files.get(name)
        if state is None or state.signature != found:
            return False
        if not state.settled:
            settled = is_settled(found)
            try:
                if checksum((data := self.disk.read(name)) or b"") != state.checksum:
                    return False
            except DamagedError:
                return False
            self.files[name] = state._replace(settled=settled)
            if contents is not None:
                contents[name] = data
        return True

    def backlog(self, contents: dict[str, bytes | None] | None = None) -> int:
        """Roughly how many bytes must be parsed to catch up with the files; 0 only if the index is current.

        `contents` receives the files that had to be read to tell.
        """
        found = self._scan()
        work = int(found.keys() != self.files.keys() or self.disk.signature(JOURNAL) is not None)
        for name, signature in found.items():
            if not self._is_current(name, signature, contents):
                known = self.files[name].signature[0] if name in self.files else 0
                work += 1 + max(signature[0] - known, signature[0] // 10)
        return work

    def refresh(self) -> None:
        """Index the files that changed. A record whose text is already known, from any file, is not parsed again."""
        found, instead = self._scan(), self.disk.pending()
        for name, source in instead.items():
            found.pop(name, None)
            if source and (name in (FACTS, CANDIDATES) or is_shard(name)) and (staged := self.disk.signature(source)):
                found[name] = staged
        stale = [name for name in found if name in instead or not self._is_current(name, found[name])]
        spare: defaultdict[bytes, list[tuple[int, str, int]]] = defaultdict(list)
        for name in [*stale, *(self.files.keys() - found.keys())]:
            for position, number, _, digest in self.places(name):
                spare[digest].append((number, name, position))
            self.files.pop(name, None)
        total, done, reported = sum(found[name][0] for name in stale), 0, time.monotonic()
        for name in stale:
            for size in self._load(name, instead.get(name) or name, found[name], spare):
                done += size
                if time.monotonic() > reported + 0.1:
                    self._cache.progress("Indexing facts", min(done, total - 1), total)
                    reported = time.monotonic()
        self.index.drop([place[0] for places in spare.values() for place in places])
        self.index.settle()
        if stale:
            self._cache.progress("Indexing facts", total, total)

    def _load(self, name: str, source: str, found: Signature, spare: dict[bytes, list[Any]]) -> Iterator[int]:
        """Index one file's readable records, yielding the size of each that had to be parsed."""
        settled, data, count = is_settled(found), b"", 0
        problems: list[tuple[int, str]] = []
        try:
            sheet, anchors = YamlListFile(data := self.disk.read(source) or b""), Anchors()
        except DamagedError as error:
            problems.append((error.line, str(error)))
            settled = settled and bool(data)  # a read can fail for reasons that pass, so try it again
        else:
            for count, piece in enumerate(sheet, 1):
                if known := spare.get(digest := digest_of(name, piece)):
                    number, *place = known.pop()
                    if place != [name, count - 1]:
                        self.index.sql.execute(
                            "UPDATE docs SET file = ?, position = ? WHERE n = ?", (name, count - 1, number)
                        )
                    continue
                complaints: list[str] = []
                uses, offset = anchors.uses, 0
                try:
                    record = self.to_record(name, sheet.read(piece, anchors), complaints.append)
                    if b"#" in piece and record.value.encode() in re.findall(_BEFORE_HASH, piece):
                        complaints.append("YAML reads a value's # as the start of a comment; put the value in quotes")
                    self.add(name, count - 1, b"" if complaints or anchors.uses > uses else digest, record)
                except DamagedError as error:
                    complaints.append(str(error))
                    offset = min(error.line, piece.count(b"\n") or 1) - 1
                if complaints and not problems:
                    problems.append((sheet.line(count - 1) + offset, complaints[0]))
                yield len(piece)
        problem = "".join(f"{name}, line {line}: {why}." for line, why in problems)
        self.files[name] = FileState(found, checksum(data), settled, count, problem)

    @staticmethod
    def to_record(file: str, raw: Any, complain: Complain = ignore) -> Fact | Candidate:
        return to_candidate(raw, complain) if file == CANDIDATES else to_fact(raw, complain)

    def add(self, file: str, position: int, digest: bytes, record: Any) -> Row[Any]:
        labels, folded = [], _folded(record)
        refs = [entry.ref for entry in evidence_of(record) if entry.ref]
        if may_hold_secret(" ".join([folded, *record.source, *refs])) and (safe := masked(record)) != record:
            labels, record, folded = ["secret"], safe, _folded(safe)
        labels += {f"ref:{mask(ref)}" for ref in refs}
        labels += [f"project:{record.project}", *(f"tag:{fold(tag)}" for tag in record.tags)]
        if isinstance(record, Fact):
            kind = b"f"
            labels += ["retired" if record.retired else "current", *{f"day:{entry.date}" for entry in record.history}]
        else:
            kind = b"c"
            labels.append(record.status)
        key = folded.partition("\n")[0]
        data = kind + msgspec.msgpack.encode(record)
        # A value with no date was typed by hand, so it counts as newest. The rest only breaks ties.
        stamp = f"{_time(record) or '9'} {record.id} {checksum(data):x}"
        number = self.index.add(Entry(folded, labels, stamp, key, record.id, file, position, digest, data))
        return Row(number, file, position, digest, record)

    def _rows(self, where: str, *values: Any) -> list[Row[Any]]:
        query = f"SELECT n, file, position, digest, data FROM {where} ORDER BY stamp DESC, file, position"
        return [Row._make((*place, _decode(unseal(data)))) for *place, data in self.index.sql.execute(query, values)]

    def named(self, subject: str, kind: type = Fact) -> list[Row[Any]]:
        """The records with this subject, in any project, newest first."""
        rows = self._rows("docs WHERE key = ? AND key > ''", fold(subject))
        return [row for row in rows if isinstance(row.record, kind)]

    def with_id(self, id: str, kind: type = object) -> list[Row[Any]]:
        return [
            row for row in self._rows("docs WHERE docs.id = ? AND docs.id > ''", id) if isinstance(row.record, kind)
        ]

    def rows(self, ids: Iterable[int]) -> list[Row[Any]]:
        """These documents, newest first."""
        return self._rows("json_each(?) CROSS JOIN docs ON n = value", msgspec.json.encode(list(ids)).decode())

    def in_file(self, name: str) -> Iterator[Row[Any]]:
        """A file's readable records, in its order."""
        numbers = [number for _, number, _, _ in self.places(name)]
        for start in range(0, len(numbers), 200):
            yield from sorted(self.rows(numbers[start : start + 200]), key=lambda row: row.position)

    def places(self, name: str) -> list[tuple[int, int, str, bytes]]:
        """The position, number, id and digest of each of those, which is much quicker to get."""
        return sorted(self.index.sql.execute("SELECT position, n, id, digest FROM docs WHERE file = ?", (name,)))

    def fact_numbers(self) -> FrozenBitMap:
        return self.index.labelled("current", "retired")

    def visible(self, projects: Iterable[str]) -> FrozenBitMap:
        """The records of the user and of a project that has these names."""
        return self.index.labelled("project:", *(f"project:{name}" for name in projects))

    def twins(self) -> Iterator[tuple[str, list[Row[Any]]]]:
        """Facts that share an id, or a subject within one project, and what they share."""
        for column, rows_of in (("id", self.with_id), ("key", self.named)):
            query = f"SELECT {column} FROM docs WHERE {column} > '' GROUP BY {column} HAVING count(*) > 1"
            for (shared,) in self.index.sql.execute(query).fetchall():
                groups = defaultdict(list)
                for row in rows_of(shared, Fact):
                    groups[row.record.project if column == "key" else ""].append(row)
                what = f'{"subject" if column == "key" else "id"} "{shared}"'
                yield from ((what, rows) for rows in groups.values() if len(rows) > 1)

    def overview(self) -> dict[str, Any]:
        facts, index = self.fact_numbers(), self.index

        def counts(prefix: str) -> dict[str, int]:
            return {
                label[len(prefix) :]: n for label in index.labels(prefix) if (n := len(index.labelled(label) & facts))
            }

        found = {"projects": counts("project:"), "tags": counts("tag:"), "warnings": self.problems}
        return {"facts": len(facts), "pending": len(index.labelled("pending"))} | found

    def corpus(self, ids: FrozenBitMap) -> IndexCorpus:
        return IndexCorpus(self.index, ids, _unpack, self._cache)
