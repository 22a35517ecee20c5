"""Noting where the reading of a large log ended, so that only what is appended has to be read next time."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

MIN_LOG_BYTES = 32_000  # a smaller log is read again as quickly
_SAMPLE_BYTES = 16_384
_MAX_CLOSED_CALLS = 1_000  # whose offsets are still held


class Bookmark(NamedTuple):
    """The end of the last whole line that was read, and what the reader knew there."""

    offset: int

    lines: int
    """How many lines come before it."""

    checksum: str
    """Of the file's inode, its start, and the bytes before `offset`."""

    warning: str
    state: Any


def write_bookmark(path: Path, offset: int, lines: int, warning: str, state: object) -> str:
    """Return a bookmark as text; "" for a log that is small."""
    if offset < MIN_LOG_BYTES:
        return ""
    return json.dumps(Bookmark(offset, lines, _checksum(path, offset), warning, state))


def read_bookmark(path: Path, text: str) -> Bookmark | None:
    """Return the bookmark in a text; None if the log has been rewritten since."""
    bookmark = Bookmark(*json.loads(text))
    return bookmark if bookmark.checksum == _checksum(path, bookmark.offset) else None


def note_open_calls(offsets: dict[str, int], open_calls: dict[str, Any], offset: int) -> None:
    """Note the latest record's offset for the calls that it opened. A bookmark has that in place of their text."""
    for call_id in reversed(open_calls):
        if call_id in offsets:
            break
        offsets[call_id] = offset
    if len(offsets) > len(open_calls) + _MAX_CLOSED_CALLS:
        for call_id in offsets.keys() - open_calls.keys():
            del offsets[call_id]


def _checksum(path: Path, offset: int) -> str:
    with path.open("rb") as file:
        sample = b"%d " % os.fstat(file.fileno()).st_ino + file.read(min(offset, _SAMPLE_BYTES))
        start = file.seek(max(0, offset - _SAMPLE_BYTES))
        return xxh3_64_hexdigest(sample + file.read(offset - start))
