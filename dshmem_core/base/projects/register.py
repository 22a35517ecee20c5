"""What a memory knows of projects beyond their facts: this machine's checkouts, and the links between names.

Both files have a JSON object on each line and are only added to. So no lock is needed, and a sync merges them by line.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from dshmem_core.base.files import open_to_append, signature, sync_file
from dshmem_core.base.projects.git_config import read_text
from dshmem_core.base.projects.names import is_folder

CHECKOUTS = ".checkouts.jsonl"  # stays on its machine
PROJECTS = "projects.jsonl"  # is synced
TRUSTED = ".trusted.json"  # stays on its machine; trust.py keeps it


class Checkout(NamedTuple):
    """A repository on this machine, or a plain folder in which something was noted, as it was last seen."""

    id: str
    folder: str
    folder_names: tuple[str, ...]
    """A name for each folder that it has been in, oldest first: the path, with "#id" if another had that before."""
    git_dir: str = ""
    """Empty for a plain folder."""
    marks: tuple[str, ...] = ()
    """As in `Repository`. For a plain folder, when it was made."""
    address: str = ""
    """Of its remote, or of the last one that it had."""
    alias: str = ""
    former_addresses: tuple[str, ...] = ()
    roots: tuple[str, ...] | None = None
    """Its root commits; None until they are needed."""
    inherited: tuple[str, ...] = ()
    """The names of the project that it was cloned from and has left. It is shown their facts, and adds none."""

    @property
    def first_address(self) -> str:
        """That of the project to which what was noted under its folder belongs."""
        return self.former_addresses[0] if self.former_addresses else self.address


class Link(NamedTuple):
    """Two names of one project; or an origin that changed, so that `new` is shown the facts of `old`."""

    old: str
    new: str
    by_hand: bool = False
    """Whether a person made it. Otherwise a checkout's origin changed."""
    roots: tuple[str, ...] = ()
    """That checkout's root commits."""


class Mismatch(NamedTuple):
    """Cancels the link that a changed origin made: a clone of one of the addresses has shown another history."""

    old: str
    new: str


class Claim(NamedTuple):
    """Says that a checkout stored records under a folder's name. On another machine, that path is another folder."""

    name: str
    checkout: str


Entry = Checkout | Link | Mismatch | Claim
_KINDS: dict[str, type[Entry]] = {"checkout": Checkout, "link": Link, "mismatch": Mismatch, "claim": Claim}


class Register:
    """The two files of one memory directory. What cannot be saved yet is kept for as long as the process lives."""

    def __init__(self, memory_dir: str) -> None:
        self.memory_dir = memory_dir
        self.paths = (os.path.join(memory_dir, CHECKOUTS), os.path.join(memory_dir, PROJECTS))
        self.checkouts: dict[str, Checkout] = {}
        """By id. The one that changed last is last."""
        self.links: list[Link] = []
        self.mismatches: set[Mismatch] = set()
        self.claims: list[Claim] = []
        self.problems: list[str] = []
        """A sentence for each line that cannot be read."""
        self._unsaved: list[Entry] = []
        self._shared: set[Entry] = set()  # what the synced file holds
        self._signatures: object = None

    def refresh(self) -> None:
        """Read the files again if they have changed."""
        signatures = [signature(path) for path in self.paths]
        if signatures == self._signatures:
            return
        self._signatures = signatures
        self.checkouts = {}
        self.links = []
        self.mismatches = set()
        self.claims = []
        self.problems = []
        local, shared = map(self._entries_in, self.paths)
        self._shared = set(shared)
        for entry in (*local, *shared, *self._unsaved):
            self._take(entry)

    def _entries_in(self, path: str) -> list[Entry]:
        entries = []
        for number, line in enumerate(read_text(path).split("\n"), 1):
            try:
                if line.strip():
                    entries.append(_decode(line))
            except (ValueError, TypeError, KeyError, msgspec.MsgspecError):
                self.problems.append(f"{os.path.basename(path)}, line {number} cannot be read, and is ignored.")
        return entries

    def _take(self, entry: Entry) -> None:
        if isinstance(entry, Checkout):
            self.checkouts.pop(entry.id, None)
            self.checkouts[entry.id] = entry
        elif isinstance(entry, Link):
            self.links.append(entry)
        elif isinstance(entry, Mismatch):
            self.mismatches.add(entry)
        else:
            self.claims.append(entry)

    def add(self, entry: Entry) -> None:
        """Take an entry in, and save it if the memory directory is there and can be written in."""
        self._take(entry)
        self._unsaved.append(entry)
        self.save_if_possible()

    def save_if_possible(self) -> None:
        with suppress(OSError):
            while self._unsaved:
                self.append(self._unsaved[0])
                del self._unsaved[0]

    def append(self, entry: Entry) -> None:
        """Write an entry to its file, from which `refresh` will take it. Raises OSError."""
        local, synced = self.paths
        _append(synced if _is_synced(entry) else local, entry)

    def share_changed_origins(self, is_excluded: Callable[[str], bool]) -> None:
        """Copy what is known of changed origins into the synced file, unless they are excluded. Raises OSError."""
        _, synced = self.paths
        changes: list[Link | Mismatch] = [*self.links, *self.mismatches]
        for change in [one for one in changes if one not in self._shared and _joins_addresses(one)]:
            moved = [one for one in self.checkouts.values() if change.new in (one.address, *one.former_addresses)]
            if not any(map(is_excluded, (change.old, change.new, *(one.folder for one in moved)))):
                _append(synced, change)

    def owner_of(self, name: str) -> Checkout | None:
        """The checkout that has this folder name."""
        for checkout in self.checkouts.values():
            if name in checkout.folder_names:
                return checkout
        return None

    def last_in(self, folder: str) -> Checkout | None:
        """The checkout that was last seen in a folder."""
        for checkout in reversed(self.checkouts.values()):
            if checkout.folder == folder:
                return checkout
        return None

    def is_claimed_here(self, name: str) -> bool:
        return any(claim.name == name and claim.checkout in self.checkouts for claim in self.claims)

    def is_claimed_elsewhere(self, name: str) -> bool:
        return any(claim.name == name and claim.checkout not in self.checkouts for claim in self.claims)


def _is_synced(entry: Entry) -> bool:
    """Whether an entry goes straight to the synced file. A changed origin waits for `share_changed_origins`."""
    if isinstance(entry, Link):
        return entry.by_hand and _joins_addresses(entry)
    return isinstance(entry, Claim)


def _joins_addresses(entry: Link | Mismatch) -> bool:
    return not is_folder(entry.old) and not is_folder(entry.new)


def _append(path: str, entry: Entry) -> None:
    line = json.dumps({"kind": type(entry).__name__.lower(), **entry._asdict()}).encode() + b"\n"
    with open_to_append(path) as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # an editor or a crash has left the last line open
                line = b"\n" + line
        file.write(line)
        sync_file(file.fileno())


def _decode(line: str) -> Entry:
    fields = json.loads(line)
    kind = _KINDS[fields["kind"]]
    known = {name: fields[name] for name in kind._fields if name in fields}
    entry: Entry = msgspec.convert(tuple(kind(**known)), kind)
    return entry
