"""Changing several files all together or not at all, even if the process is killed half way.

A change has one step for each file, and goes like this:

1. Each new content is staged beside its file, under a name that follows from the file's.
2. The steps are written to the journal. From here on the change counts, and the next writer will finish it.
3. Each step is one rename: the staged file moves over the real one, or a file that is to go moves to the staged name.
4. The journal is removed, and then what is left under the staged names.

Nothing records which steps are done, because the staged names show it. People take no lock, so one may edit a file
while a change is unfinished. The change is then undone rather than finished, and the edit is kept.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from dshmem_core.base.errors import StoreError
from dshmem_core.base.files import (
    PRIVATE_FOLDER,
    STAGED,
    has_content,
    read_file,
    remove_file,
    rename,
    replace_file,
    signature,
    stage,
    sync_folder,
    unused_name,
)
from dshmem_core.store.layout import ARCHIVE_FOLDER, JOURNAL, LOG_FOLDER, SHARD_FOLDER

EDITED = "{} was edited during this write, so nothing was written; try again."
_WRITTEN_FOLDERS = (".", SHARD_FOLDER, LOG_FOLDER, ARCHIVE_FOLDER, ".git")  # where a killed writer may leave a file

checksum = xxh3_64_intdigest

Contents = Mapping[str, tuple[bytes | None, bytes | None]]
"""For each file's name, its bytes before a change and after it. None stands for no file."""


class _Step(NamedTuple):
    """What a change does to one file. The journal is a list of these."""

    name: str
    """The file, relative to the memory directory."""
    old: bytes | None
    """Its content before the change, with which the step can be undone. None if the step creates it."""
    new_checksum: int | None
    """The checksum of its content after the change. None if the step removes it."""

    @property
    def removes(self) -> bool:
        return self.new_checksum is None


