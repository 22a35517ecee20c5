"""What the importers share: reading JSON that may be damaged, and taking typed values out of its records."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from dshmem_core.plugin import Imported, InputError, Skipped, WholeFile, from_epoch

JsonObject = dict[str, object]
Item = Imported | Skipped | WholeFile

# A line that is not indented, with the rest of the pretty-printed value that it may open.
_CHUNK = re.compile(r"[^\n]*(?:\n[ \t\]}][^\n]*|\n(?=\n))*\n?")
_VALUE_START = re.compile(r"[^\s,\ufeff]")
_NOT_UTF8 = re.compile("[\0\udc80-\udcff]")  # what UTF-16 and undecodable bytes become
_RECORD_START = '{"type"'  # how the MCP memory server begins each record
_decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)  # numbers stay as typed: 1.10


class JsonValue(NamedTuple):
    """One top-level value of a file."""

    line: int
    """The line on which it starts."""

    value: object
    """The value, with its numbers as text."""


class _Damage(NamedTuple):
    """What is wrong with a value."""

    offset: int
    """Where in the chunk it shows."""

    why: str
    """The cause, for the user."""


def json_values(path: Path) -> Iterator[JsonValue | Skipped]:
    """Yield the values in a JSON or JSON Lines file. Damage costs only the value that it is in."""
    if not path.is_file():
        raise InputError(f"{path} is a folder; give the file to import.")
    content = path.read_text("utf-8-sig", "surrogateescape")
    whole = _single_value(content)
    if whole:
        yield whole
        return
    line = 1
    for chunk in _CHUNK.findall(content):
        yield from _chunk_values(chunk, line)
        line += chunk.count("\n")


def _single_value(content: str) -> JsonValue | None:
    """Return the value of a file that is one sound JSON document, else None."""
    if _NOT_UTF8.search(content):
        return None
    try:
        return JsonValue(1, _decoder.decode(content))
    except (ValueError, RecursionError):
        return None


def _chunk_values(chunk: str, line: int) -> Iterator[JsonValue | Skipped]:
    """Yield the values in a chunk that starts on this line."""
    start = 0
    end = 0
    while found := _VALUE_START.search(chunk, end):
        line += chunk.count("\n", start, found.start())
        start = found.start()
        damage = None
        try:
            value, end = _decoder.raw_decode(chunk, start)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" starting at")
            damage = _Damage(min(error.pos, len(chunk.rstrip())), f"not valid JSON ({cause}).")
            end = _next_record(chunk, start)
        except RecursionError:
            damage = _Damage(start, "not valid JSON (nested too deep).")
            end = _next_record(chunk, start)

        bad_byte = _NOT_UTF8.search(chunk, start, end)
        if bad_byte:
            damage = _Damage(bad_byte.start(), "not UTF-8; save the file as UTF-8.")

        if damage:
            lines_down = chunk.count("\n", start, min(damage.offset, end - 1))
            yield Skipped(f"line {line + lines_down}", damage.why)
        else:
            yield JsonValue(line, value)


def _next_record(chunk: str, start: int) -> int:
    """Return where to go on after a damaged value. A writer that was cut off may have had a record put after it."""
    found = chunk.find(_RECORD_START, start + 1)
    return len(chunk) if found < 0 else found


def skip_on_error(where: str, facts: Iterable[Item]) -> Iterator[Item]:
    """Yield what a generator makes of one record, and then a skip if it raises InputError."""
    try:
        yield from facts
    except InputError as error:
        yield Skipped(where, str(error))


def as_object(value: object) -> JsonObject:
    """Return a value that is a JSON object. Raises InputError for any other."""
    if not isinstance(value, dict):
        raise InputError("not a JSON object.")
    return value


def as_list(value: object) -> list[object]:
    """Return a value as a list, of which a single item may stand bare."""
    if isinstance(value, list):
        return value
    if value in (None, ""):
        return []
    return [value]


def text(record: JsonObject, *keys: str, required: bool = False) -> str:
    """Return the text under the first of `keys` that has any. Raises InputError for another kind of value."""
    for key in keys:
        value = record.get(key) or ""
        if not isinstance(value, str):
            raise InputError(f'"{key}" is not text.')
        if value.strip():
            return value.strip()
    if required:
        raise InputError(f'"{keys[0]}" is missing or empty.')
    return ""


def time_in(record: JsonObject, *keys: str) -> str:
    """Return the time under the first of `keys` that has one. Seconds or milliseconds since 1970 become ISO 8601."""
    typed = text(record, *keys)
    if re.fullmatch(r"\d{9,10}(\.\d+)?", typed):
        return from_epoch(float(typed))
    if re.fullmatch(r"\d{12,13}", typed):
        return from_epoch(int(typed) / 1000)
    return typed
