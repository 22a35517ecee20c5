"""What a git repository on this machine shows of itself. Nothing is ever written there."""

import os
from typing import NamedTuple

import msgspec

from dshmem_core.base.files import Signature, signature
from dshmem_core.base.projects.git_config import GitConfig, Remote, read_text

GIT = os.sep + ".git"

# Git makes these along with a repository, and seldom or never touches them again.
_MADE_ONCE = ("description", "branches", "objects/info")
_SECOND_NS = 10**9
_GIT_SECONDS = 2  # after which a history counts as unknown


class Place(NamedTuple):
    """Where a repository is. All its worktrees have the same place."""

    folder: str
    """Of the main checkout."""
    git_dir: str


class Repository(msgspec.Struct, frozen=True):
    """A repository as it is now."""

    place: Place
    remotes: dict[str, Remote]
    marks: tuple[str, ...]
    """Traces of its making, which move with it and which no other has. An inode would not do: those are reused."""
    first_commit: str
    """The first that was checked out here; "" if there has been none."""
    cloned_from: str
    """The URL or folder, for as long as git's log has it; "" if it was made here."""
    files: dict[str, Signature | None]
    """The files that `remotes` were read from."""


def locate(folder: str) -> Place:
    """The place of the repository that is checked out in `folder`."""
    git_dir = folder.rstrip(os.sep) + GIT
    if os.path.isdir(git_dir):
        return Place(folder, git_dir)
    # In a worktree or a submodule, .git is a file that names the real folder.
    git_dir = os.path.join(folder, read_text(git_dir).removeprefix("gitdir: "))
    shared_dir = read_text(git_dir + os.sep + "commondir")  # a worktree names the folder of the main checkout here
    git_dir = os.path.realpath(os.path.join(git_dir, shared_dir))
    return Place(git_dir.removesuffix(GIT) if shared_dir else folder, git_dir)


def read_repository(place: Place) -> Repository:
    config = GitConfig(place.git_dir)
    remotes = config.remotes()
    for name, remote in remotes.items():
        if remote.is_folder:
            folder = os.path.realpath(os.path.join(place.git_dir, os.pardir, remote.address))
            remotes[name] = remote._replace(address=folder.removesuffix(GIT))

    marks = []
    for name in _MADE_ONCE:
        made = signature(os.path.join(place.git_dir, name))
        if made and made.modified_ns % _SECOND_NS:
            marks.append(f"{name} {made.modified_ns}")
        elif made:  # many repositories may share a whole second
            marks.append(f"{name} {made.modified_ns} {made.inode}")

    entry, _, action = _first_line(os.path.join(place.git_dir, "logs", "HEAD")).partition("\t")
    words = entry.split()  # the commit before, the commit after, who, and when
    first_commit = words[1] if len(words) > 1 and words[1].isalnum() else ""
    cloned_from = action.partition("clone: from ")[2].strip() if action.startswith("clone:") else ""
    return Repository(place, remotes, tuple(marks), first_commit, cloned_from, config.files)


def _first_line(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline()
    except OSError:
        return ""


def root_commits(git_dir: str, commit: str) -> tuple[str, ...]:
    """The commits that the history of `commit` starts from, which all clones and forks share; none if unknown.

    This starts git, so it is asked only when an origin has changed.
    """
    import subprocess  # here, since it is slow to import

    from dshmem_core.base.programs import NO_WINDOW, git_program

    if os.path.exists(os.path.join(git_dir, "shallow")):
        return ()
    arguments = ["--git-dir", git_dir, "-c", "protocol.allow=never", "rev-list", "--max-parents=0", commit, "--"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            [git_program(), *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
            creationflags=NO_WINDOW,
        )
    except (OSError, subprocess.SubprocessError):
        return ()
    return tuple(sorted(done.stdout.decode().split()))


def are_unrelated(roots: tuple[str, ...], other_roots: tuple[str, ...]) -> bool:
    """Whether two histories are known, and have nothing in common."""
    return bool(roots and other_roots) and set(roots).isdisjoint(other_roots)
