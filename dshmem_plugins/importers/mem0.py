"""The importer `mem0`, for a saved `get_all`, hosted list or import file, or the history as JSON or as SQLite."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from dshmem_core.plugin import Imported, InputError, Skipped, Version, parse_date
from dshmem_plugins.importers.numbered import NumberedSubjects
from dshmem_plugins.importers.reading import (
    Item,
    JsonObject,
    as_list,
    as_object,
    json_values,
    skip_on_error,
    text,
    time_in,
)
from dshmem_plugins.importers.rules import is_task

_DEFAULT_TOP_K = 20  # memories; what get_all stops at unless it is told otherwise
_SUBJECT_DIGITS = 10  # of the number in 0.1.0's subjects
_SQLITE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_OWNER_KINDS = ("user", "agent", "app", "run")  # a memory is named after the first that it has
_TAG_KEYS = ("categories", "category", "tags")  # in a memory's metadata
_DELETED = "it was deleted in mem0."
_INACTIVE = ("paused", "archived", "deleted")  # states in the export of OpenMemory, mem0's own server
_NO_USERS = "A history names no users, so its memories are filed under mem0."
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WORD_START = re.compile("(?<=[a-z])(?=[A-Z])")
_HISTORY_TABLES = "SELECT name FROM sqlite_master WHERE name IN ('history', 'memory_history')"  # Python's, JavaScript's
_PYTHON_KEYS = {"new_value": "new_memory", "action": "event"}  # for those of the JavaScript client's history


class _Record(NamedTuple):
    """A memory, or one change to a memory, as the file has it."""

    where: str
    """Its place in the file, such as `record 3`."""

    value: object
    """Its content, not yet checked."""


class Mem0:
    """Makes a fact of each memory. The rows of a history become its versions."""

    def read(self, path: Path) -> Iterator[Item]:
        subjects = NumberedSubjects(_SUBJECT_DIGITS)
        histories: defaultdict[str, list[JsonObject]] = defaultdict(list)
        records = _sqlite_records(path) if path.suffix in _SQLITE_SUFFIXES else _json_records(path)
        for record in records:
            if isinstance(record, Skipped):
                yield record
            elif _is_history_row(record.value):
                row = _in_python_shape(record.value)
                histories[str(row["memory_id"])].append(row)
            else:
                source = f"mem0:{path.name}, {record.where}"
                yield from skip_on_error(record.where, _from_memory(record, source, subjects))
        for id, rows in histories.items():
            yield from skip_on_error(f"memory {id}", _from_history(id, rows, subjects))
        if histories:
            yield Skipped("", _NO_USERS)


def _in_python_shape(value: object) -> JsonObject:
    """Return a record with the keys of the Python client, such as `user_id` for the JavaScript client's `userId`."""
    record = as_object(value)
    return {_python_key(key): item for key, item in record.items()}


@lru_cache
def _python_key(key: str) -> str:
    key = _WORD_START.sub("_", key).lower()
    return _PYTHON_KEYS.get(key, key)


def _is_history_row(value: object) -> bool:
    return isinstance(value, dict) and {"memory_id", "new_memory"} <= _in_python_shape(value).keys()


def _sqlite_records(path: Path) -> list[_Record]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            (table,) = database.execute(_HISTORY_TABLES).fetchone() or ["history"]
            rows = database.execute(f"SELECT * FROM {table} ORDER BY rowid")
            return [_Record(f"row {number}", dict(row)) for number, row in enumerate(rows, 1)]
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be read as mem0's history: {error}.") from error


def _json_records(path: Path) -> Iterator[_Record | Skipped]:
    """Yield the records of a JSON file, and a warning if it looks like only a part of what mem0 holds."""
    count = 0
    last_page: JsonObject = {}
    for found in json_values(path):
        if isinstance(found, Skipped):
            yield found
            continue
        if isinstance(found.value, dict) and found.value.keys() & {"results", "memories"}:
            last_page = found.value
            values = as_list(last_page.get("results", last_page.get("memories")))
            if last_page.get("relations"):
                yield Skipped("", "The relations of mem0's graph are left out. It drew them from these memories.")
            if len(values) == _DEFAULT_TOP_K and "results" in last_page and "count" not in last_page:
                yield Skipped("", "The dump may be partial: get_all stops at 20 unless it is given a larger top_k.")
        elif isinstance(found.value, list):
            values = found.value
        else:
            count += 1
            yield _Record(f"line {found.line}", found.value)
            continue
        for value in values:
            count += 1
            yield _Record(f"record {count}", value)

    total = str(last_page.get("count"))
    if last_page.get("next") or (total.isdecimal() and int(total) > count):
        yield Skipped("", f"The dump is partial: it holds {count:,} memories and has more pages. Import those too.")


