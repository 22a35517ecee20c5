"""The contract of an importer, which reads another product's memory for `dshmem import`."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from hookspecs.facts import Version


class Imported(NamedTuple):
    """A fact from another product. The core checks it, masks its secrets and stores it."""

    fact: str
    """The subject. With no `key`, give a statement the same one every time: a second import knows it by that."""

    history: tuple[Version, ...]
    """The versions, oldest first; at least one. A version with neither `date` nor `at` is dated by the import."""

    source: str
    """Where it came from: the product's name, a colon and a place, such as `mem0:dump.json, record 3`."""

    tags: tuple[str, ...] = ()
    """The tags to store it with."""

    project: str = ""
    """A project's name, or an absolute folder in the project. If it is empty, the fact applies everywhere."""

    kind: str = ""
    """`rule`, `lesson` or `fact`. If it is empty, a statement that is worded as an instruction counts as a rule."""

    key: str = ""
    """What a second import knows the statement by, such as its id or its text. Only a digest of it is stored.

    A statement with a key never becomes a version of another fact: if its subject is taken, it gets a longer one.
    """

    is_topic: bool = False
    """Whether `fact` only says what the statement is about, so that its first words are added. This needs a `key`."""

    former_subject: str = ""
    """The subject that an earlier release of the importer gave the statement, if it was another."""

    file: str = ""
    """The path of its file, if the fact is to follow that file on a second import. This needs a `key`."""


class WholeFile(NamedTuple):
    """Says that each statement of a file was yielded, so that any other that came from it has been taken out."""

    file: str
    """Its path, as in `Imported.file`."""

    is_dump: bool = False
    """Whether an unrelated file may come to lie at that path. If no statement is known, none counts as gone."""


class Skipped(NamedTuple):
    """Something that an importer could not bring over. The import reports it and goes on."""

    where: str
    """Its place, such as `line 7`. If it is empty, `why` is a warning about the whole import."""

    why: str
    """The cause, such as `it was deleted in mem0.`"""

    key: str = ""
    """If the product has dropped a statement that named no project, its key. The fact that it became is retired."""


class Importer(Protocol):
    """A reader of one product's files. It writes nothing itself."""

    def read(self, path: Path) -> Iterable[Imported | Skipped | WholeFile]:
        """Yield the statements in a file or folder, the weightiest first, each with a subject or a key of its own.

        Yield a `Skipped` for a bad record. Raise `InputError` if the path cannot be read at all.
        """
