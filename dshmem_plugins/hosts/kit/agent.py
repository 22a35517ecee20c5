"""What the hosts `claude-code` and `codex` share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence, Set
from itertools import dropwhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dshmem_core.plugin import InputError, Message, Session, Settings

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installer import Installer


def folder(variable: str, default: str) -> Path:
    """A host's own folder, which an environment variable may move."""
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or default)))


def work_folder(start: str, now: str) -> str:
    """Claude Code's `cwd` follows its shell's `cd`. Outside git, a subfolder would pass for another project."""
    here = Path(now)
    if start and start != now and here.is_relative_to(start):
        return now if any(os.path.exists(one / ".git") for one in (here, *here.parents)) else start
    return now


def inner(record: dict[str, Any], key: str) -> dict[str, Any]:
    """The object under a key. These logs are no stable interface, so anything else there counts as an empty one."""
    value = record.get(key)
    return value if isinstance(value, dict) else {}


def session_of(messages: Sequence[Message], unknown: Set[str], warning: str) -> Session:
    """The dialogue from the person's first words on. With none, `unknown` kinds of record mean a new format."""
    if dialogue := list(dropwhile(lambda message: message.role != "user", messages)):
        return Session(dialogue, warning=warning)
    if unknown and not warning:
        kinds = ", ".join(sorted(kind[:40] for kind in unknown)[:5])
        warning = f"no dialogue was found, and its format may have changed (unknown records: {kinds})"
    return Session(skip="" if warning else "nobody typed in it", warning=warning)


class Agent(ABC):
    """The installing half of a host. Its code is imported on first use, since every hook lists a host's logs."""

    @abstractmethod
    def _installer(self) -> "Installer": ...

    def install(self, settings: Settings, profile: str | None) -> Iterable[str]:
        _refuse(profile)
        return self._installer().install(settings)

    def uninstall(self, settings: Settings, profile: str | None) -> Iterable[str]:
        _refuse(profile)
        return self._installer().uninstall()


def _refuse(profile: str | None) -> None:
    if profile:
        raise InputError("--profile is only for dsh. Nothing was changed.")
