"""The lasting record of the sessions that this machine has seen: where they worked and wrote, and which are private.

It is in the memory directory, since it cannot be made again, and is never synced. A hook consults it for every prompt,
so it takes no lock and a look-up reads one small file: a session's id picks one of 256 files of JSON lines, to which
writers append. A file that is full loses its older half.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import cache
from pathlib import Path

import msgspec
from xxhash import xxh3_128_hexdigest

from dshmem_core.base.files import make_private_folders, open_to_append, replace_file
from dshmem_core.base.log import log_failure
from dshmem_core.store.layout import SEEN_FOLDER

MAX_FILE_BYTES = 64_000  # about 350 lines, so that the latest 40,000 sessions or more are known
_PRIVATE_SUFFIX = ".private"
_PROMPTED_SUFFIX = ".prompted"
_PROMPTED_SECONDS = 86_400  # after which a prompt says nothing of who is calling
_WRITTEN = "written"
MAX_WRITTEN_BYTES = 1_000_000  # about 12,000 writes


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


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""


class SeenSessions:
    """The record in one memory directory. A session is named by its host's id for it, without `host:`."""

    def __init__(self, memory_dir: Path) -> None:
        self._folder = memory_dir / SEEN_FOLDER
        self._prefix = f"{self._folder}{os.sep}"  # for look-ups, which take less time than making a Path does
        self._read: Callable[[str], bytes] = _read

    def for_many(self) -> "SeenSessions":
        """Return the record for one job that looks up many sessions. It reads each file once."""
        record = copy(self)
        record._read = cache(_read)
        return record

    def places(self, session_id: str) -> list[Place]:
        """Return where the sessions with this id worked, oldest first. A damaged line is passed over."""
        key = _key(session_id)
        data = self._read(self._file(key))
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
        try:
            self._add_line(Path(self._file(key)), f"{key} ".encode() + msgspec.json.encode(place), MAX_FILE_BYTES)
        except (OSError, UnicodeEncodeError) as error:
            log_failure("Recording a session's project", error)

    def is_private(self, session_id: str) -> bool:
        return os.access(self._private_marker(session_id), os.F_OK)

    def mark_private(self, session_id: str) -> None:
        """Record for good that a session is private. Raises OSError."""
        self._append(Path(self._private_marker(session_id)), b"")

    def private_test(self) -> Callable[[str], bool]:
        """Return `is_private` as of now, which looks at no further file."""
        try:
            markers = {name for name in os.listdir(self._folder) if name.endswith(_PRIVATE_SUFFIX)}
        except OSError:
            markers = set()
        return lambda session_id: bool(markers) and _key(session_id) + _PRIVATE_SUFFIX in markers

    def last_prompted(self, host: str, project: str) -> str:
        """Return the id of the host's session in which the person typed last in this project; "" if none is known."""
        path = self._prompted_file(host, project)
        with suppress(OSError):
            if time.time() - path.stat().st_mtime < _PROMPTED_SECONDS:
                return path.read_bytes().decode(errors="replace")
        return ""

    def set_prompted(self, host: str, project: str, session_id: str) -> None:
        """Record that the person has just typed in this session. A failure is only logged."""
        path = self._prompted_file(host, project)
        try:
            if self.last_prompted(host, project) == session_id:
                path.touch()
            else:
                path.unlink(missing_ok=True)
                self._append(path, session_id.encode(errors="replace"))
        except OSError as error:
            log_failure("Recording a prompt's session", error)

    def written(self) -> Iterator[tuple[str, str]]:
        """Yield a session's id and a record's id for each of the latest writes that a tool made in a session."""
        with suppress(OSError):
            for line in (self._folder / _WRITTEN).read_bytes().splitlines():
                with suppress(msgspec.DecodeError, UnicodeDecodeError):
                    yield msgspec.json.decode(line, type=tuple[str, str])

    def add_written(self, session_id: str, record_id: str) -> None:
        """Record that a tool wrote a record in a session. A failure is only logged."""
        try:
            line = msgspec.json.encode((session_id, record_id))
            self._add_line(self._folder / _WRITTEN, line, MAX_WRITTEN_BYTES)
        except (OSError, UnicodeEncodeError) as error:
            log_failure("Recording a session's write", error)

    def _add_line(self, path: Path, line: bytes, max_bytes: int) -> None:
        # The newline comes first, so that a line which a crash cut off does not spoil the next.
        if self._append(path, b"\n" + line) > max_bytes:
            newer_half = path.read_bytes()[-max_bytes // 2 :]
            replace_file(path, newer_half)

    def _prompted_file(self, host: str, project: str) -> Path:
        return self._folder / (_key(f"{host} {project}") + _PROMPTED_SUFFIX)

    def _file(self, key: str) -> str:
        return self._prefix + key[:2]

    def _private_marker(self, session_id: str) -> str:
        """The empty file that marks a session as private. Unlike a line, it is never dropped to make room."""
        return self._prefix + _key(session_id) + _PRIVATE_SUFFIX

    def _append(self, path: Path, data: bytes) -> int:
        """Add to a file in one write, which keeps writers' lines apart, and return the file's size."""
        if not self._folder.is_dir():
            make_private_folders(self._folder.parent, self._folder)
            replace_file(self._folder / ".gitignore", b"*\n")  # for people who commit the memory directory themselves
        with open_to_append(path) as file:
            file.write(data)
            return file.tell()
