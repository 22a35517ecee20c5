"""What a team shares in the caller's working tree, as far as the person has trusted it."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from dshmem_core.base.errors import DamagedError
from dshmem_core.base.projects.trust import is_trusted
from dshmem_core.base.replies import plural
from dshmem_core.base.text import fold
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.disk import checksum
from dshmem_core.store.scope import TEAM_FILE, TeamFact
from dshmem_core.store.selection import Selection
from dshmem_core.store.team_file import count_items, read_bytes, sentence
from dshmem_core.store.team_index import read_indexed
from hookspecs.facts import Fact

T = TypeVar("T")


def why_no_team(context: CallContext) -> str:
    """Why a team's file is neither read nor written for this caller; empty if it may be."""
    top = context.project.top
    if not top:
        return "A team's facts are kept in a git repository; run this in one, or name its folder with --project."
    privacy = context.runtime.privacy
    if privacy.is_excluded(context.folder, context.project):
        return "This place is excluded from the memory by the setting `exclude`."
    if os.path.realpath(context.runtime.settings.memory_dir) == os.path.join(top, os.path.dirname(TEAM_FILE)):
        return f"{TEAM_FILE} is your own memory here. Move the memory directory to share with a team."
    return ""


class Team:
    """A team's file at one moment. Until it is trusted, it has no facts and no warnings."""

    def __init__(self, context: CallContext) -> None:
        self._context = context
        self.is_trusted = is_trusted(context.project.top, context.runtime.settings.memory_dir)
        self._data = b""
        self._unreadable = ""
        self._problem: str | None = None  # with what is in the file; None until that has been read
        try:
            self._data = read_bytes(context.project.top)
        except DamagedError as damage:
            self._unreadable = sentence(damage)

    @property
    def version(self) -> str:
        """Changes whenever the file or the trust does."""
        return f"{self.is_trusted} {checksum(self._data)} {self._unreadable}"

    @property
    def notice(self) -> str:
        """The line that stands for a file which is not trusted. Only its count comes from the file."""
        if self.is_trusted:
            return ""
        unreadable = f"This repository has a file of team facts, {TEAM_FILE}, that is not trusted and cannot be read."
        try:
            count = count_items(self._data)
        except DamagedError:
            return unreadable
        if not count:
            return unreadable if self._unreadable else ""
        return (
            f"This repository has {plural(count, 'team fact')}, not loaded. "
            "Only the user may turn them on, with `dshmem trust`."
        )

    @cached_property
    def facts(self) -> dict[str, TeamFact]:
        """By folded subject, newest first."""
        facts = self.read(lambda selection: list(selection)) if self.is_trusted else []
        return {fold(fact.subject): self.labelled(fact) for fact in facts}

    @property
    def warnings(self) -> list[str]:
        if not self.is_trusted:
            return []
        if self._problem is None:
            self.read(len)
        problem = self._unreadable or self._problem
        return [problem] if problem else []

    @property
    def is_unusable(self) -> bool:
        """Whether nothing can be read of a trusted file, as during a merge. Its facts have not ended by that."""
        return bool(self.warnings) and not self.facts

    def read(self, job: Callable[[Selection[Fact]], T]) -> T:
        """What `job` makes of the facts. Call it only if the file is trusted."""
        assert self.is_trusted
        result, self._problem = read_indexed(self._context.runtime.cache, self._context.project.top, self._data, job)
        return result

    def labelled(self, fact: Fact) -> TeamFact:
        """A fact from `read`, as the team's and this project's."""
        return TeamFact(*fact._replace(project=self._context.project.name))
