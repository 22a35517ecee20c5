"""What `doctor` says of projects: facts that no checkout shows any more, and renames that were not linked."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from dshmem_core.admin.projects import listed_projects, present_checkouts
from dshmem_core.base.projects import Project, find_project, open_register
from dshmem_core.base.projects.names import is_folder
from dshmem_core.base.replies import plural
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import Runtime
from hookspecs.hosts import Finding


def stranded_facts(runtime: Runtime) -> Iterator[Finding]:
    """The findings. Most are only hints, since a project may be finished, or be another machine's."""
    memory_dir = runtime.settings.memory_dir
    listed = [one for one in listed_projects(runtime) if one.facts]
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
    """A finding for each checkout that still has an address which another has left."""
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
