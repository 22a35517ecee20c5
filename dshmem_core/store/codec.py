"""Between a record as it stands in a file, a mapping of plain YAML values, and a `Fact` or a `Candidate`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from xxhash import xxh3_64_hexdigest

from dshmem_core.base.errors import DamagedError
from dshmem_core.store.fields import BY_KEY, CANDIDATE_FIELDS, FACT_FIELDS, VERSION_FIELDS, Field
from dshmem_core.store.formats import NAME, TEXTS, Unreadable
from dshmem_core.store.layout import CANDIDATES
from dshmem_core.store.order import value_check
from dshmem_core.store.typed_dates import in_date_order, with_order_kept
from hookspecs.facts import Candidate, Fact, Version

Raw = dict[str, Any]
"""A record or a version as it was typed, with any keys that we do not know."""

Complain = Callable[[str], None]
"""Is told why a part of a record cannot be read. The record is then read without that part."""

UNDONE_KEY = "undone"  # of a record; it lists what was taken back, which no longer counts

_FACT_KEYS = {field.key: field for field in FACT_FIELDS}
_VERSION_KEYS = {field.key: field for field in VERSION_FIELDS}
_CANDIDATE_KEYS = {field.key: field for field in CANDIDATE_FIELDS}


# Reading


def _ignore(why: str) -> None:
    pass


def read_record(file: str, raw: Any, complain: Complain = _ignore) -> Fact | Candidate:
    """The record that an item of this file stands for. Raises DamagedError if it is none."""
    if file == CANDIDATES:
        return to_candidate(raw, complain)
    return to_fact(raw, complain)


def to_fact(raw: Any, complain: Complain = _ignore) -> Fact:
    subject = _read_subject(raw)
    history = tuple([_to_version(entry, complain) for entry in raw_history(raw)])
    values = _read_fields(raw, _FACT_KEYS, complain)
    return Fact(_read_id(raw, "mem", values), subject, history, **values)


def to_candidate(raw: Any, complain: Complain = _ignore) -> Candidate:
    subject = _read_subject(raw)
    values = _read_fields(raw, _CANDIDATE_KEYS, complain)
    return Candidate(_read_id(raw, "cand", values), subject, **values)


def _to_version(entry: Raw, complain: Complain) -> Version:
    values = _read_fields(entry, _VERSION_KEYS, complain)
    if not values.get("date"):
        values["date"] = values.get("at", "").partition("T")[0]
    return Version(**values)


def _read_fields(raw: Raw, fields: Mapping[str, Field], complain: Complain) -> dict[str, Any]:
    values = {}
    for key, typed in raw.items():
        field = fields.get(key)
        if field:
            try:
                values[key] = field.format.read(key, typed)
            except Unreadable as error:
                if field.is_essential:
                    raise DamagedError(str(error)) from error
                complain(str(error))
    return values


def _read_subject(raw: Any) -> str:
    subject = raw.get("fact") if isinstance(raw, dict) else None
    if not isinstance(subject, str) or not subject.strip():
        raise DamagedError('a record needs "fact: ...", with an ASCII colon and a space')
    return subject


def _read_id(raw: Raw, prefix: str, values: dict[str, Any]) -> str:
    id = raw.get("id", "")
    if not isinstance(id, str):
        raise DamagedError('"id" must be text')
    return id or derived_id(raw, prefix, values.get("project", ""))


def derived_id(raw: Raw, prefix: str, project: str) -> str:
    """The id of a record that was typed without one. It is the same on every machine."""
    if project:
        project = NAME.read("project", raw.get("project", project))  # as typed, which is what older releases go by
    return f"{prefix}-" + xxh3_64_hexdigest(f"{project}\n{raw['fact']}".encode())


def objection(key: str, typed: Any) -> str:
    """Why what was typed cannot be read as the value of one of our keys, or "" if it can."""
    if key == "history":
        return "" if isinstance(typed, list) or not typed else '"history" must be a list of versions'
    try:
        BY_KEY["value" if key == "fact" else key].format.read(key, typed)
    except Unreadable as error:
        return str(error)
    return ""


def texts(raw: Raw, key: str) -> tuple[str, ...]:
    """The list of strings under a key."""
    found: tuple[str, ...] = TEXTS.read(key, raw.get(key))
    return found


def raw_history(raw: Raw) -> list[Raw]:
    """A fact's versions as typed. A `value` beside the subject, which is the short form, is the newest.

    A `literal` beside the subject stands for one in each version.
    """
    history = raw.get("history") or []
    if not isinstance(history, list) or not all(isinstance(entry, dict) and "value" in entry for entry in history):
        raise DamagedError('"history" must be a list whose entries each have "value: ..."')
    if "literal" in raw:
        history = [entry | {"literal": entry.get("literal", raw["literal"])} for entry in history]
    if "value" in raw:
        return [*history, {key: raw[key] for key in _VERSION_KEYS if key in raw}]
    if not history:
        raise DamagedError('a fact needs "value: ..." or a history')
    return in_date_order(history) if len(history) > 1 else history


def undone_versions(raw: Raw) -> list[Version]:
    """The versions that were taken back. A person may have changed those entries, so any other shape has none."""
    versions = []
    with suppress(AttributeError, TypeError, DamagedError):
        for mark in raw.get(UNDONE_KEY, ()):
            versions += [_to_version(entry, _ignore) for entry in mark.get("history", ())]
    return versions


# Writing


def with_history(raw: Raw, history: list[Raw]) -> Raw:
    """A fact in the long form, with these versions."""
    now_in_versions = _VERSION_KEYS if "value" in raw else ("literal",)
    return {key: typed for key, typed in raw.items() if key not in now_in_versions} | {
        "history": with_order_kept(history)
    }


def _written_fields(record: Fact | Version | Candidate, fields: Iterable[Field]) -> Raw:
    values = {field: getattr(record, field.key) for field in fields}
    return {field.key: field.format.write(value) for field, value in values.items() if value or field.key == "value"}


def raw_version(version: Version) -> Raw:
    return _written_fields(version._replace(check=value_check(version)), VERSION_FIELDS)


def updated_version(entry: Raw, old: Version, new: Version) -> Raw:
    """`entry`, which reads as `old`, changed to read as `new`. A hand edit that gains its time gains a `check` too."""
    if new == old:
        return entry
    if (new.saved_at, new.saved_before) != (old.saved_at, old.saved_before):
        new = new._replace(check=value_check(new))
    return _updated_fields(entry, old, new, VERSION_FIELDS)


def new_raw(record: Fact | Candidate, now: str) -> Raw:
    """A new record as it is to stand in its file."""
    raw: Raw = {"id": record.id, "fact": record.subject}
    if isinstance(record, Candidate):
        written = _written_fields(record, CANDIDATE_FIELDS)
        return raw | {key: typed for key, typed in written.items() if typed}
    raw["since"] = record.history[0].date
    raw |= _written_fields(record, FACT_FIELDS)
    raw["history"] = [raw_version(version) for version in record.history]
    raw["updated_at"] = now
    return raw


def updated_raw(raw: Raw, old: Fact | Candidate, new: Fact | Candidate, now: str) -> Raw:
    """`raw`, which reads as `old`, changed to read as `new`. All that is the same in both stays as it was typed."""
    if isinstance(old, Fact) and isinstance(new, Fact):
        raw = _updated_fields(raw, old, new, FACT_FIELDS)
        if new.history != old.history:
            raw = _updated_history(raw, old, new, now)
    else:
        raw = _updated_fields(raw, old, new, CANDIDATE_FIELDS)
    if new.subject != old.subject:
        raw = raw | {"fact": new.subject}
    if (new.subject, new.project) != (old.subject, old.project):
        raw = raw | {"id": new.id}  # one that was never written down would change with them
    return raw


def _updated_fields(raw: Raw, old: object, new: object, fields: Iterable[Field]) -> Raw:
    raw = dict(raw)
    for field in fields:
        before = getattr(old, field.key)
        after = getattr(new, field.key)
        if after == before:
            continue
        if field.key in raw and objection(field.key, raw[field.key]):  # it is the person's own, and must not be lost
            raw[f"{field.key}_as_typed"] = raw.pop(field.key)
        if after in ("", ()) or after is False:
            raw.pop(field.key, None)
        elif field.format is TEXTS:
            # The record has its secrets masked, and a write must not put the mask in the file.
            as_typed = dict(zip(before, texts(raw, field.key), strict=True))
            raw[field.key] = [as_typed.get(item, item) for item in after]
        else:
            raw[field.key] = field.format.write(after)
    return raw


def _identity(version: Version) -> tuple[str, str, str, bool]:
    """What makes it the same version, even if its evidence has changed."""
    return version.at, version.date, version.value, version.retired


def _updated_history(raw: Raw, old: Fact, new: Fact, now: str) -> Raw:
    unmatched = defaultdict(list)
    for version, entry in zip(old.history, raw_history(raw), strict=True):
        unmatched[_identity(version)].append((version, entry))

    history = []
    for version in new.history:
        same = unmatched[_identity(version)]
        if same:
            before, entry = same.pop(0)
            history.append(updated_version(entry, before, version))
        else:
            history.append(raw_version(version))

    raw = with_history(raw, history) | {"id": new.id}
    if len(new.history) != len(old.history):
        raw["updated_at"] = now
    if "since" in raw and new.history[0].date != old.history[0].date:
        raw["since"] = new.history[0].date
    return raw
