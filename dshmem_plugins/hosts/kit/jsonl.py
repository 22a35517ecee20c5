"""Reading session logs that hold one JSON object a line, plain or compressed with zstd."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from dshmem_core.plugin import DamagedError, decode, log_failure

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.bookmarks import Bookmark

Record = dict[str, Any]
"""One line of a log. Its shape is the agent's own, and may change with any release."""

_decode_quickly = msgspec.json.Decoder(Record).decode


def inner(record: Record, key: str) -> Record:
    """Return the object under a key. Logs are no stable interface, so anything else there counts as an empty one."""
    value = record.get(key)
    return value if isinstance(value, dict) else {}


class Records:
    """The objects of a log, each with its line number. They are read one at a time, so a log may be of any size.

    A last line with no line end may still be being written, and is left for later. Any other bad line raises
    DamagedError, unless `lenient`. After the loop, `warning` names the first line that was left out.

    With `after`, the loop starts where an earlier one ended.
    """

    def __init__(self, path: Path, *, lenient: bool = False, after: "Bookmark | None" = None) -> None:
        self._path = path
        self._lenient = lenient
        self.warning = after.warning if after else ""
        self.offset = 0
        """Where in the file the latest record starts, unless that is compressed."""
        self._end = after.offset if after else 0  # of the last whole line
        self._lines = after.lines if after else 0
        self._lasting_warning = self.warning
        self._ends_between_records = False
        self._start = (self._end, self._lines)

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        # Imported here, since every hook imports this module.
        from dshmem_plugins.hosts.kit.lines import end_of_frames, is_packed, next_line, open_log

        start, number = self._start
        self._end = start
        with open_log(self._path, start) as file:
            self._ends_between_records = True
            while line := next_line(file):
                number += 1
                is_whole = line.endswith(b"\n")
                self.offset = self._end
                try:
                    record = _parse(line)
                except DamagedError as error:
                    self._leave_out(number, error, is_last=not is_whole)
                    record = None
                if line == b"\n":
                    number += _skip_empty_lines(file)
                if is_whole:
                    self._end = file.tell()
                    self._lines = number
                    self._lasting_warning = self.warning
                if record is not None:
                    self._ends_between_records = is_whole
                    yield number, record
                if not is_whole:
                    break  # what is appended meanwhile is the rest of this line
            if is_packed(self._path):  # reading can go on only from a line's end that is a frame's too
                end = None if line else end_of_frames(file)
                self._ends_between_records = end is not None
                self._end = end or 0

    def bookmark(self, state: object) -> str:
        """After the loop, return a `Session.bookmark` with the reader's `state` as JSON; or else ""."""
        from dshmem_plugins.hosts.kit.bookmarks import write_bookmark

        if not self._ends_between_records:
            return ""
        return write_bookmark(self._path, self._end, self._lines, self._lasting_warning, state)

    def at(self, offset: int) -> Record:
        """Return the record that had this `offset`, such as a call whose result has only now been written."""
        from dshmem_plugins.hosts.kit.lines import next_line, open_log

        with open_log(self._path, offset) as file:
            return _parse(next_line(file)) or {}

    def _leave_out(self, number: int, error: DamagedError, *, is_last: bool) -> None:
        follows_good_lines = is_last and number > 1  # a file of one bad line is more likely no log at all
        if not self._lenient and not follows_good_lines:
            raise DamagedError(str(error), number) from error
        if not self.warning:
            why = "half-written" if is_last else str(error)
            self.warning = f"line {number} is {why}, and was left out"


def first_text(path: Path, pick: Callable[[Record], object]) -> str:
    """Return the first text that `pick` finds in a record, reading no further. If the log is unreadable, return ""."""
    from dshmem_plugins.hosts.kit.lines import next_line, open_log

    try:
        with open_log(path) as file:
            while line := next_line(file):
                with suppress(DamagedError):
                    found = pick(_parse(line) or {})
                    if found and isinstance(found, str):
                        return found
    except Exception as error:  # of the file or of zstd; reading the whole log will report it
        log_failure(f"Looking at the start of {path}", error)
    return ""


def _skip_empty_lines(file: BinaryIO) -> int:
    """Pass over a run of line ends at once, and return how many there were."""
    ahead: bytes = file.peek()  # type: ignore[attr-defined]
    return len(file.read(len(ahead) - len(ahead.lstrip(b"\n"))))


def _parse(line: bytes) -> Record | None:
    """Return a line's object, or None for a blank line. Raises DamagedError."""
    try:
        return _decode_quickly(line)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return _parse_leniently(line)


def _parse_leniently(line: bytes) -> Record | None:
    """The same, slowly. It also takes a byte order mark, NaN and the lone surrogates that JavaScript leaves."""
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
