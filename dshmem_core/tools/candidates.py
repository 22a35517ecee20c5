"""The tools `memory_candidate` and `memory_promote`; and what only a person does with candidates.

Every command imports this module for its signatures, so the code that writes is imported where it is used.
"""

from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal

from dshmem_core.base.errors import InputError
from dshmem_core.base.replies import plural, reply
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.fields import LongText, ShortText
from dshmem_core.store.layout import CANDIDATES
from dshmem_core.store.records import candidate_data, fact_data
from dshmem_core.store.scope import ALL_PROJECTS, Scope
from dshmem_core.store.view import View
from dshmem_core.tools.arguments import AllProjects, AsTyped, Reason, Source, Tags
from dshmem_core.tools.notes import (
    masked_data,
    noted_data,
    noted_lines,
    noted_without_forgotten,
    projects_shadowing,
    write_reply,
)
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
    """Keep something that may last but is unconfirmed.

    A repeat raises its count.
    """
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
        noted = noted_without_forgotten(transaction.view, noted, context.project)
        headline, *rest = noted_lines(noted)
        lines = [f"Promoted {one_line(candidate_id)}. {headline}", *rest]
        shadowed_in = projects_shadowing(transaction.view, noted.fact, context.project)
        data = noted_data(noted) | {"candidate": candidate_id, "shadowed_in": shadowed_in}
        return write_reply(transaction, lines, data)

    return context.runtime.store.write(write)


def reject(context: CallContext, id: ShortText, *, fact: ShortText = "") -> Result:
    """Turn a candidate down. The same evidence will not bring it back."""

    def write(transaction: "Transaction") -> Result:
        from dshmem_core.store import candidates

        row = candidates.find_candidate(transaction.view, ALL_PROJECTS, id=id, subject=fact)
        rejected = candidates.reject(transaction, context.runtime.clock, row)
        return write_reply(transaction, [f"Rejected {describe_candidate(rejected)}"], candidate_data(rejected))

    return context.runtime.store.write(write)


def reconsider(context: CallContext, id: ShortText, *, fact: ShortText = "") -> Result:
    """Put a rejected candidate back among the pending ones."""

    def write(transaction: "Transaction") -> Result:
        from dshmem_core.store import candidates

        row = candidates.find_candidate(transaction.view, ALL_PROJECTS, id=id, subject=fact)
        pending = candidates.reconsider(transaction, row)
        return write_reply(transaction, [f"Pending again: {describe_candidate(pending)}"], candidate_data(pending))

    return context.runtime.store.write(write)


def list_candidates(
    context: CallContext,
    *,
    status: Literal["pending", "rejected"] = "pending",
    limit: Annotated[int, Between(1, 10**9)] = 100,
    offset: Annotated[int, Between(0, 10**9)] = 0,
    all_projects: bool = False,
) -> Result:
    """The pending or the rejected candidates with their evidence, newest first."""
    from dshmem_core.store.candidates import replaced_by

    def listed(view: View, one: Candidate) -> dict[str, object]:
        replaced = replaced_by(view, one, context.runtime.settings.memory_dir)
        return candidate_data(one) | {"replaces": fact_data(replaced) if replaced else None}

    def read(view: View) -> Result:
        found = view.candidates(Scope.for_search(context.project, all_projects=all_projects), status=status)
        shown = list(islice(found, offset, offset + limit))
        lines = [candidates_heading(len(found), len(shown), status)]
        for one in shown:
            lines.append(f"- {describe_candidate(one)}")
            if one.quote:
                lines.append(f'  "{one_line(one.quote)}" {one_line(one.ref)}')
        data = {
            "total": len(found),
            "candidates": [listed(view, one) for one in shown],
            "damaged": CANDIDATES in view.damaged_files,
        }
        return reply(lines, data, view.problems)

    return context.runtime.store.read(read)


def candidates_heading(total: int, shown: int, status: str = "pending") -> str:
    counted = plural(total, f"{status} candidate")
    return f"{counted}, the newest {shown}." if total > shown else f"{counted}."
