"""Reading one list file, such as facts.yaml, on all three sides of a merge.

Most records are word for word the same on every side. Those are never parsed, which keeps a large merge quick.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dshmem_core.base.errors import DamagedError
from dshmem_core.base.text import fold
from dshmem_core.store.codec import Raw, read_record
from dshmem_core.store.items import mended_text, read_item, restyled
from dshmem_core.store.layout import new_file
from dshmem_core.sync.errors import DamageReport, damaged_here, damaged_on_remote
from dshmem_core.sync.sides import Sides
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors, comments
from hookspecs.facts import Candidate

# What may be a YAML anchor or alias, as in `tags: &t [git]` and `tags: *t`. The sign comes first for speed.
_MAYBE_ANCHOR = re.compile(rb"[&*](?<=[\s\[{,].)[\w-]")


class Topic(NamedTuple):
    """What a record is about. Two records on one topic are the same record, if their ids do not say otherwise."""

    project: str
    """The project's name; empty for the user's."""

    subject: str
    """The subject, folded."""

    candidate_value: str | None
    """A candidate's value, folded, since one subject can have several candidates. None for a fact."""


class SideRecord(NamedTuple):
    """A fact or a candidate as one side holds it."""

    path: str
    """The file that it is in."""

    list_file: YamlListFile
    """That file as this side has it."""

    position: int
    """Its number in that file, from 0."""

    item_text: bytes
    """Its text, with its comments."""

    raw: Raw
    """What its writer meant by that text."""

    id: str
    """Its id as typed, or else the one that follows from its subject."""

    topic: Topic
    """What it is about."""

    is_standalone: bool
    """Whether its text can be edited or moved by itself. It cannot if it has anchors, or is in a `[...]` list."""

    def text_for(self, target: YamlListFile) -> bytes:
        """Return the record's text in the style of the file that it is to go in."""
        if self.is_standalone:
            return restyled(self.item_text, self.list_file, target)
        return target.render(self.raw)

    def values(self) -> tuple[str, ...]:
        """Return what it says, oldest first. A retirement says nothing."""
        record = read_record(self.path, self.raw)
        if isinstance(record, Candidate):
            return (record.value.strip(),)
        return tuple(version.value.strip() for version in record.history if not version.retired)

    def edited(self, raw: Raw) -> "SideRecord":
        """Return the record changed to read as `raw`. Its text is edited if it can be, or else written anew."""
        if raw == self.raw:
            return self
        to_write_anew = self._replace(raw=raw, item_text=b"", is_standalone=False)
        if not self.is_standalone:
            return to_write_anew
        try:
            item = read_item(self.path, self.list_file, self.item_text, Anchors())
            return self._replace(raw=raw, item_text=self.list_file.edited(item.text, item.parsed, raw))
        except DamagedError:
            return to_write_anew

    def comments(self) -> set[str]:
        text = mended_text(self.list_file, self.item_text).decode()
        return set(comments(f"[{text}]" if self.list_file.flow else text))

    def has_comments_of(self, other: "SideRecord") -> bool:
        """Return whether every comment of the other record is in this one too."""
        own_lines = set(self.item_text.splitlines())
        if all(line in own_lines for line in other.item_text.splitlines() if b"#" in line):
            return True  # the usual case, and quick; otherwise only the parser can tell a comment from a value
        return other.comments() <= self.comments()


