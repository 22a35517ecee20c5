"""The files of one memory directory: reading them, locking them, and changing them all together or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from dshmem_core.base.dates import from_epoch
from dshmem_core.base.errors import BusyError, DamagedError, StoreError
from dshmem_core.base.files import PRIVATE_FOLDER, TOO_LARGE, Signature, read_file, signature, unused_name
from dshmem_core.base.log import log_failure
from dshmem_core.store.journal import EDITED, Contents, Journal, checksum
from dshmem_core.store.layout import FACTS, WRITE_LOCK, is_shard

if TYPE_CHECKING:
    from filelock import BaseFileLock

__all__ = ["EDITED", "Contents", "Disk", "checksum"]

_LOCK_POLL_SECONDS = 0.002  # a write holds the lock for a few milliseconds


class Disk:
    """The files under one memory directory. Each is named by its path from there, such as "facts/git.yaml"."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._prefix = str(root) + os.sep  # joining strings is much quicker than joining paths
        self._journal = Journal(root)
        self._write_locks: dict[int, BaseFileLock] = {}  # by process id

    def signature(self, name: str) -> Signature | None:
        """A file's signature, or None if it is not there."""
        return signature(self._prefix + name)

    def saved_at(self, name: str) -> str:
        """When a file was last saved, as we store times; empty if it is not there."""
        found = self.signature(name)
        return from_epoch(found.modified_ns / 1e9) if found else ""

    def names(self, folder: str) -> list[str]:
        """The sorted names of the files in a subfolder, except the hidden ones. A missing folder has none."""
        path = self._prefix + folder
        try:
            entries = os.listdir(path)
        except OSError as error:
            is_missing = isinstance(error, FileNotFoundError | NotADirectoryError)
            if is_missing and not os.path.islink(path):  # a broken link must not pass for an empty folder
                return []
            raise StoreError(f"Cannot list {path}: {error.strerror}.") from error
        return sorted(f"{folder}/{entry}" for entry in entries if not entry.startswith("."))

    def read(self, name: str) -> bytes | None:
        """A file's bytes, or None if it is not there. Raises DamagedError if it cannot be read or is too large."""
        if name == FACTS or is_shard(name):
            return read_file(self._prefix + name, if_too_large=f"{TOO_LARGE}; split it into files under facts/")
        return read_file(self._prefix + name)

    def log_lines(self, name: str) -> list[bytes]:
        """The lines of a log; none if it is missing or cannot be read."""
        try:
            data = self.read(name) or b""
        except DamagedError as error:
            log_failure(f"Reading {name}", error)
            return []
        return data.splitlines()

    def unused(self, stem: str, suffix: str) -> str:
        """A name that no file has yet: `stem` and `suffix`, with a number between them if need be."""
        return unused_name(self.root, stem, suffix)

    def create(self) -> None:
        """Make the memory directory, if it is not there."""
        if os.path.isdir(self._prefix):
            return
        try:
            self.root.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"Cannot create the memory directory {self.root}: {error.strerror}.") from error

    @contextmanager
    def locked(self, timeout: float) -> Iterator[None]:
        """Keep other processes from writing during the block. A change that a crash cut off is first recovered.

        Raises BusyError if the lock is not free within `timeout` seconds. The threads of a process share the lock.
        """
        lock = self._write_lock()
        try:
            lock.acquire(timeout, poll_interval=_LOCK_POLL_SECONDS)
        except TimeoutError as error:
            raise BusyError(f"Another process has held {lock.lock_file} for {timeout:g} s; try again.") from error
        except OSError as error:
            raise StoreError(f"Cannot write in {self.root}: {error.strerror}.") from error
        try:
            with self._write_errors():
                self._journal.recover()
            yield
        finally:
            lock.release()

    def commit(self, contents: Contents) -> None:
        """Turn each file from its old bytes into its new ones, all or none. Call it inside `locked`.

        Raises StoreError if a file cannot be written, or no longer has its old bytes.
        """
        with self._write_errors():
            self._journal.commit(contents)

    def remove_staged(self) -> None:
        """Remove the copies of files that killed writers have left. Call it inside `locked`."""
        with self._write_errors():
            self._journal.sweep()

    def pending(self) -> dict[str, str | None]:
        """For each file that a cut-off change has yet to reach, the file to read instead, or None if it is to go."""
        return self._journal.pending()

    @contextmanager
    def try_job_lock(self, name: str) -> Iterator[bool]:
        """Whether the block has the lock file `name` to itself, among all processes and threads. It never waits.

        Such a lock keeps a long job, such as organizing, from running twice at once. It holds up no write.
        """
        self.create()
        lock = self._new_lock(name)
        with self._write_errors(), suppress(TimeoutError):
            lock.acquire(timeout=0)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def _write_lock(self) -> "BaseFileLock":
        """This process's handle on the write lock. A forked child cannot use its parent's."""
        process_id = os.getpid()
        if process_id not in self._write_locks:
            self._write_locks.setdefault(process_id, self._new_lock(WRITE_LOCK))  # another thread may be first
        return self._write_locks[process_id]

    def _new_lock(self, name: str) -> "BaseFileLock":
        """A lock of the operating system, which lets go of it when its holder dies."""
        from filelock import FileLock  # here, since it is slow to import and a read needs none

        return FileLock(self._prefix + name, thread_local=False)

    @contextmanager
    def _write_errors(self) -> Iterator[None]:
        """Turn an OSError in the block into a StoreError that names the file."""
        try:
            yield
        except OSError as error:
            where = error.filename2 or error.filename or self.root
            raise StoreError(f"Cannot write {where}: {error.strerror}. Nothing stored was lost.") from error
