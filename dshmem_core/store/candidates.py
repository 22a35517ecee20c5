"""A candidate's life: it is proposed, counted again, merged with its like, and promoted or rejected."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import MASK, MaskedBy, mask
from dshmem_core.base.projects import Project, claim_folder, named_project
from dshmem_core.base.text import fold
from dshmem_core.store.fact_index import Row
from dshmem_core.store.fields import MAX_TAGS
from dshmem_core.store.layout import CANDIDATES
from dshmem_core.store.notes import Noted, find_by_id, note
from dshmem_core.store.records import check_limits, masked, masked_by, with_lists_of
from dshmem_core.store.scope import Scope
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.view import View
from hookspecs.facts import Candidate, Fact, Version

# As in "(appears 2 times)" and "（出现 2 次）", which models like to add.
_TRAILING_COUNT = r"(?i)(?: ?[(（](?:已?出现了?|appear(?:s|ed)|seen|mentioned) ?\d+ ?(?:次|times?)[)）])+$"


class Proposed(NamedTuple):
    """What came of proposing a candidate."""

    candidate: Candidate
    """The candidate as it is now: a new one, or the one that was repeated."""

    masked_by: MaskedBy | None
    """How a secret in the proposal was known, if it held one."""


def without_noise(text: str) -> str:
    """A candidate's text without a trailing count such as "(appears 2 times)"."""
    return re.sub(_TRAILING_COUNT, "", text) or text


def _meaning(candidate: Candidate) -> tuple[str, str, str]:
    """What two candidates share if they differ only in formatting."""
    subject = without_noise(fold(candidate.subject)).rstrip(".。")
    return candidate.project, subject, fold(candidate.value)


def propose(transaction: Transaction, clock: Clock, draft: Candidate, project: Project) -> Proposed:
    """Add a candidate, or count a repeat. The same evidence counts once."""
    check_limits(draft)
    safe = masked(draft)
    if safe.subject != draft.subject and transaction.view.by_subject(Candidate, draft.subject, Scope.of(project)):
        safe = safe._replace(fact=draft.subject)  # it repeats a literal candidate
    day = safe.last_seen or clock.today()
    named = transaction.view.by_subject(Candidate, safe.subject, Scope.of(project))
    same = [row for row in _not_withheld(transaction.view, named) if fold(row.record.value) == fold(safe.value)]
    withheld = transaction.view.withheld(Scope.of(project))
    if withheld and withheld.is_plainly_in(f"{safe.subject}: {safe.value}"):
        raise InputError("Nothing was stored: the user has asked to forget that.")
    if same:
        unmerged = [row for row in same if row.record.status != "merged"]
        candidate = _count_again(transaction, (unmerged or same)[0], safe, day)
    else:
        id = transaction.new_id("cand")
        new = safe._replace(id=id, project=project.stored_name, first_seen=day, last_seen=day, tags=(), source=())
        claim_folder(project, transaction.disk.root)
        candidate = transaction.add(with_lists_of(new, safe)).record
    return Proposed(candidate, masked_by(draft, safe))


def _not_withheld(view: View, rows: list[Row[Candidate]]) -> list[Row[Candidate]]:
    """Those that repeat no forgotten fact."""
    withheld = view.withheld()
    return [row for row in rows if not (withheld and withheld.has_candidate(row.record))]


def _count_again(transaction: Transaction, row: Row[Candidate], repeat: Candidate, day: str) -> Candidate:
    known = row.record
    if repeat.ref and repeat.ref in (known.ref, *known.source):
        return known
    counted = with_lists_of(known, repeat._replace(source=(*repeat.source, repeat.ref)))
    counted = counted._replace(count=known.count + 1, last_seen=max(day, known.last_seen))
    if not known.note or (repeat.literal and known.note == mask(repeat.note)):
        counted = counted._replace(note=repeat.note)
    if repeat.literal and MASK not in known.subject + known.value:
        counted = counted._replace(literal=True)
    return transaction.update(row, counted).record


