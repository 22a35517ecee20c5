"""What the importers share: reading JSON that may be damaged, and giving each statement a subject."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from dshmem_core.plugin import Imported, InputError, Skipped, fold, mask

# A line that is not indented, with the rest of the pretty-printed value that it may open.
_CHUNK = re.compile(r"[^\n]*(?:\n[ \t\]}][^\n]*|\n(?=\n))*\n?")
_GAP = re.compile(r"[\s,\ufeff]*")
_NOT_UTF8 = re.compile("[\0\udc80-\udcff]")
_decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)  # numbers stay as typed: 1.10


def json_values(path: Path) -> Iterator[tuple[int, Any] | Skipped]:
    """The values in a JSON or JSON Lines file, each with its line. Damage costs only the value that it is in."""
    if not path.is_file():
        raise InputError(f"{path} is a folder; give the file to import.")
    text = path.read_text("utf-8-sig", "surrogateescape")
    with suppress(ValueError, RecursionError):
        if not _NOT_UTF8.search(text):
            yield 1, _decoder.decode(text)
            return
    line = 1
    for chunk in _CHUNK.findall(text):
        yield from _values(chunk, line)
        line += chunk.count("\n")


def _values(chunk: str, line: int) -> Iterator[tuple[int, Any] | Skipped]:
    done = end = 0
    while (start := _GAP.match(chunk, end).end()) < len(chunk):  # type: ignore[union-attr]
        line, done = line + chunk.count("\n", done, start), start
        try:
            value, end = _decoder.raw_decode(chunk, start)
            place, why = start, ""
        except (json.JSONDecodeError, RecursionError) as error:
            place = min(getattr(error, "pos", start), len(chunk.rstrip()))
            why = f"not valid JSON ({getattr(error, 'msg', 'nested too deep').removesuffix(' starting at')})."
            # A writer that was cut off may have had another record written straight after it.
            end = found if (found := chunk.find('{"type"', start + 1)) > 0 else len(chunk)
        if bad := _NOT_UTF8.search(chunk, start, end):
            place, why = bad.start(), "not UTF-8; save the file as UTF-8."
        yield Skipped(f"line {line + chunk.count(chr(10), start, min(place, end - 1))}", why) if why else (line, value)


def each(where: str, read: Callable[[], Iterable[Imported | Skipped]]) -> Iterator[Imported | Skipped]:
    """What `read` yields, and its complaint about a record as a skip."""
    try:
        yield from read()
    except InputError as error:
        yield Skipped(where, str(error))


def text(record: Any, *keys: str, required: bool = False) -> str:
    """The text under the first of `keys` that has any. Raises InputError for another kind of value."""
    if not isinstance(record, dict):
        raise InputError("not a JSON object.")
    for key in keys:
        if not isinstance(value := record.get(key) or "", str):
            raise InputError(f'"{key}" is not text.')
        if value.strip():
            return value.strip()
    if required:
        raise InputError(f'"{keys[0]}" is missing or empty.')
    return ""


def items(value: Any) -> list[Any]:
    """A list, of which a single item may stand bare."""
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


class Subjects:
    """Subjects such as `#482930 billing`: a name, made one statement's own by a number that every import agrees on.

    The number comes first so that masking still sees a name such as "password" beside the value, and has no letters
    for a short query to match.
    """

    def __init__(self, digits: int = 6) -> None:
        self._digits = digits
        self._owners: dict[str, str] = {}

    def __call__(self, name: str, key: str) -> str:
        owner = f"{name}: {key}"
        seed = mask(owner).encode(errors="replace")  # or the number would help to guess a secret
        while True:
            seed = sha256(seed).digest()
            subject = f"#{int.from_bytes(seed) % 10**self._digits:0{self._digits}} {name}"
            if self._owners.setdefault(fold(subject), owner) == owner:
                return subject
