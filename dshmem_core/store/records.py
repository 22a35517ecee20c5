"""What is done to a whole fact or candidate, field by field: checking, masking, searching and combining it."""

from collections.abc import Iterable
from typing import Any, TypeVar

from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import MaskedBy, mask, mask_repeats, mask_value
from dshmem_core.base.text import fold
from dshmem_core.base.validation import Declaration, Invalid, convert_declared
from dshmem_core.store.fields import (
    BY_KEY,
    CANDIDATE_FIELDS,
    FACT_FIELDS,
    VERSION_FIELDS,
    Field,
    Merge,
    ShortText,
)
from hookspecs.facts import Candidate, Fact, Version

R = TypeVar("R", Fact, Candidate)
Part = Fact | Version | Candidate
P = TypeVar("P", Fact, Version, Candidate)

_FIELDS: dict[type, tuple[Field, ...]] = {Fact: FACT_FIELDS, Version: VERSION_FIELDS, Candidate: CANDIDATE_FIELDS}
_SEARCHED = {kind: [field.key for field in fields if field.is_searched] for kind, fields in _FIELDS.items()}
_FREE_TEXT = {kind: [field.key for field in fields if field.is_free_text] for kind, fields in _FIELDS.items()}
_LIMITS = {key: Declaration.of(field.limits) for key, field in BY_KEY.items() if field.limits}
_LIMITS["fact"] = Declaration.of(ShortText)


def _parts(record: Fact | Candidate) -> tuple[Part, ...]:
    """The record, and then a fact's versions, newest first."""
    if isinstance(record, Fact):
        return (record, *reversed(record.history))
    return (record,)


def evidence_of(record: Fact | Candidate) -> tuple[Version | Candidate, ...]:
    """What carries a record's `ref`, `quote` and `at`: a fact's versions, or the candidate itself."""
    return record.history if isinstance(record, Fact) else (record,)


def _texts(record: Fact | Candidate, keys: dict[type, list[str]]) -> list[str]:
    texts: list[str] = []
    for part in _parts(record):
        for key in keys[type(part)]:
            value = getattr(part, key)
            if not value:
                continue
            if isinstance(value, tuple):
                texts += value
            else:
                texts.append(value)
    return texts


def searched_texts(record: Fact | Candidate) -> tuple[str, ...]:
    """What recall searches beside the subject and the current value."""
    value = record.value
    return tuple([text for text in _texts(record, _SEARCHED) if text != value])


def free_text(record: Fact | Candidate) -> str:
    """All of a record that could hold a secret."""
    return " ".join([record.subject, *_texts(record, _FREE_TEXT)])


def check_limits(record: Fact | Candidate) -> None:
    """Raise InputError if a record that we are about to write is past a limit."""
    for part in _parts(record):
        for key, value in zip(part._fields, part, strict=True):
            if value and key in _LIMITS:
                _check_limit(key, value)


def _check_limit(key: str, value: object) -> None:
    try:
        convert_declared(value, _LIMITS[key])
    except Invalid as error:
        raise InputError(f"{key} {error}.") from error


def masked(record: R) -> R:
    """The record with its secrets masked. In what is `literal`, only known shapes are."""
    safe = _masked_fields(record, record.subject)._replace(fact=mask(record.subject, literal=record.literal))
    if isinstance(safe, Fact):
        return safe._replace(history=tuple(_masked_fields(version, record.subject) for version in safe.history))
    return safe


def masked_by(typed: R, safe: R) -> MaskedBy | None:
    """Why `safe` differs from the record as it was `typed`. "label" means that `literal` would have kept all of it."""
    if safe == typed:
        return None
    return "shape" if mask(free_text(typed), literal=True) != free_text(typed) else "label"


def _masked_fields(part: P, subject: str) -> P:
    literal = part.literal
    changes: dict[str, Any] = {}
    for key in _FREE_TEXT[type(part)]:
        text = getattr(part, key)
        if key == "value":
            changes[key] = mask_value(subject, text, literal=literal)
        elif isinstance(text, tuple):
            changes[key] = tuple(mask(item, literal=literal) for item in text)
        else:
            changes[key] = mask(text, literal=literal)
    if not isinstance(part, Fact) and not literal and changes["value"] != part.value:
        # A value that only its subject shows to be a secret is one in the note and the quote too.
        for key in ("note", "quote"):
            changes[key] = mask_repeats(changes[key], subject=subject, value=part.value)
    return part._replace(**changes)


def union(have: tuple[str, ...], offered: Iterable[str]) -> tuple[str, ...]:
    """`have`, and then those of `offered` that it lacks in any spelling."""
    seen = {fold(text) for text in have}
    items = list(have)
    for text in offered:
        folded = fold(text)
        if folded and folded not in seen:
            seen.add(folded)
            items.append(text)
    return tuple(items)


def with_lists_of(record: R, other: R) -> R:
    """The record, with the tags, sources and other list items that only `other` has. Raises InputError past a limit."""
    changes: dict[str, Any] = {}
    for field in _FIELDS[type(record)]:
        if field.merge is Merge.UNION:
            have = getattr(record, field.key)
            both = union(have, getattr(other, field.key))
            if both != have:
                _check_limit(field.key, both)
                changes[field.key] = both
    return record._replace(**changes)


def with_details_of(fact: Fact, draft: Fact) -> Fact:
    """The fact after a note: its lists gain the draft's items, and any other field that the draft sets is replaced."""
    given = {
        field.key: getattr(draft, field.key)
        for field in FACT_FIELDS
        if field.merge is not Merge.UNION and getattr(draft, field.key)
    }
    return with_lists_of(fact, draft)._replace(**given)


def _plain(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


def version_data(version: Version) -> dict[str, Any]:
    """A version as JSON values, with the keys that it has in a file."""
    data = {}
    for field in VERSION_FIELDS:
        value = getattr(version, field.key)
        if value or field.key == "value":
            data[field.key] = _plain(value)
    return data


def fact_data(fact: Fact, version: Version | None = None) -> dict[str, Any]:
    """A fact as JSON values. Its `value` is that of `version`, by default the current one."""
    version = version or fact.history[-1]
    data: dict[str, Any] = {"id": fact.id, "fact": fact.subject, "value": version.value, "retired": version.retired}
    for field in FACT_FIELDS:
        if not field.is_bookkeeping:
            data[field.key] = _plain(getattr(fact, field.key))
    data["project"] = fact.project or None
    data["history"] = [version_data(entry) for entry in fact.history]
    return data


def candidate_data(candidate: Candidate) -> dict[str, Any]:
    """A candidate as JSON values."""
    data = {key: _plain(value) for key, value in candidate._asdict().items()}
    data["project"] = candidate.project or None
    return data
