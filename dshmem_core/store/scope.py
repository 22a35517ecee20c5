"""The one rule of scope: which records apply in a project.

A record applies in a project if it is the user's (stored under no project) or is stored under one of that project's
names. Where both have a value for one subject, the project's shadows the user's. Either shadows a team's.
"""

import msgspec

from dshmem_core.base.projects import Project, usual_name
from dshmem_core.store.fact_index import Row
from hookspecs.facts import Candidate, Fact

USER = ""
"""The project name of a record that applies everywhere."""

TEAM_FILE = ".dshmem/facts.yaml"  # from the top of a repository
TEAM_ID = "team-"  # starts the id of each fact in it
ONLY_A_PERSON_SHARES = (
    f"is the team's fact, in {TEAM_FILE}. Only the user changes that file, by hand or with `dshmem share` and"
    " `dshmem unshare`. A note of the same subject, with no id, takes its place for this user."
)


class TeamFact(Fact):
    """A fact from a team's file. It is never in the store."""

    __slots__ = ()


class Scope(msgspec.Struct, frozen=True):
    """The records that a query may find."""

    projects: tuple[str, ...] | None
    """The project names that they are stored under; None for any."""

    @classmethod
    def of(cls, project: Project) -> "Scope":
        """What a session in a project is handed: the project's records and the user's. Outside any, only the user's."""
        return cls((USER, *project.names))

    @classmethod
    def for_search(cls, project: Project, *, all_projects: bool = False) -> "Scope":
        """What a tool that searches or lists covers: the same as `of`, but outside any project, everything."""
        if all_projects or not project.name:
            return ALL_PROJECTS
        return cls.of(project)

    @classmethod
    def only(cls, name: str) -> "Scope":
        """What is stored under this one name, in any spelling, without the user's records."""
        return cls((usual_name(name),))

    def includes(self, record: Fact | Candidate) -> bool:
        return self.projects is None or record.project in self.projects


ALL_PROJECTS = Scope(None)


class Resolution(msgspec.Struct, frozen=True):
    """The facts that one subject stands for in a project, newest first.

    Each list has one fact at most, unless a person has typed the subject twice, or two names have just been joined.
    """

    own: list[Row[Fact]]
    """The project's. The first has the latest word."""

    user: list[Row[Fact]]
    """The user's."""

    whole: Fact | None
    """The project's, joined into one."""

    @property
    def shadows_user(self) -> bool:
        """Whether the project has a value of its own."""
        return self.whole is not None and not self.whole.retired

    @property
    def in_force(self) -> list[Fact]:
        """The facts that give the subject its value here."""
        if self.whole and self.shadows_user:
            return [self.whole]
        return [row.record for row in self.user if not row.record.retired]
