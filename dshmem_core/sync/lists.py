"""Merging the fact files and the candidate file as one set of records, wherever each side keeps them.

For each record that may differ, we decide what it now says and which file it belongs in, and then edit the files.
"""

from collections.abc import Iterator
from typing import NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.base.text import fold
from dshmem_core.store.codec import Raw
from dshmem_core.store.edit_times import EditLog
from dshmem_core.store.fields import is_bookkeeping
from dshmem_core.store.file_sets import Files
from dshmem_core.store.layout import CANDIDATES, EDITS, FACTS, holds_records, new_file
from dshmem_core.sync.list_sides import ListSides, SideRecord
from dshmem_core.sync.matching import Match, match_records
from dshmem_core.sync.placing import Placer
from dshmem_core.sync.records import merge_candidate, merge_fact
from dshmem_core.sync.sides import Sides, file_sides
from dshmem_core.yamltext.list_file import YamlListFile


class MergedLists(NamedTuple):
    """The outcome of merging the list files."""

    files: dict[str, bytes | None]
    """The content of each list that a side or the merge has changed. None removes the file."""

    removed: bytes
    """As a YAML list, our records that lose some text, and then the comments that go."""

    conflicts: list[str]
    """A sentence for each conflict."""

    received: int
    """How many records are added, changed or removed here."""


def merge_lists(sides: Sides[Files], clock: Clock) -> MergedLists:
    """Return the merge of all the list files. Raises SyncError if ours or theirs is damaged."""
    return _ListMerge(sides, clock).run()


class _ListMerge:
    """A merge under way: the lists that it has opened, and what it has to report so far."""

    def __init__(self, sides: Sides[Files], clock: Clock) -> None:
        self._sides = sides
        self._clock = clock
        self._edit_logs = file_sides(sides, EDITS).map(EditLog)
        self._placer = Placer(sides)
        self._lists: dict[str, ListSides] = {}
        self._removed: list[bytes] = []
        self._conflicts: list[str] = []
        self._received = 0

    def run(self) -> MergedLists:
        for match in match_records(self._records_of_changed_files()):
            merged = self._merge_record(match)
            self._note_effect_here(match.ours, merged)
            self._put(match, merged)
        files = {path: sides.merged_content() for path, sides in self._lists.items()}
        removed = b"".join(self._removed + self._lost_head_comments(files))
        return MergedLists(files, removed, self._conflicts, self._received)

    def _list(self, path: str) -> ListSides:
        if path not in self._lists:
            self._lists[path] = ListSides(path, file_sides(self._sides, path))
        return self._lists[path]

    def _records_of_changed_files(self) -> Sides[list[SideRecord]]:
        records: Sides[list[SideRecord]] = Sides([], [], [])
        paths = {*self._sides.ancestor, *self._sides.ours, *self._sides.theirs}
        for path in sorted(filter(holds_records, paths)):
            file = file_sides(self._sides, path)
            if file.ancestor == file.ours == file.theirs:
                continue
            in_file = self._list(path).records
            records.ancestor.extend(in_file.ancestor)
            records.ours.extend(in_file.ours)
            records.theirs.extend(in_file.theirs)
        return records

    # What a record now says

    def _merge_record(self, match: Match) -> SideRecord | None:
        """Return the merged record; None if it is deleted."""
        ancestor, ours, theirs = match
        if ours is None or theirs is None:
            return self._merge_one_sided(ancestor, ours or theirs)
        if _is_untouched(ours, ancestor):
            return theirs
        if _is_untouched(theirs, ancestor):
            return ours

        raw = self._merge_content(Sides(ancestor.raw if ancestor else {}, ours.raw, theirs.raw), ours.path)
        # Only one side's text can be edited into the result, and that side's comments stay.
        if _changed_comments(ours, ancestor) and not _changed_comments(theirs, ancestor):
            return ours.edited(raw)
        return theirs.edited(raw)

    def _merge_one_sided(self, ancestor: SideRecord | None, record: SideRecord | None) -> SideRecord | None:
        """Return what becomes of a record that only one machine has: either it is new, or the other deleted it."""
        if ancestor is None:
            return record
        if record is None or not _says_something_new(record, ancestor):
            return None
        subject = _name(record.raw)
        self._conflicts.append(f'"{subject}" was deleted on one machine and changed on the other, so it stays.')
        return record

    def _merge_content(self, raws: Sides[Raw], path: str) -> Raw:
        if not raws.both_changed:  # a side has changed only comments or layout
            return raws.winner
        merged = merge_candidate(raws) if path == CANDIDATES else merge_fact(raws, self._clock, self._edit_logs)
        subject = _name(merged.raw)
        for key in dict.fromkeys(merged.conflicting_keys):
            outcome = "the new values of both are in it" if key == "history" else "ours is in .archive/"
            self._conflicts.append(f'Both machines edited the {key} of "{subject}"; {outcome}.')
        if merged.is_disputed:
            self._conflicts.append(f'It is not known which value of "{subject}" is later; note the one that holds.')
        if merged.overrules_a_note:
            self._conflicts.append(
                f"{subject} was forgotten on one machine and noted on the other. It stays forgotten;"
                " `dshmem restore` brings it back."
            )
        return merged.raw

    # Editing the files

    def _put(self, match: Match, merged: SideRecord | None) -> None:
        """Edit the base texts so that they hold the merged record once, in the file where it belongs."""
        home = self._placer.home(match.map(lambda record: record.path if record else None))
        is_in_place = False
        for record in (match.ours, match.theirs):
            if record is None or record.list_file is not self._list(record.path).base_text:
                continue
            base_text = record.list_file
            if merged is None or is_in_place or record.path != home:
                base_text.replace(record.position, b"")
                continue
            if merged.item_text != record.item_text:
                base_text.replace(record.position, merged.text_for(base_text))
            is_in_place = True
        if merged is not None and not is_in_place:
            target = self._list(home).base_text
            target.append(merged.text_for(target))

    # What changes on this machine

    def _note_effect_here(self, ours: SideRecord | None, merged: SideRecord | None) -> None:
        before = ours.raw if ours else None
        after = merged.raw if merged else None
        if before != after:
            self._received += 1
        if ours is not None and _loses_text(ours, merged):
            self._removed.append(ours.text_for(YamlListFile(b"")))

    def _lost_head_comments(self, files: dict[str, bytes | None]) -> list[bytes]:
        """Return, as lines, the comments at the top of our files that no merged file has, leaving out our header."""
        comments: set[bytes] = set()
        for sides in self._lists.values():
            comments |= sides.our_head_comments()
        kept = [new_file(FACTS), *filter(None, files.values())]
        return [comment + b"\n" for comment in sorted(comments) if not any(comment in data for data in kept)]


