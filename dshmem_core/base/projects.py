"""Which project a folder belongs to. Git's files are read directly: starting git would cost more than a recall."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from dshmem_core.base.files import signature


class Project(NamedTuple):
    """`name` is what new facts get; facts under any of `names` belong to it. Empty for no project."""

    name: str = ""
    names: tuple[str, ...] = ()
    is_repository: bool = False

    def sees(self, name: str) -> bool:
        """Whether a record stored under project `name` applies here: it is this project's, or the user's."""
        return not name or name in self.names


def find_project(cwd: str | None, memory_dir: Path) -> Project:
    """The repository around `cwd`, else that folder. The home and memory directories are no project."""
    if not cwd:
        return Project()
    start, home = _real(cwd), _real(os.path.expanduser("~"))
    if start == home or (start + os.sep).startswith(_real(str(memory_dir)) + os.sep):
        return Project()
    folder = start
    while folder != home:  # a home directory that is kept in git does not swallow the folders below it
        if marker := signature(folder + os.sep + ".git"):
            root, config = _repository(folder, marker)
            origin = _origin(config, signature(config))
            return Project(origin or root, tuple(dict.fromkeys((origin or root, root))), True)
        if folder == (folder := os.path.dirname(folder)):
            break
    return Project(start, (start,))


def named_project(name: str, memory_dir: Path) -> Project:
    """The project that facts call `name`: a folder, or an origin."""
    if os.path.isabs(name) and name in (found := find_project(name, memory_dir)).names:
        return found
    return Project(name, (name,) if name else ())


_real = lru_cache(maxsize=4096)(lambda path: os.path.realpath(path))


def _read(path: str) -> str:
    try:
        return Path(path).read_text("utf-8", errors="replace").strip()
    except OSError:
        return ""


@lru_cache(maxsize=1024)
def _repository(folder: str, _signature: object) -> tuple[str, str]:
    """The main working tree and the config file of the repository that is checked out in `folder`."""
    git = os.path.join(folder, ".git")
    if pointer := _read(git).removeprefix("gitdir: "):
        git = os.path.join(folder, pointer)
    if common := _read(os.path.join(git, "commondir")):
        git = os.path.realpath(os.path.join(git, common))
        folder = git.removesuffix(os.sep + ".git")
    return folder, os.path.join(git, "config")


@lru_cache(maxsize=1024)
def _origin(config: str, _signature: object) -> str:
    """The origin as `host/path`, the same for its ssh and https spellings, and with no credentials."""
    found = re.search(r'(?m)^\s*\[remote "origin"\](?:.*\n(?!\s*\[))*?\s*url\s*=\s*(.+)', _read(config))
    if not found:
        return ""
    url = found[1].strip().strip('"').removeprefix("file://")
    remote = re.fullmatch(r"\w[\w+]*://(?:.*@)?([^/:]+)(?::\d*)?/+([^?#]*).*|(?:[^/]*@)?([^/:]{2,}):/*(.*)", url)
    if not remote:
        url = os.path.realpath(os.path.join(os.path.dirname(config), os.pardir, url))
        return url.removesuffix(os.sep + ".git")
    return f"{(remote[1] or remote[3]).lower()}/{remote[2] or remote[4] or ''}".rstrip("/").removesuffix(".git")
