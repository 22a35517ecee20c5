"""Telling whether a file has changed, and replacing one atomically."""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MAX_FILE = 256 * 2**20  # bytes; a file is read into memory whole
TOO_LARGE = f"larger than the limit of {MAX_FILE // 2**20} MB"
STAGED = ".dshmem-tmp"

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


def is_reserved_name(stem: str) -> bool:
    """Whether Windows keeps this file name for a device, as it does "con" and "LPT1", whatever suffix follows."""
    name = stem.lower()
    if name[:-1] in _NUMBERED_DEVICES:
        return name[-1].isdigit()
    return name in _DEVICES


def signature(path: str | Path) -> Signature | None:
    """A file's size, times and inode; None if it is not there. One that cannot be reached must not pass for absent."""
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
    return Signature(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def is_settled(found: Signature) -> bool:
    """Whether an edit from now on must change the signature. File times move in ticks, of 2 s on some disks."""
    tick = 2_100_000_000 if found[1] % 10**9 == 0 else 30_000_000
    now = time.time_ns()
    return abs(now - found[1]) > tick and abs(now - found[2]) > tick


def staged_path(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}{STAGED}")


def stage(path: str, data: bytes) -> None:
    """Write what is to become `path` beside it, with its owner and permissions. The lock makes the name ours."""
    with open(staged_path(path), "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        with suppress(FileNotFoundError):
            old = os.stat(path)
            if not old.st_mode & 0o222 or not os.access(path, os.W_OK):
                raise PermissionError(13, "the file is read-only", path)
            os.chmod(file.name, stat.S_IMODE(old.st_mode))
            if hasattr(os, "fchown"):
                with suppress(PermissionError):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def rename(source: str, target: str) -> None:
    for pause in (0.01, 0.05, 0.2, 0.5, 1) if os.name == "nt" else ():
        try:
            return os.replace(source, target)
        except PermissionError:  # Windows refuses while a reader or a virus scanner has the file open
            time.sleep(pause)
    os.replace(source, target)
    return sync_folder(os.path.dirname(target))


def sync_folder(path: str) -> None:
    if os.name != "nt":
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def remove_file(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def replace_file(path: Path, data: bytes) -> None:
    """Replace or create a file atomically, keeping its permissions and any symlink to it."""
    real = os.path.realpath(path)
    os.makedirs(os.path.dirname(real), 0o700, exist_ok=True)
    try:
        stage(real, data)
        rename(staged_path(real), real)
    except BaseException:
        remove_file(staged_path(real))
        raise
