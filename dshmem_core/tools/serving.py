"""A fact as it is handed over today and here: its kind, whether it has expired, and which of its files are gone."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from dshmem_core.base.files import signature
from dshmem_core.base.projects import Project
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.history import without_expired
from dshmem_core.store.kinds import FOUND_BY_ASSISTANT, with_kind
from dshmem_core.store.scope import TEAM_FILE, Scope, TeamFact
from dshmem_core.store.selection import Selection
from dshmem_core.store.view import View
from dshmem_core.tools.named_files import missing_files
from hookspecs.facts import Fact

if TYPE_CHECKING:
    from dshmem_core.runtime.team import Team

THE_TEAMS = "the team's"


class Served(msgspec.Struct, frozen=True):
    """A fact, with what its reader should know of it now."""

    fact: Fact
    """Its `kind` is filled in, and of several values it has only those that still hold."""

    expired: bool
    missing_files: Sequence[str]

    @property
    def caveats(self) -> list[str]:
        label = [THE_TEAMS] if isinstance(self.fact, TeamFact) else []
        return label + caveats(self.fact, self.expired, self.missing_files, disputed=self.fact.disputed)

    def data(self) -> dict[str, object]:
        """The keys that a hit has beside the fact's own."""
        is_teams = isinstance(self.fact, TeamFact)
        return {"expired": self.expired, "missing_files": list(self.missing_files), "team": is_teams}


def serve(fact: Fact, context: CallContext, day: str) -> Served:
    """`fact` as it is on the ISO date `day`, in the caller's checkout."""
    fact = with_kind(without_expired(fact, day))
    return Served(fact, fact.history[-1].is_expired(day), missing_files(fact, context))


def find_team(context: CallContext) -> "Team | None":
    """What a team shares in the caller's working tree; None if there is no such file, which costs one system call."""
    top = context.project.top
    if not top or signature(f"{top}/{TEAM_FILE}") is None:
        return None
    from dshmem_core.runtime.team import Team, why_no_team

    return None if why_no_team(context) else Team(context)


def served_version(context: CallContext, view: View, team: "Team | None") -> str:
    """A text that changes whenever what holds for the caller could."""
    return f"{view.version} {context.runtime.clock.today()} {team and team.version}"


def without_forgotten(view: View, fact: Fact, project: Project) -> Fact:
    """A fact without any detail or old value that states a forgotten one."""
    withheld = view.withheld(Scope.of(project))
    return withheld.without_mentions(fact) if withheld else fact


def unexpired_facts(view: View, context: CallContext) -> Selection[Fact]:
    """The facts that may be handed to the caller unasked."""
    facts = view.current_facts(Scope.of(context.project)).unexpired_on(context.runtime.clock.today())
    if context.runtime.host_options.host and facts.imported_from_markdown():
        from dshmem_core.tools.host_files import not_loaded_by_host  # here, since most memories have none

        return not_loaded_by_host(facts, context)
    return facts


def holding_now(view: View, subject: str, project: Project, day: str) -> list[Fact]:
    """The facts that give a subject its value in a project on this day, without any value that has expired."""
    resolution = view.resolve(subject, project)
    if not resolution.own and not resolution.user:
        resolution = view.resolve(view.subject_now(subject, Scope.of(project)), project)
    facts = [without_expired(fact, day) for fact in resolution.in_force]
    return [fact for fact in facts if not fact.history[-1].is_expired(day)]


def caveats(fact: Fact, expired: bool, missing: Sequence[str], *, disputed: bool) -> list[str]:
    """What stands after a value, so that nobody acts on it blindly."""
    remarks = []
    if any(version.by for version in fact.current):
        remarks.append(FOUND_BY_ASSISTANT)
    until = fact.until
    if disputed:
        remarks.append("disputed: ask the user which holds, and note that")
    if until:
        remarks.append(f"expired after {until}" if expired else f"until {until}")
    if missing:
        remarks.append(f"missing from the repository now: {one_line(', '.join(missing))}")
    return remarks
