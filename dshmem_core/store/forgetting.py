"""Forgetting a fact together with its copies, and bringing one back."""

from dshmem_core.base.dates import Clock
from dshmem_core.base.text import fold
from dshmem_core.store.editing import namesakes
from dshmem_core.store.fact_index import Row
from dshmem_core.store.forgotten_mark import as_forgotten, as_restored
from dshmem_core.store.gathering import absorb
from dshmem_core.store.scope import Scope
from dshmem_core.store.signs import terms_of
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.twins import are_twins, tells_apart
from dshmem_core.store.view import View
from dshmem_core.store.withheld import holding_all
from hookspecs.facts import Fact

_MAX_ALIKE = 20  # facts that are read in search of copies


def forget(transaction: Transaction, clock: Clock, row: Row[Fact], scope: Scope) -> list[str]:
    """Forget a fact, those that read as one with it, and its copies in a scope. Returns their ids."""
    fact = row.record
    rows = {one.number: one for one in (row, *namesakes(transaction, fact))}
    for other in with_same_words(transaction.view, fact, scope):
        if _is_copy(other, fact):
            rows |= {one.number: one for one in transaction.view.by_id(Fact, other.id) if one.record == other}
    for one in rows.values():
        transaction.update(one, as_forgotten(one.record, clock.now(), clock))
    return [one.record.id for one in rows.values()]


def with_same_words(view: View, fact: Fact, scope: Scope) -> list[Fact]:
    """The facts in a scope that have, or once had, all the terms of this one's value in a value of theirs."""
    terms = terms_of(fact.value)
    if not terms:
        return []
    alike = holding_all(view.facts(scope), terms, _MAX_ALIKE)
    return [other for other in alike if any(terms <= terms_of(version.value) for version in other.history)]


def _is_copy(other: Fact, fact: Fact) -> bool:
    if fold(other.value) != fold(fact.value):
        return False
    if fold(other.subject) == fold(fact.subject):
        return True
    return are_twins(fact, other) and not tells_apart(fact.subject, fact, other)  # "dev db host" is not "prod db host"


def restore(transaction: Transaction, clock: Clock, row: Row[Fact]) -> Fact:
    """Bring a forgotten fact back. If its subject has been noted anew, the two become one."""
    noted_anew = namesakes(transaction, row.record)
    row = transaction.update(row, as_restored(row.record))
    if noted_anew:
        row = absorb(transaction, clock, row, noted_anew)
    return row.record
