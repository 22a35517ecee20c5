"""Reading a file within the size limit, telling whether it has changed, and replacing it atomically.

To replace a file, its new content is first *staged*: written to a hidden file beside it and synced to the disk.
A rename then puts that in its place, so a reader finds either the old content or the new, even after a crash.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

from dshmem_core.base.errors import DamagedError

T = TypeVar("T")

MAX_FILE = 256 * 2**20  # bytes; a file is read into memory whole
TOO_LARGE = f"larger than the limit of {MAX_FILE // 2**20} MB"
STAGED = ".dshmem-tmp"  # the suffix of every staged file
PRIVATE_FILE = 0o600  # the permissions of a file that we create
PRIVATE_FOLDER = 0o700  # and of a folder

_WRITE_PERMISSIONS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_MAX_STAGINGS = 20  # how often `replace_file` starts again because its staged file was cleared away
_MAX_PATHS_KEPT = 1_000
_CHUNK_BYTES = 2**16
_CHANGE_PATIENCE = 3.0  # seconds for which Windows may refuse to rename or remove a file
_OPEN_PATIENCE = 0.2  # and to open one
_PAUSE_SECONDS = 0.005  # between two tries

_SECOND_NS = 10**9
_COARSE_TICK_NS = 2_100_000_000  # a disk that keeps whole seconds may be FAT, which keeps only even ones
_FINE_TICK_NS = 30_000_000  # the others take the time from a clock that ticks every 1 to 16 ms

# From statx(2), whose structure is the same on every architecture. Python has no call for it.
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_MASK = slice(0, 4)
_BTIME = slice(80, 92)  # seconds, then nanoseconds

_DEVICES = ("con", "prn", "aux", "nul")
_NUMBERED_DEVICES = ("com", "lpt")


class Signature(NamedTuple):
    """What the file system says of a file. An edit changes it, so it stands in for reading the file again."""

    size: int
    """In bytes."""
    modified_ns: int
    """When the content last changed, in nanoseconds since 1970. A program can set this back."""
    changed_ns: int
    """When the content, name or permissions last changed. On Windows, when the file was created."""
    inode: int
    """Differs when another file has been moved into this one's place."""


_UNREACHABLE = Signature(size=0, modified_ns=0, changed_ns=0, inode=0)
_without_links: dict[str, Signature] = {}  # by path


def is_reserved_name(stem: str) -> bool:
    """Whether Windows keeps this file name for a device, as it does "con" and "LPT1", whatever suffix follows."""
    name = stem.lower()
    if name[:-1] in _NUMBERED_DEVICES:
        return name[-1].isdigit()
    return name in _DEVICES


