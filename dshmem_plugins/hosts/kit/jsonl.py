"""Reading session logs that hold one JSON object a line, plain or compressed with zstd."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dshmem_core.plugin import MAX_FILE, DamagedError, decode, log_failure

Record = dict[str, Any]
"""One line of a log. Its shape is the agent's own, and may change with any release."""

# Whatever is fed in past a frame's end gets copied, and a log may have a frame for every line.
FEED_BYTES = 8192
_PACKED_SUFFIXES = (".zst", ".zstd")


def inner(record: Record, key: str) -> Record:
    """Return the object under a key. Logs are no stable interface, so anything else there counts as an empty one."""
    value = record.get(key)
    return value if isinstance(value, dict) else {}


class Records:
    """The objects of a log, each with its line number.

    A last line with no line end may still be being written, and is left for later. Any other bad line raises
    DamagedError, unless `lenient`. After the loop, `warning` names the first line that was left out.
    """

    def __init__(self, path: Path, *, lenient: bool = False) -> None:
        self._path = path
        self._lenient = lenient
        self.warning = ""

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        data = self._path.read_bytes()
        if self._path.suffix in _PACKED_SUFFIXES:
            data = _unpack(data)
        lines = data.split(b"\n")
        for number, line in enumerate(lines, 1):
            try:
                record = _parse(line)
            except DamagedError as error:
                self._leave_out(number, error, is_last=number == len(lines))
                continue
            if record is not None:
                yield number, record

    def _leave_out(self, number: int, error: DamagedError, *, is_last: bool) -> None:
        follows_good_lines = is_last and number > 1  # a file of one bad line is more likely no log at all
        if not self._lenient and not follows_good_lines:
            raise DamagedError(str(error), number) from error
        if not self.warning:
            why = "half-written" if is_last else str(error)
            self.warning = f"line {number} is {why}, and was left out"


def first_text(path: Path, pick: Callable[[Record], object]) -> str:
    """Return the first text that `pick` finds in a record, reading no further. If the log is unreadable, return ""."""
    opener = _zstd().open if path.suffix in _PACKED_SUFFIXES else open
    try:
        with opener(path, "rb") as file:
            while line := file.readline(MAX_FILE):
                with suppress(DamagedError):
                    found = pick(_parse(line) or {})
                    if found and isinstance(found, str):
                        return found
    except Exception as error:  # of the file or of zstd; reading the whole log will report it
        log_failure(f"Looking at the start of {path}", error)
    return ""


def _parse(line: bytes) -> Record | None:
    """Return a line's object, or None for a blank line. Raises DamagedError."""
    text = decode(line).strip()
    if not text:
        return None
    try:
        record = json.loads(text)
    except json.JSONDecodeError as error:
        raise DamagedError(f"not valid JSON ({error.msg})") from error
    except RecursionError as error:
        raise DamagedError("not valid JSON (too deep)") from error
    except ValueError as error:
        raise DamagedError("not valid JSON (a number is too long)") from error
    if not isinstance(record, dict):
        raise DamagedError("not a JSON object")
    return record


def _zstd() -> Any:
    """Return the module, which is imported on first use."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _unpack(packed: bytes) -> bytes:
    """Return the content of a series of zstd frames, of which the last may be unfinished."""
    zstd = _zstd()
    limit = MAX_FILE
    source = io.BytesIO(packed)
    plain = bytearray()
    frame = zstd.ZstdDecompressor()
    while feed := source.read(FEED_BYTES):
        try:
            plain += frame.decompress(feed, max_length=limit + 1 - len(plain))
        except zstd.ZstdError as error:
            raise DamagedError(f"it cannot be unpacked ({error})", plain.count(b"\n") + 1) from error
        if len(plain) > limit:
            raise DamagedError(f"it unpacks to more than the limit of {MAX_FILE // 2**20} MB")
        if frame.eof:
            source.seek(-len(frame.unused_data), io.SEEK_CUR)
            frame = zstd.ZstdDecompressor()
    return bytes(plain)
