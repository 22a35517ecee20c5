"""The tools that write one fact or candidate, and what they answer."""

from collections.abc import Callable, Sequence

from dshmem_core.base import replies
from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import MASKED_NOTICE, mask
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store import notes
from dshmem_core.store.fact_index import FactIndex
from dshmem_core.store.transaction import Transaction
from dshmem_core.tools import wording
from hookspecs.facts import Candidate, Fact, Version
from hookspecs.tools import Result

_SUGGEST_AT = 3


def _write(caller: CallContext, job: Callable[[Transaction], Result]) -> Result:
    def with_warnings(change: Transaction) -> Result:
        text, data, _ = job(change)
        return replies.reply([text, MASKED_NOTICE * data.get("masked", False)], data, change.catalog.problems)

    return caller.runtime.store.write(with_warnings)


def _noted(noted: notes.Noted) -> Result:
    fact = noted.fact
    now = replies.statement(fact.fact, fact.value, 300)
    text = {
        "created": f"Created {now}",
        "changed": f'Changed {now} (was "{one_line(noted.previous or "", 300)}")',
        "retired": f"Retired {now}",
        "unchanged": f"Unchanged {now}",
        "earlier": f"Added to the history; the current value stays {now}",
        "yielded": f"Unchanged, since only a note without `date` replaces a value typed by hand: {now}",
    }[noted.status]
    text += f" [{one_line(fact.id)}; {f'project {one_line(fact.project)}' if fact.project else 'applies everywhere'}]"
    if noted.shadows:
        text += (
            f'\nHere it shadows the user\'s value "{one_line(noted.shadows.value, 300)}". To change that everywhere,'
            f' note it with scope "user" or id {one_line(noted.shadows.id)}.'
        )
    status = {"earlier": "backdated", "yielded": "unchanged"}.get(noted.status, noted.status)
    return Result(
        text, wording.fact_data(fact) | {"status": status, "previous": noted.previous, "masked": noted.masked}
    )


def note(
    caller: CallContext,
    fact: str = "",
    value: str = "",
    id: str = "",
    tags: Sequence[str] = (),
    note: str = "",
    source: Sequence[str] = (),
    scope: str = "",
    date: str = "",
    retire: bool = False,
) -> Result:
    clock = caller.runtime.clock
    if not (fact.strip() or id):
        raise InputError("memory_note needs fact (the subject), or the id of a fact.")
    if not (value.strip() or retire):
        raise InputError("memory_note needs value, unless retire is true.")
    if scope == "project" and not (caller.project.name or id):
        raise InputError(
            'scope is "project", but this call comes from no project; use "user", or name a project folder.'
        )
    if date > clock.today():
        raise InputError(f"date {date} is in the future; it is the day on which the value became true.")

    def job(change: Transaction) -> Result:
        now = clock.now()
        version = Version(value, date or clock.day(now), note, "" if date else now, retired=retire)
        draft = Fact(id, fact, (version,), tuple(tags), source=tuple(source))
        result = _noted(noted := notes.note(change, clock, draft, caller.project, scope=scope, live=not date))
        named = [] if noted.fact.project else [row.record for row in change.catalog.named(noted.fact.fact)]
        own = [one.project for one in named if one.project and not one.retired]
        if own := [name for name in own if name in caller.project.names or not caller.project.name]:
            keeps = (
                f"The project {one_line(own[0])} keeps its own value; change or retire that one there, or by its id."
            )
            return result._replace(text=f"{result.text}\n{keeps}")
        return result

    return _write(caller, job)


def candidate(
    caller: CallContext, fact: str, tags: Sequence[str] = (), note: str = "", source: Sequence[str] = ()
) -> Result:
    def job(change: Transaction) -> Result:
        draft = Candidate("", fact, tags=tuple(tags), source=tuple(source), note=note)
        held, masked = notes.propose(change, caller.runtime.clock, draft, caller.project)
        text = f"Candidate, {held.status}: {wording.candidate_line(held)[2:]}"
        if held.count >= _SUGGEST_AT and held.status == "pending":
            text += "\nIt keeps coming up: consider memory_promote."
        return Result(text, wording.candidate_data(held) | {"masked": masked})

    return _write(caller, job)


def promote(caller: CallContext, id: str = "", fact: str = "", value: str = "", tags: Sequence[str] = ()) -> Result:
    if not (id or fact.strip()):
        raise InputError("memory_promote needs the candidate's id, or its text as fact.")

    def job(change: Transaction) -> Result:
        row = notes.find_candidate(change.catalog, caller.project, id, mask(fact))
        if row.record.status == "promoted":
            return Result(
                f"{one_line(row.record.id)} was already promoted.", {"status": "unchanged", "candidate": row.record.id}
            )
        text, data, _ = _noted(notes.promote(change, caller.runtime.clock, row, value, tuple(tags)))
        return Result(f"Promoted {one_line(row.record.id)}. {text}", data | {"candidate": row.record.id})

    return _write(caller, job)


def reject(caller: CallContext, id: str) -> Result:
    def job(change: Transaction) -> Result:
        row = notes.find_candidate(change.catalog, caller.project, id, "")
        if row.record.status == "promoted":
            raise InputError(f"{id} is a fact by now; retire the fact instead.")
        held = notes.set_status(change, row, "rejected", rejected_at=caller.runtime.clock.now())
        return Result(f"Rejected {wording.candidate_line(held)[2:]}", wording.candidate_data(held))

    return _write(caller, job)


def candidates(caller: CallContext, limit: int, all_projects: bool) -> Result:
    def job(catalog: FactIndex) -> Result:
        ids = catalog.index.labelled("pending")
        if caller.project.name and not all_projects:
            ids &= catalog.visible(caller.project.names)
        held = catalog.corpus(ids).records(catalog.index.newest(ids, limit))
        lines = [replies.plural(len(ids), "pending candidate") + f", the newest {limit}" * (len(ids) > limit) + "."]
        for one in held:
            lines += [wording.candidate_line(one), one.quote and f'  "{one_line(one.quote)}" {one_line(one.ref)}']
        data = {"total": len(ids), "candidates": [*map(wording.candidate_data, held)]}
        return replies.reply(lines, data, catalog.problems)

    return caller.runtime.store.read(job)
