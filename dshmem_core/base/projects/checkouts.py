"""Recognizing a checkout that has moved or changed its origin, and telling it from another at the same path."""

import os
import re
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from dshmem_core.base.files import birth_marks
from dshmem_core.base.projects.git_config import Remote, read_text
from dshmem_core.base.projects.names import address_of, usual_name
from dshmem_core.base.projects.register import Checkout, Link, Mismatch, Register
from dshmem_core.base.projects.repository import GIT, Place, Repository, are_unrelated, read_repository, root_commits

_ID_LENGTH = 8
_PROJECT_VALUE = r"""(?i)\bproject["']?:[ \t]*["']?([^"'\n,}#]+)"""  # in a file of facts


def recognize(register: Register, repository: Repository) -> Checkout:
    """The checkout that a repository is. What is new about it goes into the register."""
    known = _known(register, repository)
    if known is None and repository.remotes:
        _catch_up(register)  # this may be a clone of one whose origin has changed since we last saw it
    return _record(register, known or _new(register, repository), repository)


def plain_folder(register: Register, folder: str) -> Checkout:
    """The checkout that a folder outside git is. If the folder is gone, that is whatever was last there."""
    last = register.last_in(folder)
    if last and (not last.git_dir or not os.path.isdir(folder)):
        return last
    owner = register.owner_of(folder)
    if owner and not os.path.isdir(folder):
        return owner
    before = last or owner
    id = _new_id(folder, before.id if before else os.urandom(8).hex())  # the path alone is the same on other machines
    return Checkout(id, folder, (_folder_name(register, folder, id),))


def folder_of(name: str) -> str:
    """The path in a folder's name, without any "#id"."""
    if "#" in name and not os.path.isdir(name):
        return name.rpartition("#")[0]
    return name


def reserve(register: Register, name: str) -> None:
    """See that a folder's name has an owner, so that no repository which comes to that path later takes it."""
    if not os.path.isabs(name) or register.owner_of(name):
        return
    folder = folder_of(name)
    checkout = plain_folder(register, folder)
    if name not in checkout.folder_names or not os.path.isdir(folder):
        checkout = Checkout(_new_id(name), name, (name,), git_dir=name + GIT)  # one that is gone
    register.add(checkout)


def mark_plain_folder(register: Register, name: str) -> None:
    """Record when the plain folder of this name was made, so that it can be told from a later one at its path."""
    owner = register.owner_of(name)
    if owner and not owner.git_dir:
        born = birth_marks(owner.folder)
        if born and born != owner.marks:
            register.add(owner._replace(marks=born))


def chosen_remote(repository: Repository, last_address: str) -> Remote | None:
    """The remote that names the project: `origin`, else the one that named it before, else the first."""
    remotes = {name: one for name, one in repository.remotes.items() if one.address != repository.place.folder}
    if "origin" in remotes:
        return remotes["origin"]
    for remote in remotes.values():
        if usual_name(remote.address) == last_address:
            return remote
    return next(iter(remotes.values()), None)


def is_present(checkout: Checkout) -> bool:
    """Whether a checkout is still where it was last seen."""
    if not checkout.git_dir:
        return os.path.isdir(checkout.folder)
    return _shares_a_mark(checkout, _look_at(checkout))


def holds(register: Register, rename: Link) -> bool:
    """Whether a changed origin still looks like a rename. If a clone shows that it was none, that is recorded."""
    mismatch = Mismatch(rename.old, rename.new)
    if mismatch in register.mismatches:
        return False
    clones = [one for one in register.checkouts.values() if one.address in (rename.old, rename.new)]
    if rename.roots and any(are_unrelated(rename.roots, _roots_of(register, clone)) for clone in clones):
        register.add(mismatch)
        return False
    return True


def _roots_of(register: Register, checkout: Checkout) -> tuple[str, ...]:
    """A checkout's root commits. Git is asked once."""
    if checkout.roots is None and checkout.git_dir:
        repository = _look_at(checkout)
        if repository.first_commit and _shares_a_mark(checkout, repository):
            checkout = checkout._replace(roots=root_commits(checkout.git_dir, "--all"))
            register.add(checkout)
    return checkout.roots or ()


def _look_at(checkout: Checkout) -> Repository:
    return read_repository(Place(checkout.folder, checkout.git_dir))


def _shares_a_mark(checkout: Checkout, repository: Repository) -> bool:
    return not set(checkout.marks).isdisjoint(repository.marks)


def _known(register: Register, repository: Repository) -> Checkout | None:
    folder = repository.place.folder
    alike = [one for one in reversed(register.checkouts.values()) if _shares_a_mark(one, repository)]
    for checkout in alike:
        if checkout.folder == folder:
            return checkout
    for checkout in alike:
        if not is_present(checkout):  # so it has moved here; otherwise this is a copy
            return checkout

    last = register.last_in(folder)
    if last is None:
        return None
    if not last.git_dir:  # `git init` in a plain folder, unless that has given way to another folder or a clone
        born = birth_marks(folder)
        is_another_folder = bool(born and last.marks) and born != last.marks
        return None if is_another_folder or repository.cloned_from else last
    remote = chosen_remote(repository, last.address)
    address = usual_name(remote.address) if remote else ""
    is_cloned_again = bool(address) and address == last.address
    cannot_tell = not last.marks and not repository.marks and not address
    return last if is_cloned_again or cannot_tell else None