def _from_memory(record: _Record, source: str, subjects: NumberedSubjects) -> Iterator[Item]:
    memory = _in_python_shape(record.value)
    statement = text(memory, "memory", "text", "content", required=True)
    id = text(memory, "id")
    owners = _owners(memory)
    name = next(iter(owners.values()), "mem0")
    key = _key(name, id or statement)
    if text(memory, "event") == "DELETE":
        yield Skipped(record.where, _DELETED, key)
        return
    state = text(memory, "state")
    if state in _INACTIVE:
        yield Skipped(record.where, f"it was {state} in OpenMemory.", key)
        return
    expires = _expiry(memory)
    if expires and expires < date.today().isoformat():
        yield Skipped(record.where, f"it expired on {expires}.", key)
        return

    metadata = memory.get("metadata")
    if not isinstance(metadata, dict):
        metadata = {}
    tags = _categories(memory, metadata) + [f"{kind}:{owner}" for kind, owner in owners.items()]
    version = Version(statement, note=_note(metadata, expires), at=_time(memory), until=expires)
    if id:
        source += f", id {id}"
    former_owners = _owners(as_object(record.value))  # 0.1.0 knew only the Python client's keys
    former = subjects.make(next(iter(former_owners.values()), "mem0"), id or statement)
    kind = "fact" if is_task(statement) else ""
    topic = name.partition("-")[0] if _UUID.fullmatch(name) else name
    yield Imported(topic, (version,), source, tuple(tags), kind=kind, key=key, is_topic=True, former_subject=former)


def _from_history(id: str, rows: list[JsonObject], subjects: NumberedSubjects) -> Iterator[Item]:
    key = _key("mem0", id)
    for row in rows:
        if text(row, "event") == "DELETE" or row.get("is_deleted") not in (None, 0, "0"):
            yield Skipped(f"memory {id}", _DELETED, key)
            return
    versions = tuple(Version(text(row, "new_memory", required=True), at=_time(row)) for row in rows)
    former = subjects.make("mem0", id)
    kind = "fact" if is_task(versions[-1].value) else ""
    yield Imported("mem0", versions, f"mem0:id {id}", kind=kind, key=key, is_topic=True, former_subject=former)


def _key(owner: str, id: str) -> str:
    """Return a memory's key. An id that mem0 gave is the same in a history, which names no owner."""
    return id if _UUID.fullmatch(id) else f"{owner}: {id}"


def _time(record: JsonObject) -> str:
    return time_in(record, "updated_at", "created_at")


def _expiry(memory: JsonObject) -> str:
    """Return the date on which a memory expires; empty if it never does."""
    typed = text(memory, "expiration_date")
    if not typed:
        return ""
    try:
        return parse_date(typed)
    except ValueError as error:
        raise InputError(f"expiration_date: {error}.") from error


def _owners(memory: JsonObject) -> dict[str, str]:
    """Return whose memory it is, such as `{"user": "alice"}`."""
    owners = {}
    for kind in _OWNER_KINDS:
        owner = text(memory, f"{kind}_id")
        if owner:
            owners[kind] = owner
    return owners


def _categories(memory: JsonObject, metadata: JsonObject) -> list[str]:
    found = [*as_list(memory.get("categories"))]
    for key in _TAG_KEYS:
        found += as_list(metadata.get(key))
    return [category for category in found if isinstance(category, str)]


def _note(metadata: JsonObject, expires: str) -> str:
    """Return, as JSON, what mem0 knows of a memory that has no other place in a fact."""
    rest = {key: value for key, value in metadata.items() if key not in _TAG_KEYS}
    if expires:
        rest["expires"] = expires
    return json.dumps(rest, ensure_ascii=False) if rest else ""
