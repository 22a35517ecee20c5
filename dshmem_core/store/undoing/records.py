"""What a run did to one record, and taking that back.

What is taken back moves under the record's key `undone`, so that any release reads what is left rightly. A fact with
no other version gets one retired version with `undone_by`, and a candidate is rejected with it.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from dshmem_core.store.codec import UNDONE_KEY, Raw, raw_history, texts
from dshmem_core.store.fact_index import Row
from dshmem_core.store.fields import BY_KEY, CANDIDATE_FIELDS, FACT_FIELDS, VERSION_FIELDS, Field
from dshmem_core.store.formats import TEXTS
from dshmem_core.store.records import P, R
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.undoing.change_log import RecordChange, Replaced, short_checksum
from hookspecs.facts import Candidate, Fact, Version

# These keys are bookkeeping, or are taken back by code of their own below.
_NOT_TAKEN_BACK = ("project", "check", "saved_at", "saved_before", "count", "id", "history", "since", "updated_at")
_NO_VALUE = "(undone)"


def version_checksum(version: Version) -> str:
    return short_checksum(f"{version.at} {version.date} {version.retired} {version.value}")


def _replaced(before: P, after: P, fields: Iterable[Field]) -> Replaced:
    """The fields that differ, but for those that held text. A run only fills text in, so the log needs none."""
    replaced = {}
    for field in fields:
        old = getattr(before, field.key)
        new = getattr(after, field.key)
        is_loggable = field.format is not TEXTS and not (field.is_masked and old)
        if old != new and is_loggable and field.key not in _NOT_TAKEN_BACK:
            replaced[field.key] = (old, short_checksum(new))
    return replaced


def change_between(before: Fact | Candidate | None, after: Fact | Candidate) -> RecordChange | None:
    """What a write did to a record; None if there is nothing to take back."""
    is_candidate = isinstance(after, Candidate)
    change = RecordChange(after.id, is_candidate=is_candidate, is_new=before is None)
    if isinstance(after, Fact):
        _describe_history(change, before.history if isinstance(before, Fact) else (), after)
        if isinstance(before, Fact):
            _describe_fields(change, before, after, FACT_FIELDS)
            if after.subject != before.subject:
                change.renamed_from = short_checksum(before.subject)
            if after.project != before.project and after.history == before.history:  # a move, not a note's new name
                change.replaced["project"] = (before.project, short_checksum(after.project))
    elif isinstance(before, Candidate):
        change.counted = after.count - before.count
        _describe_fields(change, before, after, CANDIDATE_FIELDS)
    if change == RecordChange(after.id, is_candidate=is_candidate):
        return None
    return change


def _describe_history(change: RecordChange, before: Sequence[Version], after: Fact) -> None:
    unmatched = list(before)
    for version in after.history:
        checksum = version_checksum(version)
        same = next((old for old in unmatched if version_checksum(old) == checksum), None)
        if same is None:
            change.versions.append(checksum)
            change.confirmed_at = after.confirmed_at
            continue
        unmatched.remove(same)
        amended = _replaced(same, version, VERSION_FIELDS)
        if amended:
            change.amended[checksum] = amended


def _describe_fields(change: RecordChange, before: R, after: R, fields: Sequence[Field]) -> None:
    change.replaced = _replaced(before, after, fields)
    for field in fields:
        if field.format is TEXTS:
            added = [item for item in getattr(after, field.key) if item not in getattr(before, field.key)]
            if added:
                change.items[field.key] = [short_checksum(item) for item in added]


class TakenBack(NamedTuple):
    """A record without a run's changes."""

    record: Fact | Candidate
    why_kept: str = ""
    """Why a value of the run's stays, if one does."""


def take_back(transaction: Transaction, row: Row[R], changes: Sequence[RecordChange], run: str) -> TakenBack:
    """Take a run's changes to one record back, and mark them in its file. They are given oldest first."""
    record = row.record
    reasons = []
    for change in reversed(changes):
        if isinstance(record, Fact):
            record, why_kept = _fact_without(record, change, run)
        else:
            record, why_kept = _candidate_without(record, change, run)
        reasons.append(why_kept)
    saved = transaction.update(row, record, amend=partial(_with_mark, run))
    return TakenBack(saved.record, max(reasons))  # any reason, rather than an empty one


def _reverted(part: P, replaced: Replaced) -> P:
    """A record or version with the old value in each field that has not changed again."""
    old: dict[str, Any] = {
        key: value
        for key, (value, checksum) in replaced.items()
        if key in part._fields and short_checksum(getattr(part, key)) == checksum
    }
    return part._replace(**old)


def _without_fields(record: R, change: RecordChange) -> R:
    lists: dict[str, Any] = {
        key: tuple(item for item in getattr(record, key) if short_checksum(item) not in added)
        for key, added in change.items.items()
        if key in record._fields
    }
    return _reverted(record, change.replaced)._replace(**lists)


def _fact_without(fact: Fact, change: RecordChange, run: str) -> tuple[Fact, str]:
    if fact.forgotten_at:  # its values and refs are how the messages that state it are known
        return fact, "it has been forgotten since"
    is_said_again = fact.confirmed_at > change.confirmed_at
    if is_said_again and any(version_checksum(version) in change.versions for version in fact.current):
        return fact, "its value has been said again since"

    unfound = list(change.versions)
    history = []
    for version in reversed(fact.history):  # of two alike, the run's is the later
        checksum = version_checksum(version)
        if checksum in unfound:
            unfound.remove(checksum)
        else:
            history.append(_reverted(version, change.amended.get(checksum, {})))
    history.reverse()
    if not history:
        first = fact.history[0]  # its time lets a value from another machine come after it
        history = [Version(_NO_VALUE, first.date, at=first.at, retired=True, literal=fact.literal, undone_by=run)]
    if fact.former_subjects and short_checksum(fact.former_subjects[-1]) == change.renamed_from:
        fact = fact._replace(fact=fact.former_subjects[-1])
    why_kept = "its value has been changed by hand since" if unfound else ""
    return _without_fields(fact, change)._replace(history=tuple(history)), why_kept


def _candidate_without(candidate: Candidate, change: RecordChange, run: str) -> tuple[Candidate, str]:
    if candidate.status != "pending":
        return candidate, f"it has been {candidate.status} since"
    if not change.is_new:
        return _without_fields(candidate, change)._replace(count=max(1, candidate.count - change.counted)), ""
    if candidate.count > 1:
        return candidate._replace(count=candidate.count - 1), "it has come up again since"
    return candidate._replace(status="rejected", undone_by=run), ""


def _with_mark(run: str, before: Raw, after: Raw) -> Raw:
    """`after`, with all that it lacks of `before` in a new entry under UNDONE_KEY."""
    if after.get("undone_by"):  # a candidate, which is all there still
        return after
    mark: Raw = {"run": run}
    for key, typed in before.items():
        if key not in BY_KEY or after.get(key) == typed or (key in _NOT_TAKEN_BACK and key != "count"):
            continue
        if BY_KEY[key].format is TEXTS:
            mark[key] = [item for item in texts(before, key) if item not in texts(after, key)]
        else:
            mark[key] = typed
    if "history" in before:
        kept = raw_history(after)
        gone = [entry for entry in raw_history(before) if entry not in kept]
        if gone:
            mark["history"] = gone
    earlier = after.get(UNDONE_KEY, [])
    return after | {UNDONE_KEY: [*(earlier if isinstance(earlier, list) else [earlier]), mark]}
