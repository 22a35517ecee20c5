"""The tools `memory_edit` and `memory_forget`; and restoring and moving a fact, which only a person does.

Every command imports this module for its signatures, so the code that writes is imported where it is used.
"""

from typing import TYPE_CHECKING, Annotated

from dshmem_core.base.errors import InputError
from dshmem_core.base.projects import Project, named_project
from dshmem_core.base.replies import reply
from dshmem_core.base.text import one_line
from dshmem_core.base.validation import Declaration
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.fields import ShortText
from dshmem_core.store.kinds import kind_of
from dshmem_core.store.records import fact_data
from dshmem_core.store.scope import ALL_PROJECTS, Scope
from dshmem_core.tools import keeping_out
from dshmem_core.tools.arguments import Cues, Date, Kind, Reach, Tags
from dshmem_core.tools.notes import describe_written, write_reply
from dshmem_core.tools.serving import find_team, serve, without_forgotten
from dshmem_core.tools.tool import check_value
from hookspecs.facts import Fact
from hookspecs.tools import Help, OnCommandLine, Result, tool

if TYPE_CHECKING:
    from dshmem_core.store.fact_index import Row
    from dshmem_core.store.transaction import Transaction
    from dshmem_core.store.view import View

_TAGS_HELP = Help(person='A tag; repeat it for more. They replace the old ones, and "" clears them.')
_CUES_HELP = Help(person='A cue; repeat it for more. They replace the old ones, and "" clears them.')
_UNTIL_HELP = Help('"" clears', 'The last day on which it holds; "" clears it.')


@tool(example='mem-1792927799706-001 --fact "release branch" --scope user')
def edit(
    context: CallContext,
    id: ShortText,
    *,
    fact: Annotated[ShortText, Help("New subject")] = "",
    scope: Annotated[Reach | None, Help(person="Move it to everywhere (user), or to this project.")] = None,
    kind: Annotated[Kind | None, Help(person="A standing instruction, a lesson, or any other fact.")] = None,
    tags: Annotated[Tags | None, _TAGS_HELP] = None,
    cues: Annotated[Cues | None, _CUES_HELP] = None,
    until: Annotated[ShortText | None, _UNTIL_HELP, OnCommandLine(placeholder="DATE")] = None,
    merge: Annotated[ShortText, Help("A duplicate's id"), OnCommandLine(placeholder="ID")] = "",
) -> Result:
    """Correct a fact, but not its value. tags and cues replace the old ones."""
    from dshmem_core.store import editing

    subject = fact.strip()
    if not (subject or scope or kind or merge) and tags is None and cues is None and until is None:
        raise InputError("Give something to change: fact, scope, kind, tags, cues, until or merge.")
    if scope == "project" and not context.project.name:
        raise InputError('scope is "project", but this call comes from no project; name a project folder.')
    if until:
        until = check_value("until", until, Declaration.of(Date))
    project = {"user": Project(), "project": context.project}[scope] if scope else None

    def write(transaction: "Transaction") -> Result:
        row = _changeable(transaction.view, context.project, id)
        other = _changeable(transaction.view, context.project, merge) if merge else None
        if other == row:
            raise InputError("id and merge are the same fact.")
        change = editing.Edit(
            subject=subject, project=project, kind=kind, tags=tags, cues=cues, until=until, merge=other
        )
        saved = editing.edit(transaction, context.runtime.clock, row, change)
        return _edit_reply(transaction, context, row.record, saved)

    return context.runtime.store.write(write)


def move(context: CallContext, id: ShortText, project: ShortText = "") -> Result:
    """Move any fact to the project of this name; "" for everywhere."""
    from dshmem_core.store import editing

    target = named_project(project.strip(), context.runtime.settings.memory_dir)

    def write(transaction: "Transaction") -> Result:
        row = editing.find_fact(transaction.view, ALL_PROJECTS, id)
        saved = editing.edit(transaction, context.runtime.clock, row, editing.Edit(project=target))
        return _edit_reply(transaction, context, row.record, saved)

    return context.runtime.store.write(write)


def _changeable(view: "View", project: Project, id: str) -> "Row[Fact]":
    from dshmem_core.store.editing import find_fact

    row = find_fact(view, Scope.of(project), id)
    if row.record.project in project.borrowed:
        raise InputError(f"{one_line(id)} may be another project's too. `dshmem projects link` makes the two one.")
    return row


def _editable(fact: Fact) -> dict[str, str]:
    """What each argument of `edit` stands for in a fact, as a reply shows it."""
    return {
        "fact": fact.subject,
        "scope": fact.project or "user",
        "kind": fact.kind or f"{kind_of(fact)}, guessed",
        "tags": ", ".join(fact.tags),
        "cues": ", ".join(fact.cues),
        "until": fact.until,
        "merge": ", ".join(fact.former_ids),
    }


