"""Getting the memory directory's git repository ready for a sync, and refusing one that is not ours to commit to."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dshmem_core.store.disk import Disk
from dshmem_core.store.layout import SYNC_LOCK
from dshmem_core.sync.errors import SyncError
from dshmem_core.sync.git import MAX_SECONDS, Git
from dshmem_core.sync.paths import LOCAL_FILES, REMOVED_PREFIX, foreign_path
from dshmem_core.sync.repository import BRIEF_TIME, Repository

_SET_UP = ".git/dshmem-sync"  # exists once the user has synced this directory
_UNDER_WAY = ".git/dshmem-syncing"  # exists during a sync, and so after one that was killed
_GIT_LOCKS = (".git/*.lock", ".git/refs/**/*.lock", ".git/logs/**/*.lock", ".git/reftable/*.lock")
_REMOTE_URL = "remote.origin.url"


def has_been_set_up(disk: Disk) -> bool:
    return disk.signature(_SET_UP) is not None


@contextmanager
def open_repository(disk: Disk, new_remote: str | None) -> Iterator[Repository]:
    """Yield the repository, set up and free of other syncs. Notes go on meanwhile.

    `new_remote` becomes its remote, unless the sync fails and it had one before.
    """
    if (disk.root / ".git").is_file():
        raise SyncError(f"{disk.root} is a submodule or worktree of another repository, which sync never commits to.")
    git = Git(disk.root)
    old_remote = _configured_remote(git, disk)
    if not new_remote and not old_remote:
        raise SyncError("Sync is not set up. Give a git remote once: dshmem sync REMOTE")

    with disk.try_job_lock(SYNC_LOCK) as is_locked:
        if not is_locked:
            raise SyncError("Another sync of this memory is under way.")
        is_first_sync = not has_been_set_up(disk)
        if is_first_sync:
            _refuse_another_project(git, disk.root)
        with _under_way(disk.root):
            if is_first_sync:
                _initialize(git, disk.root)
            if new_remote:
                git.run("config", "--", _REMOTE_URL, _absolute(new_remote))
            try:
                yield Repository(git, disk)
            except SyncError:
                if new_remote and old_remote:  # a mistyped address does not replace one that works
                    git.run("config", "--", _REMOTE_URL, old_remote)
                raise


def _configured_remote(git: Git, disk: Disk) -> str:
    """Return the remote's address; empty if there is none. Raises SyncError if git cannot read the repository."""
    git_folder = disk.root / ".git"
    if not git_folder.is_dir():
        return ""
    remote = git.text("config", "--local", _REMOTE_URL, check=False)
    if not remote and has_been_set_up(disk) and not git.text("rev-parse", "--git-dir", check=False):
        raise SyncError(
            f"Git cannot read {git_folder}. The memory is whole: delete that folder, and set sync up again."
        )
    return remote


def _absolute(remote: str) -> str:
    """Return an address that means the same from any folder."""
    return os.path.abspath(remote) if os.path.exists(remote) else remote


def _refuse_another_project(git: Git, root: Path) -> None:
    foreign = foreign_path(git.tree(git.commit_at("HEAD")))
    if foreign is None:
        return
    # A clone of a memory may hold other files too, but it has commits of ours.
    if not git.text("log", "-1", "--format=%H", f"--grep=^{BRIEF_TIME}: "):
        raise SyncError(f"{root} is the repository of another project ({foreign!r}), which sync never commits to.")


@contextmanager
def _under_way(root: Path) -> Iterator[None]:
    """Mark a sync as under way, after clearing up behind one that was killed. An OSError becomes a SyncError."""
    marker = root / _UNDER_WAY
    try:
        _clear_dead_locks(root, after_a_kill=marker.exists())
        marker.parent.mkdir(0o700, exist_ok=True)
        marker.touch()
        yield
    except OSError as error:
        raise SyncError(f"Cannot write {error.filename}: {error.strerror}. The local memory is whole.") from error
    finally:
        with suppress(OSError):  # it may never have been made
            marker.unlink()


def _clear_dead_locks(root: Path, *, after_a_kill: bool) -> None:
    """Remove git's locks that a killed sync left, and any that is older than a git command may run."""
    for pattern in _GIT_LOCKS:
        for lock in root.glob(pattern):
            with suppress(FileNotFoundError):
                if after_a_kill or time.time() - lock.stat().st_mtime > MAX_SECONDS:
                    lock.unlink()


def _initialize(git: Git, root: Path) -> None:
    """Create the repository, or adopt a clone, and have `git status` leave out the files that stay here."""
    git.run("init", "--quiet")
    git.run("config", "--replace-all", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
    exclude = root / ".git/info/exclude"
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("a", encoding="utf-8") as file:
        file.write("\n")
        for pattern in (*LOCAL_FILES, f".archive/{REMOVED_PREFIX}*"):
            file.write(f"/{pattern}\n")
    (root / _SET_UP).touch()
