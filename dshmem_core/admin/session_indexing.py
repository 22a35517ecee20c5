"""Indexing all past sessions, which one process at a time does for a memory, usually in the background."""

from contextlib import suppress

from dshmem_core.base.errors import StoreError
from dshmem_core.base.log import log_failure
from dshmem_core.base.replies import plural
from dshmem_core.runtime.background import start_behind
from dshmem_core.runtime.runtime import Runtime

COMMAND = "index-sessions"


def start_indexing(runtime: Runtime) -> None:
    """Start the process. Raises OSError."""
    start_behind(runtime.settings, COMMAND)


def index_sessions(runtime: Runtime) -> None:
    """Index every session, unless another process is at it."""
    from filelock import FileLock, Timeout  # here, since the hook that starts the process needs no lock

    from dshmem_core.tools.past.cited import short_request

    if not runtime.settings.memory_dir.is_dir():  # the index is kept only while its memory directory exists
        return
    with suppress(Timeout), FileLock(runtime.cache.folder.create() / f"{COMMAND}.lock", timeout=0):
        runtime.session_index.build(short_request)


def start_after_install(runtime: Runtime) -> str:
    """Start the process if there are past sessions, and return a line that says so; else ""."""
    count = len(runtime.sessions.logs([]))
    if not count:
        return ""
    try:
        runtime.store.disk.create()
        start_indexing(runtime)
    except (StoreError, OSError) as error:  # the first search will index them
        log_failure("Starting to index past sessions", error)
        return ""
    return f"Indexing {plural(count, 'past session')} in the background, newest first, for `dshmem source`."
