"""Noting a value: finding the fact that it belongs to, and giving that a version."""

import re
from typing import NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import InputError, StoreError
from dshmem_core.base.masking import MaskedBy
from dshmem_core.base.projects import Project, claim_folder
from dshmem_core.base.projects.names import is_folder
from dshmem_core.base.text import fold, one_line
from dshmem_core.store.edit_times import as_stored
from dshmem_core.store.fact_index import Row
from dshmem_core.store.gathering import merge_subject
from dshmem_core.store.history import place
from dshmem_core.store.layout import CANDIDATES
from dshmem_core.store.order import with_rival
from dshmem_core.store.records import R, check_limits, masked, masked_by, with_details_of
from dshmem_core.store.revising import Status, revise
from dshmem_core.store.scope import ONLY_A_PERSON_SHARES, TEAM_ID, USER, Scope
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.view import View
from hookspecs.facts import Fact, Version

_MAX_SEARCHED_BYTES = 2**25  # of a damaged file, for a subject in its unreadable part


class Noted(NamedTuple):
    """What a note did."""

    status: Status

    fact: Fact
    """The fact as it is now."""

    previous: str | None = None
    """The value that was current before, if the note replaced it."""

    shadows: Fact | None = None
    """The user's fact, if the note has made a project's fact that shadows it."""

    masked_by: MaskedBy | None = None
    """How a secret in the note was known, if it held one."""


def note(
    transaction: Transaction, clock: Clock, draft: Fact, project: Project, *, scope: str = "", live: bool = True
) -> Noted:
    """Record the one version of `draft`: under its id if it has one, else under its subject.

    `scope` is `user`, `project`, or empty for the usual place. A version that is not `live` was said in the past.
    """
    check_limits(draft)
    row = find_by_id(transaction.view, Fact, draft.id, draft.subject)
    if row:
        draft = draft._replace(fact=row.record.subject)  # which may show that the value is a secret
    else:
        reach = Scope.only(USER) if scope == "user" else Scope.of(project)
        draft = draft._replace(fact=transaction.view.subject_now(draft.subject, reach))
    safe = masked(draft)
    if safe != draft:
        nearby = Scope.only(row.record.project) if row else Scope.of(project)
        safe = _with_known_literals(transaction.view, safe, draft, nearby)

    shadows = None
    if row is None or row.record.project in project.borrowed:
        merge_subject(transaction, clock, safe.subject, project)
        row, shadows = _find_by_subject(transaction.view, clock, safe, project, scope, live)
    if row is None:
        created = create(
            transaction, _first_history(safe, shadows, clock, live), Project() if scope == "user" else project
        )
        noted = Noted("created", created, shadows=shadows)
    elif row.record.project in project.borrowed:
        noted = _supersede(transaction, clock, transaction.view.timed(row), safe, project, live)
    else:
        noted = _revise(transaction, clock, row, safe, project, live)
    return noted._replace(masked_by=masked_by(draft, safe))


def _with_known_literals(view: View, safe: Fact, draft: Fact, scope: Scope) -> Fact:
    """The masked draft, with its subject and value as typed where they only repeat a literal fact's."""
    for row in view.by_subject(Fact, draft.subject, scope):
        safe = safe._replace(fact=draft.subject)
        if row.record.history[-1].literal and row.record.value == draft.value:
            return safe._replace(history=(safe.history[0]._replace(value=draft.value),))
    return safe


def find_by_id(view: View, kind: type[R], id: str, subject: str) -> Row[R] | None:
    """The record with this id. `subject` tells apart those that share one, as copied and pasted records do."""
    rows = view.by_id(kind, id) if id else []
    if len({fold(row.record.subject) for row in rows}) > 1:
        rows = [row for row in rows if fold(row.record.subject) == fold(subject)]
        if not rows:
            raise InputError(f"Several records have the id {id}; give the fact too. `dshmem doctor` lists them.")
    if not rows and id.startswith(TEAM_ID):
        raise InputError(f"{one_line(id, 80)} {ONLY_A_PERSON_SHARES}")
    return rows[0] if rows else None


def _best(rows: list[Row[Fact]], subject: str) -> Row[Fact] | None:
    """Of facts that share a subject, the one that is spelt the same; else the newest."""
    for row in rows:
        if row.record.subject == subject:
            return row
    return rows[0] if rows else None


