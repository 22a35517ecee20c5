"""`dshmem projects`: listing the projects, linking two, and finding facts that no checkout shows any more."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from dshmem_core.base import replies
from dshmem_core.base.errors import InputError, StoreError, nearest
from dshmem_core.base.projects import Project, find_project, named_project, open_register, usual_name
from dshmem_core.base.projects.checkouts import is_present, reserve
from dshmem_core.base.projects.names import is_folder
from dshmem_core.base.projects.register import Link
from dshmem_core.base.replies import plural
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.store.gathering import gather_projects
from dshmem_core.store.scope import USER, Scope
from dshmem_core.store.view import View
from hookspecs.hosts import Finding
from hookspecs.tools import Result

_LIKE_ENOUGH = 0.6  # for "Did you mean", from 0 to 1


class _Listed(NamedTuple):
    """One project in the list. The fields are the keys of its data."""

    name: str
    other_names: list[str]
    facts: int
    candidates: int
    """Those that are pending."""
    folders: list[str]
    """Its checkouts on this machine."""


def list_projects(context: CallContext) -> Result:
    """Each project that has records, with its counts, other names and checkouts."""
    runtime = context.runtime
    listed = _listed(runtime)
    everywhere = runtime.store.read(lambda view: len(view.facts(Scope.only(USER))))
    lines = []
    projects: list[dict[str, Any]] = []
    for one in listed:
        is_current = one.name in context.project.own_names
        projects.append(one._asdict() | {"current": is_current})
        counts = f"{plural(one.facts, 'fact')}, {plural(one.candidates, 'pending candidate')}"
        lines.append(f"{one_line(one.name)}{' (here)' if is_current else ''}: {counts}")
        lines += [f"  also named {one_line(name)}" for name in one.other_names if name not in one.folders]
        lines += [f"  checked out in {one_line(folder)}" for folder in one.folders if folder != one.name]
    lines.append(summary(len(listed), everywhere))
    return replies.reply(lines, {"projects": projects, "user_facts": everywhere})


def summary(projects: int, user_facts: int) -> str:
    return f"{plural(projects, 'project')}, and {plural(user_facts, 'fact')} for everywhere."


def present_checkouts(memory_dir: Path) -> dict[str, Project]:
    """The project of each known checkout that is still there, by folder."""
    with open_register(memory_dir) as register:
        folders = [checkout.folder for checkout in register.checkouts.values() if is_present(checkout)]
    return {folder: find_project(folder, memory_dir) for folder in folders}


def checkouts_of(name: str, memory_dir: Path) -> list[str]:
    """The folders on this machine that a project is checked out in, or its own if git does not keep it."""
    project = named_project(name, memory_dir)
    folders = [folder for folder, its in present_checkouts(memory_dir).items() if its.name in project.own_names]
    if not folders and is_folder(project.name) and find_project(project.name, memory_dir).name == project.name:
        return [project.name]
    return sorted(folders)


def _listed(runtime: Runtime) -> list[_Listed]:
    memory_dir = runtime.settings.memory_dir
    checkouts = present_checkouts(memory_dir)
    projects = [named_project(name, memory_dir) for name in runtime.store.read(View.project_names)]
    with open_register(memory_dir) as register:
        outdated = {link.old for link in register.links}
        successors = [link.new for link in register.links]
    projects += [named_project(name, memory_dir) for name in successors]
    in_use = {name for project in checkouts.values() for name in project.own_names}
    projects.sort(key=lambda project: (project.name in outdated, is_folder(project.name), project.name))

    def left_behind(project: Project) -> list[str]:
        """Its earlier addresses that no checkout here has any more."""
        return [name for name in project.borrowed if name in outdated and name not in in_use]

    def count(view: View) -> list[_Listed]:
        listed = []
        taken: set[str] = set()
        for project in projects:
            names = [name for name in (*project.own_names, *left_behind(project)) if name not in taken]
            if project.name not in names:
                continue
            taken.update(names)
            scope = Scope(tuple(names))
            folders = sorted(folder for folder, its_project in checkouts.items() if its_project.name in names)
            facts = len(view.facts(scope))
            candidates = len(view.candidates(scope))
            is_shown_facts = len(view.facts(Scope(project.names))) > 0  # perhaps only those of an earlier address
            if facts or candidates or (folders and is_shown_facts):
                listed.append(_Listed(project.name, names[1:], facts, candidates, folders))
        return sorted(listed)

    return runtime.store.read(count)


def link_projects(runtime: Runtime, old: str, new: str) -> Result:
    """Make two projects one, under the name of `new`. Raises InputError if either is unknown."""
    memory_dir = runtime.settings.memory_dir
    known = [name for one in _listed(runtime) for name in (one.name, *one.other_names)]
    with open_register(memory_dir) as register:
        known += [checkout.address for checkout in register.checkouts.values() if checkout.address]
    old_name = _name_meant(old, known, memory_dir, prefer_stored=True)
    new_name = _name_meant(new, known, memory_dir, prefer_stored=False)
    if old_name not in known and not os.path.isdir(old_name):
        raise _unknown(old, known)
    if new_name not in known and not os.path.isdir(os.path.expanduser(new)):
        is_address = "." in new_name.partition("/")[0].strip(".") and "/" in new_name
        if not is_address:  # an address may be that of a repository which is yet to be cloned
            raise _unknown(new, known)

    is_new = old_name not in named_project(new_name, memory_dir).own_names
    if is_new:
        _save(runtime, Link(old_name, new_name, by_hand=True))
    merged = runtime.store.write(lambda transaction: gather_projects(transaction, runtime.clock))

    if is_new:
        lines = [f"Linked {one_line(old_name)} to {one_line(new_name)}: they are one project now."]
    else:
        lines = [f"{one_line(old_name)} and {one_line(new_name)} are one project already."]
    if merged:
        lines.append(f"Merged {plural(merged, 'fact')} with another of the same subject; the latest value is current.")
    return replies.reply(lines, {"old": old_name, "new": new_name, "linked": is_new, "merged": merged})


def _name_meant(typed: str, known: list[str], memory_dir: Path, *, prefer_stored: bool) -> str:
    """A folder stands for the project that is in it now; with `prefer_stored`, only if it is no project's name."""
    name = usual_name(typed)
    folder = os.path.expanduser(typed)
    if not os.path.isdir(folder):
        relative_to_here = os.path.abspath(folder)
        return relative_to_here if typed and name not in known and relative_to_here in known else name
    project = find_project(folder, memory_dir)
    if not project.name:
        raise InputError(f"{typed} is no project: what is noted there applies everywhere.")
    if prefer_stored and name in known and name not in project.own_names:
        return name
    known.append(project.name)
    return project.name


