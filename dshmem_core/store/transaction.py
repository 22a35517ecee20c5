"""An all-or-nothing change to the memory's files."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from typing import Any

from dshmem_core.base.errors import DamagedError, StoreError
from dshmem_core.base.files import MAX_FILE
from dshmem_core.store.codec import Raw
from dshmem_core.store.disk import EDITED, checksum
from dshmem_core.store.fact_index import CANDIDATES, FACTS, UNSORTED, FactIndex, FileState, Row, digest_of
from dshmem_core.store.view import View
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors

_HEADERS = {
    CANDIDATES: b"# dshmem: things that may be worth keeping. Edit freely.\n",
    FACTS: b"# dshmem: facts. The last entry of a history is the current value. Edit freely.\n",
}


def new_file(name: str) -> bytes:
    """What a list file starts with."""
    return _HEADERS.get(name, _HEADERS[FACTS])


class Transaction:
    """A change in the making. Records that are added or saved show in `catalog` at once, and on disk at the end."""

    def __init__(self, catalog: FactIndex, counter: Iterator[int], verified: dict[str, bytes | None]) -> None:
        """`verified` has the files that were just read and found to be as indexed."""
        self.catalog, self._counter = catalog, counter
        self.view = View(catalog)
        self.disk = catalog.disk
        self._old, self._verified = verified, set(verified)
        self._sheets: dict[str, YamlListFile] = {}
        self._counts: dict[str, int] = {}
        self._whole: dict[str, bytes | None] = {}

    def read(self, name: str) -> bytes | None:
        """A file as it stands in this change, leaving aside `add` and `save`."""
        if name not in self._old:
            try:
                self._old[name] = self.catalog.disk.read(name)
            except DamagedError as error:
                raise StoreError(f"{name}: {error}. Nothing was written.") from error
        return self._whole.get(name, self._old[name])

    def put(self, name: str, data: bytes | None) -> None:
        """Replace a whole file; None takes it away."""
        self.read(name)
        self._whole[name] = data

    def archive(self, name: str, data: bytes, day: str) -> str:
        """Keep `data`, which was in file `name`, under `.archive/`; returns the new file's name."""
        stem, suffix = os.path.splitext(os.path.basename(name).lstrip("."))
        target = self.catalog.disk.unused(f".archive/{stem}-{day}", suffix)
        self.put(target, data)
        return target

    def list_file(self, name: str) -> YamlListFile:
        """A list file, ready to edit. Refuses a damaged one."""
        if name not in self._sheets:
            state, data = self.catalog.files.get(name), self.read(name)
            if state and state.problem:
                raise StoreError(f"{state.problem} Nothing was written; mend that file first.")
            if name not in self._verified and (state and state.checksum) != (None if data is None else checksum(data)):
                raise StoreError(EDITED.format(name))
            self._sheets[name] = YamlListFile(data or new_file(name))
            self._counts[name] = state.records if state else 0
        return self._sheets[name]

    def drop_edits(self) -> None:
        """Forget the edits to sheets, keeping only the files that were `put`; those are indexed at the next read."""
        self._sheets.clear()

    def new_id(self, prefix: str) -> str:
        while True:
            id = f"{prefix}-{time.time_ns() // 10**6}-{next(self._counter) % 1000:03}"
            if not self.catalog.with_id(id):
                return id

    def add(self, raw: Raw) -> Row[Any]:
        """Append a new fact, or a new candidate if it has a status."""
        name = CANDIDATES if "status" in raw else UNSORTED if self.catalog.shards else FACTS
        sheet = self.list_file(name)
        sheet.append(piece := sheet.render(raw))
        self._counts[name] += 1
        return self._index(name, self._counts[name] - 1, raw, piece)

    def update(self, row: Row[Any], edit: Callable[[Raw], Raw]) -> Row[Any]:
        """Change a record to what `edit` makes of it as typed."""
        sheet = self.list_file(row.file)
        piece = sheet.item_text(row.position)
        try:
            if not row.digest:
                raise DamagedError("this record uses YAML anchors, so a change could reach others; change it by hand")
            if digest_of(row.file, piece) != row.digest:
                raise sqlite3.DatabaseError("a cached record is not where the cache says")
            old = sheet.read(piece, Anchors())
            if (new := edit(old)) == old:
                return row
            piece = sheet.edited(piece, old, new)
        except DamagedError as error:
            raise StoreError(f"{row.file}, line {sheet.line(row.position)}: {error}. Nothing was written.") from error
        sheet.replace(row.position, piece)
        self.catalog.index.drop([row.number])
        return self._index(row.file, row.position, new, piece)

    def _index(self, name: str, position: int, raw: Raw, piece: bytes) -> Row[Any]:
        return self.catalog.add(name, position, digest_of(name, piece), self.catalog.to_record(name, raw))

    def commit(self) -> None:
        edited = {name: sheet.content() for name, sheet in self._sheets.items() if name not in self._whole}
        contents = {name: (self._old[name], data) for name, data in (edited | self._whole).items()}
        for name, (_, data) in contents.items():
            if len(data or b"") > MAX_FILE:
                raise StoreError(f"{name} would pass the limit of 256 MB; run `dshmem organize` to shard it.")
        self.catalog.disk.commit(contents)
        for name, data in edited.items():
            if found := self.catalog.disk.signature(name):
                self.catalog.files[name] = FileState(found, checksum(data), False, self._counts[name])
