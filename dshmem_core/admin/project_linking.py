"""`dshmem projects link`: making two projects one."""

import os
from pathlib import Path

from dshmem_core.admin.projects import listed_projects
from dshmem_core.base import replies
from dshmem_core.base.errors import InputError, StoreError, nearest
from dshmem_core.base.projects import find_project, named_project, open_register, usual_name
from dshmem_core.base.projects.checkouts import reserve
from dshmem_core.base.projects.register import Link
from dshmem_core.base.replies import plural
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.gathering import gather_projects
from hookspecs.tools import Result

_LIKE_ENOUGH = 0.6  # for "Did you mean", from 0 to 1


def link_projects(runtime: Runtime, old: str, new: str) -> Result:
    """Make two projects one, under the name of `new`. Raises InputError if either is unknown."""
    memory_dir = runtime.settings.memory_dir
    known = [name for one in listed_projects(runtime) for name in (one.name, *one.other_names)]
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
    """The name of the project that a person means. That of a folder's project is added to `known`.

    A folder stands for the project that is in it now. With `prefer_stored`, one whose path is itself the name of
    another project stands for that.
    """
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
