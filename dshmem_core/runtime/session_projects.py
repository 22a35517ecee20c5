"""Which project a session belongs to, and who is shown it. Live calls and logs follow one rule, so they agree.

A session's project is recorded when it is first seen, and holds whatever is later put at that path:

- It holds in every folder below, nested repositories included.
- An agent's session stays in its project wherever it goes. One that started in no project joins the first it enters.
- A program's session may serve several folders, and each of them is recorded.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from dshmem_core.base.files import real_path
from dshmem_core.base.projects import Project, find_project, in_working_tree, named_project
from dshmem_core.base.projects.names import address_of
from dshmem_core.runtime.seen_sessions import Place, SeenSessions
from hookspecs.settings import SESSIONS_DIR_HOST

NO_PROJECT = ""
ANY_PROJECT = "*"
"""Stands for the project of a session that a program hands us without ever naming a folder."""


def is_an_agent(host: str) -> bool:
    """Whether a host's sessions are an agent's, each of which has one project. A program's may serve several."""
    return host not in ("", SESSIONS_DIR_HOST)


class Audience(msgspec.Struct, frozen=True):
    """Whose sessions a caller may be shown."""

    project: Project | None
    """The caller's own, which may be no project; None for every session."""

    @classmethod
    def for_search(cls, project: Project, *, all_projects: bool = False) -> "Audience":
        """As with facts: who asks in a project is shown that project's; outside any, all."""
        if all_projects or not project.name:
            return EVERYONE
        return cls(project)

    def sees(self, project_name: str) -> bool:
        if self.project is None or project_name == ANY_PROJECT:
            return True
        return project_name in (self.project.names or (NO_PROJECT,))

    def sees_any(self, project_names: Iterable[str]) -> bool:
        return any(map(self.sees, project_names))

    def sees_session(self, places: "SessionPlaces") -> bool | None:
        """Whether any of a session is for this audience; None if only its log can tell."""
        if self.project is None or self.sees_any(places.project_names):
            return True
        return False if places.is_settled else None


EVERYONE = Audience(None)


class SessionPlaces:
    """Where one session has worked, as far as it is recorded."""

    def __init__(self, seen: SeenSessions, host: str, session_id: str) -> None:
        self._seen = seen
        self._host = host
        self._session_id = session_id
        self.places = [place for place in seen.places(session_id) if _is_same_host(place.host, host)]

    @property
    def project_names(self) -> set[str]:
        return {place.project for place in self.places}

    @property
    def is_settled(self) -> bool:
        """Whether the session has a project that it will never leave."""
        return is_an_agent(self._host) and self.latest_in_a_project() is not None

    def has(self, folder: str) -> bool:
        """Whether this very folder is recorded."""
        return _real(folder) in {place.folder for place in self.places}

    def find(self, folder: str) -> Place | None:
        """Return the place that decides the project while the session is in `folder`; None if that is new ground."""
        real_folder = _real(folder)
        for place in reversed(self.places):
            if real_folder == place.folder or (place.project and real_folder.startswith(place.folder + os.sep)):
                return place
        if self.is_settled:
            return self.latest_in_a_project()
        return None

    def latest_in_a_project(self) -> Place | None:
        return next((place for place in reversed(self.places) if place.project), None)

    def add(self, folder: str, project_name: str, *, lasting: bool = True) -> Place:
        """Take note of a place, and unless told otherwise record it."""
        place = Place(self._host, _real(folder), project_name)
        self.places.append(place)
        if lasting:
            self._seen.add_place(self._session_id, place)
        return place


def _is_same_host(recorded: str, asking: str) -> bool:
    """Two hosts may use one id for different sessions. A program that names no host may be serving any."""
    return recorded == asking or not recorded


def _real(folder: str) -> str:
    return real_path(folder) if folder else ""


def project_of(folder: str, recorded_name: str, memory_dir: Path) -> Project:
    """Return the project that was recorded for a folder, with all the names that it has now."""
    if recorded_name in (NO_PROJECT, ANY_PROJECT):
        return Project()
    there_now = find_project(folder, memory_dir)
    if recorded_name in there_now.names:
        return there_now
    return named_project(recorded_name, memory_dir)


def live_project(places: SessionPlaces, folder: str, memory_dir: Path) -> Project:
    """Return the project of a call that a session makes from `folder`."""
    place = places.find(folder)
    if place:
        return in_working_tree(project_of(place.folder, place.project, memory_dir), folder)
    return find_project(folder, memory_dir)


def record_live(places: SessionPlaces, folder: str, memory_dir: Path, *, new_session: bool) -> Project:
    """Return the same as `live_project`, and record it if it is news. A `new_session` owes nothing to its id's past."""
    place = places.find(folder)
    if place is None or new_session:
        project = find_project(folder, memory_dir)
    else:
        project = in_working_tree(project_of(place.folder, place.project, memory_dir), folder)
        folder = place.folder
    # After a change of origin, the session moves along, or clones of the old address would be shown what is said next.
    if place is None or place.project not in (project.own_names or (NO_PROJECT,)):
        places.add(folder, project.name)
    return project


def past_project_name(folder: str, remote: str, last_written_ns: int, memory_dir: Path) -> str:
    """Return the project of a session that we never saw, from what its log says.

    If the folder now holds a checkout that was made after the log was last written, the session ran in something else.
    It then gets a project of its own, which a person can link to the right one.
    """
    there_now = find_project(folder, memory_dir)
    checkout = _checkout_around(folder)
    if checkout and not there_now.is_repository and os.path.isdir(folder):
        return there_now.name  # the home folder is kept in git, and the remote is its own
    if address_of(remote):
        return named_project(remote, memory_dir).name
    if there_now.is_repository and not _is_younger(checkout, last_written_ns):
        return there_now.name
    if remote:  # a folder on this machine
        source = _real(os.path.join(folder, remote.removeprefix("file://")))
        return named_project(source.removesuffix(os.sep + ".git"), memory_dir).name
    if there_now.is_repository:
        return f"{_real(folder)}#earlier"
    return there_now.name


def _checkout_around(folder: str) -> Sequence[Path]:
    """Return what lies at the top of the checkout that holds `folder`, and in its .git."""
    start = Path(_real(folder))
    for top in (start, *start.parents):
        if os.path.lexists(top / ".git"):
            return [*top.glob("*"), *top.glob(".git/*")]
    return []


def _is_younger(paths: Iterable[Path], than_ns: int) -> bool:
    """Whether all these were written after that time. A folder that was put under git later has older files."""
    try:
        return all(path.lstat().st_mtime_ns > than_ns for path in paths)
    except OSError:
        return False