def _staged_path(path: str) -> str:
    """Where a step stages `path`. Only the holder of the lock writes there, so the name need not be unique."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}{STAGED}")


class Journal:
    """Makes and recovers the changes to one memory directory. `commit` and `recover` need the directory's lock."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._prefix = str(root) + os.sep
        self._journal_path = self._prefix + JOURNAL
        self._has_swept = False

    def commit(self, contents: Contents) -> None:
        """Turn each file from its old bytes into its new ones. Raises StoreError if one no longer has the old."""
        if not self._has_swept:  # listing the folders takes time, so only the first commit does it
            self.sweep()
        steps = []
        for name, (old, new) in contents.items():
            if old != new:
                steps.append(_Step(name, old, None if new is None else checksum(new)))
        if not steps:
            return
        # Replacing one file takes one rename, which is atomic by itself.
        needs_journal = len(steps) > 1 or steps[0].removes
        try:
            for step in steps:
                _, new = contents[step.name]
                self._prepare(step, new)
            self._refuse_if(self._find_obstacle(steps))
            if needs_journal:
                replace_file(self._root / JOURNAL, msgspec.msgpack.encode(steps))
            else:
                self._apply(steps[0])
        except BaseException:
            if not self._exists():  # once it does, the next writer needs the staged files
                self._remove_staged(steps)
            raise
        if needs_journal:
            self._refuse_if(self._finish_or_undo(steps))

    def recover(self) -> None:
        """Finish or undo the change that a killed writer left, if there is one."""
        if self._exists():
            self._finish_or_undo(self._read_steps())

    def pending(self) -> dict[str, str | None]:
        """How a reader that cannot `recover`, as on a read-only disk, can still see an unfinished change whole.

        For each file that is not yet as it will be, this gives the file to read instead, or None to take it as absent.
        """
        if not self._exists():
            return {}
        steps = self._read_steps()
        if self._find_obstacle(steps):  # the change will be undone, so the files that it has created do not count
            return {step.name: None for step in steps if step.old is None}
        instead: dict[str, str | None] = {}
        for step in steps:
            if self._is_done(step):
                continue
            if step.removes:
                instead[step.name] = None
            else:
                instead[step.name] = os.path.relpath(_staged_path(self._target(step)), self._root)
        return instead

    def _exists(self) -> bool:
        return signature(self._journal_path) is not None

    def _read_steps(self) -> list[_Step]:
        try:
            steps = msgspec.msgpack.decode(Path(self._journal_path).read_bytes(), type=list[_Step])
        except FileNotFoundError:  # a reader without the lock can see it go
            return []
        except OSError as error:
            raise StoreError(f"Cannot read {self._journal_path}: {error.strerror}.") from error
        except msgspec.DecodeError as error:
            raise StoreError(f"{self._journal_path} is damaged; check the facts, then delete it.") from error
        # A journal may come with a directory that someone else made, and must not reach outside it.
        return [step for step in steps if ".." not in Path(step.name).parts]

    def _target(self, step: _Step) -> str:
        """The path that a step renames. New content goes to where a symlink points, but a removal takes the link."""
        path = self._prefix + step.name
        if not step.removes and os.path.islink(path):
            return os.path.realpath(path)
        return path

    def _prepare(self, step: _Step, new: bytes | None) -> None:
        """Do all of a step but its rename."""
        target = self._target(step)
        folder = os.path.dirname(target)
        if step.old is None and not os.path.isdir(folder):
            os.mkdir(folder, PRIVATE_FOLDER)
            sync_folder(str(self._root))
        if new is None:
            remove_file(_staged_path(target))  # a leftover there would make the removal look done
        else:
            stage(_staged_path(target), new, like=target)

    def _apply(self, step: _Step) -> None:
        target = self._target(step)
        if step.removes:
            rename(target, _staged_path(target))
        else:
            rename(_staged_path(target), target)

    def _is_done(self, step: _Step) -> bool:
        """Whether a step's rename seems to have happened, by which files exist."""
        target = self._target(step)
        is_staged = os.path.lexists(_staged_path(target))
        if step.removes:
            return is_staged or not os.path.lexists(target)
        return not is_staged

    def _find_obstacle(self, steps: list[_Step]) -> str | None:
        """The name of a file that keeps a change from being finished, or None if it can be."""
        for step in steps:
            has_old_content = self._holds(step.name, step.old)
            if self._is_done(step):
                if has_old_content:
                    # It only seems done: someone has cleared the staged file away, or has put the old file back.
                    return step.name
            elif not has_old_content:
                # Someone has edited the file since we read it, and our rename would lose that edit.
                return step.name
        return None

    def _holds(self, name: str, data: bytes | None) -> bool:
        """Whether a file has exactly these bytes or, for None, is absent."""
        path = self._prefix + name
        return read_file(path) is None if data is None else has_content(path, data)

    def _refuse_if(self, obstacle: str | None) -> None:
        if obstacle:
            raise StoreError(EDITED.format(obstacle))

    def _finish_or_undo(self, steps: list[_Step]) -> str | None:
        """End the change in the journal. Returns None if it was finished, or else the obstacle that undid it."""
        done = [step for step in steps if self._is_done(step)]
        obstacle = self._find_obstacle(steps)
        if obstacle:
            for step in done:
                if not step.name.startswith(f"{ARCHIVE_FOLDER}/"):  # a spare copy does no harm
                    self._undo(step)
        else:
            for step in steps:
                if step not in done:
                    self._apply(step)
        remove_file(self._journal_path)
        sync_folder(str(self._root))
        self._remove_staged(steps)
        return obstacle

    def _undo(self, step: _Step) -> None:
        """Give a file its old content back. If a person has edited it since the step, the archive gets a copy."""
        current = read_file(self._prefix + step.name)
        if current is not None and current != step.old and checksum(current) != step.new_checksum:
            copy = unused_name(self._root, f"{ARCHIVE_FOLDER}/edited", "-" + os.path.basename(step.name))
            replace_file(self._root / copy, current)
        if step.old is None:
            remove_file(self._prefix + step.name)
        else:
            # This stages under a name of its own, so that after a second crash the step still shows as done.
            replace_file(Path(self._target(step)), step.old)

    def _remove_staged(self, steps: list[_Step]) -> None:
        for step in steps:
            with suppress(OSError):  # most have been renamed, and a later sweep gets any that resists
                os.unlink(_staged_path(self._target(step)))

    def sweep(self) -> None:
        """Remove what killed writers had staged. It needs the directory's lock."""
        for folder in _WRITTEN_FOLDERS:
            for path in (self._root / folder).glob(f".*{STAGED}"):
                # A live `replace_file` takes no lock. It may just have renamed its file, or on Windows have it open.
                with suppress(FileNotFoundError, PermissionError):
                    path.unlink()
        self._has_swept = True
