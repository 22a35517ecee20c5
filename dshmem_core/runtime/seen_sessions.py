"""The lasting record of the sessions that this machine has seen: where each one worked, and which are private.

It is in the memory directory, since it cannot be made again, and is never synced. A hook consults it for every prompt,
so it takes no lock and a look-up reads one small file: a session's id picks one of 256 files of JSON lines, to which
writers append. A file that is full loses its older half.
"""

import os
from pathlib import Path

import msgspec
from xxhash import xxh3_128_hexdigest

from dshmem_core.base.files import PRIVATE_FILE, PRIVATE_FOLDER, replace_file
from dshmem_core.base.log import log_failure
from dshmem_core.store.layout import SEEN_FOLDER

MAX_FILE_BYTES = 64_000  # about 350 lines, so that the latest 40,000 sessions or more are known
_PRIVATE_SUFFIX = ".private"


class Place(msgspec.Struct, frozen=True, array_like=True):
    """A folder that a session worked in, and the project that was there at the time."""

    host: str
    """The name of the session's host; empty for a program that gave none."""
    folder: str
    project: str
    """The project's name; empty for none."""


_decode_place = msgspec.json.Decoder(Place).decode


def _key(session_id: str) -> str:
    return xxh3_128_hexdigest(session_id.encode(errors="surrogatepass"))


class SeenSessions:
    """The record in one memory directory. A session is named by its host's id for it, without `host:`."""

    def __init__(self, memory_dir: Path) -> None:
        self._folder = memory_dir / SEEN_FOLDER

    def places(self, session_id: str) -> list[Place]:
        """Return where the sessions with this id worked, oldest first. A damaged line is passed over."""
        key = _key(session_id)
        try:
            data = self._file(key).read_bytes()
        except OSError:
            return []
        places = []
        for after_key in data.split(f"\n{key} ".encode())[1:]:
            line, _, _ = after_key.partition(b"\n")
            try:
                places.append(_decode_place(line))
            except (msgspec.DecodeError, UnicodeDecodeError):
                continue
        return places

    def add_place(self, session_id: str, place: Place) -> None:
        """Record a place. If that cannot be done, as in a read-only memory, the failure is only logged."""
        key = _key(session_id)
        path = self._file(key)
        try:
            # The newline comes first, so that a line which a crash cut off does not spoil the next.
            size = self._append(path, f"\n{key} ".encode() + msgspec.json.encode(place))
            if size > MAX_FILE_BYTES:
                newer_half = path.read_bytes()[-MAX_FILE_BYTES // 2 :]
                replace_file(path, newer_half)
        except (OSError, UnicodeEncodeError) as error:
            log_failure("Recording a session's project", error)

    def is_private(self, session_id: str) -> bool:
        return os.path.exists(self._private_marker(session_id))

    def mark_private(self, session_id: str) -> None:
        """Record for good that a session is private. Raises OSError."""
        self._append(self._private_marker(session_id), b"")

    def _file(self, key: str) -> Path:
        return self._folder / key[:2]

    def _private_marker(self, session_id: str) -> Path:
        """An empty file of its own, so that it is never dropped to make room."""
        return self._folder / (_key(session_id) + _PRIVATE_SUFFIX)

    def _append(self, path: Path, data: bytes) -> int:
        """Add to a file in one write, which keeps writers' lines apart, and return the file's size."""
        if not self._folder.is_dir():
            for level in (self._folder.parent, self._folder):  # one by one, since mkdir gives parents the default mode
                level.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            replace_file(self._folder / ".gitignore", b"*\n")  # for people who commit the memory directory themselves
        with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, PRIVATE_FILE)) as file:
            file.write(data)
            return file.tell()
