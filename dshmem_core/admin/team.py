"""Sharing facts with a team, through a file in its repository. Only a person does this."""

from collections.abc import Callable, Sequence

from dshmem_core.base.errors import DamagedError, InputError, StoreError
from dshmem_core.base.projects.trust import is_trusted
from dshmem_core.base.replies import reply, statement
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.team import why_no_team
from dshmem_core.store.history import without_expired
from dshmem_core.store.records import masked
from dshmem_core.store.scope import TEAM_FILE, TEAM_ID, USER
from dshmem_core.store.team_editing import TeamEditor
from dshmem_core.store.team_file import plain, read_bytes, sentence, team_id, write_bytes
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.view import View
from dshmem_core.tools.serving import without_forgotten
from hookspecs.facts import Fact
from hookspecs.tools import Result

Outcome = tuple[str, Fact]
"""`added`, `updated`, `unchanged` or `removed`, and the entry."""

_WHOLE = 10**6  # bytes of a value; a person must see all that is shared or trusted


def share(context: CallContext, ids: Sequence[str]) -> Result:
    """Copy facts into the team's file, all or none. The entry of one that no longer holds is taken out."""
    today = context.runtime.clock.today()

    def share_one(view: View, editor: TeamEditor, id: str) -> list[Outcome]:
        fact = without_forgotten(view, without_expired(_shareable(context, view, id), today), context.project)
        if not fact.retired and not fact.history[-1].is_expired(today):
            return [editor.put(masked(plain(fact, team_id(fact.id))), _entry_ids(fact))]
        removed = editor.remove(_entry_ids(fact), subject="")
        if not removed:
            raise InputError(f"{one_line(id)} no longer holds, so it cannot be shared.")
        return [("removed", entry) for entry in removed]

    return _change(context, ids, share_one)


def unshare(context: CallContext, ids: Sequence[str]) -> Result:
    """Take entries out of the team's file, all or none. Each is named by its own id, or by that of the fact."""

    def unshare_one(view: View, editor: TeamEditor, id: str) -> list[Outcome]:
        removed = editor.remove([id, team_id(id)], subject="")
        for row in view.by_id(Fact, id) or view.by_own_id(id):
            if row.record.project in context.project.names:
                removed += editor.remove(_entry_ids(row.record), row.record.subject)
        if not removed:
            raise InputError(f'{TEAM_FILE} has no entry for "{one_line(id, 80)}".')
        return [("removed", entry) for entry in removed]

    return _change(context, ids, unshare_one)


def _entry_ids(fact: Fact) -> list[str]:
    return [team_id(id) for id in (fact.id, *fact.former_ids)]


def _shareable(context: CallContext, view: View, id: str) -> Fact:
    """The fact with this id. Raises InputError, saying why, if it is not for this repository's team."""
    project = context.project
    named = one_line(id, 80)
    rows = view.by_id(Fact, id)
    if not rows and view.forgotten_facts().with_id(id):
        raise InputError(f"{named} is forgotten. `dshmem unshare` takes it out of the team's file.")
    if not rows and id.startswith(TEAM_ID):
        raise InputError(f"{named} is the team's already. Note your value, and share that fact's id.")
    if not rows:
        raise InputError(f'No fact has the id "{named}"; use recall to look it up.')
    if len(rows) > 1:
        raise InputError(f"Several facts have the id {named}; give each its own in the file.")
    fact = rows[0].record
    if fact.project == USER:
        raise InputError(f"{named} is yours in every project. To share it: dshmem edit {named} --scope project")
    if fact.project not in project.names:
        raise InputError(f"{named} is another project's fact, so it can only be shared in that project.")
    if fact.project in project.borrowed:
        raise InputError(f"{named} may be another project's too. `dshmem projects link` makes the two one.")
    if fact.disputed:
        raise InputError(f"{named} has values in dispute. Note the one that holds, and then share it.")
    return fact


def top_folder(context: CallContext) -> str:
    """The top of the caller's working tree. Raises InputError if no team's file may be used there."""
    why = why_no_team(context)
    if why:
        raise InputError(why)
    return context.project.top


def _change(
    context: CallContext, ids: Sequence[str], change_one: Callable[[View, TeamEditor, str], list[Outcome]]
) -> Result:
    top = top_folder(context)
    if not ids or not all(isinstance(id, str) for id in ids):
        raise InputError("Give the id of at least one fact, each as text.")

    def write(transaction: Transaction) -> list[Outcome]:  # only for the lock, which keeps two commands apart
        try:
            editor = TeamEditor(read_bytes(top))
            outcomes = [one for id in dict.fromkeys(ids) for one in change_one(transaction.view, editor, id)]
        except DamagedError as damage:
            raise StoreError(f"{sentence(damage)} Nothing was changed.") from damage
        if any(status != "unchanged" for status, _ in outcomes):
            write_bytes(top, editor.content())
        return outcomes

    outcomes = [(status, masked(fact)) for status, fact in context.runtime.store.write(write)]
    lines = [f"{status.capitalize()} {describe_entry(fact)}" for status, fact in outcomes]
    if any(status != "unchanged" for status, _ in outcomes):
        lines.append(f"Review {TEAM_FILE} and commit it.")
    if not is_trusted(top, context.runtime.settings.memory_dir):
        lines.append("To get the facts that others share here, run `dshmem trust`.")
    facts = [entry_data(fact) | {"status": status} for status, fact in outcomes]
    return reply(lines, {"file": TEAM_FILE, "facts": facts})


def describe_entry(fact: Fact) -> str:
    return f"{statement(fact.subject, fact.value, _WHOLE)} [{fact.id} {fact.kind}]"


def entry_data(fact: Fact) -> dict[str, str]:
    return {"id": fact.id, "fact": fact.subject, "value": fact.value, "kind": fact.kind}
