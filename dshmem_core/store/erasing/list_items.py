"""Reading the items of a file of facts or candidates, or of an archive, which may hold both."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from dshmem_core.base.errors import DamagedError
from dshmem_core.store.items import Item, read_item
from dshmem_core.store.layout import CANDIDATES, FACTS, holds_records
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors


class ListItem(NamedTuple):
    """One item of a list."""

    position: int
    text: bytes
    item: Item | None
    """None if it cannot be read."""
    is_standalone: bool
    """False if it has a YAML anchor or alias."""


class ReadList(NamedTuple):
    """A file whose items have all been read."""

    data: bytes
    items: list[ListItem]


def read_items(path: str, list_file: YamlListFile, *, but_for: set[bytes] | None = None) -> Iterator[ListItem]:
    """The items of a file, except those whose text is in `but_for`."""
    anchors = Anchors()
    for position, text in enumerate(list_file):
        if but_for and text in but_for and b"&" not in text:  # one with an anchor is read for the sake of later ones
            continue
        uses_before = anchors.uses
        item = _read(path, list_file, text, anchors)
        yield ListItem(position, text, item, anchors.uses == uses_before)


def _read(path: str, list_file: YamlListFile, text: bytes, anchors: Anchors) -> Item | None:
    kinds_of_file = [path]
    if not holds_records(path):  # an archive may hold both
        kinds_of_file = [CANDIDATES, FACTS] if b"status:" in text else [FACTS, CANDIDATES]
    for kind_of_file in kinds_of_file:
        with suppress(DamagedError):
            return read_item(kind_of_file, list_file, text, anchors)
    return None