def _unknown(typed: str, known: list[str]) -> InputError:
    guess = nearest(usual_name(typed), known, _LIKE_ENOUGH)
    hint = f' Did you mean "{guess}"?' if guess else ""
    return InputError(f'No project is named "{typed}".{hint} `dshmem projects` lists them.')


def _save(runtime: Runtime, link: Link) -> None:
    runtime.store.disk.create()
    with open_register(runtime.settings.memory_dir) as register:
        reserve(register, link.old)
        reserve(register, link.new)
        try:
            register.append(link)
        except OSError as error:
            raise StoreError(f"Cannot write {error.filename}: {error.strerror}. Nothing was linked.") from error


def stranded_facts(runtime: Runtime) -> Iterator[Finding]:
    """For `doctor`. These are hints, not problems: a project may be finished, or be another machine's."""
    memory_dir = runtime.settings.memory_dir
    listed = [one for one in _listed(runtime) if one.facts]
    checkouts = present_checkouts(memory_dir)
    with_facts = {folder for one in listed for folder in one.folders}
    without_facts = [project.name for folder, project in checkouts.items() if folder not in with_facts]
    with open_register(memory_dir) as register:
        problems = list(register.problems)
        listed = [one for one in listed if not one.folders and not register.is_claimed_elsewhere(one.name)]
    for problem in problems:
        yield Finding(False, problem)
    yield from _possible_renames(checkouts)

    for one in listed:
        heirs = [project.name for project in checkouts.values() if _may_be_heir(project, one.name)]
        if not is_folder(one.name):  # a renamed repository mostly stays with its owner
            heirs += [name for name in without_facts if os.path.dirname(name) == os.path.dirname(one.name)]
        if not heirs and not _is_lost_folder(one.name, memory_dir):
            continue
        heir = shlex.quote(heirs[0]) if heirs else "NEW"
        command = one_line(f"dshmem projects link {shlex.quote(one.name)} {heir}")
        facts = f"{plural(one.facts, 'fact')} under {one_line(one.name)}"
        yield Finding(True, f"Possibly stranded: {facts}, which no checkout here has. If it has moved: {command}")


def _possible_renames(checkouts: dict[str, Project]) -> Iterator[Finding]:
    """Checkouts that still have an address which another has left."""
    projects = {project.name: project for project in checkouts.values()}
    for new, project in projects.items():
        for old in project.borrowed:
            if old in projects and not is_folder(old) and new not in projects[old].names:
                command = f"dshmem projects link {shlex.quote(old)} {shlex.quote(new)}"
                yield Finding(True, one_line(f"Clones of {old} see nothing of {new}. If that was a rename: {command}"))


def _may_be_heir(project: Project, name: str) -> bool:
    return name in project.borrowed or os.path.basename(project.name) == os.path.basename(name)


def _is_lost_folder(name: str, memory_dir: Path) -> bool:
    """Whether a name is that of a folder which is gone, or which holds another project now."""
    if not os.path.isabs(name):
        return False
    return not os.path.isdir(name) or name not in find_project(name, memory_dir).names