class ListSides:
    """One list file on the three sides, and the merged file that is made of it.

    The merged file starts as the `base_text`, which is one side's file. The other side's changes are then made in it,
    record by record, so that comments and layout stay.
    """

    def __init__(self, path: str, contents: Sides[bytes | None]) -> None:
        """Raises SyncError if ours or theirs is damaged. A side that has no such file counts as having an empty one."""
        self._path = path
        self._exists = contents.map(lambda data: data is not None)
        self._files = Sides(
            self._open_ancestor(contents.ancestor),
            self._open(contents.ours, damaged_here),
            self._open(contents.theirs, damaged_on_remote),
        )
        items = self._files.map(list)
        self._unchanged = _same_on_all_sides(items)

        self.records = Sides(
            list(self._read_records(self._files.ancestor, items.ancestor, skip_damaged=True)),
            self._sound_records(self._files.ours, items.ours, damaged_here),
            self._sound_records(self._files.theirs, items.theirs, damaged_on_remote),
        )
        """Each side's records, less those that are the same on all."""

        ours_has_changes = contents.ours not in (contents.ancestor, None)
        self.base_text = self._files.ours if ours_has_changes or contents.theirs is None else self._files.theirs

    def _open(self, data: bytes | None, damaged: DamageReport) -> YamlListFile:
        try:
            return YamlListFile(new_file(self._path) if data is None else data)
        except DamagedError as error:
            raise damaged(f"{self._path}, line {error.line}", str(error)) from error

    def _open_ancestor(self, data: bytes | None) -> YamlListFile:
        try:
            return YamlListFile(new_file(self._path) if data is None else data)
        except DamagedError:  # it has been mended since, or the damage will show on another side
            return YamlListFile(new_file(self._path))

    def _sound_records(self, list_file: YamlListFile, items: list[bytes], damaged: DamageReport) -> list[SideRecord]:
        try:
            return list(self._read_records(list_file, items))
        except DamagedError as error:
            raise damaged(f"{self._path}, line {error.line}", str(error)) from error

    def _read_records(
        self, list_file: YamlListFile, items: list[bytes], *, skip_damaged: bool = False
    ) -> Iterator[SideRecord]:
        """Yield the records that may differ from another side's. Raises DamagedError with the line in the file."""
        anchors = Anchors()
        for position, item_text in enumerate(items):
            if item_text in self._unchanged:
                continue
            uses_before = anchors.uses
            try:
                item = read_item(self._path, list_file, item_text, anchors)
            except DamagedError as error:
                if skip_damaged:
                    continue
                raise DamagedError(str(error), list_file.line(position) + error.line - 1) from error
            record = item.record
            candidate_value = fold(record.value) if isinstance(record, Candidate) else None
            topic = Topic(record.project, fold(record.fact), candidate_value)
            is_standalone = anchors.uses == uses_before and not list_file.flow
            yield SideRecord(self._path, list_file, position, item_text, item.raw, record.id, topic, is_standalone)

    def our_head_comments(self) -> set[bytes]:
        """Return the comments above the first record in our file. No value stands there, so every # starts one."""
        lines = self._files.ours.head.splitlines()
        return {line[line.index(b"#") :] for line in lines if b"#" in line}

    def merged_content(self) -> bytes | None:
        """Return the base text with the changes that were made in it; None if the file is to go."""
        merged = self._edited_base_text()
        if self._exists.ours and self._exists.theirs:
            return self._with_merged_head(merged)
        if any(merged):
            return merged.data
        # No record is in it. It stays only if one side has just created it so, perhaps for its comments.
        was_created_empty = not self._exists.ancestor and not any(self.base_text)
        return merged.data if was_created_empty else None

    def _edited_base_text(self) -> YamlListFile:
        """Raises SyncError if the result cannot be read, as when an alias has lost its anchor."""
        try:
            edited = YamlListFile(self.base_text.content())
            if edited.data != self.base_text.data and _MAYBE_ANCHOR.search(self.base_text.data):
                list(self._read_records(edited, list(edited)))
        except DamagedError as error:
            why = f"its YAML anchors or layout do not survive the merge ({error})"
            raise damaged_here(self._path, why) from error
        return edited

    def _with_merged_head(self, merged: YamlListFile) -> bytes:
        """Return the file with the text above its first record taken from the side that changed that text."""
        if any(list_file.flow for list_file in self._files):  # there, the list's "[" is a part of the head
            return merged.data
        head = self._files.map(lambda list_file: list_file.head).winner
        if head == self.base_text.head:
            return merged.data
        if head and not head.endswith(b"\n"):
            head += b"\n"
        return head + merged.data[len(merged.head) :]


def _same_on_all_sides(items: Sides[list[bytes]]) -> set[bytes]:
    """Return the item texts that every side has exactly once, less any that an anchor may tie to another record."""
    unique = items.map(_unique_items)
    shared = unique.ancestor & unique.ours & unique.theirs
    return {item_text for item_text in shared if not _MAYBE_ANCHOR.search(item_text)}


def _unique_items(items: list[bytes]) -> set[bytes]:
    return {item_text for item_text, count in Counter(items).items() if count == 1}
