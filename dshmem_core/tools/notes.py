"""The tool `memory_note`, which creates a fact or gives it a version, and the words for what it did."""

from typing import TYPE_CHECKING, Annotated

from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import LITERAL_ADVICE, MASKED_NOTICE, MaskedBy
from dshmem_core.base.projects import Project
from dshmem_core.base.replies import reply, statement
from dshmem_core.base.text import fold, one_line
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.fields import LongText, ShortText
from dshmem_core.store.kinds import FACT, kind_of
from dshmem_core.store.records import fact_data
from dshmem_core.store.scope import Scope
from dshmem_core.store.twins import find_twins
from dshmem_core.store.view import View
from dshmem_core.tools.arguments import ADD_TAG, AsTyped, Cues, Date, Kind, Reach, Reason, Source, Tags
from dshmem_core.tools.handouts import Handouts
from dshmem_core.tools.named_files import files_named_in
from dshmem_core.tools.serving import find_team, holding_now, serve
from hookspecs.facts import Fact, Version
from hookspecs.tools import Help, Result, tool

if TYPE_CHECKING:
    from dshmem_core.store.notes import Noted
    from dshmem_core.store.transaction import Transaction

_SHOWN_BYTES = 300  # of a value in a reply to a write
_TWIN_BYTES = 80  # of the value of a fact with a similar subject
_MAX_SIMILAR = 3
_STATUS_IN_DATA = {
    "yielded": "unchanged",
    "renewed": "unchanged",
    "added": "changed",
    "ended": "changed",
    "disputed": "changed",
}
_HEADLINES = {
    "created": "Created {now}",
    "changed": 'Changed {now} (was "{previous}")',
    "added": "Added; now {now}",
    "ended": 'Ended one value; now {now} (was "{previous}")',
    "renewed": "The same value, with its end changed: {now}",
    "retired": "Retired {now}",
    "unchanged": "Unchanged {now}",
    "backdated": "Added to the history; the current value stays {now}",
    "yielded": "Unchanged, since that value was corrected by hand: {now}",
    "disputed": "It is not known which is later, so both stand until a note without `date`: {now}",
}


_KIND_HELP = Help(
    "rule: the user's standing instruction. lesson: a symptom with its cause and fix, or a command that works",
    "A standing instruction, something found by working, or any other fact. [default: told from its wording]",
)
_CUES_HELP = Help(
    "6-12 words that a later request would hold but this lacks: topic, synonyms, situations",
    "A word that should find it, though it lacks that word; repeat it for more.",
)
_SCOPE_HELP = Help("user: holds in every project", "Everywhere (user), or in this project.")


@tool(example='"release branch" stable --tag git')
def note(
    context: CallContext,
    fact: Annotated[ShortText, Help("Short subject")] = "",
    value: Annotated[LongText, Help("Its value now")] = "",
    *,
    kind: Annotated[Kind | None, _KIND_HELP] = None,
    cues: Annotated[Cues, _CUES_HELP] = (),
    scope: Annotated[Reach | None, _SCOPE_HELP] = None,
    id: Annotated[ShortText, Help("Change this very fact")] = "",
    tags: Annotated[Tags, Help('"pinned" always shows', ADD_TAG)] = (),
    note: Reason = "",
    source: Source = "",
    date: Annotated[Date, Help("YYYY-MM-DD, for a past value")] = "",
    until: Annotated[Date, Help("YYYY-MM-DD, the last day it holds")] = "",
    add: Annotated[bool, Help("Holds beside the current value")] = False,
    retire: Annotated[bool, Help("It no longer holds")] = False,
    literal: AsTyped = False,
) -> Result:
    """Remember something lasting. Give kind, cues and scope. The same subject gets a new version.

    It is on disk when this returns.
    """
    from dshmem_core.store import notes  # here, since a host that only lists the tools needs none of it

    clock = context.runtime.clock
    if not fact.strip() and not id:
        raise InputError("memory_note needs fact (the subject), or the id of a fact.")
    if not value.strip() and not retire:
        if id:
            raise InputError("memory_note needs value. To change a subject, scope, kind or tags, use memory_edit.")
        raise InputError("memory_note needs value, unless retire is true.")
    if scope == "project" and not context.project.name and not id:
        raise InputError(
            'scope is "project", but this call comes from no project; use "user", or name a project folder.'
        )
    if date and date > clock.today():
        raise InputError(f"date {date} is in the future; it is the day on which the value became true.")
    if until and until < date:
        raise InputError(f"until {until} is before date {date}.")
    if add and retire:
        raise InputError("Give add or retire, not both. To end one of several values, retire with that value.")
    files = () if scope == "user" or retire else files_named_in(value, context)
    team = find_team(context)

    def write(transaction: "Transaction") -> tuple[Result, list[Fact]]:
        now = clock.now()  # under the lock, so that times rise in the order of the file
        is_past = bool(date) and date < clock.day(now)
        version = Version(
            value,
            date=date or clock.day(now),
            note=note,
            at="" if is_past else now,
            noted_at=now if is_past else "",
            retired=retire,
            literal=literal,
            until=until,
            add=add,
            files=files,
        )
        draft = Fact(id, fact, (version,), tags=tuple(tags), source=(source,), kind=kind or "", cues=tuple(cues))
        if team:
            from dshmem_core.tools import team_facts

            if not id and (retire or add):
                team_facts.refuse_change(context, transaction.view, team, fact)
        noted = notes.note(transaction, clock, draft, context.project, scope=scope or "", live=not is_past)
        noted = noted_without_forgotten(transaction.view, noted, context.project)
        lines = noted_lines(noted)
        shadowed_in = projects_shadowing(transaction.view, noted.fact, context.project)
        if shadowed_in:
            name = one_line(shadowed_in[0])
            lines.append(f"The project {name} keeps its own value; change or retire that one there, or by its id.")
        if team:
            lines.append(team_facts.remark_on_note(team, noted.fact))
        lines += _not_taken(noted.fact, id, fact, scope or "")
        served = serve(noted.fact, context, clock.today())
        if served.expired:
            lines.append(f"It expired after {noted.fact.until}, so it is not handed over.")
        similar = _similar(transaction.view, noted, context.project)
        if similar:
            lines.append(_similar_line(similar))
        data = {"similar": [{"id": twin.id, "fact": twin.subject} for twin in similar], "shadowed_in": shadowed_in}
        holding = holding_now(transaction.view, noted.fact.subject, context.project, clock.today())
        return write_reply(transaction, lines, noted_data(noted) | served.data() | data), holding

    result, holding = context.runtime.store.write(write)
    Handouts(context).add_noted(result.data["fact"], holding)
    return result


