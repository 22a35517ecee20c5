"""Keeping the index true to the files, which a person may edit at any time.

Every call compares each file's signature with the one that was indexed. Of a file that has changed, only the records
whose text is new are parsed.
"""

import time
from collections import defaultdict
from typing import TYPE_CHECKING

import msgspec
from xxhash import xxh3_64_digest

from dshmem_core.base.errors import DamagedError
from dshmem_core.base.files import Signature, is_settled
from dshmem_core.base.masking import mask
from dshmem_core.cache.folder import Progress
from dshmem_core.store.disk import Disk, checksum
from dshmem_core.store.fact_index import FactIndex, FileState, ReadRecord, Remark
from dshmem_core.store.layout import CANDIDATES, FACTS, JOURNAL, SHARD_FOLDER, holds_records, is_shard
from dshmem_core.yamltext.parse import Anchors
from hookspecs.facts import Fact

if TYPE_CHECKING:
    from dshmem_core.store.watching import Watcher
    from dshmem_core.yamltext.list_file import YamlListFile

_PROGRESS_PAUSE = 0.1  # seconds between two reports
_BATCH = 100  # records; taking each step for many of them in turn is a sixth quicker than all steps for each
_MAX_REMARKS = 20  # that are kept for one file

DOUBTED = b"?"
"""Follows the checksum of a record that has remarks. So it is never taken for known, and its lines are found anew."""


def item_checksum(file: str, item_text: bytes) -> bytes:
    """What two items share if they are the same record. The same text is another record among the candidates."""
    return xxh3_64_digest(item_text, seed=1 if file == CANDIDATES else 0)


class Backlog(msgspec.Struct, frozen=True):
    """How far the index is behind the files."""

    size: int
    """Roughly how many bytes must be parsed to catch up. It is 0 only if the index is current."""

    verified: dict[str, bytes | None]
    """The content of each file that had to be read to tell, and was as indexed."""


class _Known(msgspec.Struct, frozen=True):
    """A document of a file that has changed. It can stay if its text turns up again, in any file."""

    number: int
    file: str
    position: int


class _ProgressReport:
    """Tells how many bytes have been parsed, every so often."""

    def __init__(self, progress: Progress, total: int) -> None:
        self._progress = progress
        self._total = total
        self._done = 0
        self._next_report = time.monotonic() + _PROGRESS_PAUSE

    def advance(self, size: int) -> None:
        self._done += size
        if time.monotonic() > self._next_report:
            self._progress("Indexing facts", min(self._done, self._total - 1), self._total)
            self._next_report = time.monotonic() + _PROGRESS_PAUSE

    def finish(self) -> None:
        self._progress("Indexing facts", self._total, self._total)


class Indexer:
    """Compares the files of one memory directory with an index, and brings that up to date."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._listing: tuple[Signature | None, list[str]] = (None, [])

    def scan(self) -> dict[str, Signature]:
        """The signature of each file of records, and of the journal if a change to several is under way."""
        signatures = {}
        for name in (FACTS, CANDIDATES, *self._shard_names(), JOURNAL):
            found = self._disk.signature(name)
            if found:
                signatures[name] = found
        return signatures

    def _shard_names(self) -> list[str]:
        folder = self._disk.signature(SHARD_FOLDER)
        if folder is None:
            return []
        listed_at, names = self._listing
        if folder != listed_at:
            can_be_kept = is_settled(folder)
            names = [name for name in self._disk.names(SHARD_FOLDER) if is_shard(name)]
            self._listing = (folder if can_be_kept else None, names)
        return names

    def backlog(self, fact_index: FactIndex) -> Backlog:
        signatures = self.scan()
        size = 0 if signatures.keys() == fact_index.files.keys() else 1
        signatures.pop(JOURNAL, None)
        verified: dict[str, bytes | None] = {}
        for name, signature in signatures.items():
            if not self._is_current(fact_index, name, signature, verified):
                state = fact_index.files.get(name)
                growth = signature.size - (state.signature.size if state else 0)
                size += 1 + max(growth, signature.size // 10)  # known records are skipped in a tenth of the time
        return Backlog(size, verified)

    def _is_current(
        self, fact_index: FactIndex, name: str, signature: Signature, verified: dict[str, bytes | None]
    ) -> bool:
        state = fact_index.files.get(name)
        if state is None or state.signature != signature:
            return False
        if state.settled:
            return True
        settled = is_settled(signature)  # before the read, so that an edit after it must show
        try:
            data = self._disk.read(name)
        except DamagedError:
            return False
        if checksum(data or b"") != state.checksum:
            return False
        fact_index.files[name] = state._replace(settled=settled)
        verified[name] = data
        return True

    def refresh(self, fact_index: FactIndex) -> None:
        """Index the files that have changed. Call it inside the index's `writing`."""
        signatures = self.scan()
        signatures.pop(JOURNAL, None)
        # A change that was cut off, and that we may not be able to finish, is read as if it had been.
        stand_ins = self._disk.pending()
        for name, stand_in in stand_ins.items():
            signatures.pop(name, None)
            staged = self._disk.signature(stand_in) if stand_in and holds_records(name) else None
            if staged:
                signatures[name] = staged

        changed = [
            name
            for name, signature in signatures.items()
            if name in stand_ins or not self._is_current(fact_index, name, signature, {})
        ]
        gone = fact_index.files.keys() - signatures.keys()
        report = _ProgressReport(fact_index.cache.progress, sum(signatures[name].size for name in changed))
        reading = _Reading(fact_index, [*changed, *gone], report)
        for name in changed:
            reading.read_file(self._disk, name, stand_ins.get(name) or name, signatures[name])
        reading.drop_the_rest()
        if changed:
            report.finish()


