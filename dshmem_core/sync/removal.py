"""Finding what one state of the memory has lost since another, and taking that out of files or putting it back.

A record that was moved, renamed or merged into another is not lost, and nor is a version that was edited.
"""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError
from dshmem_core.base.projects.register import PROJECTS
from dshmem_core.base.replies import plural
from dshmem_core.store.brief import BRIEF, Brief
from dshmem_core.store.codec import Raw, to_fact, undone_versions
from dshmem_core.store.file_sets import Files
from dshmem_core.store.layout import ARCHIVE_FOLDER, CANDIDATES, holds_records, new_file
from dshmem_core.sync.list_sides import ListSides, SideRecord
from dshmem_core.sync.matching import match_records
from dshmem_core.sync.merging import merged_files
from dshmem_core.sync.records import merge_candidate, merge_fact
from dshmem_core.sync.sides import Sides
from dshmem_core.yamltext.list_file import YamlListFile

MAX_UNASKED = 5  # records, or versions of records that stay, that one sync removes without a person's word
_NEVER_EMPTY = (BRIEF, PROJECTS)  # dshmem only rewrites or adds to these


class ChangedRecord(NamedTuple):
    """A record that is in both states, and reads differently."""

    before: SideRecord
    after: SideRecord

    def lost_versions(self) -> int:
        """Return how many versions are gone. One that was undone, or has kept its time or its value, is not."""
        if self.before.path == CANDIDATES:
            return 0
        before = Counter(to_fact(self.before.raw).history)
        after = Counter([*to_fact(self.after.raw).history, *undone_versions(self.after.raw)])
        new = list((after - before).elements())
        new_times = Counter((version.at, version.date) for version in new)
        new_values = Counter(version.value for version in new)
        lost = 0
        for version in (before - after).elements():
            if new_times[version.at, version.date]:
                new_times[version.at, version.date] -= 1
            elif new_values[version.value]:
                new_values[version.value] -= 1
            else:
                lost += 1
        return lost


class LostFile(NamedTuple):
    """The content of a file that had text, and what is left of it; None if it was deleted."""

    before: bytes
    after: bytes | None


class Patch(NamedTuple):
    """A removal in a form that can be made or undone in any files, by merging. It holds only what it concerns."""

    whole: dict[str, bytes]
    """Files with the records as they are without the removal."""

    reduced: dict[str, bytes]
    """The same files after it."""

    def made_in(self, files: Files, clock: Clock) -> Files:
        """Return `files` with the removal made. A record that has had a new value since stays."""
        return merged_files(Sides(self.whole, files, self.reduced), clock)

    def undone_in(self, files: Files, clock: Clock) -> Files:
        """Return `files` with all that was removed back in them."""
        # A list that was emptied counts as missing, so that the comments at its top come back too.
        blank = {path for path in self.whole if holds_records(path) and not files.get(path, b"").strip()}
        ours = {path: data for path, data in files.items() if path not in blank}
        return merged_files(Sides(self.reduced, ours, self.whole), clock)


class Removal(NamedTuple):
    """What a later state of the memory lacks."""

    records: list[SideRecord]
    """The facts and candidates that are gone."""

    shortened: list[ChangedRecord]
    """The records that stay, and have lost versions or been set back by an old copy."""

    files: dict[str, LostFile]
    """The other files that are gone or emptied, by path."""

    @property
    def is_empty(self) -> bool:
        return not (self.records or self.shortened or self.files)

    @property
    def is_mass(self) -> bool:
        """Whether it is so large that it may well be an accident."""
        if any(path in self.files for path in _NEVER_EMPTY):
            return True
        return len(self.records) > MAX_UNASKED or self._lost_versions() > MAX_UNASKED

    def _lost_versions(self) -> int:
        return sum(change.lost_versions() for change in self.shortened)

    def names(self) -> set[str]:
        """Return the id of each record that it concerns, and the path of each other file."""
        records = self.records + [change.before for change in self.shortened]
        return {record.id for record in records} | set(self.files)

    def describe(self) -> str:
        """Return its extent in words, such as "50 records and brief.md"."""
        parts = []
        if self.records:
            parts.append(plural(len(self.records), "record"))
        if self.shortened:
            parts.append(plural(self._lost_versions(), "version"))
        parts += [path for path in _NEVER_EMPTY if path in self.files]
        other_files = self.files.keys() - _NEVER_EMPTY
        if other_files:
            parts.append(plural(len(other_files), "log or archive file"))
        return " and ".join(parts)

    def patch(self, clock: Clock) -> Patch:
        whole: dict[str, YamlListFile] = {}
        reduced: dict[str, YamlListFile] = {}

        def add(lists: dict[str, YamlListFile], record: SideRecord) -> None:
            if record.path not in whole:
                head = new_file(record.path) if record.list_file.flow else record.list_file.head
                whole[record.path] = YamlListFile(head)
                reduced[record.path] = YamlListFile(head)
            lists[record.path].append(record.text_for(lists[record.path]))

        for record in self.records:
            add(whole, record)
        for change in self.shortened:
            add(whole, change.after.edited(_with_all_of_both(change, clock)))
            add(reduced, change.after)

        patch = Patch(_contents(whole), _contents(reduced))
        for path, file in self.files.items():
            patch.whole[path] = file.before
            if file.after is not None:
                patch.reduced[path] = file.after
        return patch


