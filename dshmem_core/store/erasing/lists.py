"""Cleaning one file of facts or candidates, or an archived copy of one.

An erased record goes, with the comments inside it. Another record loses the text from its quotes, notes and lists,
unless its subject or a value has it too. In an archive, it loses the text from everywhere.
"""

from collections.abc import Iterator
from contextlib import suppress

from dshmem_core.base.errors import DamagedError
from dshmem_core.store.codec import UNDONE_KEY, Raw, raw_history, with_history
from dshmem_core.store.edit_times import version_keys
from dshmem_core.store.erasing.cleaning import Cleaning, Spot
from dshmem_core.store.erasing.list_items import ListItem, read_items
from dshmem_core.store.erasing.matching import STANDING_ALONE
from dshmem_core.store.erasing.texts import clean_text
from dshmem_core.store.fields import BY_KEY
from dshmem_core.store.items import Item
from dshmem_core.store.layout import holds_records
from dshmem_core.store.records import evidence_of
from dshmem_core.yamltext.list_file import YamlListFile
from hookspecs.facts import Candidate, Fact, Version

_OWN_WORDS = ("fact", "value")  # the keys that make a record what it is, so its text stays under them
_SURVIVOR = "-2"  # ends the id of a fact that lives on in a value from another machine


def clean_list(cleaning: Cleaning, path: str, data: bytes) -> bytes:
    """The file without what is erased. A damaged one is left for a person to mend, unless it is an archive."""
    try:
        list_file = YamlListFile(data)
    except DamagedError:
        return data if holds_records(path) else clean_text(cleaning, path, data)

    has_lost_anchor = False
    for entry in cleaning.items_to_check(path, list_file):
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
    for entry in read_items(path, list_file):
        if entry.item and not entry.is_standalone and list_file.item_text(entry.position) == entry.text:
            list_file.replace(entry.position, list_file.render(entry.item.raw))


def _cleaned(cleaning: Cleaning, path: str, list_file: YamlListFile, entry: ListItem) -> bytes:
    item = entry.item
    if item is None:
        return entry.text if holds_records(path) else clean_text(cleaning, path, entry.text)
    raw = _without_erased_versions(cleaning, item)
    has_lost_versions = raw is not item.raw
    if raw and cleaning.takes_text:
        raw = _without_text(cleaning, raw, spared=_OWN_WORDS if holds_records(path) else ())
    if raw == item.raw:
        return entry.text
    if not has_lost_versions and _says_it_too(cleaning, path, item.record):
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
        if not tombstones:
            return cleaning.is_repeat(Fact, record.project, record.subject, version.value, version.at)
        # Another machine may have given the fact a new value, which the person who erased it never saw.
        is_new = all(version.at > tombstone.last_said for tombstone in tombstones)
        if version.retired or not is_new:
            return True
        return bool(cleaning.erased.stating(Fact, record.project, record.subject, version.value))

    if not any(map(is_erased, record.history)) and not tombstones:
        return item.raw
    cleaning.edit_keys.update(version_keys(record))
    versions = zip(record.history, raw_history(item.raw), strict=True)
    kept = [entry for version, entry in versions if not is_erased(version)]
    if not kept:
        return {}
    without_undone = {key: typed for key, typed in item.raw.items() if key != UNDONE_KEY}
    new_id = record.id + _SURVIVOR if tombstones else record.id
    return with_history(without_undone, kept) | {"id": new_id}


def _without_text(cleaning: Cleaning, raw: Raw, spared: tuple[str, ...]) -> Raw:
    """A record or a version without the erased text, but under the `spared` keys."""
    cleaned = dict(raw)
    for key, typed in raw.items():
        field = BY_KEY.get(key)
        is_free_text = field is None or field.is_masked or isinstance(typed, list)
        if is_free_text and key not in spared:
            cleaned[key] = _value_without_text(cleaning, typed, () if key == UNDONE_KEY else spared)
    return cleaned


def _value_without_text(cleaning: Cleaning, typed: object, spared: tuple[str, ...]) -> object:
    if isinstance(typed, dict):
        return _without_text(cleaning, typed, spared)
    if isinstance(typed, list):
        return list(_items_without_text(cleaning, typed, spared))
    if isinstance(typed, str):
        return cleaning.erased.removed_from(typed, STANDING_ALONE)
    return typed


def _items_without_text(cleaning: Cleaning, items: list[object], spared: tuple[str, ...]) -> Iterator[object]:
    """A tag or the like that has the text goes whole."""
    for item in items:
        if not isinstance(item, str):
            yield _value_without_text(cleaning, item, spared)
        elif not cleaning.erased.is_in(item, STANDING_ALONE):
            yield item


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
    return [entry.item.raw if entry.item else None for entry in read_items(path, list_file, but_for=with_no_comment)]
