"""What an importer reads from another product."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from hookspecs.facts import Version


class Imported(NamedTuple):
    """A fact from another product. `source` says where it came from; versions are oldest first.

    `project` is a project's name, or an absolute folder in it.
    """

    fact: str
    history: tuple[Version, ...]
    source: str
    tags: tuple[str, ...] = ()
    project: str = ""


class Skipped(NamedTuple):
    """Something that an importer could not bring over, with its place (such as `line 7`).

    With no place, it is a warning about the whole import.
    """

    where: str
    why: str


class Importer(Protocol):
    def read(self, path: Path) -> Iterable[Imported | Skipped]:
        """The statements in another product's file or folder, each as a fact with a subject of its own."""
