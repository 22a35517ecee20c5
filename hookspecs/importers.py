"""The contract of an importer, which reads another product's memory for `dshmem import`."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from hookspecs.facts import Version


class Imported(NamedTuple):
    """A fact from another product. The core checks it, masks its secrets and stores it."""

    fact: str
    """The subject. Give a statement the same one every time, since a second import knows it again by its subject."""

    history: tuple[Version, ...]
    """The versions, oldest first; at least one. A version with neither `date` nor `at` is dated by the import."""

    source: str
    """Where it came from: the product's name, a colon and a place, such as `mem0:dump.json, record 3`."""

    tags: tuple[str, ...] = ()
    """The tags to store it with."""

    project: str = ""
    """A project's name, or an absolute folder in the project. If it is empty, the fact applies everywhere."""


class Skipped(NamedTuple):
    """Something that an importer could not bring over. The import reports it and goes on."""

    where: str
    """Its place, such as `line 7`. If it is empty, `why` is a warning about the whole import."""

    why: str
    """The cause, such as `it was deleted in mem0.`"""


class Importer(Protocol):
    """A reader of one product's files. It writes nothing itself."""

    def read(self, path: Path) -> Iterable[Imported | Skipped]:
        """Yield the statements in a file or folder, each as a fact with a subject of its own.

        Yield a `Skipped` for a bad record. Raise `InputError` if the path cannot be read at all.
        """
