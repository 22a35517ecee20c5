"""Which checkouts on this machine a person has trusted with a team's facts.

Trust is given to one clone with one origin. A name would not do, since any repository can claim an address or a path.
"""

import os
from pathlib import Path

import msgspec

from dshmem_core.base.errors import DamagedError, InputError, StoreError
from dshmem_core.base.files import read_file, replace_file
from dshmem_core.base.projects import open_register
from dshmem_core.base.projects.checkouts import recognize
from dshmem_core.base.projects.git_config import read_text
from dshmem_core.base.projects.register import TRUSTED, Checkout
from dshmem_core.base.projects.repository import GIT, Place, locate, read_repository


class _Trust(msgspec.Struct, frozen=True):
    """A checkout as it was when it was trusted."""

    address: str

    marks: tuple[str, ...]
    """The register takes a new clone at the same path for the old one. These tell the two apart."""


def is_trusted(top: str, memory_dir: Path) -> bool:
    """Whether the repository that is checked out in the folder `top` is trusted."""
    trusted = _read(memory_dir)
    checkout = _checkout_in(top, memory_dir) if trusted else None
    if checkout is None or checkout.id not in trusted:
        return False
    trust = trusted[checkout.id]
    return trust.address == checkout.address and not set(trust.marks).isdisjoint(checkout.marks)


def set_trusted(top: str, memory_dir: Path, *, trusted: bool) -> None:
    """Give trust, or take it back. Call it under the memory's lock. Raises InputError or StoreError."""
    checkout = _checkout_in(top, memory_dir)
    if checkout is None or not checkout.marks:
        raise InputError(f"{top} is not a whole git checkout. If it is a worktree, run `git worktree repair` in it.")
    entries = _read(memory_dir)
    if trusted:
        entries[checkout.id] = _Trust(checkout.address, checkout.marks)
    else:
        entries.pop(checkout.id, None)
    try:
        replace_file(memory_dir / TRUSTED, msgspec.json.encode(entries))
    except OSError as error:
        raise StoreError(f"Cannot write {memory_dir / TRUSTED}: {error.strerror}.") from error


def _read(memory_dir: Path) -> dict[str, _Trust]:
    """By the checkout's id. A damaged file trusts nothing."""
    try:
        return msgspec.json.decode(read_file(str(memory_dir / TRUSTED)) or b"{}", type=dict[str, _Trust])
    except (DamagedError, msgspec.DecodeError, UnicodeDecodeError):
        return {}


def _checkout_in(top: str, memory_dir: Path) -> Checkout | None:
    """None for a folder that only claims to be a worktree, as one from an archive may."""
    place = locate(top)
    if place.folder != top and top + GIT not in _worktree_files(place):
        return None
    repository = read_repository(place)
    with open_register(memory_dir) as register:
        return recognize(register, repository)


def _worktree_files(place: Place) -> list[str]:
    """The `.git` file of each worktree that the repository itself knows of."""
    pointers = Path(place.git_dir).glob("worktrees/*/gitdir")
    return [os.path.realpath(pointer.parent / read_text(str(pointer))) for pointer in pointers]
