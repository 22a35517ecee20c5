"""`mem0`: a saved `get_all`, hosted list or import file, or the history as JSON or as its SQLite file."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from dshmem_core.plugin import Imported, InputError, Skipped, Version, parse_date
from dshmem_plugins.importers.reading import Subjects, each, items, json_values, text

_DEFAULT_TOP_K = 20
_OWNERS = ("user", "agent", "app", "run")
_NO_USERS = "A history names no users, so its memories are filed under mem0; importing a get_all too would double them."


class Mem0:
    def read(self, path: Path) -> Iterator[Imported | Skipped]:
        subjects, histories = Subjects(digits=10), defaultdict[str, list[Any]](list)
        for found in _table(path) if path.suffix in (".db", ".sqlite", ".sqlite3") else _records(path):
            if isinstance(found, Skipped):
                yield found
                continue
            where, record = found
            if isinstance(record, dict) and "memory_id" in record and "new_memory" in record:
                histories[str(record["memory_id"])].append(record)
            else:
                yield from each(where, partial(_memory, record, f"{path.name}, {where}", subjects))
        for id, rows in histories.items():
            yield from each(f"memory {id}", partial(_history, id, rows, subjects))
        if histories:
            yield Skipped("", _NO_USERS)


def _table(path: Path) -> list[tuple[str, Any]]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            rows = database.execute("SELECT * FROM history ORDER BY rowid")
            return [(f"row {number}", dict(row)) for number, row in enumerate(rows, 1)]
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be read as mem0's history: {error}.") from error


def _records(path: Path) -> Iterator[tuple[str, Any] | Skipped]:
    count, page = 0, dict[str, Any]()
    for found in json_values(path):
        if isinstance(found, Skipped):
            yield found
            continue
        line, value = found
        if isinstance(value, dict) and "results" in value:
            page, value = value, items(value["results"])
            if len(value) == _DEFAULT_TOP_K and "count" not in page:
                yield Skipped("", "The dump may be partial: get_all stops at 20 unless it is given a larger top_k.")
        for record in value if isinstance(value, list) else [value]:
            count += 1
            yield f"record {count}" if isinstance(value, list) else f"line {line}", record
    total = str(page.get("count"))
    if page.get("next") or (total.isdecimal() and int(total) > count):
        yield Skipped("", f"The dump is partial: it holds {count:,} memories and has more pages. Import those too.")


def _memory(record: Any, place: str, subjects: Subjects) -> Iterator[Imported]:
    said, id = text(record, "memory", "text", "content", required=True), text(record, "id")
    if text(record, "event") == "DELETE":
        raise InputError("it was deleted in mem0.")
    try:
        expires = (typed := text(record, "expiration_date")) and parse_date(typed)
    except ValueError as error:
        raise InputError(f"expiration_date: {error}.") from error
    if expires and expires < date.today().isoformat():
        raise InputError(f"it expired on {expires}.")
    owners = {kind: owner for kind in _OWNERS if (owner := text(record, f"{kind}_id"))}
    extra = dict(record["metadata"]) if isinstance(record.get("metadata"), dict) else {}
    labels = [record.get("categories"), *(extra.pop(key, None) for key in ("categories", "category", "tags"))]
    tags = [tag for some in labels for tag in items(some) if isinstance(tag, str)]
    tags += (f"{kind}:{owner}" for kind, owner in owners.items())
    extra |= {"expires": expires} if expires else {}
    version = Version(
        said, note=json.dumps(extra, ensure_ascii=False) if extra else "", at=text(record, "updated_at", "created_at")
    )
    subject = subjects(next(iter(owners.values()), "mem0"), id or said)
    yield Imported(subject, (version,), f"mem0:{place}" + f", id {id}" * bool(id), tuple(tags))


def _history(id: str, rows: list[Any], subjects: Subjects) -> Iterator[Imported]:
    if any(text(row, "event") == "DELETE" or row.get("is_deleted") not in (None, 0, "0") for row in rows):
        raise InputError("it was deleted in mem0.")
    versions = [
        Version(text(row, "new_memory", required=True), at=text(row, "updated_at", "created_at")) for row in rows
    ]
    yield Imported(subjects("mem0", id), tuple(versions), f"mem0:id {id}")