def signature(path: str | Path) -> Signature | None:
    """A file's signature, or None if it is not there.

    A file that cannot be reached, such as the target of a broken link, must not pass for absent. Its fields are all 0.
    """
    try:
        status = os.lstat(path)
    except PermissionError:
        return _UNREACHABLE
    except OSError:
        return None
    if stat.S_ISLNK(status.st_mode):
        try:
            status = os.stat(path)
        except OSError:
            return _UNREACHABLE
    # Every call makes one for each file, and this takes half the time of `Signature(...)`.
    return tuple.__new__(Signature, (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def real_path(path: str) -> str:
    """As `os.path.realpath`. A path that had no link in it costs one system call, until what it names changes."""
    found = signature(path)
    if found and _without_links.get(path) == found:
        return path
    real = os.path.realpath(path)
    if real == path and found and is_settled(found):
        if len(_without_links) >= _MAX_PATHS_KEPT:
            _without_links.clear()
        _without_links[path] = found
    return real


def birth_marks(folder: str) -> tuple[str, ...]:
    """The folder's time of creation as one text, which tells it from a later folder at the same path.

    There is none if the folder is gone or the disk keeps no such time. An inode would not do: those are used again.
    """
    try:
        birth = _birth(folder)
    except (OSError, ImportError, AttributeError):  # the last, where the system has no such call or field
        return ()
    return (f"born {birth}",) if birth else ()


def _birth(folder: str) -> str:
    if sys.platform == "linux":
        import ctypes  # here, since only a write in a plain folder needs it

        status = ctypes.create_string_buffer(_STATX_BYTES)
        ctypes.CDLL(None).statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, status)
        is_known = int.from_bytes(status.raw[_MASK], sys.byteorder) & _STATX_BTIME
        return status.raw[_BTIME].hex() if is_known else ""
    if sys.platform == "win32":
        status = os.stat(folder)
        born_ns = getattr(status, "st_birthtime_ns", status.st_ctime_ns)  # the first is new in Python 3.12
        return f"{born_ns} {status.st_ino}"  # NTFS hands the time on to a namesake that is made within 15 s
    return str(os.stat(folder).st_birthtime)


def is_settled(found: Signature) -> bool:
    """Whether any edit from now on is sure to change a file's signature.

    File times move in ticks. Until the tick of the last edit is over, another edit could leave them as they are.
    """
    tick = _COARSE_TICK_NS if found.modified_ns % _SECOND_NS == 0 else _FINE_TICK_NS
    now = time.time_ns()
    return abs(now - found.modified_ns) > tick and abs(now - found.changed_ns) > tick


def is_terminal(stream: IO[str] | None) -> bool:
    """Whether a person is at the other end. On Windows, `isatty` says so of any device, NUL included."""
    if stream is None or stream.closed or not stream.isatty():
        return False
    if sys.platform == "win32":
        from dshmem_core.base.windows import is_console

        return is_console(stream.fileno())
    return True


def read_file(path: str, *, if_too_large: str = TOO_LARGE) -> bytes | None:
    """A file's bytes, or None if it is not there.

    Raises DamagedError if it cannot be read, with the message `if_too_large` if that is because of its size.
    """
    return _with_file(path, FileIO.readall, if_too_large)


def has_content(path: str, data: bytes) -> bool:
    """Whether `read_file` would give these bytes. A large file is compared without a second copy in memory."""

    def compare(file: FileIO) -> bool:
        offset = 0
        while chunk := file.read(_CHUNK_BYTES):
            if not data.startswith(chunk, offset):
                return False
            offset += len(chunk)
        return offset == len(data)

    return bool(_with_file(path, compare, TOO_LARGE))


def _with_file(path: str, read: Callable[[FileIO], T], if_too_large: str) -> T | None:
    try:
        with FileIO(path, opener=_open_at_once) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise DamagedError("not a file, but a pipe or a device")
            if status.st_size > MAX_FILE:
                raise DamagedError(if_too_large)
            return read(file)
    except FileNotFoundError:
        if os.path.islink(path):
            raise DamagedError("a link to a file that is not there") from None
        return None
    except OSError as error:
        raise DamagedError(f"cannot be read: {error.strerror}") from error


def _open_at_once(path: str, flags: int) -> int:
    """Open a file without blocking, as a named pipe would until it has a writer."""
    if sys.platform == "win32":
        return _once_free(lambda: os.open(path, flags), _OPEN_PATIENCE)
    return os.open(path, flags | os.O_NONBLOCK)


def _once_free(operation: Callable[[], T], patience: float) -> T:
    """Do something to a file. Windows refuses while a reader, a rename or a virus scanner has it, so there we wait."""
    if sys.platform == "win32":
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            with suppress(PermissionError):
                return operation()
            time.sleep(_PAUSE_SECONDS)
    return operation()


def unused_name(folder: Path, stem: str, suffix: str) -> str:
    """A name that no file in `folder` has yet: "notes.md" if that is free, or else "notes-2.md", and so on."""
    name = stem + suffix
    number = 1
    while os.path.lexists(folder / name):
        number += 1
        name = f"{stem}-{number}{suffix}"
    return name


def replace_file(path: Path, data: bytes, *, last_check: Callable[[], None] | None = None) -> None:
    """Replace or create a file atomically, keeping its permissions and any symlink to it.

    Threads and processes may do so at the same time: the file then holds the whole of one writer's data.
    `last_check` is called at the last moment, and may raise to leave the file as it is.
    """
    target = os.path.realpath(path)
    os.makedirs(os.path.dirname(target), PRIVATE_FOLDER, exist_ok=True)
    for _ in range(_MAX_STAGINGS - 1):
        # In the memory directory, another process may take our staged file for a dead writer's and remove it.
        with suppress(FileNotFoundError):
            _stage_and_rename(target, data, last_check)
            return
    _stage_and_rename(target, data, last_check)


def _stage_and_rename(target: str, data: bytes, last_check: Callable[[], None] | None) -> None:
    folder, name = os.path.split(target)
    # The random part keeps writers apart. The name is cut so that a long one leaves room for it.
    staged = os.path.join(folder, f".{name[:40]}.{os.urandom(8).hex()}{STAGED}")
    try:
        stage(staged, data, like=target)
        if last_check:
            last_check()
        rename(staged, target)
    except BaseException:
        remove_file(staged)
        raise


def stage(staged: str, data: bytes, *, like: str) -> None:
    """Write `data` to the file `staged` and sync it. It gets the owner and permissions of `like`, if that exists.

    Raises PermissionError if `like` is read-only, since a rename would replace it all the same.
    """
    with open(staged, "wb", opener=open_private) as file:
        with suppress(FileNotFoundError):
            old = os.stat(like)
            if not old.st_mode & _WRITE_PERMISSIONS or not os.access(like, os.W_OK):
                raise PermissionError(errno.EACCES, "the file is read-only", like)
            os.chmod(staged, stat.S_IMODE(old.st_mode))
            if hasattr(os, "fchown"):  # Windows has none
                with suppress(PermissionError):  # only root may give a file away
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
        file.write(data)
        file.flush()
        sync_file(file.fileno())


def make_private_folders(*folders: Path) -> None:
    """Create these folders in turn, for their owner alone. Name each level, since `mkdir` leaves parents open."""
    for folder in folders:
        folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open`, with which a new file is for its owner alone."""
    return os.open(path, flags, PRIVATE_FILE)


def open_to_append(path: str | Path) -> FileIO:
    """Open or create a private file. Each write lands whole at its end, whoever else is writing. It can be read too."""
    file = _once_free(lambda: FileIO(path, "a+", opener=open_private), _OPEN_PATIENCE)
    if sys.platform == "win32":  # where a seek and a write are two steps, so writers have to take turns
        from dshmem_core.base.windows import lock_until_closed

        lock_until_closed(file.fileno())
    return file


def rename(source: str, target: str) -> None:
    """Move a file over `target`, in the same folder, so that the move outlasts a power cut."""
    _once_free(lambda: os.replace(source, target), _CHANGE_PATIENCE)
    sync_folder(os.path.dirname(target))


def sync_file(descriptor: int) -> None:
    """Wait until what was written to an open file is on the disk."""
    os.fsync(descriptor)
    if sys.platform == "darwin":  # where that only hands it to the drive, which may keep it in its cache
        import fcntl

        with suppress(OSError):  # not every file system can do more
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def sync_folder(path: str) -> None:
    """Wait until a folder's list of files is on the disk. Windows has no way to ask for that."""
    if os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_file(descriptor)
    finally:
        os.close(descriptor)


def remove_file(path: str) -> None:
    """Remove a file, if it is there."""
    with suppress(FileNotFoundError):
        _once_free(lambda: os.unlink(path), _CHANGE_PATIENCE)
