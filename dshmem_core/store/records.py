"""What is done to a whole fact or candidate, field by field: checking, masking, searching and combining it."""

from collections.abc import Callable, Iterable, Mapping
from itertools import compress
from operator import attrgetter
from typing import Any, TypeVar

from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import MaskedBy, find_secrets, mask, mask_repeats, mask_value, those_with_hints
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
from dshmem_core.store.formats import TEXTS
from dshmem_core.store.kinds import kind_of
from hookspecs.facts import Candidate, Fact, Version

R = TypeVar("R", Fact, Candidate)
Part = Fact | Version | Candidate
P = TypeVar("P", Fact, Version, Candidate)

_FIELDS: dict[type, tuple[Field, ...]] = {Fact: FACT_FIELDS, Version: VERSION_FIELDS, Candidate: CANDIDATE_FIELDS}
_SEARCHED = {kind: [field.key for field in fields if field.is_searched] for kind, fields in _FIELDS.items()}
_MASKED = {kind: [field.key for field in fields if field.is_masked] for kind, fields in _FIELDS.items()}
_GET_SEARCHED = {kind: attrgetter(*keys) for kind, keys in _SEARCHED.items()}
_GET_MASKED = {kind: attrgetter(*keys) for kind, keys in _MASKED.items()}
_FACT_DATA_KEYS = [field.key for field in FACT_FIELDS if not field.is_bookkeeping]
_VERSION_DATA_KEYS = [field.key for field in VERSION_FIELDS if field.key not in ("check", "imported_as")]
_get_fact_data = attrgetter(*_FACT_DATA_KEYS)
_get_version_data = attrgetter(*_VERSION_DATA_KEYS)
_LISTS = {kind: [field.key for field in fields if field.format is TEXTS] for kind, fields in _FIELDS.items()}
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


def counts(fact: Fact) -> bool:
    """Whether a fact is neither forgotten nor undone, so that a model or a plugin may be shown it."""
    return not (fact.forgotten_at or fact.undone_by)


def refs_of(record: Fact | Candidate) -> list[str]:
    """The messages that a record was quoted from."""
    refs = [evidence.ref for evidence in evidence_of(record)]
    if isinstance(record, Fact):
        refs += [version.proposal_ref for version in record.history]
    return list(filter(None, refs))


def quotes_of(record: Fact | Candidate) -> list[str]:
    """The words that a record rests on. Where the user approved of a proposal, they are the proposal's."""
    if isinstance(record, Candidate):
        return [record.quote] if record.quote else []
    return list(filter(None, [version.proposal or version.quote for version in record.history]))


def _texts(record: Fact | Candidate, getters: Mapping[type, Callable[[Part], tuple[Any, ...]]]) -> list[str]:
    texts: list[str] = []
    for part in _parts(record):
        for value in filter(None, getters[type(part)](part)):
            if isinstance(value, tuple):
                texts += value
            else:
                texts.append(value)
    return texts


def searched_texts(record: Fact | Candidate) -> tuple[str, ...]:
    """What recall searches beside the subject and the current value."""
    value = record.value
    return tuple([text for text in _texts(record, _GET_SEARCHED) if text != value])


def free_text(record: Fact | Candidate) -> str:
    """All of a record that could hold a secret."""
    return " ".join([record.subject, *_texts(record, _GET_MASKED)])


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
    if not _may_need_masking(record):
        return record
    subject = record.subject
    known = _values_with_secrets(record)
    safe = _masked_fields(record, subject, known)._replace(fact=mask(subject, literal=record.literal))
    if isinstance(safe, Fact):
        return safe._replace(history=tuple(_masked_fields(version, subject, known) for version in safe.history))
    return safe


def _may_need_masking(record: Fact | Candidate) -> bool:
    """A quicker test than masking each field. It is false for nearly every record that holds no secret."""
    suspects = those_with_hints([record.subject, *_texts(record, _GET_MASKED)])
    if not suspects:
        return False
    if any(map(find_secrets, suspects)):
        return True
    return record.subject in suspects and bool(_values_with_secrets(record))


def _values_with_secrets(record: Fact | Candidate) -> list[str]:
    """Only the subject may show that one is a secret, so no pattern would find it again in another field."""
    values = [part.value for part in evidence_of(record) if not part.literal]
    return [value for value in values if mask_value(record.subject, value) != value]


def masked_by(typed: R, safe: R) -> MaskedBy | None:
    """Why `safe` differs from the record as it was `typed`. "label" means that `literal` would have kept all of it."""
    if safe is typed or safe == typed:
        return None
    return "shape" if mask(free_text(typed), literal=True) != free_text(typed) else "label"


def _masked_fields(part: P, subject: str, values_with_secrets: list[str]) -> P:
    def safe(text: str) -> str:
        if not part.literal:
            for value in values_with_secrets:
                text = mask_repeats(text, subject=subject, value=value)
        return mask(text, literal=part.literal)

    changes: dict[str, Any] = {}
    for key in _MASKED[type(part)]:
        text = getattr(part, key)
        if key == "value":
            changes[key] = mask_value(subject, text, literal=part.literal)
        elif isinstance(text, tuple):
            changes[key] = tuple(map(safe, text))
        else:
            changes[key] = safe(text)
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
            if field.keeps_latest and both != have:
                both = both[-field.keeps_latest :]
            if both != have:
                if have and field.limits:  # each list alone has been checked, or a person has typed it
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


def _plain(data: dict[str, Any], kind: type) -> dict[str, Any]:
    """The fields of a record or a version, with lists for its tuples."""
    for key in _LISTS[kind]:
        if key in data:
            data[key] = list(data[key])
    return data


def version_data(version: Version) -> dict[str, Any]:
    """A version as JSON values, with the keys that it has in a file, but for its two checksums."""
    values = _get_version_data(version)
    data = dict(compress(zip(_VERSION_DATA_KEYS, values, strict=True), values))  # those that are not empty
    data["value"] = version.value
    return _plain(data, Version)


def fact_data(fact: Fact, shown: Fact | None = None) -> dict[str, Any]:
    """A fact as JSON values. With `shown`, which is the same fact as of some day, the value is that one's."""
    shown = shown or fact
    data: dict[str, Any] = {"id": fact.id, "fact": fact.subject, "value": shown.value, "retired": shown.retired}
    data.update(zip(_FACT_DATA_KEYS, _get_fact_data(fact), strict=True))
    data["project"] = fact.project or None
    data["kind"] = kind_of(shown)
    data["until"] = shown.until or None
    data["add"] = len(shown.history) > 1 and any(version.add for version in shown.current[1:])
    data["disputed"] = shown.disputed
    data["forgotten"] = bool(fact.forgotten_at)
    data["history"] = list(map(version_data, fact.history))
    return _plain(data, Fact)


def candidate_data(candidate: Candidate) -> dict[str, Any]:
    """A candidate as JSON values."""
    data = _plain(candidate._asdict(), Candidate)
    data["project"] = candidate.project or None
    return data
