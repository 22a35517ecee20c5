"""The tools `memory_candidate` and `memory_promote`; and listing and rejecting candidates, which only a person does.

Every command imports this module for its signatures, so the code that writes is imported where it is used.
"""

from typing import TYPE_CHECKING, Annotated

from dshmem_core.base.errors import InputError
from dshmem_core.base.replies import plural, reply
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.fields import LongText, ShortText
from dshmem_core.store.records import candidate_data
from dshmem_core.store.scope import ALL_PROJECTS, Scope
from dshmem_core.store.view import View
from dshmem_core.tools.arguments import AllProjects, AsTyped, Reason, Source, Tags
from dshmem_core.tools.notes import masked_data, noted_data, noted_lines, write_reply
from dshmem_core.tools.wording import describe_candidate
from hookspecs.constraints import Between
from hookspecs.facts import Candidate
from hookspecs.tools import Help, Result, tool

if TYPE_CHECKING:
    from dshmem_core.store.transaction import Transaction

_SUGGEST_PROMOTING_AT = 3  # mentions


@tool(example='"may prefer tabs"')
def candidate(
    context: CallContext,
    fact: ShortText,
    *,
    tags: Tags = (),
    note: Reason = "",
    source: Source = "",
    literal: AsTyped = False,
) -> Result:
    """Keep something that may last but is unconfirmed. A repeat raises its count."""
    draft = Candidate("", fact, tags=tuple(tags), source=(source,), note=note, literal=literal)

    def write(transaction: "Transaction") -> Result:
        from dshmem_core.store import candidates

        stored, masked_by = candidates.propose(transaction, context.runtime.clock, draft, context.project)
        lines = [f"Candidate, {stored.status}: {describe_candidate(stored)}"]
        if stored.status == "pending" and stored.count >= _SUGGEST_PROMOTING_AT:
            lines.append("It keeps coming up: consider memory_promote.")
        return write_reply(transaction, lines, candidate_data(stored) | masked_data(masked_by))

    return context.runtime.store.write(write)


@tool(example="cand-1792927799706-001 --value tabs")
def promote(
    context: CallContext,
    id: ShortText = "",
    *,
    fact: Annotated[ShortText, Help(person="The candidate's text, in place of ID.")] = "",
    value: Annotated[LongText, Help(person="The fact's value, if not the candidate's own.")] = "",
    tags: Tags = (),
    literal: AsTyped = False,
    all_projects: AllProjects = False,
) -> Result:
    """Make a candidate a fact, by its id or its text."""
    if not id and not fact.strip():
        raise InputError("memory_promote needs the candidate's id, or its text as fact.")

    def write(transaction: "Transaction") -> Result:
        from dshmem_core.store import candidates

        scope = Scope.for_search(context.project, all_projects=all_projects)
        row = candidates.find_candidate(transaction.view, scope, id=id, subject=fact)
        candidate_id = row.record.id
        if row.record.status == "promoted":
            lines = [f"{one_line(candidate_id)} was already promoted."]
            return write_reply(transaction, lines, {"status": "unchanged", "candidate": candidate_id})
        noted = candidates.promote(transaction, context.runtime.clock, row, value, tuple(tags), literal=literal)
        headline, *rest = noted_lines(noted)
        lines = [f"Promoted {one_line(candidate_id)}. {headline}", *rest]
        return write_reply(transaction, lines, noted_data(noted) | {"candidate": candidate_id})

    return context.runtime.store.write(write)


def reject(context: CallContext, id: ShortText) -> Result:
    """Turn a candidate down. The same evidence will not bring it back."""

    def write(transaction: "Transaction") -> Result:
        from dshmem_core.store import candidates

        row = candidates.find_candidate(transaction.view, ALL_PROJECTS, id=id)
        rejected = candidates.reject(transaction, context.runtime.clock, row)
        return write_reply(transaction, [f"Rejected {describe_candidate(rejected)}"], candidate_data(rejected))

    return context.runtime.store.write(write)


def list_pending(
    context: CallContext, *, limit: Annotated[int, Between(1, 10**9)] = 100, all_projects: bool = False
) -> Result:
    """The pending candidates with their evidence, newest first."""

    def read(view: View) -> Result:
        pending = view.candidates(Scope.for_search(context.project, all_projects=all_projects))
        shown = pending.newest(limit)
        lines = [pending_heading(len(pending), len(shown))]
        for one in shown:
            lines.append(f"- {describe_candidate(one)}")
            if one.quote:
                lines.append(f'  "{one_line(one.quote)}" {one_line(one.ref)}')
        data = {"total": len(pending), "candidates": [candidate_data(one) for one in shown]}
        return reply(lines, data, view.problems)

    return context.runtime.store.read(read)


def pending_heading(total: int, shown: int) -> str:
    counted = plural(total, "pending candidate")
    return f"{counted}, the newest {shown}." if total > shown else f"{counted}."
