"""Keeping an open session true: finding the facts that it was handed and that have changed since."""

from typing import TYPE_CHECKING, NamedTuple

from dshmem_core.base.replies import plural
from dshmem_core.base.text import fold, one_line
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.scope import TEAM_ID
from dshmem_core.store.view import View
from dshmem_core.tools.handouts import Handed, Line, lines_for, value_checksum
from dshmem_core.tools.serving import holding_now, serve, served_version
from dshmem_core.tools.wording import MAX_HANDED_BYTES, describe_handed, line_size
from hookspecs.facts import Fact

if TYPE_CHECKING:
    from dshmem_core.runtime.team import Team

_HEADING = "Changed since this session was told (stored data):"
_MAX_BYTES = 2_500  # of the new values; past that, only subjects are given
_MAX_SUBJECTS = 12  # of each list; past that, only a count


class Corrections(NamedTuple):
    """What to tell a session, and the record of having told it."""

    text: list[str]
    handouts: list[Line]


def find_corrections(context: CallContext, view: View, handed: Handed, team: "Team | None") -> Corrections:
    """What has changed of all that a session was handed, and the team's rules that it lacks."""
    today = context.runtime.clock.today()
    version = served_version(context, view, team)
    if handed.checked == version:
        return Corrections([], [])
    watched = handed.watched
    may_lack_rules = team is not None and team.is_trusted and handed.has_snapshot
    if not watched and not may_lack_rules:
        return Corrections([], [])

    changes = _Changes(context, today, forgotten_ids=_forgotten_ids(view, watched))
    for line in watched:
        facts = holding_now(view, line.subject, context.project, today)
        if team and not facts:
            from dshmem_core.tools import team_facts

            if line.id.startswith(TEAM_ID) and team.is_unusable:
                continue
            facts = team_facts.holding(context, view, team, line.subject)
        changes.compare(line, facts)

    text = changes.in_words()
    handouts = changes.handouts
    if team and may_lack_rules:
        from dshmem_core.tools.team_facts import new_rules

        known = handed.shown | handed.values | {line.key for line in handouts}
        rules = new_rules(context, view, team, known, changes.room)
        text += rules.lines
        handouts += lines_for("handed", rules.shown)
    return Corrections(text, [*handouts, Line("checked", version)])


class _Changes:
    """The changes that have been found so far, and the `handouts` that record them."""

    def __init__(self, context: CallContext, today: str, forgotten_ids: list[str]) -> None:
        self._context = context
        self._today = today
        self._forgotten_ids = forgotten_ids
        self._new_values: list[str] = []
        self._renamed: list[str] = []
        self._gone: list[str] = []
        self._too_long: list[str] = []
        self.handouts: list[Line] = []
        self.room = _MAX_BYTES  # that is left for new values

    def compare(self, line: Line, facts: list[Fact]) -> None:
        """Add any difference between what the session was told and the facts that hold for that subject now."""
        is_forgotten = line.id in self._forgotten_ids
        if not facts:
            self.handouts.append(Line("gone", line.key))
            if not is_forgotten:  # which goes by its id alone
                self._gone.append(line.subject)
            return

        fact = facts[0]
        if is_forgotten:
            self.handouts.append(Line("gone", line.key))
        elif fold(fact.subject) != line.key:
            self._renamed.append(f"{one_line(line.subject, 36)} → {fact.subject}")
            self.handouts += [Line("gone", line.key), *lines_for("seen", [fact])]
        if all(value_checksum(one) != line.checksum for one in facts):
            self._add_new_value(line, fact)

    def _add_new_value(self, line: Line, fact: Fact) -> None:
        if line_size(fact) > min(self.room, MAX_HANDED_BYTES):
            self._too_long.append(line.subject)
            self.handouts += [Line("gone", fold(line.subject)), *lines_for("seen", [fact])]
            return
        self.room -= line_size(fact)
        self._new_values.append(describe_handed(serve(fact, self._context, self._today)))
        self.handouts += lines_for("handed", [fact])

    def in_words(self) -> list[str]:
        """The lines for the session; none if nothing has changed."""
        text = list(self._new_values)
        if self._forgotten_ids:
            text.append(
                f"The user has had {plural(len(self._forgotten_ids), 'fact')} forgotten:"
                f" {_listed(self._forgotten_ids)}. Do not use or repeat what memory_recall no longer finds."
            )
        if self._renamed:
            text.append(f"Renamed: {_listed(self._renamed)}")
        if self._gone:
            text.append(f"No longer true, or retired: {_listed(self._gone)}")
        if self._too_long:
            text.append(f"With new values, which memory_recall shows: {_listed(self._too_long)}")
        return [_HEADING, *text] if text else []


def _forgotten_ids(view: View, watched: list[Line]) -> list[str]:
    forgotten = view.forgotten_facts()
    if not forgotten:
        return []
    return list(dict.fromkeys(line.id for line in watched if forgotten.with_id(line.id)))


def _listed(subjects: list[str]) -> str:
    listed = "; ".join(one_line(subject, 80) for subject in subjects[:_MAX_SUBJECTS])
    if len(subjects) > _MAX_SUBJECTS:
        listed += f"; and {len(subjects) - _MAX_SUBJECTS} more. memory_brief shows what holds now."
    return listed
