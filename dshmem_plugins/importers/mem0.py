"""The importer `mem0`, for a saved `get_all`, hosted list or import file, or the history as JSON or as SQLite."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import NamedTuple

from dshmem_core.plugin import Imported, InputError, Skipped, Version, parse_date
from dshmem_plugins.importers.numbered import NumberedSubjects
from dshmem_plugins.importers.reading import JsonObject, as_list, as_object, json_values, skip_on_error, text, time_in

_DEFAULT_TOP_K = 20  # memories; what get_all stops at unless it is told otherwise
_SUBJECT_DIGITS = 10  # of the number in 0.1.0's subjects
_SQLITE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_OWNER_KINDS = ("user", "agent", "app", "run")  # a memory is named after the first that it has
_TAG_KEYS = ("categories", "category", "tags")  # in a memory's metadata
_DELETED = "it was deleted in mem0."
_NO_USERS = "A history names no users, so its memories are filed under mem0; importing a get_all too would double them."


class _Record(NamedTuple):
    """A memory, or one change to a memory, as the file has it."""

    where: str
    """Its place in the file, such as `record 3`."""

    value: object
    """Its content, not yet checked."""


class Mem0:
    """Makes a fact of each memory. The rows of a history become its versions."""

    def read(self, path: Path) -> Iterator[Imported | Skipped]:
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
                yield from skip_on_error(record.where, _from_memory(record.value, source, subjects))
        for id, rows in histories.items():
            yield from skip_on_error(f"memory {id}", _from_history(id, rows, subjects))
        if histories:
            yield Skipped("", _NO_USERS)


def _in_python_shape(value: object) -> JsonObject:
    """Return a record with the keys of the Python client, such as `user_id` for the JavaScript client's `userId`."""
    record = as_object(value)
    return {re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower(): item for key, item in record.items()}


def _is_history_row(value: object) -> bool:
    return isinstance(value, dict) and {"memory_id", "new_memory"} <= _in_python_shape(value).keys()


def _sqlite_records(path: Path) -> list[_Record]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            rows = database.execute("SELECT * FROM history ORDER BY rowid")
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
        if isinstance(found.value, dict) and "results" in found.value:
            last_page = found.value
            values = as_list(last_page["results"])
            if len(values) == _DEFAULT_TOP_K and "count" not in last_page:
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


def _from_memory(value: object, source: str, subjects: NumberedSubjects) -> Iterator[Imported]:
    memory = _in_python_shape(value)
    statement = text(memory, "memory", "text", "content", required=True)
    id = text(memory, "id")
    if text(memory, "event") == "DELETE":
        raise InputError(_DELETED)
    expires = _expiry(memory)
    if expires and expires < date.today().isoformat():
        raise InputError(f"it expired on {expires}.")

    metadata = memory.get("metadata")
    if not isinstance(metadata, dict):
        metadata = {}
    owners = _owners(memory)
    tags = _categories(memory, metadata) + [f"{kind}:{owner}" for kind, owner in owners.items()]
    version = Version(statement, note=_note(metadata, expires), at=_time(memory))
    name = next(iter(owners.values()), "mem0")
    if id:
        source += f", id {id}"
    former_name = next(iter(_owners(as_object(value)).values()), "mem0")  # 0.1.0 knew only the Python client's keys
    former = subjects.make(former_name, id or statement)
    key = f"{name}: {id or statement}"
    yield Imported(name, (version,), source, tuple(tags), key=key, is_topic=True, former_subject=former)


def _from_history(id: str, rows: list[JsonObject], subjects: NumberedSubjects) -> Iterator[Imported]:
    for row in rows:
        if text(row, "event") == "DELETE" or row.get("is_deleted") not in (None, 0, "0"):
            raise InputError(_DELETED)
    versions = tuple(Version(text(row, "new_memory", required=True), at=_time(row)) for row in rows)
    former = subjects.make("mem0", id)
    yield Imported("mem0", versions, f"mem0:id {id}", key=f"mem0: {id}", is_topic=True, former_subject=former)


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
