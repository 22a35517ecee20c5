"""`dshmem projects`: listing the projects and their checkouts."""

from pathlib import Path
from typing import Any, NamedTuple

from dshmem_core.base import replies
from dshmem_core.base.projects import Project, find_project, named_project, open_register
from dshmem_core.base.projects.checkouts import is_present
from dshmem_core.base.projects.names import is_folder
from dshmem_core.base.replies import plural
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.store.scope import USER, Scope
from dshmem_core.store.view import View
from hookspecs.tools import Result


class ListedProject(NamedTuple):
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
    listed = listed_projects(runtime)
    everywhere = runtime.store.read(lambda view: len(view.facts(Scope.only(USER))))
    lines = []
    projects: list[dict[str, Any]] = []
    for one in listed:
        is_current = one.name in context.project.own_names
        projects.append(one._asdict() | {"current": is_current})
        counts = f"{plural(one.facts, 'fact')}, {plural(one.candidates, 'pending candidate')}"
        mark = " (here)" if is_current else ""
        lines.append(f"{one_line(one.name)}{mark}: {counts}")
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


def listed_projects(runtime: Runtime) -> list[ListedProject]:
    """Each project that has records, or a checkout that is shown some. No name is in two of them."""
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

    def count(view: View) -> list[ListedProject]:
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
                listed.append(ListedProject(project.name, names[1:], facts, candidates, folders))
        return sorted(listed)

    return runtime.store.read(count)
