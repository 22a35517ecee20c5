"""An all-or-nothing change to the memory's files."""

import os
from collections.abc import Callable, Iterator

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import CacheDamaged, DamagedError, StoreError
from dshmem_core.base.files import MAX_FILE, TOO_LARGE
from dshmem_core.store.codec import Raw, new_raw, to_candidate, to_fact, updated_raw
from dshmem_core.store.disk import EDITED, Disk, checksum
from dshmem_core.store.fact_index import FactIndex, FileState, Remark, Row, Sightings
from dshmem_core.store.indexer import DOUBTED, item_checksum
from dshmem_core.store.items import read_item
from dshmem_core.store.layout import ARCHIVE_FOLDER, CANDIDATES, EDITS, FACTS, UNSORTED, holds_records, new_file
from dshmem_core.store.records import R
from dshmem_core.store.view import View
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors
from hookspecs.facts import Candidate, Change, Fact

_CHECKSUM_BYTES = 8  # DOUBTED may follow them


class Transaction:
    """A change in the making, under the store's lock. It reaches the disk when the job that was given it returns.

    Records that are added, updated or removed show in `view` at once. Files that are replaced whole do not.
    """

    def __init__(
        self, disk: Disk, fact_index: FactIndex, clock: Clock, serials: Iterator[int], verified: dict[str, bytes | None]
    ) -> None:
        """`serials` makes ids differ. `verified` has the files that were just read, and found to be as indexed."""
        self.disk = disk
        self.view = View(fact_index, disk, clock)
        self.changes: list[Change] = []
        """What has been done to records so far, step by step."""
        self._fact_index = fact_index
        self._clock = clock
        self._serials = serials

        self._on_disk = dict(verified)
        self._verified = set(verified)
        self._edit_log = b""  # what edits.jsonl is to hold, if there are new hand edits
        self._replaced: dict[str, bytes | None] = {}
        self._list_files: dict[str, YamlListFile] = {}
        self._item_counts: dict[str, int] = {}
        self._to_read_again: set[str] = set()  # files with records that moved up, or had remarks

    # Records

    def new_id(self, prefix: str) -> str:
        """An id that no record has, such as `mem-1792927799706-001`."""
        while True:
            milliseconds = int(self._clock.moment().timestamp() * 1000)
            id = f"{prefix}-{milliseconds}-{next(self._serials) % 1000:03}"
            if not self.view.has_id(id):
                return id

    def add(self, record: R) -> Row[R]:
        """Append a new record to the file where it belongs."""
        if isinstance(record, Candidate):
            name = CANDIDATES
        elif self.view.shards:
            name = UNSORTED
        else:
            name = FACTS
        list_file = self.list_file(name)
        raw = new_raw(record, self._clock.now())
        item_text = list_file.render(raw)
        list_file.append(item_text)
        position = self._item_counts[name]
        self._item_counts[name] += 1
        added = self._fact_index.add(name, position, item_checksum(name, item_text), _read_as(record, raw))
        self.changes.append(Change(None, added.record))
        return added

    def update(self, row: Row[R], record: R, *, amend: Callable[[Raw, Raw], Raw] | None = None) -> Row[R]:
        """Change a stored record into `record`, with the smallest edit to its text.

        `amend` is given its keys before and after that, and returns those to write.
        """
        list_file = self.list_file(row.file)
        if record == row.record:
            return row
        old_text = self._text_of(row)
        try:
            old = read_item(row.file, list_file, old_text, Anchors())
            raw = updated_raw(old.raw, row.record, record, self._clock.now())
            if amend:
                raw = amend(old.raw, raw)
            item_text = list_file.edited(old.text, old.parsed, raw)
            doubts = read_item(row.file, list_file, item_text, Anchors()).doubts if old.doubts else []
        except DamagedError as error:
            raise self._refusal(row, str(error)) from error
        list_file.replace(row.position, item_text)
        self._fact_index.drop([row.number])
        self._move_remarks(row, item_text.count(b"\n") - old_text.count(b"\n"), doubts)
        text_checksum = item_checksum(row.file, item_text)
        if doubts:
            text_checksum += DOUBTED
        if old.doubts:
            self._to_read_again.add(row.file)
        updated = self._fact_index.add(row.file, row.position, text_checksum, _read_as(record, raw))
        self.changes.append(Change(row.record, updated.record))
        return updated

    def remove(self, row: Row[R]) -> None:
        """Take a record out of its file, with the comments inside it. Those that follow it stay."""
        list_file = self.list_file(row.file)
        old_text = self._text_of(row)
        comments = list_file.comments_above_next(old_text)
        list_file.replace(row.position, comments)
        self._move_remarks(row, comments.count(b"\n") - old_text.count(b"\n"), [])
        self._fact_index.drop([row.number])
        self._to_read_again.add(row.file)
        self.changes.append(Change(row.record, None))

    def _move_remarks(self, row: Row[R], added_lines: int, doubts: list[tuple[int, str]]) -> None:
        """Keep the remarks on a file true, now that one of its records has other lines and these doubts."""
        state = self._fact_index.files.get(row.file)
        if not state or not state.remarks:
            return
        remarks = []
        for remark in state.remarks:
            if remark.position < row.position:
                remarks.append(remark)
            elif remark.position > row.position:
                remarks.append(Remark(remark.position, remark.first_line + added_lines, remark.line, remark.why))
            else:
                remarks += [Remark(row.position, remark.first_line, *doubt) for doubt in doubts]
        self._fact_index.files[row.file] = state._replace(remarks=tuple(dict.fromkeys(remarks)))

    def _text_of(self, row: Row[R]) -> bytes:
        if not row.is_standalone:
            raise self._refusal(row, "this record uses YAML anchors, so a change could reach others; change it by hand")
        item_text = self.list_file(row.file).item_text(row.position)
        if item_checksum(row.file, item_text) != row.checksum[:_CHECKSUM_BYTES]:
            raise CacheDamaged("a cached record is not where the cache says")
        return item_text

    def _refusal(self, row: Row[R], why: str) -> StoreError:
        line = self.list_file(row.file).line(row.position)
        return StoreError(f"{row.file}, line {line}: {why}. Nothing was written.")

    # Whole files

    def read(self, name: str) -> bytes | None:
        """A file's bytes, or what was `put` in their place; None if there is no such file."""
        if name not in self._on_disk:
            try:
                self._on_disk[name] = self.disk.read(name)
            except DamagedError as error:
                raise StoreError(f"{name}: {error}. Nothing was written.") from error
        return self._replaced.get(name, self._on_disk[name])

    def put(self, name: str, data: bytes | None) -> None:
        """Replace a whole file. None takes it away."""
        self.read(name)
        self._replaced[name] = data

    def append_line(self, name: str, line: bytes) -> None:
        """Add a line to a log."""
        earlier = self.read(name) or b""
        if earlier and not earlier.endswith(b"\n"):
            earlier += b"\n"
        self.put(name, earlier + line + b"\n")

    @property
    def replaced_files(self) -> list[str]:
        """The names of the files that have been `put`."""
        return list(self._replaced)

    def archive(self, name: str, data: bytes, day: str) -> str:
        """Keep `data`, which was in the file `name`, under `.archive/`. Returns the new file's name."""
        stem, suffix = os.path.splitext(os.path.basename(name).lstrip("."))
        target = self.disk.unused(f"{ARCHIVE_FOLDER}/{stem}-{day}", suffix)
        self.put(target, data)
        return target

    def list_file(self, name: str) -> YamlListFile:
        """A file of records, ready to edit. Raises StoreError if it is damaged, or is not as it was indexed."""
        if name not in self._list_files:
            state = self._fact_index.files.get(name)
            data = self.read(name)
            if state and state.problem:
                raise StoreError(f"{state.problem} Nothing was written; mend that file first.")
            if name not in self._verified and not _is_as_indexed(data, state):
                raise StoreError(EDITED.format(name))
            self._list_files[name] = YamlListFile(data or new_file(name))
            self._item_counts[name] = state.records if state else 0
        return self._list_files[name]

    def drop_edits(self) -> None:
        """Forget what was done to files of records through `list_file`, and keep only what was `put`."""
        self._list_files.clear()

    def keep_edit_times(self) -> None:
        """Write the times of new hand edits with this change. That happens anyway if it changes a file of records."""
        if self._edit_log:
            self.put(EDITS, self._edit_log)
            self._edit_log = b""
        files = self._fact_index.files
        for name, state in files.items():
            if not state.edits_logged:
                files[name] = state._replace(edits_logged=True)

    # For the store

    def time_hand_edits(self, *, saved_here: bool) -> None:
        """Take the times of new hand edits from their files, before this change gives those other times."""
        changed = {name: state for name, state in self._fact_index.files.items() if not state.edits_logged}
        typed = self.view.facts().typed_by_hand().rows() if changed else []
        retyped = {id for state in changed.values() for id in state.sightings.retyped}
        seen = [row for id in retyped for row in self.view.by_id(Fact, id)]
        rows = {row.number: row for row in [*typed, *seen] if row.file in changed}.values()
        if rows:
            self._edit_log = self.view.edit_times.log_new(rows, saved_here=saved_here)

    def commit(self) -> None:
        """Write the files. The index is told of those that it is still true to; it finds the others changed."""
        if self._list_files or any(map(holds_records, self._replaced)):
            self.keep_edit_times()
        edited = {name: file.content() for name, file in self._list_files.items() if name not in self._replaced}
        self._remember_old_copies([*edited, *self._replaced])
        contents = {}
        for name, data in (edited | self._replaced).items():
            if data and len(data) > MAX_FILE:
                raise StoreError(f"{name} would be {TOO_LARGE}; run `dshmem organize` to shard it.")
            contents[name] = (self._on_disk[name], data)
        self.disk.commit(contents)

        for name, data in edited.items():
            signature = self.disk.signature(name)
            if signature and name not in self._to_read_again:
                state = self._fact_index.files.get(name)
                remarks = state.remarks if state else ()
                written = FileState(signature, checksum(data), False, self._item_counts[name], remarks=remarks)
                sightings = state.sightings if state else Sightings()
                self._fact_index.files[name] = written._replace(edits_logged=True, sightings=sightings)

    def _remember_old_copies(self, names: list[str]) -> None:
        """Writing to a restored backup takes away its old time, by which the next sync would have known it."""
        from dshmem_core.store.sync_marks import OLD_COPIES, old_copies  # here, since reads import this module too

        if not names or OLD_COPIES in self._replaced:  # a sync has just dealt with them
            return
        found = old_copies(self.disk, names)
        if found:
            self.put(OLD_COPIES, "\n".join(sorted(found)).encode())


def _is_as_indexed(data: bytes | None, state: FileState | None) -> bool:
    if data is None or state is None:
        return data is None and state is None
    return checksum(data) == state.checksum


def _read_as(record: R, raw: Raw) -> R:
    """What we wrote for a record, read as a later process will read it."""
    if isinstance(record, Fact):
        return to_fact(raw)
    return to_candidate(raw)
