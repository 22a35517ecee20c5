"""Records as they stand in the files, turned into facts and candidates with their secrets masked, and back."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from xxhash import xxh3_64_hexdigest

from dshmem_core.base.dates import parse_date, stamp
from dshmem_core.base.errors import DamagedError
from dshmem_core.base.masking import mask, mask_value
from dshmem_core.base.text import fold, parse_bool
from dshmem_core.store.layout import CANDIDATES
from dshmem_core.yamltext.edit import Bare
from hookspecs.facts import Candidate, Fact, Version

Raw = dict[str, Any]
Complain = Callable[[str], None]
_VERSION_KEYS = ("date", "value", "note", "at", "ref", "quote", "retired")
_NULL = ("", "~", "null")  # what other YAML tools write for an absent date or project


def ignore(why: str) -> None:
    """The `Complain` of a caller that has heard it before."""


def _text(raw: Raw, key: str) -> str:
    value = raw.get(key, "")
    if not isinstance(value, str):
        raise DamagedError(f'"{key}" must be text; put it in quotes')
    return value


def texts(raw: Raw, key: str) -> tuple[str, ...]:
    """A list of strings, of which a single one may stand bare."""
    value = raw.get(key)
    if not value:
        return ()
    if isinstance(value, str):
        return (value,)
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise DamagedError(f'"{key}" must be text, or a list of text')
    return tuple(filter(None, value))


def _date(raw: Raw, key: str, complain: Complain) -> str:
    try:
        return parse_date(_text(raw, key)) if raw.get(key, "") not in _NULL else ""
    except ValueError as error:
        complain(str(error))
        return ""


def _time(raw: Raw, key: str, complain: Complain) -> str:
    if (typed := _text(raw, key)) in _NULL:
        return ""
    try:
        moment = datetime.fromisoformat(typed)
        return (
            typed if len(typed) == 24 and typed[10::13] == "TZ" else stamp(moment.replace(tzinfo=moment.tzinfo or UTC))
        )
    except (ValueError, OverflowError):
        complain(f'{key} "{typed[:40]}" is not a time such as 2026-04-18T07:12:03Z')
        return ""


def _identity(raw: Any, prefix: str) -> tuple[str, str, str]:
    """A record's id, subject and project. One typed without an id gets one that depends on nothing else."""
    if not isinstance(raw, dict) or not (subject := _text(raw, "fact")).strip():
        raise DamagedError('a record needs "fact: ...", with an ASCII colon and a space')
    project = _text(raw, "project").strip()
    project = "" if project in _NULL else project
    return _text(raw, "id") or prefix + xxh3_64_hexdigest(f"{project}\n{subject}".encode()), subject, project


def raw_history(raw: Raw) -> list[Raw]:
    """A record's versions as typed. A `value` beside the subject, the short form, is the newest."""
    history = raw.get("history") or []
    if not isinstance(history, list) or not all(isinstance(entry, dict) and "value" in entry for entry in history):
        raise DamagedError('"history" must be a list whose entries each have "value: ..."')
    if "value" in raw:
        return [*history, {key: raw[key] for key in _VERSION_KEYS if key in raw}]
    if not history:
        raise DamagedError('a fact needs "value: ..." or a history')
    return history


def with_history(raw: Raw, history: list[Raw]) -> Raw:
    """`raw` in the long form, with these versions."""
    moved = _VERSION_KEYS if "value" in raw else ()
    return {key: value for key, value in raw.items() if key not in moved} | {"history": history}


def to_fact(raw: Any, complain: Complain = ignore) -> Fact:
    """Raises DamagedError if the record is no fact; `complain` hears of parts that cannot be read."""
    id, subject, project = _identity(raw, "mem-")
    history = []
    for entry in raw_history(raw):
        try:
            retired = "retired" in entry and parse_bool(_text(entry, "retired"))
        except ValueError as error:
            raise DamagedError(f"retired: {error}") from error
        day, at = _date(entry, "date", complain), _time(entry, "at", complain)
        note, ref, quote = _text(entry, "note"), _text(entry, "ref"), _text(entry, "quote")
        history.append(Version(_text(entry, "value"), day or at[:10], note, at, ref, quote, retired))
    confirmed = _time(raw, "confirmed_at", complain)
    return Fact(id, subject, tuple(history), texts(raw, "tags"), project, texts(raw, "source"), confirmed)


def to_candidate(raw: Any, complain: Complain = ignore) -> Candidate:
    """Raises DamagedError if the record is no candidate."""
    id, subject, project = _identity(raw, "cand-")
    status, count = fold(_text(raw, "status")), fold(_text(raw, "count")) or "1"
    if not (count.isdecimal() and len(count) < 10):
        complain(f'count "{count[:40]}" is not a whole number')
        count = "1"
    return Candidate(
        id,
        subject,
        status if status in ("promoted", "rejected", "merged") else "pending",
        int(count),
        tags=texts(raw, "tags"),
        project=project,
        source=texts(raw, "source"),
        **{key: _text(raw, key) for key in ("value", "note", "ref", "quote")},
        **{key: _date(raw, key, complain) for key in ("first_seen", "last_seen")},
        **{key: _time(raw, key, complain) for key in ("at", "rejected_at")},
    )


def evidence_of(record: Fact | Candidate) -> tuple[Version | Candidate, ...]:
    """What carries a record's `ref`, `quote` and `at`: a fact's versions, or the candidate itself."""
    return record.history if isinstance(record, Fact) else (record,)


def _mask_evidence(subject: str, record: Any) -> Any:
    """A version or candidate, masked. A value that is a secret is one in its note and quote too."""
    value, note, quote = mask_value(subject, record.value), mask(record.note), mask(record.quote)
    if value != record.value:
        note, quote = note.replace(record.value, value), quote.replace(record.value, value)
    return record._replace(value=value, note=note, quote=quote, ref=mask(record.ref))


def masked(record: Any) -> Any:
    """A fact or a candidate with its secrets masked."""
    if isinstance(record, Fact):
        record = record._replace(history=tuple(_mask_evidence(record.fact, entry) for entry in record.history))
    else:
        record = _mask_evidence(record.fact, record)
    tags, source = tuple(map(mask, record.tags)), tuple(map(mask, record.source))
    return record._replace(fact=mask(record.fact), tags=tags, source=source)


def version_data(version: Version) -> Raw:
    """A version with the keys that it has in a file."""
    data = {"date": version.date, "value": version.value} if version.date else {"value": version.value}
    return data | {key: value for key, value in zip(_VERSION_KEYS[2:], version[2:], strict=True) if value}


def raw_version(version: Version) -> Raw:
    return version_data(version) | ({"retired": Bare("true")} if version.retired else {})


def read_record(file: str, raw: Any, complain: Complain = ignore) -> Fact | Candidate:
    """The record that an item of this file stands for. Raises DamagedError if it is none."""
    if file == CANDIDATES:
        return to_candidate(raw, complain)
    return to_fact(raw, complain)