def _name(raw: Raw) -> str:
    """Return what a report calls a record. A model may read that, so a forgotten one goes by its id."""
    return str(raw.get("id", "A fact") if raw.get("forgotten_at") else raw["fact"])


def _is_untouched(record: SideRecord, ancestor: SideRecord | None) -> bool:
    """Return whether a side has left a record alone. With an alias in it, the same text can read differently."""
    return ancestor is not None and record.item_text == ancestor.item_text and record.raw == ancestor.raw


def _changed_comments(record: SideRecord, ancestor: SideRecord | None) -> bool:
    if ancestor is None:
        return bool(record.comments())
    return not (record.has_comments_of(ancestor) and ancestor.has_comments_of(record))


def _says_something_new(record: SideRecord, ancestor: SideRecord) -> bool:
    """Return whether a record has a new subject or value, or was merged or forgotten. A repeat says nothing new."""
    if record.topic.subject != ancestor.topic.subject:
        return True
    if any(record.raw.get(key) != ancestor.raw.get(key) for key in ("former_ids", "forgotten_at")):
        return True  # the other machine may have merged it into another fact, which must learn of this
    values = record.values()
    old_values = ancestor.values()
    return values[-1:] != old_values[-1:] or not set(values) <= set(old_values)


def _loses_text(ours: SideRecord, merged: SideRecord | None) -> bool:
    """Return whether the merge takes something out of our record that a person would miss."""
    if merged is None:
        return True
    if merged is ours:
        return False
    if not set(_texts_worth_keeping(ours.raw)) <= set(_texts_worth_keeping(merged.raw)):
        return True
    return not merged.has_comments_of(ours)


def _texts_worth_keeping(value: object) -> Iterator[str]:
    """Yield, folded, the texts at any depth of a record, other than its bookkeeping."""
    if isinstance(value, str):
        yield fold(value)
    elif isinstance(value, list):
        for item in value:
            yield from _texts_worth_keeping(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not is_bookkeeping(key):
                yield from _texts_worth_keeping(item)