class Comparison(NamedTuple):
    """How a later state of the memory differs from an earlier one."""

    removal: Removal
    """What it lacks."""

    changed: list[ChangedRecord]
    """All the records that read differently, with or without a loss."""

    added: list[SideRecord]
    """The records that only it has. They are looked for only if a file did more than grow."""


def compare(before: Files, after: Files) -> Comparison:
    """Return how `after` differs from `before`. Raises SyncError if a list in `after` is damaged."""
    old, new = _differing_records(before, after)
    gone = []
    changed = []
    added = []
    for _, earlier, later in match_records(Sides(old, old, new)):
        if earlier and later:
            if earlier.raw != later.raw:
                changed.append(ChangedRecord(earlier, later))
        elif earlier:
            gone.append(earlier)
        elif later:
            added.append(later)

    if gone:
        on_purpose = _removed_on_purpose(before, after)
        gone = [record for record in _without_renamed(gone, added) if record.id not in on_purpose]
    shortened = [change for change in changed if change.lost_versions()]
    return Comparison(Removal(gone, shortened, _lost_files(before, after)), changed, added)


def _removed_on_purpose(before: Files, after: Files) -> set[str]:
    """Return the ids of the records that dshmem itself took out, by the trace that it left in the synced files.

    Their going is never held back or undone, on any machine. What is erased never gets here, since
    `erasures` takes it out of both states.
    """
    ids = set()
    for path, data in after.items():
        if path.startswith(f"{ARCHIVE_FOLDER}/merged-") and data != before.get(path):
            with suppress(DamagedError):  # people may do as they like with an archive
                archive = YamlListFile(data)
                for item_text in archive:
                    ids.add(to_fact(archive.read(item_text)).id)
    return ids


def _differing_records(before: Files, after: Files) -> tuple[list[SideRecord], list[SideRecord]]:
    old: list[SideRecord] = []
    new: list[SideRecord] = []
    paths = [path for path in sorted({*before, *after}) if holds_records(path) and before.get(path) != after.get(path)]
    if all(after.get(path, b"").startswith(before.get(path, b"")) for path in paths):
        return old, new  # the usual case, which needs no parsing
    for path in paths:
        records = ListSides(path, Sides(before.get(path), after.get(path), after.get(path))).records
        old += records.ancestor
        new += records.ours
    return old, new


def _without_renamed(gone: list[SideRecord], added: list[SideRecord]) -> list[SideRecord]:
    """Leave out the records that have only had their subject or project edited. With no id typed, they seem new."""
    new_values = Counter(record.values() for record in added if "id" not in record.raw)
    lost = []
    for record in gone:
        if "id" not in record.raw and new_values[record.values()]:
            new_values[record.values()] -= 1
        else:
            lost.append(record)
    return lost


def _lost_files(before: Files, after: Files) -> dict[str, LostFile]:
    lost = {}
    for path, old in before.items():
        new = after.get(path)
        if new != old and not holds_records(path) and _has_text(path, old) and not _has_text(path, new or b""):
            lost[path] = LostFile(old, new)
    if BRIEF in lost and after.get(BRIEF, b"").strip() and before[BRIEF] in after.values():
        del lost[BRIEF]  # dshmem emptied it, and so left its header and an old copy in the log
    return lost


def _has_text(path: str, data: bytes) -> bool:
    if path != BRIEF:
        return bool(data.strip())
    brief = Brief.parse(data.decode(errors="replace").encode())
    return any(section.body.strip() for section in brief.sections)


def _with_all_of_both(change: ChangedRecord, clock: Clock) -> Raw:
    """Return the record with the versions, tags and sources of both states. Where they disagree, `before` holds."""
    raws = Sides({}, change.before.raw, change.after.raw)
    merged = merge_candidate(raws) if change.before.path == CANDIDATES else merge_fact(raws, clock)
    as_before = ({"id", "fact", *merged.conflicting_keys} - {"history"}) & merged.raw.keys()
    return merged.raw | {key: typed for key, typed in change.before.raw.items() if key in as_before}


def _contents(lists: dict[str, YamlListFile]) -> dict[str, bytes]:
    return {path: list_file.content() for path, list_file in lists.items()}
