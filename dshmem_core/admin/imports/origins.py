"""Naming the files that facts were imported from, so that a later import can tell which facts are a file's.

An origin is such a name. A repository's file is the same one in every clone: `example.org/team/shop | CLAUDE.md`. Any
other is one machine's, since that path may hold something else on another: `machine 3fa2c1d0 | /home/me/USER.md`.
"""

import os
import socket
from hashlib import sha256
from pathlib import Path

from dshmem_core.admin.imports.reading import Reading
from dshmem_core.base.files import real_path
from dshmem_core.base.masking import mask
from dshmem_core.base.projects import Project, find_project
from dshmem_core.base.text import drop_surrogates

_SEPARATOR = " | "
_MACHINE = "machine "
_MACHINE_DIGITS = 8  # hexadecimal
_UNTRACKED = ".local."  # each clone has a CLAUDE.local.md of its own


class Origins:
    """The origins of one import's files, and the way back from an origin to a file."""

    def __init__(self, reading: Reading, memory_dir: Path) -> None:
        self._memory_dir = memory_dir
        self._is_synced = (memory_dir / ".git").exists()
        self._machine = _MACHINE + sha256(socket.gethostname().encode(errors="replace")).hexdigest()[:_MACHINE_DIGITS]
        self._tops: dict[str, Path] = {}  # of the repositories that the import has been in, by each of their names
        if reading.path.is_dir():
            self._project_around(reading.path)

        files = {statement.item.file for statement in reading.statements}
        files |= {whole.file for whole in reading.whole_files}
        self._by_file = {file: self._origin(Path(real_path(file))) for file in files if file}

    def of(self, file: str) -> str:
        """Return the origin of one of the import's files; empty if it has none."""
        return self._by_file.get(file, "")

    def path_of(self, origin: str) -> Path | None:
        """Return where an origin's file lies; None if that is on another machine or in another repository."""
        place, _, path = origin.partition(_SEPARATOR)
        if place in self._tops:
            return self._tops[place] / path
        is_renamed_machine = place.startswith(_MACHINE) and not self._is_synced
        if place == self._machine or is_renamed_machine:
            return Path(path)
        return None

    def is_another_file(self, origin: str, file: str) -> bool:
        """Return whether an origin is not this file, nor one that is gone and may have been moved here."""
        path = self.path_of(origin)
        return path is None or (path != Path(real_path(file)) and os.path.exists(path))

    def _origin(self, file: Path) -> str:
        project = self._project_around(file.parent)
        if project.top and _UNTRACKED not in file.name:
            origin = project.name + _SEPARATOR + file.relative_to(project.top).as_posix()
        else:
            origin = self._machine + _SEPARATOR + file.as_posix()
        can_be_stored = mask(drop_surrogates(origin)) == origin
        return origin if can_be_stored else ""

    def _project_around(self, folder: Path) -> Project:
        project = find_project(str(folder), self._memory_dir)
        if project.top:
            self._tops.update(dict.fromkeys(project.names, Path(project.top)))
        return project
