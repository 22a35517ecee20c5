"""The three-way merge of a whole memory directory. It takes bytes and gives bytes, and touches no file."""

import re
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError
from dshmem_core.store.brief import BRIEF
from dshmem_core.store.file_sets import Files
from dshmem_core.store.layout import holds_records
from dshmem_core.sync.brief import merge_brief
from dshmem_core.sync.errors import DamageReport, damaged_on_remote
from dshmem_core.sync.lists import merge_lists
from dshmem_core.sync.sides import Sides, file_sides
from dshmem_core.yamltext.parse import decode

_LOG_SUFFIXES = (".json", ".jsonl")  # of the run logs, the links, the edit times and the tombstones
_TIME = re.compile(rb'"time": ?"(.*?)"')
_REMOVED_RECORDS = "records.yaml"  # what the archive of removed records is named after, whichever lists they left


class DirectoryMerge(NamedTuple):
    """What a merge does to our files, and what it has to report."""

    changes: dict[str, bytes | None]
    """The content to write, by path. None removes the file."""

    removed: dict[str, bytes]
    """Text of ours that the merge takes away, by the path that it was in. It is to be kept under .archive/."""

    conflicts: list[str]
    """A sentence for each conflict."""

    received: int
    """How many records are added, changed or removed here."""

    older_brief: bytes | None
    """The brief that lost a conflict. It is to be kept under log/."""

    def applied_to(self, ours: Files) -> dict[str, bytes]:
        """Return all our files as they are after the merge."""
        return {path: data for path, data in {**ours, **self.changes}.items() if data is not None}


def merged_files(sides: Sides[Files], clock: Clock) -> Files:
    """Return just the files that a merge gives, where ours is the newer side."""
    if sides.ancestor == sides.theirs:
        return sides.ours
    if sides.ancestor == sides.ours:
        return sides.theirs
    return merge_directory(sides, clock, our_brief_is_newer=True).applied_to(sides.ours)


def merge_directory(sides: Sides[Files], clock: Clock, *, our_brief_is_newer: bool) -> DirectoryMerge:
    """Return the merge of three sides' files. Raises SyncError if ours or theirs is damaged."""
    check_text_files(sides.theirs, damaged_on_remote)
    lists = merge_lists(sides, clock)
    changes = dict(lists.files)
    removed = {_REMOVED_RECORDS: lists.removed} if lists.removed else {}
    conflicts = list(lists.conflicts)
    older_brief = None

    for path in sorted({*sides.ancestor, *sides.ours, *sides.theirs}):
        if holds_records(path):
            continue
        file = file_sides(sides, path)
        if not file.both_changed:
            content = file.winner
        elif path == BRIEF:
            brief = merge_brief(file, clock, ours_was_saved_last=our_brief_is_newer)
            content = brief.content
            older_brief = brief.older
            conflicts += brief.conflicts
        elif not file.ours or not file.theirs:  # a change outlives a deletion
            content = file.ours or file.theirs
        elif path.endswith(_LOG_SUFFIXES):  # which are only added to
            content = _merge_log(file)
        else:  # such as two archives of one day: each keeps a file
            content = file.theirs
            changes[_path_for_copy(path, file.ours)] = file.ours

        if content == file.ours:
            continue
        changes[path] = content
        if file.ours and _loses_lines(file.ours, content):
            kept_elsewhere = (older_brief, *changes.values(), *sides.theirs.values())
            if file.ours not in kept_elsewhere:
                removed[path] = file.ours
    return DirectoryMerge(changes, removed, conflicts, lists.received, older_brief)


def check_text_files(files: Files, damaged: DamageReport) -> None:
    """Raise SyncError for a brief that cannot be read, or for what a merge by hand left in the brief or a log."""
    try:
        decode(files.get(BRIEF, b""))
    except DamagedError as error:
        raise damaged(f"{BRIEF}, line {error.line}", str(error)) from error
    for path, data in files.items():
        if path == BRIEF or path.endswith(_LOG_SUFFIXES):
            marker = (b"\n" + data).find(b"\n<<<<<<< ")
            if marker >= 0:
                line = data.count(b"\n", 0, marker) + 1
                raise damaged(f"{path}, line {line}", "a git conflict marker")


def _merge_log(file: Sides[bytes | None]) -> bytes:
    """Return the lines of both logs in time order, less those that a person took out of either."""
    lines = file.map(_lines)
    kept = lines.ours & lines.theirs
    added = (lines.ours | lines.theirs) - lines.ancestor
    in_order = sorted(kept | added, key=lambda line: (_time_of(line), line))
    return b"".join(line + b"\n" for line in in_order)


def _time_of(line: bytes) -> bytes:
    found = _TIME.search(line)
    return found[1] if found else b""


def _lines(data: bytes | None) -> set[bytes]:
    return set(data.splitlines()) if data else set()


def _loses_lines(before: bytes, after: bytes | None) -> bool:
    return not _lines(before) <= _lines(after)


def _path_for_copy(path: str, data: bytes) -> str:
    """Return a path beside `path` that depends only on the content, so that a repeated merge makes no second copy."""
    stem, _, suffix = path.rpartition(".")
    return f"{stem}-{xxh3_64_hexdigest(data)[:8]}.{suffix}"