def _edit_reply(transaction: "Transaction", context: CallContext, old: Fact, new: Fact) -> Result:
    before = _editable(old)
    after = _editable(new)
    changed = [name for name in before if before[name] != after[name]]
    status = "unchanged" if old == new else "edited"
    lines = [f"{status.capitalize()} {describe_written(new)}"]
    for name in changed:
        if name == "merge":
            lines.append("The two are one fact now, and either id or subject finds it.")
        elif name == "cues":  # a model is never shown them
            lines.append(f"cues: {len(new.cues)} (was {len(old.cues)})")
        else:
            lines.append(f"{name}: {one_line(after[name]) or 'none'} (was {one_line(before[name]) or 'none'})")
    data = _hit(transaction.view, context, new) | {"status": status, "changed": changed}
    return write_reply(transaction, lines, data)


def _hit(view: "View", context: CallContext, fact: Fact) -> dict[str, object]:
    fact = without_forgotten(view, fact, context.project)
    return fact_data(fact) | serve(fact, context, context.runtime.clock.today()).data()


@tool(example='--fact "home address"')
def forget(
    context: CallContext,
    id: ShortText = "",
    *,
    fact: Annotated[ShortText, Help(person="The fact's subject, in place of ID.")] = "",
    session: Annotated[bool, Help("Make this session private")] = False,
) -> Result:
    """Only if the user asks: hide a fact from every model."""
    from dshmem_core.store import forgetting

    names_a_fact = bool(id or fact.strip())
    if not names_a_fact and not session:
        raise InputError("memory_forget needs id or fact (the subject), or `session: true`.")
    if session:
        keeping_out.make_private(context)
    notices = [keeping_out.PRIVATE_NOTICE] if session else []
    if not names_a_fact:
        return reply(notices, {"status": "unchanged", "ids": [], "private": True})

    def write(transaction: "Transaction") -> Result:
        team = None if id else find_team(context)
        if team:
            from dshmem_core.tools.team_facts import refuse_change

            refuse_change(context, transaction.view, team, fact)
        row = _to_forget(transaction.view, context.project, id, fact)
        if row is None:
            lines = ["That is forgotten already.", *notices]
            return write_reply(transaction, lines, {"status": "unchanged", "ids": [], "private": session})
        ids = forgetting.forget(transaction, context.runtime.clock, row, Scope.of(context.project))
        lines = [
            f"Forgot {one_line(', '.join(ids))}. Do not use or repeat it.",
            "It stays in the file, marked; the user can bring it back with `dshmem restore`.",
            *_still_remembered(transaction.view, context.project, row.record),
            *notices,
        ]
        return write_reply(transaction, lines, {"status": "forgotten", "ids": ids, "private": session})

    return context.runtime.store.write(write)


def _to_forget(view: "View", project: Project, id: str, subject: str) -> "Row[Fact] | None":
    """The fact that is meant; None if its id is that of a forgotten one."""
    from dshmem_core.store.editing import find_fact

    scope = Scope.of(project)
    if id:
        if view.forgotten_facts(scope).with_id(id) and not view.by_id(Fact, id):
            return None
        return find_fact(view, scope, id, subject)
    resolution = view.resolve(view.subject_now(subject, scope), project)
    rows = resolution.user or resolution.own
    if resolution.shadows_user:
        rows = resolution.own
    if not rows:
        raise InputError("No fact here has that subject; use recall to find its id.")
    return rows[0]


def _still_remembered(view: "View", project: Project, fact: Fact) -> list[str]:
    """A line with the ids of other facts that the user may have meant too."""
    from dshmem_core.store.forgetting import with_same_words

    scope = Scope.of(project)
    ids = [row.record.id for row in view.by_subject(Fact, fact.subject, scope)]
    ids += [other.id for other in with_same_words(view, fact, scope)]
    if not ids:
        return []
    return [f"Still remembered, with the same subject or words: {one_line(', '.join(dict.fromkeys(ids)))}."]


def restore(context: CallContext, id: ShortText) -> Result:
    """Bring a forgotten fact back. If its subject has been noted anew, the two become one."""
    from dshmem_core.store import forgetting

    def write(transaction: "Transaction") -> Result:
        rows = transaction.view.forgotten_facts().with_id(id).rows()
        if not rows:
            raise InputError(f'No forgotten fact has the id "{one_line(id, 80)}"; `dshmem forgotten` lists them.')
        fact = forgetting.restore(transaction, context.runtime.clock, rows[0])
        data = _hit(transaction.view, context, fact) | {"status": "restored"}
        return write_reply(transaction, [f"Restored {describe_written(fact)}"], data)

    return context.runtime.store.write(write)
