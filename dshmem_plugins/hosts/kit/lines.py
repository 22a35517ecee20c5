"""Taking a log's lines from a file, plain or compressed with zstd, in memory that no file or line can make large."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from dshmem_core.plugin import MAX_FILE, DamagedError

# Whatever is fed in past a frame's end gets copied, and a log may have a frame for every line.
FEED_BYTES = 8192
MAX_LINE_BYTES = 4 * 2**20  # a longer line loses the middle of its long texts
_CHUNK_BYTES = 2**18
_END_BYTES = 50_000  # that are kept at each end of such a text
_MAX_PACKING_RATIO = 1_000  # no log that is larger than MAX_FILE packs so well
_PACKED_SUFFIXES = (".zst", ".zstd")
_GAP = " […] ".encode()
_PRIVATE_TAG = b"#nomem"


def is_packed(path: Path) -> bool:
    return path.suffix in _PACKED_SUFFIXES


def open_log(path: Path, start: int = 0) -> BinaryIO:
    """Return a log's content from a place in its file. Reading raises DamagedError if it cannot be unpacked."""
    file = path.open("rb", buffering=_CHUNK_BYTES)
    if start:
        file.seek(start)
    return io.BufferedReader(_Unpacker(file)) if is_packed(path) else file


def end_of_frames(file: BinaryIO) -> int | None:
    """Return where in its file a packed log that has been read ended; None if that was in the middle of a frame."""
    unpacker: _Unpacker = file.raw  # type: ignore[attr-defined]
    return unpacker.end


def next_line(file: BinaryIO) -> bytes:
    """Return the next line with its line end, if it has one; b"" at the end of the file."""
    line = file.readline(MAX_LINE_BYTES)
    if len(line) < MAX_LINE_BYTES or line.endswith(b"\n"):
        return line
    return _shortened(_rest_of_line(line, file))


def _rest_of_line(chunk: bytes, file: BinaryIO) -> Iterator[bytes]:
    """Yield a line in chunks in which every quotation mark starts or ends a JSON string."""
    open_escape = b""
    while chunk:
        plain = (open_escape + chunk).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
        open_escape = b"\\" if plain.endswith(b"\\") else b""
        yield plain.removesuffix(open_escape)
        chunk = b"" if chunk.endswith(b"\n") else file.readline(_CHUNK_BYTES)


def _shortened(chunks: Iterator[bytes]) -> bytes:
    """Return a line of JSON with only the two ends of each long string. If that is still too long, it is cut off."""
    line = bytearray()
    text: _LongText | None = None
    chunk = b""
    for chunk in chunks:
        if len(line) > 2 * MAX_LINE_BYTES:
            continue
        for position, part in enumerate(chunk.split(b'"')):
            if position and text:
                line += text.ends() + b'"'
                text = None
            elif position:
                line += b'"'
                text = _LongText()
            if text:
                text.add(part)
            else:
                line += part
    if chunk.endswith(b"\n") and not line.endswith(b"\n"):
        line += b"\n"
    return bytes(line)


class _LongText:
    """The content of a JSON string. It is cut between words, so that no character, escape or key is split."""

    def __init__(self) -> None:
        self._start: bytes | None = None
        self._rest = b""
        self._has_tag = False

    def add(self, part: bytes) -> None:
        self._rest += part
        if len(self._rest) > 2 * _END_BYTES:
            if self._start is None:
                start = self._rest[:_END_BYTES]
                self._start = start[: max(start.rfind(b" "), start.rfind(b"\\n"), 0)]
            self._has_tag = self._has_tag or (b"#" in self._rest and _PRIVATE_TAG in self._rest.lower())
            self._rest = self._rest[-_END_BYTES:]

    def ends(self) -> bytes:
        if self._start is None:
            return self._rest
        breaks = [found for found in (self._rest.find(b" "), self._rest.find(b"\\n")) if found >= 0]
        end = self._rest[min(breaks) :] if breaks else b""
        if self._has_tag:  # it makes a session private wherever it stands
            return self._start + _GAP + _PRIVATE_TAG + _GAP + end
        return self._start + _GAP + end


def _zstd() -> Any:
    """Return the module, which is imported on first use."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


class _Unpacker(io.RawIOBase):
    """The content of a series of zstd frames, of which the last may be unfinished."""

    def __init__(self, packed: BinaryIO) -> None:
        self._packed = packed
        self._zstd = _zstd()
        self._frame = self._zstd.ZstdDecompressor()
        self._unpacked_bytes = 0
        self._lines = 0
        self._is_in_frame = False
        self.end: int | None = None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._unpacked_bytes

    def close(self) -> None:
        self._packed.close()
        super().close()

    def readinto(self, buffer: Any) -> int:
        plain = b""
        while not plain:
            feed = b""
            if self._frame.eof:
                feed = self._frame.unused_data
                self._frame = self._zstd.ZstdDecompressor()
                self._is_in_frame = False
            if not feed and self._frame.needs_input:
                feed = self._packed.read(FEED_BYTES)
                if not feed:
                    self.end = None if self._is_in_frame else self._packed.tell()
                    return 0
            self._is_in_frame = True
            try:
                plain = self._frame.decompress(feed, max_length=len(buffer))
            except self._zstd.ZstdError as error:
                raise DamagedError(f"it cannot be unpacked ({error})", self._lines + 1) from error
        self._lines += plain.count(b"\n")
        self._unpacked_bytes += len(plain)
        if self._unpacked_bytes > MAX_FILE and self._unpacked_bytes > _MAX_PACKING_RATIO * self._packed.tell():
            raise DamagedError(f"a small file unpacks to more than the limit of {MAX_FILE // 2**20} MB")
        buffer[: len(plain)] = plain
        return len(plain)
