"""Which project a folder or a name belongs to.

Git's files are read directly, since starting git would cost more than a recall. An answer is kept only while those
files stay as they are: as a host runs, links are pointed elsewhere, repositories move and origins change.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from dshmem_core.base.files import Signature, is_settled, real_path, signature
from dshmem_core.base.projects.checkouts import (
    chosen_remote,
    folder_of,
    mark_plain_folder,
    plain_folder,
    recognize,
    reserve,
)
from dshmem_core.base.projects.joining import Project, project_at, project_of
from dshmem_core.base.projects.names import is_folder, usual_name
from dshmem_core.base.projects.register import Claim, Register
from dshmem_core.base.projects.repository import GIT, Place, locate, read_repository

__all__ = [
    "Project",
    "claim_folder",
    "find_project",
    "in_working_tree",
    "known_projects",
    "named_project",
    "open_register",
    "save_register",
    "usual_name",
]


class _Answer(msgspec.Struct, frozen=True):
    """A repository's project, and the files that it was worked out from."""

    project: Project
    files: dict[str, Signature | None]


_MAX_REGISTERS = 200  # a service opens a memory for each of its users

_lock = threading.RLock()  # for the registers
_registers: dict[str, Register] = {}  # by memory directory
_answers: dict[tuple[Place, str, str], _Answer] = {}  # by place, memory directory and home


def find_project(cwd: str | None, memory_dir: Path) -> Project:
    """The repository around `cwd`, or else that folder itself. The home and memory directories are no project."""
    if not cwd:
        return Project()
    start = real_path(cwd)
    home = real_path(os.path.expanduser("~"))
    if start == home or _is_within(start, real_path(str(memory_dir))):
        return Project()
    folder = start
    while folder != home:  # a home directory that is kept in git does not swallow the folders below it
        if signature(folder + GIT):
            return _repository_project(locate(folder), memory_dir, home)._replace(top=folder)
        parent = os.path.dirname(folder)
        if parent == folder:
            break
        folder = parent
    with open_register(memory_dir) as register:
        return project_of(register, plain_folder(register, start))


def in_working_tree(project: Project, folder: str) -> Project:
    """The same project, with the `top` of `folder` if that is in another worktree of the same checkout."""
    if not project.top or not folder:
        return project
    top = real_path(folder)
    while top != project.top and not signature(top + GIT) and top != os.path.dirname(top):
        top = os.path.dirname(top)
    if top == project.top or locate(top) != locate(project.top):
        return project
    return project._replace(top=top)


def named_project(name: str, memory_dir: Path) -> Project:
    """The project that facts call `name`: a folder, or an address or git URL in any spelling.

    A folder's name stays with the checkout that had it first, whatever lies there now.
    """
    name = usual_name(name)
    if not name:
        return Project()
    if os.path.isabs(name) and signature(name + GIT):
        find_project(name, memory_dir)  # so that the register has it as it is now
    with open_register(memory_dir) as register:
        owner = register.owner_of(name)
        project = project_of(register, owner) if owner else Project()
        return project if name in project.names else project_at(register, name)


def known_projects(memory_dir: Path) -> list[tuple[str, ...]]:
    """The names of each project that has had a checkout on this machine, the chief one first."""
    with open_register(memory_dir) as register:
        projects = [project_of(register, checkout) for checkout in register.checkouts.values()]
    names: dict[str, list[str]] = {}
    for project in projects:
        names.setdefault(project.name, [project.name]).extend(project.own_names)
    return [tuple(of_one) for of_one in names.values()]


def claim_folder(project: Project, memory_dir: Path) -> None:
    """Call this on storing a record in a project. If it goes by a folder, other machines learn whose that is."""
    if not is_folder(project.stored_name):
        return
    with open_register(memory_dir) as register:
        if os.path.isdir(folder_of(project.name)):  # facts may be imported for a folder that is yet to be made
            reserve(register, project.name)
            mark_plain_folder(register, project.name)
        owner = register.owner_of(project.name)
        if owner and not register.is_claimed_here(project.name):
            register.add(Claim(project.name, owner.id))


def save_register(memory_dir: Path) -> None:
    """Save what was learnt of checkouts before the memory directory was there."""
    with _lock:
        register = _registers.get(str(memory_dir))
        if register:
            register.save_if_possible()


@contextmanager
def open_register(memory_dir: Path) -> Iterator[Register]:
    """A memory's register as it is now. Other threads keep off it during the block."""
    key = str(memory_dir)
    with _lock:
        if key not in _registers:
            if len(_registers) >= _MAX_REGISTERS:
                del _registers[next(iter(_registers))]
                _answers.clear()
            _registers[key] = Register(key)
        _registers[key].refresh()
        yield _registers[key]


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def _repository_project(place: Place, memory_dir: Path, home: str) -> Project:
    key = (place, str(memory_dir), home)
    answer = _answers.get(key)
    if answer and all(signature(path) == found for path, found in answer.files.items()):
        return answer.project

    repository = read_repository(place)
    with open_register(memory_dir) as register:
        files = repository.files | {path: signature(path) for path in register.paths}
        register.refresh()  # or a line that came just now would be in `files`, but not in the answer
        checkout = recognize(register, repository)
        project = project_of(register, checkout)

    remote = chosen_remote(repository, checkout.address)
    if remote and remote.is_folder:  # which may be a link, so the answer cannot be kept
        return project
    if remote:
        project = project._replace(spelling=remote.address)
    if all(is_settled(found) for found in files.values() if found):
        _answers[key] = _Answer(project, files)
    return project
