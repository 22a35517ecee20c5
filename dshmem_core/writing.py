"""The tools that write one fact or candidate, and what they answer."""

from collections.abc import Callable, Sequence

from dshmem_core import replies
from dshmem_core.engine import Caller
from dshmem_core.errors import InputError
from dshmem_core.masking import MASKED_NOTICE, mask
from dshmem_core.store import notes
from dshmem_core.store.catalog import Catalog
from dshmem_core.store.store import Change
from dshmem_core.text import one_line
from hookspecs.records import Candidate, Fact, Result, Version

_SUGGEST_AT = 3


def _write(caller: Caller, job: Callable[[Change], Result]) -> Result:
    def with_warnings(change: Change) -> Result:
        text, data, _ = job(change)
        return replies.reply([text, MASKED_NOTICE * data.get("masked", False)], data, change.catalog.problems)

    return caller.engine.store.write(with_warnings)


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
        text, replies.fact_data(fact) | {"status": status, "previous": noted.previous, "masked": noted.masked}
    )


def note(
    caller: Caller,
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
    clock = caller.engine.clock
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

    def job(change: Change) -> Result:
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
    caller: Caller, fact: str, tags: Sequence[str] = (), note: str = "", source: Sequence[str] = ()
) -> Result:
    def job(change: Change) -> Result:
        draft = Candidate("", fact, tags=tuple(tags), source=tuple(source), note=note)
        held, masked = notes.propose(change, caller.engine.clock, draft, caller.project)
        text = f"Candidate, {held.status}: {replies.candidate_line(held)[2:]}"
        if held.count >= _SUGGEST_AT and held.status == "pending":
            text += "\nIt keeps coming up: consider memory_promote."
        return Result(text, replies.candidate_data(held) | {"masked": masked})

    return _write(caller, job)


def promote(caller: Caller, id: str = "", fact: str = "", value: str = "", tags: Sequence[str] = ()) -> Result:
    if not (id or fact.strip()):
        raise InputError("memory_promote needs the candidate's id, or its text as fact.")

    def job(change: Change) -> Result:
        row = notes.find_candidate(change.catalog, caller.project, id, mask(fact))
        if row.record.status == "promoted":
            return Result(
                f"{one_line(row.record.id)} was already promoted.", {"status": "unchanged", "candidate": row.record.id}
            )
        text, data, _ = _noted(notes.promote(change, caller.engine.clock, row, value, tuple(tags)))
        return Result(f"Promoted {one_line(row.record.id)}. {text}", data | {"candidate": row.record.id})

    return _write(caller, job)


def reject(caller: Caller, id: str) -> Result:
    def job(change: Change) -> Result:
        row = notes.find_candidate(change.catalog, caller.project, id, "")
        if row.record.status == "promoted":
            raise InputError(f"{id} is a fact by now; retire the fact instead.")
        held = notes.set_status(change, row, "rejected", rejected_at=caller.engine.clock.now())
        return Result(f"Rejected {replies.candidate_line(held)[2:]}", replies.candidate_data(held))

    return _write(caller, job)


def candidates(caller: Caller, limit: int, all_projects: bool) -> Result:
    def job(catalog: Catalog) -> Result:
        ids = catalog.index.labelled("pending")
        if caller.project.name and not all_projects:
            ids &= catalog.visible(caller.project.names)
        held = catalog.corpus(ids).records(catalog.index.newest(ids, limit))
        lines = [replies.plural(len(ids), "pending candidate") + f", the newest {limit}" * (len(ids) > limit) + "."]
        for one in held:
            lines += [replies.candidate_line(one), one.quote and f'  "{one_line(one.quote)}" {one_line(one.ref)}']
        data = {"total": len(ids), "candidates": [*map(replies.candidate_data, held)]}
        return replies.reply(lines, data, catalog.problems)

    return caller.engine.store.read(job)
