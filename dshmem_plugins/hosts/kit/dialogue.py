"""Making a session's dialogue from what an agent's log holds."""

import os
from collections.abc import Sequence, Set
from functools import lru_cache
from pathlib import Path

from dshmem_core.plugin import Message, Session

MAX_KINDS_NAMED = 5  # in the warning about an unknown format
MAX_KIND_LENGTH = 40  # characters


def text_of(content: object) -> str:
    """Return the text of a message's content, which is a string or a list of blocks. Other blocks are left out."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    return "\n".join(block["text"] for block in content if _is_text_block(block))


def _is_text_block(block: object) -> bool:
    """Whether this is a block of type "text", "input_text", "Text" or the like."""
    if not isinstance(block, dict):
        return False
    return str(block.get("type")).lower().endswith("text") and isinstance(block.get("text"), str)


def session_of(messages: Sequence[Message], unknown: Set[str] = frozenset(), warning: str = "") -> Session:
    """Return the dialogue from the person's first words on, or a skipped session if nobody typed in it.

    `unknown` are the kinds of record that the reader did not understand. In a log with no dialogue they suggest
    that the format has changed, which gives a warning.
    """
    for position, message in enumerate(messages):
        if message.role == "user":
            return Session(list(messages[position:]), warning=warning)
    if warning:
        return Session(warning=warning)
    if unknown:
        kinds = sorted(kind[:MAX_KIND_LENGTH] for kind in unknown)
        named = ", ".join(kinds[:MAX_KINDS_NAMED])
        return Session(warning=f"no dialogue was found, and its format may have changed (unknown records: {named})")
    return Session(skip="nobody typed in it")


def work_folder(start: str, now: str) -> str:
    """Return the folder that decides the project, for an agent that began in `start` and has moved to `now`.

    An agent's `cwd` may follow its shell's `cd`. A subfolder or a nested repository would then pass for another
    project. Only from the home folder, which is no project, does a `cd` into a repository count.
    """
    if not start or now == start or not _is_below(now, start):
        return now
    if not _is_home(start, os.path.expanduser("~")):
        return start
    here = Path(now)
    below_home = [folder for folder in (here, *here.parents) if Path(start) in folder.parents]
    is_in_repository = any(os.path.exists(folder / ".git") for folder in below_home)
    return now if is_in_repository else start


@lru_cache  # since every record of a log asks
def _is_below(folder: str, top: str) -> bool:
    return Path(folder).is_relative_to(top)


@lru_cache
def _is_home(folder: str, home: str) -> bool:
    return Path(folder) == Path(home)
