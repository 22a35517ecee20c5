"""Correcting a fact without a new version: its subject, place, kind, lists and last day, or by a merge."""

from collections.abc import Sequence

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import MASK, mask
from dshmem_core.base.projects import Project, claim_folder, named_project
from dshmem_core.base.text import fold, one_line
from dshmem_core.store.fact_index import Row
from dshmem_core.store.gathering import absorb
from dshmem_core.store.kinds import LESSON, is_pinned
from dshmem_core.store.notes import find_by_id
from dshmem_core.store.records import free_text, union
from dshmem_core.store.scope import USER, Scope
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.view import View
from hookspecs.facts import Fact


class Edit(msgspec.Struct, frozen=True, kw_only=True):
    """What to change. None leaves a thing as it is."""

    subject: str | None = None

    project: Project | None = None
    """Where it is to apply. One with no name means everywhere."""

    kind: str | None = None
    tags: Sequence[str] | None = None
    cues: Sequence[str] | None = None
    until: str | None = None

    merge: Row[Fact] | None = None
    """The fact to take in."""


def find_fact(view: View, scope: Scope, id: str, subject: str = "") -> Row[Fact]:
    """The fact with this id. Raises InputError if there is none, or it is outside the scope."""
    row = find_by_id(view, Fact, id, subject)
    if row is None:
        problems = view.problems[:3]
        raise InputError(" ".join([f'No fact has the id "{one_line(id, 80)}"; use recall to look it up.', *problems]))
    if not scope.includes(row.record):
        raise InputError(f"{one_line(id)} is another project's fact, so it can only be changed in that project.")
    return row


def edit(transaction: Transaction, clock: Clock, row: Row[Fact], change: Edit) -> Fact:
    """Make the change, and return the fact as it then is. Raises InputError if it would clash with another fact."""
    if change.merge:
        row = absorb(transaction, clock, row, [change.merge])
    old = row.record
    fact = _with_details(old, change)
    is_raised = change.kind not in (None, LESSON) or (is_pinned(fact) and not is_pinned(old))
    if old.by_assistant and is_raised:
        raise InputError(
            "That is only the assistant's lesson. If the user says it too, note it with kind rule or fact."
        )
    if change.subject:
        fact = renamed(fact, mask(change.subject, literal=fact.literal))

    project = change.project
    if project is not None and old.project not in (project.own_names if project.name else (USER,)):
        fact = fact._replace(project=project.stored_name)
        claim_folder(project, transaction.disk.root)
    if (fold(fact.subject), fact.project) != (fold(old.subject), old.project):
        _refuse_if_taken(transaction, row, fact)

    saved = transaction.update(row, fact).record
    if _masks_in_history(saved) < _masks_in_history(old):
        raise InputError("Under that subject a secret in its value would be shown. Keep the word that marks it as one.")
    return saved


def namesakes(transaction: Transaction, fact: Fact) -> list[Row[Fact]]:
    """The facts that have this one's subject in its own project, or like it everywhere."""
    scope = Scope.only(fact.project)
    if fact.project:
        scope = Scope((fact.project, *named_project(fact.project, transaction.disk.root).names))
    return transaction.view.by_subject(Fact, fact.subject, scope)


def _with_details(fact: Fact, change: Edit) -> Fact:
    def safe(words: Sequence[str]) -> tuple[str, ...]:
        return union((), [mask(word, literal=fact.literal) for word in words])

    if change.kind:
        fact = fact._replace(kind=change.kind)
    if change.tags is not None:
        fact = fact._replace(tags=safe(change.tags))
    if change.cues is not None:
        fact = fact._replace(cues=safe(change.cues))
    if change.until is not None:
        fact = _with_until(fact, change.until)
    return fact


def _with_until(fact: Fact, until: str) -> Fact:
    began = max(version.date for version in fact.current)
    if until and until < began:
        raise InputError(f"until {until} is before {began}, from which the value holds.")
    current = [version._replace(until=until) for version in fact.current]
    return fact._replace(history=(*fact.history[: -len(current)], *current))


def renamed(fact: Fact, subject: str) -> Fact:
    former = [name for name in union(fact.former_subjects, [fact.subject]) if fold(name) != fold(subject)]
    return fact._replace(fact=subject, former_subjects=tuple(former))


def _refuse_if_taken(transaction: Transaction, row: Row[Fact], fact: Fact) -> None:
    for other in namesakes(transaction, fact):
        if other.number != row.number:
            id = one_line(other.record.id)
            raise InputError(
                f'Nothing was changed: {id} has that subject there. If the two are one, add `merge: "{id}"`.'
            )


def _masks_in_history(fact: Fact) -> int:
    """A secret that a person typed into the file may be known for one only by the subject."""
    return free_text(Fact("", "", fact.history)).count(MASK)