class _Reading:
    """One pass over the files that have changed. It holds their old documents, until each turns up again or not."""

    def __init__(self, fact_index: FactIndex, files: list[str], report: _ProgressReport) -> None:
        self._fact_index = fact_index
        self._report = report
        self._known: defaultdict[bytes, list[_Known]] = defaultdict(list)
        self._old_states = {name: fact_index.files.pop(name) for name in files if name in fact_index.files}
        for name in files:
            for place in fact_index.index.documents.places(name):
                self._known[place.checksum].append(_Known(place.number, name, place.position))

    def read_file(self, disk: Disk, name: str, stand_in: str, signature: Signature) -> None:
        """Index the readable records of the file `name`, whose content is in `stand_in`."""
        from dshmem_core.store.watching import Watcher  # here, since most reads find no file changed
        from dshmem_core.yamltext.list_file import YamlListFile

        settled = is_settled(signature)
        watcher = Watcher(self._fact_index, name, self._old_states)
        data = b""
        try:
            data = disk.read(stand_in) or b""
            list_file = YamlListFile(data)
        except DamagedError as error:
            settled = settled and bool(data)  # a read can fail for reasons that pass, so try it again
            state = FileState(signature, checksum(data), settled, 0, f"{name}, line {error.line}: {error}.")
        else:
            state = FileState(signature, checksum(data), settled, *self._read_items(name, list_file, watcher))
        self._fact_index.files[name] = state._replace(sightings=watcher.sightings(signature))

    def _read_items(
        self, name: str, list_file: "YamlListFile", watcher: "Watcher"
    ) -> tuple[int, str, tuple[Remark, ...]]:
        """Returns how many items there are, a sentence on the first that is damaged, and the remarks on the others."""
        from dshmem_core.store.items import read_item  # here, since most reads find no file changed

        anchors = Anchors()
        count = 0
        problem = ""
        remarks: list[Remark] = []
        batch: list[ReadRecord] = []
        for position, item_text in enumerate(list_file):
            count += 1
            text_checksum = item_checksum(name, item_text)
            if not self._was_in(name, text_checksum):
                watcher.saw_new_text()
            if self._keep_if_known(name, position, text_checksum):
                continue
            self._report.advance(len(item_text))
            anchor_uses = anchors.uses
            try:
                item = read_item(name, list_file, item_text, anchors)
            except DamagedError as damage:
                lines = item_text.count(b"\n") or 1
                line = list_file.line(position) + min(damage.line, lines) - 1
                problem = problem or f"{name}, line {line}: {mask(str(damage))}."
                continue
            if item.doubts:
                text_checksum += DOUBTED
                remarks += [Remark(position, list_file.line(position), *doubt) for doubt in item.doubts]
            is_standalone = anchors.uses == anchor_uses
            batch.append(ReadRecord(position, text_checksum if is_standalone else b"", item.record))
            if len(batch) == _BATCH:
                self._add(name, batch, watcher)
                batch = []
        self._add(name, batch, watcher)
        return count, problem, tuple(remarks[:_MAX_REMARKS])

    def _add(self, name: str, batch: list[ReadRecord], watcher: "Watcher") -> None:
        for row in self._fact_index.add_all(name, batch):
            if isinstance(row.record, Fact):
                watcher.saw_fact(row)

    def _was_in(self, name: str, text_checksum: bytes) -> bool:
        same = self._known.get(text_checksum) or self._known.get(text_checksum + DOUBTED)
        return bool(same and same[-1].file == name)

    def _keep_if_known(self, name: str, position: int, text_checksum: bytes) -> bool:
        same = self._known.get(text_checksum)
        if not same:
            return False
        known = same.pop()
        if known.position != position or known.file != name:
            self._fact_index.index.documents.move(known.number, name, position)
        return True

    def drop_the_rest(self) -> None:
        self._fact_index.drop([known.number for same in self._known.values() for known in same])
        self._fact_index.index.flush()
