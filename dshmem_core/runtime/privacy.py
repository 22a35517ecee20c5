"""What is kept out of the memory: private sessions, and all that happens in an excluded place."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

from xxhash import xxh32_hexdigest

from dshmem_core.base.errors import StoreError
from dshmem_core.base.projects import Project
from dshmem_core.cache.folder import CacheContext
from dshmem_core.runtime.private_tag import has_tag
from dshmem_core.runtime.seen_sessions import SeenSessions
from dshmem_core.runtime.session_projects import SessionPlaces
from hookspecs.settings import ORGANIZER_FOLDER_PREFIX, ORGANIZER_VARIABLE, Settings

if TYPE_CHECKING:
    from dshmem_core.runtime.exclusions import Exclusions
    from dshmem_core.runtime.session_logs import SessionLog
    from hookspecs.hosts import Session

# Why a session is skipped. These go into the run log, so they name no place.
PRIVATE = "private (#nomem)"
EXCLUDED = "in an excluded project or folder"
ORGANIZERS_OWN = "the organizer's own session"

_INDEX_FILES = "messages[-.]*"  # in the cache, under any value of `exclude` and of any release


def is_nested(folder: str) -> bool:
    """Whether a caller in `folder` is a program that answers an organizer's request, or was started by one.

    The folder counts too, since an agent may start a hook or a server without its own environment.
    """
    return ORGANIZER_VARIABLE in os.environ or _is_organizers(folder)


def _is_organizers(folder: str) -> bool:
    return os.path.basename(folder).startswith(ORGANIZER_FOLDER_PREFIX)


class Privacy:
    """Tells what is kept out, and takes out of the cache what was let in before.

    A session is named by its id, which stands for it on any host, or by its key, `host:id`.
    """

    def __init__(self, settings: Settings, seen: SeenSessions, cache: CacheContext) -> None:
        self._settings = settings
        self._seen = seen
        self._cache = cache
        self.index_name = "messages"
        """The name of the index of messages. Each value of `exclude` has its own, so that none inherits any text."""
        if settings.exclude:
            self.index_name += "." + xxh32_hexdigest(ascii(settings.exclude).encode())

    def make_private(self, session: str) -> None:
        """Make a session private for good, and erase what is indexed of it. Raises StoreError."""
        try:
            self._seen.mark_private(session)
        except OSError as error:
            raise StoreError(f"Cannot record that the session is private: {error.strerror}.") from error
        finally:
            self._erase_if_indexed(session, on_any_host=True)

    def is_private(self, session: str) -> bool:
        """Whether a session is recorded as private. Its log is not opened."""
        return bool(session) and any(map(self._seen.is_private, self._names(session)))

    def is_excluded(self, folder: str, project: Project) -> bool:
        exclusions = self._exclusions()
        return exclusions is not None and (exclusions.has_project(project) or exclusions.has_folder(folder))

    def is_excluded_name(self, project_name: str) -> bool:
        exclusions = self._exclusions()
        return exclusions is not None and exclusions.has_name(project_name)

    def has_been_excluded(self, host: str, session_id: str) -> bool:
        """Whether a session is recorded as having worked in an excluded place."""
        exclusions = self._exclusions()
        if exclusions is None:
            return False
        places = SessionPlaces(self._seen, host, session_id).places
        return any(exclusions.has_name(place.project) or exclusions.has_folder(place.folder) for place in places)

    def without_private(self, logs: Iterable["SessionLog"]) -> list["SessionLog"]:
        """The logs that are not recorded as private. For many, it is quicker than asking about each."""
        is_private = self._seen.private_test()
        return [log for log in logs if not is_private(log.key) and not is_private(log.log.id)]

    def why_kept_out(self, log: "SessionLog") -> str:
        """PRIVATE or EXCLUDED, as far as can be told without reading a log's messages; else ""."""
        if self._seen.is_private(log.key) or self._seen.is_private(log.log.id):
            return PRIVATE
        exclusions = self._exclusions()
        if exclusions is None:
            return ""
        if self.has_been_excluded(log.host, log.log.id) or exclusions.has_folder(log.first_folder()):
            return EXCLUDED
        return ""

    def read(
        self, log: "SessionLog", *, record: bool = True, ask_host: "Callable[[], Session] | None" = None
    ) -> "Session":
        """The host's own reading of a log, or a skipped session if it is kept out. Raises what the host raises.

        With `record`, a session that turns out to have the tag is recorded as private. `ask_host` reads a part only.
        """
        from hookspecs.hosts import Session  # here, since most calls read no log

        why = self.why_kept_out(log)
        if not why:
            session = ask_host() if ask_host else log.reader.read(log.log)
            why = self._why_kept_out_once_read(session)
            if not why:
                return session
            if why == PRIVATE and record and self._settings.memory_dir.is_dir():
                with suppress(OSError):  # the log itself will say so again
                    self._seen.mark_private(log.key)
        self._erase_if_indexed(log.key)
        return Session(skip=why)

    @property
    def has_index(self) -> bool:
        """Whether past sessions have been indexed. Asking loads none of the code that reads them."""
        try:
            return any(name.startswith(f"{self.index_name}-") for name in os.listdir(self._cache.folder.path))
        except OSError:
            return False

    def erase_other_indexes(self) -> None:
        """Erase the indexes of messages that were made under another value of `exclude`."""
        self._cache.folder.erase(_INDEX_FILES, keep=f"{self.index_name}-")

    def _names(self, session: str) -> list[str]:
        """A session's name, and the keys or the id that it may also go by."""
        hosts = [choice.use for choice in self._settings.hosts]
        host, _, session_id = session.partition(":")
        if host in hosts:
            return [session, session_id]
        return [session, *(f"{host}:{session}" for host in hosts)]

    def _why_kept_out_once_read(self, session: "Session") -> str:
        if session.messages and _is_organizers(session.messages[0].cwd):
            return ORGANIZERS_OWN
        typed = (message.text for message in session.messages if message.role == "user")
        if any(map(has_tag, chain(typed, session.also_typed))):
            return PRIVATE
        exclusions = self._exclusions()
        if exclusions is None:
            return ""
        folders = {message.cwd for message in session.messages}.union(session.also_visited)
        folders.update(command.cwd for command in session.commands)
        if exclusions.has_name(session.remote) or any(map(exclusions.has_folder, folders)):
            return EXCLUDED
        return ""

    def _exclusions(self) -> "Exclusions | None":
        if not self._settings.exclude:
            return None
        from dshmem_core.runtime.exclusions import Exclusions  # here, since most memories exclude nothing

        return Exclusions(self._settings)

    def _erase_if_indexed(self, session: str, *, on_any_host: bool = False) -> None:
        """Erase the whole index of messages if it may have this session.

        Dropping only the session's documents would leave their words in the vocabulary and in free pages.
        """
        from dshmem_core.store.message_index import may_be_indexed

        if may_be_indexed(self._cache, self.index_name, session, on_any_host=on_any_host):
            self._cache.folder.erase(_INDEX_FILES)
        else:
            self.erase_other_indexes()
