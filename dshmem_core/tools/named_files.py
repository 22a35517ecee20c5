"""The files of a repository that a value names. They are found when it is noted, and checked when it is served."""

import os
import re
from pathlib import PurePath

from dshmem_core.base.projects import find_project
from dshmem_core.runtime.runtime import CallContext
from hookspecs.facts import Fact

_MAX_FILES = 20  # of one value
_MAX_NAMES = 200  # that are looked for on the disk

# What could be a name. Chinese may be a part of one, or stand right beside it with no space, so both are tried.
_WORDS = (r"(?:\b[A-Za-z]:(?=[/\\]))?[\w./\\@+-]+", r"(?a)[\w./\\@+-]+")
# Only these are taken for a file, since "docs" or "build" alone is mostly just a word.
_LOOKS_LIKE_A_PATH = r"\w[/\\]|\.[^\W\d]|^[A-Z]\w+file$"


def files_named_in(value: str, context: CallContext) -> tuple[str, ...]:
    """The files and folders of the caller's checkout that `value` names, as paths from its top."""
    words = dict.fromkeys(word.rstrip(".") for pattern in _WORDS for word in re.findall(pattern, value))
    names = [word for word in words if re.search(_LOOKS_LIKE_A_PATH, word)][:_MAX_NAMES]
    top = _top_folder(context) if names else None
    if top is None:
        return ()

    found: dict[str, None] = {}
    for name in names:
        for start in (top, os.path.realpath(context.folder or top)):
            path = PurePath(os.path.normpath(os.path.join(start, name.replace("\\", "/"))))
            if PurePath(top) in path.parents and os.path.lexists(path):
                found[path.relative_to(top).as_posix()] = None
                break
    return tuple(found)[:_MAX_FILES]


def missing_files(fact: Fact, context: CallContext) -> list[str]:
    """Those of a fact's files that the caller's checkout lacks. Another project's fact cannot be checked here."""
    if fact.project not in context.project.names:
        return []
    named = [
        file
        for version in fact.current
        for file in version.files
        if PurePath(file).name in version.value  # a person may have corrected the value, and not the list
    ]
    top = _top_folder(context) if named else None
    if top is None:
        return []
    return [file for file in dict.fromkeys(named) if not os.path.lexists(os.path.join(top, file))]


def _top_folder(context: CallContext) -> str | None:
    """The top of the caller's checkout, or its project's folder if git does not keep it; None if it is in neither."""
    project = context.project
    if not project.is_repository:
        return project.name if os.path.isabs(project.name) and os.path.isdir(project.name) else None
    if not context.folder:
        return None
    here = PurePath(os.path.realpath(context.folder))
    for folder in map(str, (here, *here.parents)):  # past any repository that is nested in the session's own
        is_top = os.path.lexists(os.path.join(folder, ".git"))
        if is_top and find_project(folder, context.runtime.settings.memory_dir).name in project.names:
            return folder
    return None