def _find_by_subject(
    view: View, clock: Clock, draft: Fact, project: Project, scope: str, live: bool
) -> tuple[Row[Fact] | None, Fact | None]:
    """The fact to revise, if there is one; and if there is none, the user's fact that a new one will shadow."""
    resolution = view.resolve(draft.subject, project)
    users = _best(resolution.user, draft.subject)
    if scope == "user" or not project.name:
        return users, None
    changeable = [row for row in resolution.own if row.record.project not in project.borrowed]
    own = _best(changeable or resolution.own[:1], draft.subject)
    if own or users is None:
        return own, None

    # Unless asked for, a project gets no fact of its own from a repeat, an addition, a retirement or an old statement.
    version = draft.history[0]
    is_newest = place(view.timed(users), version, clock, live=live).becomes_current(users.record)
    differs = is_newest and not version.retired and not version.add
    if scope != "project" and not differs:
        return users, None
    return None, None if users.record.retired else view.timed(users)


def _first_history(draft: Fact, shadows: Fact | None, clock: Clock, live: bool) -> Fact:
    """A new fact that adds to the user's, or may be older, starts with the user's values, so that it hides none."""
    said = draft.history[0]
    if said.add and shadows:
        return draft._replace(history=(*shadows.current, said))
    if shadows and place(shadows, said, clock, live=live).action == "dispute":
        return draft._replace(history=with_rival(shadows.current, [said]))
    return draft._replace(history=(said._replace(disputed=False),))  # `add` stays, for a merge with another machine's


def create(transaction: Transaction, draft: Fact, project: Project) -> Fact:
    """Store a checked and masked draft as a new fact. The caller knows that none has its subject."""
    if draft.subject:
        _refuse_if_unreadable(transaction, draft.subject)
    if draft.id or draft.retired:
        what = f'id "{draft.id}"' if draft.id else f'subject "{draft.subject}"'
        problems = transaction.view.problems[:3]
        raise InputError(" ".join([f"No fact has the {what}; use recall to look it up.", *problems]))
    return _add(transaction, draft, project)


def _add(transaction: Transaction, draft: Fact, project: Project) -> Fact:
    blank = Fact(transaction.new_id("mem"), draft.subject, draft.history, project=project.stored_name)
    claim_folder(project, transaction.disk.root)
    return transaction.add(with_details_of(blank, draft)).record


def _refuse_if_unreadable(transaction: Transaction, subject: str) -> None:
    """A subject that stands in the unreadable part of a damaged file is not new, and must not be doubled."""
    for name, problem in transaction.view.damaged_files.items():
        found = transaction.disk.signature(name)
        if name == CANDIDATES or not found or found.size > _MAX_SEARCHED_BYTES:
            continue
        try:
            text = (transaction.read(name) or b"").decode(errors="replace")
        except StoreError:
            continue
        if re.search(rf"""(?im)\bfact["']?:\s*["']?{re.escape(subject)}["']?\s*(?:$|[#,}}])""", text):
            raise StoreError(f"{problem} That file holds this fact, so nothing was written; mend it first.")


def _revise(transaction: Transaction, clock: Clock, row: Row[Fact], draft: Fact, project: Project, live: bool) -> Noted:
    old = row.record
    timed = old if live else transaction.view.timed(row)
    if not live and _may_undo_edit(transaction.view, row, draft.history[0]):
        draft = draft._replace(history=(draft.history[0]._replace(disputed=True),))
    status, fact = revise(timed, draft, clock, live=live)
    if status == "yielded":
        return Noted(status, old)
    has_new_version = len(fact.history) > len(old.history)
    if not live:
        fact = as_stored(fact, timed, old)
    if has_new_version and is_folder(old.project) and old.project in project.own_names:
        fact = fact._replace(project=project.stored_name)  # it was known by its folder until it got a remote, or moved
        claim_folder(project, transaction.disk.root)
    return _outcome(status, old, transaction.update(row, fact).record)


def _may_undo_edit(view: View, row: Row[Fact], said: Version) -> bool:
    """Whether something from a past conversation would replace a value that may have been typed since."""
    return bool(said.ref) and not said.add and view.edit_times.may_hide_edit(row, said.at or said.date)


def _supersede(transaction: Transaction, clock: Clock, old: Fact, draft: Fact, project: Project, live: bool) -> Noted:
    """Answer a fact that may be another project's too with one of this project's. Here the two read as one."""
    status, fact = revise(old, draft, clock, live=live)
    if status in ("yielded", "unchanged", "renewed"):
        return Noted(status, old)
    new_versions = tuple(version for version in fact.history if version not in old.history)
    added = _add(transaction, draft._replace(history=new_versions), project)
    (whole,) = transaction.view.wholes([added], project)
    return _outcome(status, old, whole)


def _outcome(status: Status, old: Fact, saved: Fact) -> Noted:
    return Noted(status, saved, previous=old.value if status in ("changed", "ended", "retired") else None)
