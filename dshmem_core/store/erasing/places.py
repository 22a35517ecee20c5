"""The one list of the files that can hold a record's text, and cleaning them all."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

import msgspec

from dshmem_core.base.errors import StoreError
from dshmem_core.base.projects.register import CHECKOUTS, PROJECTS, TRUSTED
from dshmem_core.cache.folder import CacheFolder
from dshmem_core.store import layout, sync_marks
from dshmem_core.store.brief import BRIEF
from dshmem_core.store.disk import Disk, checksum
from dshmem_core.store.erasing.cleaning import Cleaning, Spot
from dshmem_core.store.erasing.lists import clean_list
from dshmem_core.store.erasing.matching import STANDING_ALONE
from dshmem_core.store.erasing.texts import clean_brief, clean_edit_log, clean_log, clean_text
from dshmem_core.store.file_sets import Files
from dshmem_core.store.store import Store
from dshmem_core.store.transaction import Transaction
from dshmem_core.yamltext.list_file import YamlListFile
from hookspecs.settings import CONVERSATIONS_FOLDER

_CLEARED_FOR = "cleared-for-"  # an empty file in the cache; its name ends in the checksum of the tombstones


class Place(NamedTuple):
    """A kind of file that can hold text."""

    pattern: str
    clean: Callable[[Cleaning, str, bytes], bytes | None]
    """From a file's path and content to its new content. None removes it."""


def _drop_summary(cleaning: Cleaning, path: str, data: bytes) -> bytes | None:
    """None, which removes the summary of the shards. The next organize run writes it anew."""
    if not cleaning.takes_text:
        return data
    cleaning.spots.append(Spot(path, 0, "removed"))
    return None


def _clean_held_back(cleaning: Cleaning, path: str, data: bytes) -> bytes | None:
    """Sync's record of a removal that it holds back, which has ids and copies of records, without what is erased."""
    try:
        names, copies = msgspec.msgpack.decode(data, type=tuple[list[str], list[dict[str, bytes]]])
    except msgspec.DecodeError:
        return None  # sync would tell the person to delete it
    spots_before = len(cleaning.spots)
    cleaned_names = [name for name in names if not cleaning.tombstones_of(name)]
    cleaned_copies = [cleaned_files(cleaning, files) for files in copies]
    if (cleaned_names, cleaned_copies) == (names, copies):
        return data
    cleaning.spots[spots_before:] = [Spot(path, 0, "replaced")]
    return msgspec.msgpack.encode([cleaned_names, cleaned_copies])


# The first pattern that fits counts. Files are cleaned in this order, since edits.jsonl goes by the facts.
PLACES = (
    Place(layout.FACTS, clean_list),
    Place(layout.SHARD_INDEX, _drop_summary),
    Place(f"{layout.SHARD_FOLDER}/*.yaml", clean_list),
    Place(f"{layout.SHARD_FOLDER}/*.yml", clean_list),
    Place(layout.CANDIDATES, clean_list),
    Place(BRIEF, clean_brief),
    Place(f"{layout.LOG_FOLDER}/*.md", clean_brief),
    Place(f"{layout.LOG_FOLDER}/*", clean_log),
    Place(f"{layout.ARCHIVE_FOLDER}/*.yaml", clean_list),
    Place(f"{layout.ARCHIVE_FOLDER}/*.yml", clean_list),
    Place(f"{layout.ARCHIVE_FOLDER}/*.md", clean_brief),
    Place(f"{layout.ARCHIVE_FOLDER}/*.json*", clean_log),
    Place(f"{layout.ARCHIVE_FOLDER}/*", clean_text),
    Place(sync_marks.HELD, _clean_held_back),
    Place(layout.EDITS, clean_edit_log),
    Place(f"{CONVERSATIONS_FOLDER}/*.jsonl", clean_log),
)

# The memory's other files. A test fails if the layout has a file that is in neither list.
WITHOUT_TEXT = (
    layout.ERASED,
    layout.LEDGER,  # a ticket has counts and checksums alone
    f"{layout.SEEN_FOLDER}/*",
    layout.JOURNAL,  # which is gone once a change is complete
    layout.WRITE_LOCK,
    layout.ORGANIZE_LOCK,
    layout.SYNC_LOCK,
    PROJECTS,
    CHECKOUTS,
    TRUSTED,
    sync_marks.NOTICE,
    sync_marks.FILE_TIMES,
    sync_marks.OLD_COPIES,
)


def place_of(path: str) -> Place | None:
    return next((place for place in PLACES if fnmatchcase(path, place.pattern)), None)


def _paths(disk: Disk) -> Iterator[str]:
    for folder in {os.path.dirname(place.pattern) for place in PLACES if "*" in place.pattern}:
        yield from (path for path in disk.names(folder) if place_of(path))
    yield from (place.pattern for place in PLACES if "*" not in place.pattern)


def read_places(transaction: Transaction) -> dict[str, bytes]:
    """The files of a memory directory that can hold text."""
    root = transaction.disk.root
    paths = sorted(path for path in _paths(transaction.disk) if (root / path).is_file())
    return {path: transaction.read(path) or b"" for path in paths}


def cleaned_files(cleaning: Cleaning, files: Files) -> dict[str, bytes]:
    """The files without what is erased. One that is in no place stays as it is."""
    cleaned = dict(files)
    places = {}
    for path in files:
        place = place_of(path)
        if place:
            places[path] = place
    for path in sorted(places, key=lambda path: (PLACES.index(places[path]), path)):
        data = places[path].clean(cleaning, path, cleaned.pop(path))
        if data is None:
            continue
        new_path = _harmless_path(cleaning, path, files)
        if new_path != path:
            is_emptied = layout.is_shard(path) and data != files[path] and not any(YamlListFile(data))
            cleaning.spots.append(Spot(path, 0, "removed" if is_emptied else "renamed"))
            if is_emptied:
                continue
        cleaned[new_path] = data
    return cleaned


def _harmless_path(cleaning: Cleaning, path: str, files: Files) -> str:
    """Another name for a file that is named after erased text. Every machine chooses the same."""
    folder, name = os.path.split(path)
    stem, suffix = os.path.splitext(name)
    if not cleaning.takes_text or path == layout.UNSORTED:
        return path
    if layout.is_shard(path):
        is_telling = cleaning.erased.is_tag(stem) or cleaning.erased.is_in(stem, STANDING_ALONE)
    else:
        is_telling = path.startswith(f"{layout.ARCHIVE_FOLDER}/edited") and cleaning.erased.is_in(stem, STANDING_ALONE)
    if not is_telling:
        return path
    # An erased name has too few digits here to be guessed from them.
    new_path = f"{folder}/renamed-{checksum(stem.encode(errors='replace')) % 0x10000:04x}{suffix}"
    while new_path in files:
        new_path = new_path.removesuffix(suffix) + "-2" + suffix
    return new_path


def clear_leftovers(store: Store, cache: CacheFolder, *, always: bool = False) -> None:
    """Empty the cache and remove what killed writers have staged, unless that was done since the last erasure."""
    tombstones = store.disk.read(layout.ERASED)
    if not tombstones:
        return
    marker = cache.path / f"{_CLEARED_FOR}{checksum(tombstones):x}"
    if marker.exists() and not always:
        return
    store.write(lambda transaction: transaction.disk.remove_staged())
    store.close()
    try:
        cache.clear()
    except OSError as error:
        raise StoreError(f"The files are clean, but {error.filename} is not: {error.strerror}. Delete it.") from error
    with suppress(OSError):  # where nothing can be written, there is no cache either
        cache.create()
        marker.touch()