def _new_id(*parts: str) -> str:
    """Two processes that meet a checkout at once give it the same id."""
    return xxh3_64_hexdigest(ascii(parts).encode())[:_ID_LENGTH]


def _new(register: Register, repository: Repository) -> Checkout:
    last = register.last_in(repository.place.folder)
    id = _new_id(repository.place.folder, last.id if last else "", *repository.marks)
    first_address = usual_name(address_of(repository.cloned_from))  # its origin may have changed before we met it
    remote = chosen_remote(repository, first_address)
    has_left = bool(first_address) and (remote is None or usual_name(remote.address) != first_address)
    return Checkout(id, folder="", folder_names=(), inherited=(first_address,) if has_left else ())


def _folder_name(register: Register, folder: str, id: str) -> str:
    owner = register.owner_of(folder)
    return f"{folder}#{id}" if owner and owner.id != id else folder


def _catch_up(register: Register) -> None:
    for checkout in list(register.checkouts.values()):
        if checkout.git_dir and os.path.isdir(checkout.git_dir):
            repository = _look_at(checkout)
            if _shares_a_mark(checkout, repository):
                _record(register, checkout, repository)


def _record(register: Register, before: Checkout, repository: Repository) -> Checkout:
    folder, git_dir = repository.place
    checkout = before._replace(folder=folder, git_dir=git_dir, marks=repository.marks)
    if folder != before.folder:
        name = _folder_name(register, folder, before.id)
        earlier = [other for other in before.folder_names if other != name]
        checkout = checkout._replace(folder_names=(*earlier, name))

    remote = chosen_remote(repository, before.address)
    if remote:
        address = _address(register, remote)
        if before.address and address != before.address:
            checkout = _leave_address(register, checkout, repository, address)
        elif before.git_dir and not before.address and _is_anothers(register, repository, address):
            checkout = checkout._replace(former_addresses=checkout.folder_names[-1:])
        checkout = checkout._replace(address=address, alias=usual_name(remote.alias))
    elif before.address:  # as people do with a template's clone, so nothing more may be stored under that address
        inherited = (before.address, *before.former_addresses, *checkout.folder_names, *before.inherited)
        checkout = _start_anew(register, checkout, "")._replace(inherited=inherited)
    if checkout != before:
        register.add(checkout)
    return checkout


def _address(register: Register, remote: Remote) -> str:
    """A remote that is a checkout on this machine goes by that one's name."""
    source = register.last_in(remote.address) if remote.is_folder else None
    if source and is_present(source):
        return source.address or source.folder_names[-1]
    return usual_name(remote.address)


def _start_anew(register: Register, checkout: Checkout, address: str) -> Checkout:
    """Another checkout in the place of this one, which from now on counts as gone."""
    register.add(checkout._replace(marks=()))
    id = _new_id(checkout.id, address)
    return Checkout(id, checkout.folder, (f"{checkout.folder}#{id}",), checkout.git_dir, checkout.marks)


def _leave_address(register: Register, checkout: Checkout, repository: Repository, address: str) -> Checkout:
    """The checkout after its origin has become `address`. If that may be a rename, a link says so."""
    git_dir = repository.place.git_dir
    roots = root_commits(git_dir, "HEAD")
    if repository.first_commit and are_unrelated(roots, root_commits(git_dir, repository.first_commit)):
        # It has taken on another history too, so only the folder is the same.
        return _start_anew(register, checkout, address)

    former = checkout.former_addresses
    if address in former:  # the change is undone
        if any(link.new == checkout.address and holds(register, link) for link in register.links):
            return checkout._replace(former_addresses=tuple(dict.fromkeys((*former, checkout.address))))
        return checkout._replace(former_addresses=former[: former.index(address)])  # it was another project's
    link = Link(checkout.address, address, roots=roots)
    if link not in register.links and _is_rename(register, address, roots):
        register.add(link)
    return checkout._replace(former_addresses=(*former, checkout.address), roots=roots or None)


def _is_rename(register: Register, address: str, roots: tuple[str, ...]) -> bool:
    """Whether the new address is that of a clone with the same history, or else is no project's yet."""
    their_roots = _roots_at(register, address)
    if roots and their_roots:
        return not are_unrelated(roots, their_roots)
    return not _has_facts(register.memory_dir, address)


def _is_anothers(register: Register, repository: Repository, address: str) -> bool:
    """Whether a repository's first remote is the address of clones with another history."""
    their_roots = _roots_at(register, address)
    return bool(their_roots) and are_unrelated(root_commits(repository.place.git_dir, "HEAD"), their_roots)


def _roots_at(register: Register, address: str) -> tuple[str, ...]:
    """The root commits of this machine's clones of an address."""
    clones = [one for one in register.checkouts.values() if address in (one.address, *one.folder_names)]
    return tuple(root for clone in clones for root in _roots_of(register, clone))


def _has_facts(memory_dir: str, name: str) -> bool:
    """Whether the files mention a project. The index cannot be asked, since a call finds its project first."""
    for pattern in ("facts.yaml", "facts/*.y*ml"):
        for path in Path(memory_dir).glob(pattern):
            if name in map(usual_name, set(re.findall(_PROJECT_VALUE, read_text(str(path))))):
                return True
    return False