def find_candidate(view: View, scope: Scope, *, id: str, subject: str = "") -> Row[Candidate]:
    """The candidate in scope with this id, or else with this text. Raises InputError unless there is exactly one."""
    row = find_by_id(view, Candidate, id, subject)
    if row and not scope.includes(row.record):
        raise InputError(f"{id} is another project's candidate. Decide on it there, or with `all_projects`.")
    if row and _not_withheld(view, [row]):
        return row
    named = view.by_subject(Candidate, subject, scope) or view.by_subject(Candidate, mask(subject), scope)
    named = _not_withheld(view, named)
    if not named:
        advice = view.damaged_files.get(CANDIDATES, "`dshmem candidates` lists their ids.")
        raise InputError(f'No candidate "{id or subject}". {advice}')
    pending = [row for row in named if row.record.status == "pending"]
    if len({_meaning(row.record) for row in pending}) > 1:
        ids = ", ".join(row.record.id for row in pending)
        raise InputError(f"Several candidates have that text; give one id: {ids}.")
    return (pending or named)[0]


def replaced_by(view: View, candidate: Candidate, memory_dir: Path) -> Fact | None:
    """The fact whose value the candidate's would take the place of in its project, if it were promoted."""
    if not view.by_subject(Fact, candidate.subject):
        return None
    in_force = view.resolve(candidate.subject, named_project(candidate.project, memory_dir)).in_force
    return in_force[0] if in_force else None


def promote(
    transaction: Transaction,
    clock: Clock,
    row: Row[Candidate],
    value: str,
    tags: tuple[str, ...],
    *,
    literal: bool = False,
) -> Noted:
    """Make a candidate a fact of the candidate's own project. The candidate stays, marked."""
    candidate = row.record
    replaced = replaced_by(transaction.view, candidate, transaction.disk.root)
    if replaced and not (value or candidate.value) and fold(replaced.value) != fold(candidate.subject):
        raise InputError(f"{candidate.id} has no value, and {replaced.id} is a fact with that subject. Give a value.")
    version = Version(
        value or candidate.value or candidate.subject,
        date=clock.today(),
        note=candidate.note,
        at=clock.now(),
        ref=candidate.ref,
        quote=candidate.quote,
        literal=literal or (candidate.literal and not value),
    )
    draft = Fact("", candidate.subject, (version,), tags=candidate.tags + tags, source=candidate.source)
    noted = note(transaction, clock, draft, named_project(candidate.project, transaction.disk.root))
    transaction.update(row, candidate._replace(status="promoted"))
    return noted


def reject(transaction: Transaction, clock: Clock, row: Row[Candidate]) -> Candidate:
    """Mark a candidate rejected, so that the same evidence does not bring it back."""
    if row.record.status == "promoted":
        raise InputError(f"{row.record.id} is a fact by now; retire the fact instead.")
    return transaction.update(row, row.record._replace(status="rejected", rejected_at=clock.now())).record


def reconsider(transaction: Transaction, row: Row[Candidate]) -> Candidate:
    """Make a rejected candidate pending again."""
    if row.record.status not in ("rejected", "pending"):
        raise InputError(f"{row.record.id} is {row.record.status}, not rejected.")
    return transaction.update(row, row.record._replace(status="pending", rejected_at="")).record


def merge_candidates(transaction: Transaction) -> int:
    """Fold pending candidates that differ only in formatting into the first of them. Returns how many were folded."""
    groups: defaultdict[tuple[str, str, str], list[Row[Candidate]]] = defaultdict(list)
    for row in sorted(transaction.view.candidates().rows(), key=lambda row: row.position):
        if row.is_standalone:
            groups[_meaning(row.record)].append(row)

    merged = 0
    for first, *extras in groups.values():
        for extra in extras:
            first = transaction.update(first, _absorbing(first.record, extra.record))
            notes = filter(None, (extra.record.note, f"merged into {first.record.id}"))
            transaction.update(extra, extra.record._replace(status="merged", count=0, note="; ".join(notes)))
            merged += 1
    return merged


def _absorbing(first: Candidate, extra: Candidate) -> Candidate:
    room = max(0, MAX_TAGS - len(first.tags))
    both = with_lists_of(first, extra._replace(tags=extra.tags[:room]))
    return both._replace(count=first.count + extra.count, last_seen=max(first.last_seen, extra.last_seen))