def noted_without_forgotten(view: View, noted: "Noted", project: Project) -> "Noted":
    """What a note did, without any detail or old value that states a forgotten fact."""
    withheld = view.withheld(Scope.of(project))
    if not withheld:
        return noted
    previous = noted.previous and withheld.old_value(noted.fact.subject, noted.previous)
    return noted._replace(fact=withheld.without_mentions(noted.fact), previous=previous)


def write_reply(transaction: "Transaction", lines: list[str], data: dict[str, object]) -> Result:
    """The reply to a write, which also tells of a masked secret and of damaged files."""
    if data.get("masked"):
        lines = [*lines, MASKED_NOTICE]
    if data.get("masked_by") == "label":
        lines = [*lines, LITERAL_ADVICE]
    return reply(lines, data, transaction.view.problems)


def noted_data(noted: "Noted") -> dict[str, object]:
    status = _STATUS_IN_DATA.get(noted.status, noted.status)
    return fact_data(noted.fact) | {"status": status, "previous": noted.previous} | masked_data(noted.masked_by)


def masked_data(masked_by: MaskedBy | None) -> dict[str, object]:
    return {"masked": masked_by is not None, "masked_by": masked_by}


def describe_written(fact: Fact) -> str:
    """A fact as the reply to a write shows it."""
    retired = "(retired) " if fact.retired else ""
    return f"{retired}{statement(fact.subject, fact.value, _SHOWN_BYTES)} {_details(fact)}"


def _details(fact: Fact) -> str:
    place = f"project {one_line(fact.project)}" if fact.project else "applies everywhere"
    details = [one_line(fact.id), place]
    if kind_of(fact) != FACT:
        details.append(kind_of(fact))
    if fact.until:
        details.append(f"until {fact.until}")
    return f"[{'; '.join(details)}]"


def noted_lines(noted: "Noted") -> list[str]:
    fact = noted.fact
    headline = _HEADLINES[noted.status].format(
        now=statement(fact.subject, fact.value, _SHOWN_BYTES), previous=one_line(noted.previous or "", _SHOWN_BYTES)
    )
    lines = [f"{headline} {_details(fact)}"]
    if noted.status == "changed":
        lines.append("If the earlier value holds too, note it with `add: true`.")
    if noted.status == "unchanged" and len(fact.current) > 1:
        lines.append("To end one of these values, note it with `retire: true`.")
    if noted.shadows:
        lines.append(
            f'Here it shadows the user\'s value "{one_line(noted.shadows.value, _SHOWN_BYTES)}".'
            f' To change that everywhere, note it with scope "user" or id {one_line(noted.shadows.id)}.'
        )
    return lines


def _not_taken(fact: Fact, id: str, subject: str, scope: str) -> list[str]:
    """A note by id keeps the fact's subject and scope, so a caller who gave others is told what changes them."""
    names = [fold(name) for name in (fact.subject, *fact.former_subjects)]
    kept = []
    if id and subject.strip() and fold(subject) not in names:
        kept.append("subject")
    if id and scope and (scope == "project") != bool(fact.project):
        kept.append("scope")
    if not kept:
        return []
    return [f"A note does not change a fact's {' or '.join(kept)}; memory_edit does."]


def _similar(view: View, noted: "Noted", project: Project) -> list[Fact]:
    """The facts that a new one may only repeat under another name."""
    if noted.status != "created":
        return []
    return find_twins(noted.fact, view.current_facts(Scope.of(project)))[:_MAX_SIMILAR]


def _similar_line(similar: list[Fact]) -> str:
    listed = "; ".join(f"{statement(twin.subject, twin.value, _TWIN_BYTES)} [{one_line(twin.id)}]" for twin in similar)
    return f"Similar subjects: {listed}. If one is the same thing, merge the two with memory_edit."


def projects_shadowing(view: View, fact: Fact, project: Project) -> list[str]:
    """The projects that a change to the user's fact does not reach, of those that the caller may have in mind."""
    if fact.project:
        return []
    rows = view.by_subject(Fact, fact.subject, Scope.for_search(project))
    return list(dict.fromkeys(row.record.project for row in rows if row.record.project and not row.record.retired))
