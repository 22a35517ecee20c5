"""Reading and replacing the memory's files: the lock, atomic writes, and the journal for changes to several."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from dshmem_core.base.errors import BusyError, DamagedError, StoreError
from dshmem_core.base.files import (
    MAX_FILE,
    STAGED,
    Signature,
    remove_file,
    rename,
    replace_file,
    signature,
    stage,
    staged_path,
    sync_folder,
)

if TYPE_CHECKING:
    from filelock import BaseFileLock

_PART = 2**16
JOURNAL = ".journal"
EDITED = "{} was edited during this write, so nothing was written; try again."
Contents = Mapping[str, tuple[bytes | None, bytes | None]]
checksum = xxh3_64_intdigest


class _Step(NamedTuple):
    name: str
    old: bytes | None
    new: int | None  # a checksum; None when the file goes


class Disk:
    """The files under one memory directory, by relative name."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._prefix = str(root) + os.sep
        self._swept = False
        self._locks: dict[int, BaseFileLock] = {}

    def signature(self, name: str) -> Signature | None:
        return signature(self._prefix + name)

    def names(self, folder: str) -> list[str]:
        """The visible files in a subfolder, in order."""
        try:
            return sorted(f"{folder}/{name}" for name in os.listdir(self._prefix + folder) if name[0] != ".")
        except OSError as error:
            if isinstance(error, FileNotFoundError | NotADirectoryError) and not os.path.islink(self._prefix + folder):
                return []
            raise StoreError(f"Cannot list {self._prefix}{folder}: {error.strerror}.") from error

    def read(self, name: str) -> bytes | None:
        """A file's bytes; None if it is not there. Raises DamagedError."""
        try:
            with open(self._prefix + name, "rb", buffering=0) as file:
                if os.fstat(file.fileno()).st_size > MAX_FILE:
                    raise DamagedError("larger than the limit of 256 MB; split it into files under facts/")
                return file.readall()
        except FileNotFoundError:
            if os.path.islink(self._prefix + name):
                raise DamagedError("a link to a file that is not there") from None
            return None
        except OSError as error:
            raise DamagedError(f"cannot be read: {error.strerror}") from error

    def unused(self, stem: str, suffix: str) -> str:
        """A name that no file has yet."""
        name, number = stem + suffix, 1
        while os.path.lexists(self._prefix + name):
            number += 1
            name = f"{stem}-{number}{suffix}"
        return name

    @contextmanager
    def try_job_lock(self, name: str) -> Iterator[bool]:
        """Whether no other process or thread is at the long job that lock `name` stands for. It holds up no write."""
        self.create()
        lock = self._new_lock(name)
        with self._explained(), suppress(TimeoutError):
            lock.acquire(0)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def _new_lock(self, name: str) -> "BaseFileLock":
        """An operating-system lock, which a process that dies lets go of."""
        from filelock import FileLock

        return FileLock(self._prefix + name, thread_local=False)

    @property
    def _lock(self) -> "BaseFileLock":
        """One for each process, since a forked child cannot use its parent's."""
        return self._locks.get(pid := os.getpid()) or self._locks.setdefault(pid, self._new_lock(".lock"))

    def create(self) -> None:
        if not os.path.isdir(self._prefix):
            try:
                self.root.mkdir(0o700, parents=True, exist_ok=True)
            except OSError as error:
                raise StoreError(f"Cannot create the memory directory {self.root}: {error.strerror}.") from error

    @contextmanager
    def locked(self, timeout: float) -> Iterator[None]:
        """Keep other processes' writes out, and first finish a change that was cut off."""
        try:
            self._lock.acquire(timeout, poll_interval=0.002)
        except TimeoutError as error:
            raise BusyError(f"Another process has held {self._prefix}.lock for {timeout:g} s; try again.") from error
        except OSError as error:
            raise StoreError(f"Cannot write in {self.root}: {error.strerror}.") from error
        try:
            if self.signature(JOURNAL):
                with self._explained():
                    self._finish(self._journal())
            yield
        finally:
            self._lock.release()

    def commit(self, contents: Contents) -> None:
        """Turn each file from its old bytes into its new ones (None: absent), all or none. Needs the lock."""
        steps = [
            _Step(name, old, None if new is None else checksum(new))
            for name, (old, new) in contents.items()
            if old != new
        ]
        journalled = len(steps) > 1 or any(step.new is None for step in steps)
        with self._explained():
            self._sweep()
            try:
                for step in steps:
                    self._prepare(step, contents[step.name][1])
                if edited := self._obstacle(steps):
                    raise StoreError(EDITED.format(edited))
                if journalled:
                    replace_file(self.root / JOURNAL, msgspec.msgpack.encode(steps))
                elif steps:
                    self._apply(steps[0])
            except BaseException:
                if not self.signature(JOURNAL):
                    self._clear(steps)
                raise
            if journalled and (edited := self._finish(steps)):
                raise StoreError(EDITED.format(edited))

    def pending(self) -> dict[str, str | None]:
        """For a reader that cannot finish a cut-off change: the file to read for each name that it has yet to reach."""
        steps = self._journal() if self.signature(JOURNAL) else []
        if self._obstacle(steps):  # it will be undone, so the files that it has created do not count
            return {step.name: None for step in steps if step.old is None}
        return {
            step.name: None if step.new is None else os.path.relpath(staged_path(self._path(step)), self.root)
            for step in steps
            if not self._is_done(step)
        }

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            where = error.filename2 or error.filename or self.root
            raise StoreError(f"Cannot write {where}: {error.strerror}. Nothing stored was lost.") from error

    def _journal(self) -> list[_Step]:
        try:
            steps = msgspec.msgpack.decode((self.root / JOURNAL).read_bytes(), type=list[_Step])
        except FileNotFoundError:  # a reader without the lock can see it go
            return []
        except OSError as error:
            raise StoreError(f"Cannot read {self._prefix}{JOURNAL}: {error.strerror}.") from error
        except msgspec.DecodeError as error:
            raise StoreError(f"{self._prefix}{JOURNAL} is damaged; check the facts, then delete it.") from error
        return [step for step in steps if ".." not in Path(step.name).parts]

    def _path(self, step: _Step) -> str:
        path = self._prefix + step.name
        return os.path.realpath(path) if step.new is not None and os.path.islink(path) else path

    def _prepare(self, step: _Step, data: bytes | None) -> None:
        path = self._path(step)
        if step.old is None and not os.path.isdir(folder := os.path.dirname(path)):
            os.mkdir(folder, 0o700)
            sync_folder(str(self.root))
        if data is None:
            remove_file(staged_path(path))
        else:
            stage(path, data)

    def _apply(self, step: _Step) -> None:
        path = self._path(step)
        rename(*((path, staged_path(path)) if step.new is None else (staged_path(path), path)))

    def _is_done(self, step: _Step) -> bool:
        staged = os.path.lexists(staged_path(path := self._path(step)))
        return staged or not os.path.lexists(path) if step.new is None else not staged

    def _holds(self, name: str, data: bytes | None) -> bool:
        """Whether a file has these bytes. A large one is compared in parts, which is quicker than a copy of it."""
        if data is None or len(data) < _PART or (self.signature(name) or (0,))[0] != len(data):
            return self.read(name) == data
        with open(self._prefix + name, "rb", buffering=0) as file:
            return all(data.startswith(file.read(_PART), start) for start in range(0, len(data), _PART))

    def _obstacle(self, steps: list[_Step]) -> str:
        """A file that keeps a change from going on: a person has edited it, or has cleared its staged text away."""
        return next((step.name for step in steps if self._holds(step.name, step.old) == self._is_done(step)), "")

    def _finish(self, steps: list[_Step]) -> str:
        """Carry a journalled change through; or undo it, and return the name of the file that stood in the way."""
        waiting = [step for step in steps if not self._is_done(step)]
        if obstacle := self._obstacle(steps):
            for step in steps:
                if step not in waiting and not step.name.startswith(".archive/"):  # a spare copy does no harm
                    self._undo(step)
        else:
            for step in waiting:
                self._apply(step)
        os.unlink(self._prefix + JOURNAL)
        sync_folder(str(self.root))
        self._clear(steps)
        return obstacle

    def _undo(self, step: _Step) -> None:
        now = self.read(step.name)
        if now not in (None, step.old) and checksum(now or b"") != step.new:
            replace_file(self.root / self.unused(".archive/edited", "-" + os.path.basename(step.name)), now or b"")
        if step.old is None:
            remove_file(self._prefix + step.name)
        else:  # staged under another name, so that a second crash still finds this step done
            path = self._path(step)
            stage(path + ".undo", step.old)
            rename(staged_path(path + ".undo"), path)

    def _clear(self, steps: list[_Step]) -> None:
        for step in steps:
            with suppress(OSError):
                os.unlink(staged_path(self._path(step)))

    def _sweep(self) -> None:
        """Remove, once, what a killed writer had staged."""
        if not self._swept:
            for folder in (".", "facts", "log", ".archive"):
                for path in (self.root / folder).glob(f".*{STAGED}"):
                    path.unlink()
            self._swept = True
