"""What the cleaning of each file shares: what is erased, how far to go, and what has been done."""

from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto
from typing import Literal, NamedTuple

from dshmem_core.base.errors import DamagedError
from dshmem_core.store.erasing.list_items import ListItem, ReadList, read_items
from dshmem_core.store.erasing.matching import Erased
from dshmem_core.store.erasing.tombstones import Tombstone
from dshmem_core.yamltext.list_file import YamlListFile


class Depth(Enum):
    """How far a cleaning goes. A person may write erased text again, so that depends on how old the files are."""

    IDS = auto()
    """They are newer than the erasure. Only the erased records themselves go."""

    OLDER = auto()
    """They may be older. The text goes too, but a value that was noted again since the erasure stays."""

    UNAWARE = auto()
    """Whoever wrote them did not know of the erasure, so a repeat goes whenever it was noted."""


class Spot(NamedTuple):
    """Where some text stands, and what becomes of it."""

    file: str
    line: int
    """From 1; 0 for the file as a whole."""
    action: Literal["removed", "replaced", "renamed"]
    text: str = ""
    """The record's subject, or the line."""
    id: str = ""
    """The record's, if it is one."""


class Cleaning:
    """One pass over some files."""

    def __init__(self, tombstones: Iterable[Tombstone], depth: Depth) -> None:
        self.erased = Erased(tombstones)
        self.depth = depth
        self.spots: list[Spot] = []
        self.edit_keys: set[str] = set()
        """The names under which edits.jsonl knows the versions that have gone."""
        self.clean_items: set[bytes] = set()
        """The texts of records that need not be read, since they are known to hold nothing that is erased."""
        self.already_read: dict[str, ReadList] = {}
        """The lists that the caller has read, by their paths, so that they need not be parsed again."""

    def items_to_check(self, path: str, list_file: YamlListFile) -> Iterable[ListItem]:
        read = self.already_read.get(path)
        if read and read.data == list_file.data:
            return read.items
        return read_items(path, list_file, but_for=self.clean_items)

    def know_as_clean(self, lists: Iterable[bytes]) -> None:
        """Pass over the records of these files, wherever they come again."""
        for data in lists:
            with suppress(DamagedError):
                self.clean_items.update(YamlListFile(data))

    @property
    def takes_text(self) -> bool:
        return self.depth is not Depth.IDS

    def tombstones_of(self, id: str) -> list[Tombstone]:
        """Those of the record with this id, unless it may be one that a person has typed anew."""
        return [one for one in self.erased.with_id(id) if self.takes_text or not one.id_is_derived]

    def is_repeat(self, kind: type, project: str, subject: str, value: str, at: str) -> bool:
        """Whether a version or a candidate says what an erased record said, and was not meant to bring that back."""
        if not self.takes_text:
            return False
        tombstones = self.erased.stating(kind, project, subject, value)
        return any(self.depth is Depth.UNAWARE or at < one.time for one in tombstones)
