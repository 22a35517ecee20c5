"""The setting `exclude`: whether a folder or a project is one of which nothing may be remembered.

An entry is a folder or a project's name, with globs. It covers all that lies below what it names. One that starts with
neither `/` nor `~` may also name the last parts of either, as `acme/shop` does.
"""

import glob
import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from dshmem_core.base.projects import Project, find_project, named_project, usual_name
from dshmem_core.base.projects.repository import locate
from hookspecs.settings import Settings


class Exclusions:
    """The entries, with their links followed as they are now. Make one for each job."""

    def __init__(self, settings: Settings) -> None:
        self._memory_dir = settings.memory_dir
        entries = [entry for entry in settings.exclude if entry.strip()]
        self._patterns = {pattern for entry in entries for pattern in _patterns(entry, settings.memory_dir)}

    def has_project(self, project: Project) -> bool:
        """Whether an entry covers any of a project's names, those that it had before included."""
        folders = [name.rpartition("#")[0] for name in project.names]  # of names such as /work/shop#earlier
        return self._covers([*project.names, *folders])

    def has_name(self, name: str) -> bool:
        """Whether an entry covers the project of this name, in any spelling."""
        return self._covers([usual_name(name)]) or self.has_project(named_project(name, self._memory_dir))

    def has_folder(self, folder: str) -> bool:
        """Whether an entry covers a folder, the place that it links to, or any repository around it."""
        if not folder:
            return False
        real = Path(os.path.realpath(folder))
        if self._covers([os.path.abspath(folder), str(real)]):
            return True
        for top in (real, *real.parents):
            if os.path.lexists(top / ".git"):
                in_main_checkout = Path(locate(str(top)).folder, real.relative_to(top))  # differs in a worktree
                if self._covers([str(in_main_checkout)]) or self.has_project(find_project(str(top), self._memory_dir)):
                    return True
        return False

    def _covers(self, names: Iterable[str]) -> bool:
        for name in filter(None, names):
            path = PurePosixPath(_comparable(name))
            for place in map(str, (path, *path.parents)):
                if place != "." and any(fnmatchcase(place, pattern) for pattern in self._patterns):
                    return True
        return False


def _comparable(name: str) -> str:
    """The name with forward slashes and in lower case, since a slip in case must not let a project in."""
    return name.replace(os.sep, "/").lower()


def _patterns(entry: str, memory_dir: Path) -> Iterator[str]:
    """The patterns that an entry stands for."""
    name = usual_name(entry)
    if name.startswith(("./", "../")):
        name = os.path.normpath(memory_dir / entry)
    if os.path.isabs(name):
        spellings = [name, os.path.realpath(name)]
        matches = glob.glob(name.replace("**", "*"))  # a glob may match links to folders elsewhere
        folders = [*spellings, *map(os.path.realpath, matches)]
        yield from (_comparable(glob.escape(folder)) for folder in folders)  # a folder may have brackets in its name
    else:
        spellings = [name, f"*/{name}"]
    for spelling in map(_comparable, spellings):
        yield spelling
        yield spelling.replace("/**/", "/").removesuffix("/**")  # ** also stands for no folder at all
