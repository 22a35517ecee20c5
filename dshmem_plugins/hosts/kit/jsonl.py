"""Reading session logs that hold one JSON object a line."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dshmem_core.plugin import DamagedError, decode

_MOST_BYTES = 256 * 2**20


def read_log(path: Path) -> bytes:
    """A log's bytes. A compressed one may be many zstd frames, of which the last may be unfinished."""
    data = path.read_bytes()
    if path.suffix not in (".zst", ".zstd"):
        return data
    import zstandard

    plain = bytearray()
    try:
        with zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True) as reader:
            while chunk := reader.read(2**20):
                plain += chunk
                if len(plain) > _MOST_BYTES:
                    raise DamagedError("it unpacks to more than the limit of 256 MB")
    except zstandard.ZstdError as error:
        raise DamagedError(f"it cannot be unpacked ({error})", plain.count(b"\n") + 1) from error
    return bytes(plain)


class Records:
    """The objects of a log with their line numbers. After the loop, `warning` says which lines were left out.

    A last line with no line end may still be being written, and is left for later. Any other bad line raises
    DamagedError, unless `lenient`.
    """

    def __init__(self, path: Path, *, lenient: bool = False) -> None:
        self._path, self._lenient = path, lenient
        self.warning = ""

    def __iter__(self) -> Iterator[tuple[int, dict[str, Any]]]:
        lines = read_log(self._path).split(b"\n")
        for number, line in enumerate(lines, 1):
            try:
                if not (text := decode(line).strip()):
                    continue
                record = json.loads(text)
                if not isinstance(record, dict):
                    raise DamagedError("not a JSON object")
            except (ValueError, RecursionError, DamagedError) as error:
                why = (
                    str(error)
                    if isinstance(error, DamagedError)
                    else f"not valid JSON ({getattr(error, 'msg', 'too deep')})"
                )
                if not self._lenient and (number < len(lines) or number == 1):
                    raise DamagedError(why, number) from error
                self.warning = (
                    self.warning
                    or f"line {number} is {'half-written' if number == len(lines) else why}, and was left out"
                )
            else:
                yield number, record


def text_of(content: Any) -> str:
    """The text of a message's content, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    return "\n".join(
        block["text"]
        for block in blocks
        if str(block.get("type")).lower().endswith("text") and isinstance(block.get("text"), str)
    )
