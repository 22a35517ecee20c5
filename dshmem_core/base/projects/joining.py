"""Which names make up one project: those of a checkout, of its clones, and those that are linked to them."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from dshmem_core.base.projects.checkouts import holds
from dshmem_core.base.projects.names import is_folder
from dshmem_core.base.projects.register import Checkout, Link, Register
from dshmem_core.base.projects.repository import GIT


class Project(NamedTuple):
    """The repository or folder that a session works in. `Project()` stands for no project."""

    name: str = ""
    """The repository's address, or else the folder. Like all of `names`, it is a `usual_name`."""
    names: tuple[str, ...] = ()
    """Every name whose facts are shown here, `name` first."""
    is_repository: bool = False
    """Whether git keeps the folder."""
    borrowed: tuple[str, ...] = ()
    """Those of `names` that may be another project's too. Nothing is moved into them or out of them."""
    spelling: str = ""
    """The address as this checkout spells it. Release 0.1.0, on another machine, knows it by no other."""
    top: str = ""
    """The top folder of the working tree in which it was found; empty for a plain folder or a name alone."""

    @property
    def own_names(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name not in self.borrowed)

    @property
    def stored_name(self) -> str:
        """What a new record has under `project`."""
        return self.spelling or self.name


def project_of(register: Register, checkout: Checkout) -> Project:
    """The project that is seen from a checkout."""
    own = [checkout.address] if checkout.address else []
    borrowed = [checkout.alias, *checkout.former_addresses, *checkout.inherited]
    for name in reversed(checkout.folder_names):
        if not checkout.address:
            own.append(name)
        elif register.is_claimed_here(name) or not register.is_claimed_elsewhere(name):
            borrowed.append(name)  # unless `_joined` finds it to be the project's own
    project = _joined(register, own, borrowed)
    return project._replace(is_repository=bool(checkout.git_dir))


def project_at(register: Register, name: str) -> Project:
    """The project of a name alone, with no checkout to go by."""
    return _joined(register, [name], [])


def _is_only_ours(register: Register, folder_name: str) -> bool:
    """Whether all that is stored under a folder's name was noted on this machine."""
    if register.is_claimed_elsewhere(folder_name):
        return False
    may_be_synced = os.path.exists(register.memory_dir + GIT)
    return register.is_claimed_here(folder_name) or not may_be_synced


def _joined(register: Register, own: list[str], borrowed: list[str]) -> Project:
    by_hand = [link for link in register.links if link.by_hand]
    name = _reach(own[:1], by_hand)[-1]
    own = _linked(own, by_hand)

    earlier = _earlier_names(register, own)
    borrowed = borrowed + earlier

    for clone in register.checkouts.values():
        if clone.first_address in own:
            own += [one for one in clone.folder_names if _is_only_ours(register, one)]
        if clone.first_address in earlier:
            borrowed += filter(register.is_claimed_here, clone.folder_names)
        if clone.address in own:
            borrowed.append(clone.alias)
        elif clone.alias in own and not is_folder(clone.address):
            borrowed.append(clone.address)

    own = _linked([name, *own], by_hand)
    borrowed = [one for one in dict.fromkeys(borrowed) if one and one not in own]
    return Project(name, (*own, *borrowed), borrowed=tuple(borrowed))


def _earlier_names(register: Register, names: list[str]) -> list[str]:
    """The names, and those from which a changed origin led to them.

    A rename cannot be told from a template's clone that was given to a client. So facts only ever flow from the old
    address to the new one, until a person links the two.
    """
    by_hand = [link for link in register.links if link.by_hand]
    nearby = _linked(names, register.links)
    changes = [link for link in register.links if not link.by_hand and link.new in nearby and holds(register, link)]
    return _reach(names, by_hand + _backwards(by_hand + changes))


def _linked(names: list[str], links: list[Link]) -> list[str]:
    """The names, and all that are linked to them in either direction."""
    return _reach(names, links + _backwards(links))


def _backwards(links: list[Link]) -> list[Link]:
    return [link._replace(old=link.new, new=link.old) for link in links]


def _reach(names: Iterable[str], links: list[Link]) -> list[str]:
    """The names, and then those that the links lead to from them, nearest first."""
    reached = list(dict.fromkeys(names))
    for name in reached:  # which grows as the loop goes
        for link in links:
            if link.old == name and link.new not in reached:
                reached.append(link.new)
    return reached
