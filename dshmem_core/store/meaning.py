"""Putting each key of a typed record under its right name, at its right level.

A key whose meaning is not plain stays as it was typed, and is doubted.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dshmem_core.store.codec import Raw, objection, texts
from dshmem_core.store.fields import BY_KEY, CANDIDATE_FIELDS, FACT_FIELDS, VERSION_FIELDS
from dshmem_core.store.formats import TEXTS
from dshmem_core.store.spelling import meant_key
from dshmem_core.store.typed_dates import doubtful_dates

Path = tuple[str | int, ...]
"""The keys and list indexes that lead from a record to one of its keys, as they were typed."""

_FACT_KEYS = frozenset(field.key for field in FACT_FIELDS)
_VERSION_KEYS = frozenset(field.key for field in VERSION_FIELDS)
_CANDIDATE_KEYS = frozenset(["id", "fact", *(field.key for field in CANDIDATE_FIELDS)])
_LONG_FORM_KEYS = _FACT_KEYS | {"id", "fact", "history", "since", "updated_at"}
_SHORT_FORM_KEYS = _LONG_FORM_KEYS | _VERSION_KEYS


class Doubt(NamedTuple):
    """A key that is read as if it were not there."""

    path: Path
    why: str
    is_damage: bool = False
    """Whether the record cannot be read without it."""


class _Level:
    """The keys of a record or of one version, while they are put right."""

    def __init__(self, typed: Raw, path: Path, doubts: list[Doubt]) -> None:
        self.raw = dict(typed)
        self.paths: dict[str, Path] = {key: (*path, key) for key in typed}
        self._doubts = doubts

    def doubt(self, key: str, why: str, *, is_damage: bool = False) -> None:
        self._doubts.append(Doubt(self.paths[key], why, is_damage))

    def respell(self, known: frozenset[str]) -> None:
        for typed in list(self.raw):
            key = meant_key(typed)
            if key in known and key != typed:
                self.move(typed, self, key)
            elif not key and " " in typed and self.raw[typed] == "":
                self.doubt(typed, "some text is read as a key with no value; put text that holds a comma in quotes")

    def move(self, typed: str, target: "_Level", key: str) -> None:
        """Put what stands under `typed` under `key` of `target`, if it fits there."""
        value = self.raw[typed]
        if key == "project" and isinstance(value, list) and value:
            if len(value) > 1 and isinstance(value[0], str):
                target.raw.setdefault(key, value[0])
                self.doubt(typed, 'a record has one "project", so only one of these is used; copy it for the others')
                return
            value = value[0]
        why = objection(key, value) or target._take(key, value)
        if why:
            self.doubt(typed, why if typed == key else f'"{typed}" may mean "{key}", but is ignored: {why}')
            if key == "project" and not target.raw.get(key):
                self.doubt(typed, f'"{typed}" must be the name of one project', is_damage=True)
            return
        target.paths.setdefault(key, self.paths[typed])
        if target is self or key != "source":  # in a version, that also says where this one value came from
            del self.raw[typed]

    def _take(self, key: str, value: Any) -> str:
        """Set a key. Returns why not, if it has another value already."""
        present = self.raw.get(key)
        if not present:
            self.raw[key] = value
        elif key in BY_KEY and BY_KEY[key].format is TEXTS and not objection(key, present):
            items = texts(self.raw, key)
            more = [item for item in texts({key: value}, key) if item not in items]
            if more:
                self.raw[key] = [*items, *more]
        elif value and value != present:
            return f'"{key}" is given twice, and the other one is used; keep one of them'
        return ""

    def check(self, known: frozenset[str]) -> None:
        """Doubt each of these keys whose value cannot be read."""
        for key, value in self.raw.items():
            why = objection(key, value) if key in known and key not in ("since", "updated_at") else ""
            if why:
                self.doubt(key, why, is_damage=key not in BY_KEY or BY_KEY[key].is_essential)


def meant_candidate(typed: Raw, doubts: list[Doubt]) -> Raw:
    """A candidate as it was meant. Adds to `doubts`."""
    candidate = _Level(typed, (), doubts)
    candidate.respell(_CANDIDATE_KEYS)
    candidate.check(_CANDIDATE_KEYS)
    for key in typed:
        if meant_key(key) in ("retired", "history"):
            candidate.doubt(key, f'"{key}" is ignored in a candidate, which has one "value" and a "status"')
    return candidate.raw


def meant_fact(typed: Raw, doubts: list[Doubt]) -> Raw:
    """A fact as it was meant. Adds to `doubts`."""
    fact = _Level(typed, (), doubts)
    fact.respell(_SHORT_FORM_KEYS)
    if fact.raw.get("scope") == "project" and not fact.raw.get("project"):
        fact.doubt("scope", '"scope" is ignored, so this fact applies everywhere; write "project: NAME"')
    if fact.raw.get("status") == "retired":
        fact.doubt("status", '"status" is ignored in a fact; write "retired: true"')
    entries = fact.raw.get("history")
    if not isinstance(entries, list) or not entries:
        fact.check(_SHORT_FORM_KEYS)
        return fact.raw

    versions = []
    for index, entry in enumerate(entries):
        path = (*fact.paths["history"], index)
        version = _Level(entry if isinstance(entry, dict) else {}, path, doubts)
        version.respell(_VERSION_KEYS | _FACT_KEYS)
        version.check(_VERSION_KEYS)
        if "value" not in version.raw:
            doubts.append(Doubt(path, 'each entry of "history" needs "value: ..."', is_damage=True))
        versions.append(version)

    if "value" in fact.raw:  # the record is itself the newest version
        fact.check(_SHORT_FORM_KEYS)
    else:
        fact.check(_SHORT_FORM_KEYS - _VERSION_KEYS)
        _move_to_newest(fact, versions[-1])
        for index in doubtful_dates([version.raw for version in versions]):
            versions[index].doubt("date", "this version has a later date than the last one, which is the current value")
    for version in reversed(versions):
        _move_to_record(version, fact)
    return fact.raw | {"history": [version.raw for version in versions]}


def _move_to_newest(fact: _Level, newest: _Level) -> None:
    for key in list(fact.raw):
        if key in _VERSION_KEYS and key != "literal":  # beside the subject, that stands for every version
            fact.move(key, newest, key)


def _move_to_record(version: _Level, fact: _Level) -> None:
    for key in list(version.raw):
        if key in _FACT_KEYS:
            version.move(key, fact, key)
        elif meant_key(key) == "fact":
            version.doubt(key, f'"{key}" is ignored inside "history"; start a new record in the column of the others')


def is_as_we_write(raw: Mapping[str, Any], *, is_candidate: bool) -> bool:
    """Whether a record has only our keys, each at its level. This is quick, since every record is asked."""
    if is_candidate:
        return _CANDIDATE_KEYS.issuperset(raw)
    if "history" not in raw:
        return _SHORT_FORM_KEYS.issuperset(raw)
    entries = raw["history"]
    if len(entries) > 1 and doubtful_dates(entries):
        return False
    return _LONG_FORM_KEYS.issuperset(raw) and all(map(_VERSION_KEYS.issuperset, entries))
