"""Which project a folder belongs to.

Git's files are read directly, since starting git would cost more than a recall. Nothing about a folder is remembered
from one call to the next: while a host runs, links are pointed elsewhere, repositories move and origins change.
"""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from dshmem_core.base.files import signature

_GIT = os.sep + ".git"
_ORIGIN_SECTION = '[remote "origin"]'
_REMOTE_FORMS = (
    r"\w[\w+]*://(?:.*@)?(?P<host>[^/:]+)(?::\d*)?/+(?P<path>[^?#]*).*",  # https://user@example.org:8443/team/app.git
    r"(?:[^/]*@)?(?P<host>[^/:]{2,}):/*(?P<path>.*)",  # git@example.org:team/app.git, but not C:/app
)


class Project(NamedTuple):
    """The repository or folder that a session works in. `Project()` stands for no project."""

    name: str = ""
    """What new facts are stored under: the repository's origin, or else the folder."""
    names: tuple[str, ...] = ()
    """Every name whose facts belong here. A repository with an origin also keeps those noted under its folder."""
    is_repository: bool = False
    """Whether git keeps the folder."""


class _Origin(NamedTuple):
    """Where a repository was cloned from. At most one field is set."""

    remote: str = ""
    """As "host/path", which is the same for the ssh and https spellings and has no credentials."""
    folder: str = ""
    """A folder on this machine, as git's config spells it."""


def find_project(cwd: str | None, memory_dir: Path) -> Project:
    """The repository around `cwd`, or else that folder itself. The home and memory directories are no project."""
    if not cwd:
        return Project()
    start = os.path.realpath(cwd)
    home = os.path.realpath(os.path.expanduser("~"))
    if start == home or _is_within(start, os.path.realpath(memory_dir)):
        return Project()
    folder = start
    while folder != home:  # a home directory that is kept in git does not swallow the folders below it
        if signature(folder + _GIT):
            return _repository_at(folder)
        parent = os.path.dirname(folder)
        if parent == folder:
            break
        folder = parent
    return Project(start, (start,))


def named_project(name: str, memory_dir: Path) -> Project:
    """The project that facts call `name`, which is a folder or an origin."""
    if not name:
        return Project()
    if os.path.isabs(name):
        project = find_project(name, memory_dir)
        if name in project.names:
            return project
    return Project(name, (name,))


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def _repository_at(folder: str) -> Project:
    """The project of the repository that is checked out in `folder`. All its worktrees are the same project."""
    main_folder = folder
    git_dir = folder.rstrip(os.sep) + _GIT
    pointer = _read(git_dir)  # in a worktree or a submodule, .git is a file that names the real folder
    if pointer:
        git_dir = os.path.join(folder, pointer.removeprefix("gitdir: "))
    shared_dir = _read(git_dir + os.sep + "commondir")  # a worktree names the folder of the main checkout here
    if shared_dir:
        git_dir = os.path.realpath(os.path.join(git_dir, shared_dir))
        main_folder = git_dir.removesuffix(_GIT)

    origin = _parse_origin(_read(git_dir + os.sep + "config"))
    name = origin.remote
    if origin.folder:
        name = os.path.realpath(os.path.join(git_dir, os.pardir, origin.folder)).removesuffix(_GIT)
    if name in ("", main_folder):
        return Project(main_folder, (main_folder,), is_repository=True)
    return Project(name, (name, main_folder), is_repository=True)


def _read(path: str) -> str:
    """The text of one of git's files, or "" if there is no such file to read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall().decode(errors="replace").strip()
    except OSError:
        return ""


@lru_cache(maxsize=256)
def _parse_origin(config: str) -> _Origin:
    """The origin that the text of a git config names. It looks at no file, so the answer cannot go stale."""
    url = _origin_url(config).removeprefix("file://")
    if not url:
        return _Origin()
    for form in _REMOTE_FORMS:
        found = re.fullmatch(form, url)
        if found:
            remote = f"{found['host'].lower()}/{found['path']}"
            return _Origin(remote=remote.rstrip("/").removesuffix(".git"))
    return _Origin(folder=url)


def _origin_url(config: str) -> str:
    """The first `url` in the origin's section of a git config, or "" if there is none."""
    in_origin = False
    for line in map(str.strip, config.split("\n")):
        if line.startswith("["):
            in_origin = line.startswith(_ORIGIN_SECTION)
        key, _, value = line.removeprefix(_ORIGIN_SECTION).partition("=")
        if in_origin and key.strip() == "url":
            return value.strip().strip('"')
    return ""
