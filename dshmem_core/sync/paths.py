"""Which paths in a memory directory are synced, which stay on their machine, and which are no part of a memory."""

import re
from collections.abc import Iterable

from dshmem_core.base.files import is_reserved_name
from dshmem_core.base.projects.register import CHECKOUTS, PROJECTS, TRUSTED
from dshmem_core.runtime.settings import CONFIG
from dshmem_core.store.brief import BRIEF
from dshmem_core.store.layout import (
    ARCHIVE_FOLDER,
    CANDIDATES,
    EDITS,
    ERASED,
    FACTS,
    JOURNAL,
    LEDGER,
    LOG_FOLDER,
    ORGANIZE_LOCK,
    SHARD_FOLDER,
    SHARD_INDEX,
    SYNC_LOCK,
    WRITE_LOCK,
)

SYNCED_FILES = (BRIEF, FACTS, CANDIDATES, PROJECTS, EDITS, ERASED)
SYNCED_FOLDERS = (SHARD_FOLDER, LOG_FOLDER, ARCHIVE_FOLDER)
LOCAL_FILES = (CONFIG, SHARD_INDEX, LEDGER, CHECKOUTS, TRUSTED, WRITE_LOCK, ORGANIZE_LOCK, SYNC_LOCK, JOURNAL)

# What a sync removes is archived under this name, and stays on its machine: sent back, it would undo an erasure.
REMOVED_PREFIX = "removed-by-sync"
_LOCAL_ARCHIVES = (REMOVED_PREFIX, "sessions-")

MAX_STEM = 120  # characters in a file's name before its suffix
# Control characters, those that Windows forbids, and those that come of a name which is not UTF-8.
_UNPORTABLE = re.compile(r'[\0-\x1f/\\:*?"<>|\ud800-\udfff\ufffd]')
_IN_A_NEW_REPOSITORY = re.compile(r"readme|licen[cs]e|\.git\w+$", re.IGNORECASE)  # put there by a git host


def is_synced(path: str) -> bool:
    """Return whether a path is memory. No other path is sent, and no other is ever written here from the remote."""
    if path in SYNCED_FILES:
        return True
    folder, _, name = path.partition("/")
    stem, _, suffix = name.rpartition(".")
    if not _is_safe_stem(stem):
        return False
    if folder == SHARD_FOLDER:
        return suffix in ("yaml", "yml")
    if folder == LOG_FOLDER:
        return suffix in ("json", "jsonl", "md")
    if folder == ARCHIVE_FOLDER:
        return re.fullmatch(r"\w+", suffix) is not None and not name.startswith(_LOCAL_ARCHIVES)
    return False


def _is_safe_stem(stem: str) -> bool:
    """Return whether every system can hold a visible file of this name, and none would take it for the shard index."""
    if not stem or len(stem) > MAX_STEM or _UNPORTABLE.search(stem):
        return False
    if stem[0] == "." or stem[0].isspace():
        return False
    first_part = stem.partition(".")[0]
    return not is_reserved_name(first_part) and first_part.lower() != "_index"


def foreign_path(paths: Iterable[str]) -> str | None:
    """Return the first path that shows a repository to be another project's, if there is one."""
    for path in paths:
        if not (is_synced(path) or path in LOCAL_FILES or _IN_A_NEW_REPOSITORY.match(path)):
            return path
    return None
