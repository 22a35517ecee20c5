"""Choosing the records to erase: those that were named, and those that are the same thing."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from dshmem_core.base.errors import DamagedError
from dshmem_core.base.text import fold
from dshmem_core.store.codec import derived_id, undone_versions
from dshmem_core.store.erasing.list_items import ReadList, read_items
from dshmem_core.store.erasing.lists import clean_list
from dshmem_core.store.erasing.places import (
    place_of,
)
from dshmem_core.store.erasing.telling import restates
from dshmem_core.store.file_sets import Files
from dshmem_core.store.layout import holds_records
from dshmem_core.store.records import evidence_of
from dshmem_core.yamltext.list_file import YamlListFile
from hookspecs.facts import Candidate, Fact


class Stored(NamedTuple):
    """A record as its file has it, with no secret masked."""

    path: str
    record: Fact | Candidate
    id_is_derived: bool
    """Whether its id comes from its subject, as that of a record which was typed without one does."""


def read_lists(files: Files) -> dict[str, ReadList]:
    """The files of facts and candidates, and then their archives, by their paths."""
    lists = {}
    for path in sorted(files, key=lambda path: not holds_records(path)):
        place = place_of(path)
        if place and place.clean is clean_list:
            with suppress(DamagedError):  # people may do as they like with an archive
                lists[path] = ReadList(files[path], list(read_items(path, YamlListFile(files[path]))))
    return lists


def stored_records(lists: Mapping[str, ReadList]) -> Iterator[Stored]:
    """Each record that can be read. A fact has the versions that were undone too, since its file still holds them."""
    for path, read in lists.items():
        for entry in read.items:
            if entry.item is None:
                continue
            record = entry.item.record
            undone = undone_versions(entry.item.raw)
            if undone and isinstance(record, Fact):
                record = record._replace(history=(*undone, *record.history))
            prefix, _, _ = record.id.partition("-")
            id_is_derived = record.id == derived_id(entry.item.raw, prefix, record.project)
            yield Stored(path, record, id_is_derived)


def ids_of(record: Fact | Candidate) -> set[str]:
    """A record's id, and those of the facts that were merged into it."""
    return {record.id, *record.former_ids} if isinstance(record, Fact) else {record.id}


def with_companions(ids: set[str], stored: list[Stored]) -> list[Stored]:
    """The records with these ids, and those that are the same thing: merged with one of them, or promoted to one."""
    ids = ids.union(*(ids_of(one.record) for one in stored if ids_of(one.record) & ids))
    going = [one for one in stored if one.record.id in ids]
    rest = [one for one in stored if one.record.id not in ids]
    rest = [one for one in rest if isinstance(one.record, Candidate) or one.record.undone_by]
    for one in going:  # it grows meanwhile, so the companions of a companion are found too
        companions = [other for other in rest if _is_companion(other.record, one.record)]
        going += companions
        rest = [other for other in rest if other not in companions]
    return going


def _is_companion(other: Fact | Candidate, record: Fact | Candidate) -> bool:
    """Whether a candidate, or a fact that was undone, is the same thing as a record that goes."""
    if isinstance(other, Fact):  # one that was undone, and then made again
        return _topic(other) == _topic(record) and not _values(other).isdisjoint(_values(record))
    if other.note.endswith(f"merged into {record.id}"):
        return True
    if isinstance(record, Candidate) and record.note.endswith(f"merged into {other.id}"):
        return True
    if isinstance(record, Fact) and restates(other, record):
        return True
    if _topic(other) != _topic(record):
        return False
    if isinstance(record, Fact) and (other.status == "promoted" or not other.value):
        return True
    return fold(other.value) in _values(record)


def _topic(record: Fact | Candidate) -> tuple[str, str]:
    return record.project, fold(record.subject)


def _values(record: Fact | Candidate) -> set[str]:
    return {fold(evidence.value) for evidence in evidence_of(record)}
