"""Cleaning one file of facts or candidates, or an archived copy of one.

An erased record goes, with the comments inside it. Another record loses the text from its quotes, notes and lists,
unless its subject or a value has it too. In an archive, it loses the text from everywhere.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from dshmem_core.base.errors import DamagedError
from dshmem_core.store.codec import UNDONE_KEY, Raw, raw_history, with_history
from dshmem_core.store.edit_times import version_keys
from dshmem_core.store.erasing.cleaning import Cleaning, Spot
from dshmem_core.store.erasing.matching import STANDING_ALONE
from dshmem_core.store.erasing.texts import clean_text
from dshmem_core.store.fields import BY_KEY
from dshmem_core.store.items import Item, read_item
from dshmem_core.store.layout import CANDIDATES, FACTS, holds_records
from dshmem_core.store.records import evidence_of
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors
from hookspecs.facts import Candidate, Fact, Version

_OWN_WORDS = ("fact", "value")  # the keys without which a record is another one
_SURVIVOR = "-2"  # ends the id of a fact that lives on in a value from another machine


class Entry(NamedTuple):
    """One item of a list."""

    position: int
    text: bytes
    item: Item | None
    """None if it cannot be read."""
    is_standalone: bool


def entries(path: str, list_file: YamlListFile, *, but_for: set[bytes] | None = None) -> Iterator[Entry]:
    """The items of a file, except those whose text is in `but_for`."""
    anchors = Anchors()
    for position, text in enumerate(list_file):
        if but_for and text in but_for and b"&" not in text:  # one with an anchor is read for the sake of later ones
            continue
        uses_before = anchors.uses
        item = _read(path, list_file, text, anchors)
        yield Entry(position, text, item, anchors.uses == uses_before)


def _read(path: str, list_file: YamlListFile, text: bytes, anchors: Anchors) -> Item | None:
    kinds_of_file = [path]
    if not holds_records(path):  # an archive may hold both
        kinds_of_file = [CANDIDATES, FACTS] if b"status:" in text else [FACTS, CANDIDATES]
    for kind_of_file in kinds_of_file:
        with suppress(DamagedError):
            return read_item(kind_of_file, list_file, text, anchors)
    return None


def clean_list(cleaning: Cleaning, path: str, data: bytes) -> bytes:
    """The file without what is erased. A damaged one is left for a person to mend, unless it is an archive."""
    try:
        list_file = YamlListFile(data)
    except DamagedError:
        return data if holds_records(path) else clean_text(cleaning, path, data)

    has_lost_anchor = False
    for entry in entries(path, list_file, but_for=cleaning.clean_items):
        text = _cleaned(cleaning, path, list_file, entry)
        if text != entry.text:
            list_file.replace(entry.position, text)
            has_lost_anchor = has_lost_anchor or not entry.is_standalone
        elif entry.is_standalone and holds_records(path):
            cleaning.clean_items.add(text)
    if has_lost_anchor:
        _spell_out_aliases(path, list_file)
    return _without_comments_that_tell(cleaning, path, list_file.content())


def _spell_out_aliases(path: str, list_file: YamlListFile) -> None:
    for entry in entries(path, list_file):
        if entry.item and not entry.is_standalone and list_file.item_text(entry.position) == entry.text:
            list_file.replace(entry.position, list_file.render(entry.item.raw))


def _cleaned(cleaning: Cleaning, path: str, list_file: YamlListFile, entry: Entry) -> bytes:
    item = entry.item
    if item is None:
        return entry.text if holds_records(path) else clean_text(cleaning, path, entry.text)
    raw = _without_erased_versions(cleaning, item)
    if raw and cleaning.takes_text and not (raw is item.raw and _says_it_too(cleaning, path, item.record)):
        raw = _without_text(cleaning, raw, spared=_OWN_WORDS if holds_records(path) else ())
    if raw == item.raw:
        return entry.text

    line = list_file.line(entry.position)
    cleaning.spots.append(Spot(path, line, "replaced" if raw else "removed", item.record.subject, item.record.id))
    if not raw:
        return list_file.comments_above_next(entry.text)
    if entry.is_standalone:
        with suppress(DamagedError):
            return list_file.edited(item.text, item.parsed, raw)
    return list_file.render(raw)


def _says_it_too(cleaning: Cleaning, path: str, record: Fact | Candidate) -> bool:
    """Whether another record has the text as its own. It stays whole, and the person is told of it."""
    texts = [record.subject, *(evidence.value for evidence in evidence_of(record))]
    return holds_records(path) and any(cleaning.erased.is_in(text, STANDING_ALONE) for text in texts)


def _without_erased_versions(cleaning: Cleaning, item: Item) -> Raw:
    """What is left of a record; empty if nothing is."""
    record = item.record
    tombstones = cleaning.tombstones_of(record.id)
    if isinstance(record, Candidate):
        is_repeat = cleaning.is_repeat(Candidate, record.project, record.subject, record.value, record.at)
        return {} if tombstones or is_repeat else item.raw

    def is_erased(version: Version) -> bool:
        said = (Fact, record.project, record.subject, version.value)
        if not tombstones:
            return cleaning.is_repeat(*said, version.at)
        # Another machine may have given the fact a new value, which the person who erased it never saw.
        is_new = all(version.at > tombstone.last_said for tombstone in tombstones)
        return version.retired or not is_new or bool(cleaning.erased.stating(*said))

    if not any(map(is_erased, record.history)) and not tombstones:
        return item.raw
    cleaning.edit_keys.update(version_keys(record))
    versions = zip(record.history, raw_history(item.raw), strict=True)
    kept = [entry for version, entry in versions if not is_erased(version)]
    if not kept:
        return {}
    counting = {key: typed for key, typed in item.raw.items() if key != UNDONE_KEY}
    return with_history(counting, kept) | {"id": record.id + _SURVIVOR if tombstones else record.id}


def _without_text(cleaning: Cleaning, raw: Raw, spared: tuple[str, ...]) -> Raw:
    """A record or a version without the erased text, but under the `spared` keys."""
    cleaned = dict(raw)
    for key, typed in raw.items():
        field = BY_KEY.get(key)
        is_free_text = field is None or field.is_masked or isinstance(typed, list)
        if is_free_text and key not in spared:
            cleaned[key] = _value_without_text(cleaning, typed, () if key == UNDONE_KEY else spared)
    return cleaned


def _value_without_text(cleaning: Cleaning, typed: Any, spared: tuple[str, ...]) -> Any:
    if isinstance(typed, dict):
        return _without_text(cleaning, typed, spared)
    if isinstance(typed, list):
        kept = [one for one in typed if not (isinstance(one, str) and cleaning.erased.is_in(one, STANDING_ALONE))]
        return [one if isinstance(one, str) else _value_without_text(cleaning, one, spared) for one in kept]
    return cleaning.erased.removed_from(typed, STANDING_ALONE) if isinstance(typed, str) else typed


def _without_comments_that_tell(cleaning: Cleaning, path: str, data: bytes) -> bytes:
    """The file with the erased text taken out of its comments, wherever they stand."""
    if not cleaning.takes_text:
        return data
    lines = data.split(b"\n")
    for index, line in enumerate(lines):
        before, sign, after = line.partition(b"#")
        if not sign or before[-1:].strip():
            continue
        comment = after.decode(errors="replace")
        cleaned = cleaning.erased.removed_from(comment)
        if cleaned == comment:
            continue
        changed = [*lines[:index], before + sign + cleaned.encode(), *lines[index + 1 :]]
        if _raws(path, changed) == _raws(path, lines):  # else it only looks like a comment, and is in a value
            cleaning.spots.append(Spot(path, index + 1, "replaced", f"#{comment}"))
            lines = changed
    return b"\n".join(lines)


def _raws(path: str, lines: list[bytes]) -> list[Raw | None]:
    list_file = YamlListFile(b"\n".join(lines))
    with_no_comment = {text for text in list_file if b"#" not in text}
    return [entry.item.raw if entry.item else None for entry in entries(path, list_file, but_for=with_no_comment)]
