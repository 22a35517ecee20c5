"""Keeping an open session true: finding the facts that it was handed and that have changed since."""

from typing import TYPE_CHECKING, NamedTuple

from dshmem_core.base.replies import plural
from dshmem_core.base.text import fold, one_line
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.scope import TEAM_ID
from dshmem_core.store.view import View
from dshmem_core.tools.handouts import Handed, Line, lines_for, value_checksum
from dshmem_core.tools.serving import holding_now, serve
from dshmem_core.tools.wording import MAX_HANDED_BYTES, describe_handed, line_size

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
    today = context.runtime.clock.today()
    version = f"{view.version} {today} {team and team.version}"
    if handed.checked == version:
        return Corrections([], [])
    watched = handed.watched
    may_lack_rules = team is not None and team.is_trusted and handed.has_snapshot
    if not watched and not may_lack_rules:
        return Corrections([], [])

    text = []
    handouts = []
    gone = []
    renamed = []
    too_long = []
    forgotten = _forgotten_ids(view, watched)
    room = _MAX_BYTES
    for line in watched:
        facts = holding_now(view, line.subject, context.project, today)
        if team and not facts:
            from dshmem_core.tools import team_facts

            if line.id.startswith(TEAM_ID) and team.is_unusable:
                continue
            facts = team_facts.holding(context, view, team, line.subject)
        if line.id in forgotten:
            handouts.append(Line("gone", line.key))
            if not facts:
                continue
        elif facts and fold(facts[0].subject) != line.key:
            renamed.append(f"{one_line(line.subject, 36)} → {facts[0].subject}")
            handouts += [Line("gone", line.key), *lines_for("seen", facts[:1])]
        if any(value_checksum(fact) == line.checksum for fact in facts):
            continue
        if not facts:
            gone.append(line.subject)
            handouts.append(Line("gone", line.key))
        elif line_size(facts[0]) <= min(room, MAX_HANDED_BYTES):
            room -= line_size(facts[0])
            text.append(describe_handed(serve(facts[0], context, today)))
            handouts += lines_for("handed", facts[:1])
        else:
            too_long.append(line.subject)
            handouts += [Line("gone", fold(line.subject)), *lines_for("seen", facts[:1])]

    if forgotten:
        text.append(
            f"The user has had {plural(len(forgotten), 'fact')} forgotten: {_listed(forgotten)}."
            " Do not use or repeat what memory_recall no longer finds."
        )
    if renamed:
        text.append(f"Renamed: {_listed(renamed)}")
    if gone:
        text.append(f"No longer true, or retired: {_listed(gone)}")
    if too_long:
        text.append(f"With new values, which memory_recall shows: {_listed(too_long)}")
    if text:
        text.insert(0, _HEADING)
    if team and may_lack_rules:
        from dshmem_core.tools.team_facts import new_rules

        known = handed.shown | handed.values | {line.key for line in handouts}
        rules = new_rules(context, view, team, known, room)
        text += rules.lines
        handouts += lines_for("handed", rules.shown)
    return Corrections(text, [*handouts, Line("checked", version)])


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
