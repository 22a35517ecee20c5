"""The parts that one `Memory` and all its views share, wired together from the settings."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import BusyError, DamagedError, DshmemError, SettingsError
from dshmem_core.base.files import MAX_FILE, TOO_LARGE
from dshmem_core.base.log import log_failure
from dshmem_core.base.masking import mask
from dshmem_core.base.projects import Project
from dshmem_core.cache.folder import CacheContext, CacheFolder, Progress
from dshmem_core.runtime.loading import MAX_REASON, LoadedPlugins
from dshmem_core.runtime.plugin_context import OfferContext
from dshmem_core.runtime.privacy import Privacy
from dshmem_core.runtime.registry import EXTENSION_POINTS, HOST, ExtensionPoint, Plugins, plugin_errors
from dshmem_core.runtime.seen_sessions import SeenSessions
from dshmem_core.runtime.settings import CONFIG, outer_settings, resolve_settings
from dshmem_core.store.disk import Disk
from dshmem_core.store.store import Store
from hookspecs.offers import Choice
from hookspecs.settings import DEFAULT_HOSTS, Settings

if TYPE_CHECKING:
    from dshmem_core.runtime.observers import Observers
    from dshmem_core.runtime.session_endings import SessionEndings
    from dshmem_core.runtime.session_index import SessionIndex
    from dshmem_core.runtime.session_messages import IndexedMessages
    from dshmem_core.runtime.sessions import Sessions
    from hookspecs.organizing import Model

T = TypeVar("T")
R = TypeVar("R")


def _ignore_progress(label: str, done: int, total: int) -> None:
    pass


class HostOptions(NamedTuple):
    """What the embedding program supplies beside settings."""

    plugins: Sequence[object] = ()
    """Plugin objects to load beside the installed ones."""

    discover: bool = True
    """Whether other packages' plugins are loaded."""

    model: "Model | Callable[[str, str], str] | None" = None
    """The program's own model, for organizing."""

    host: str = ""
    """The name of the host whose model or agent this is."""

    progress: Progress = _ignore_progress
    """Hears how far slow work has got."""

    clock: Callable[[], datetime] | None = None
    """Stands in for the system's clock."""


class Runtime:
    """Everything that depends on the settings. A change to config.yaml makes a new one."""

    def __init__(self, settings: Settings, host_options: HostOptions) -> None:
        loaded = LoadedPlugins(host_options.plugins, discover=host_options.discover, disabled=settings.disable_plugins)
        cache_folder = CacheFolder(settings.cache_dir, settings.memory_dir)
        cache_folder.remove_orphans()
        self.settings = _without_disabled_default_hosts(settings, loaded)
        self.host_options = host_options
        self.clock = Clock(settings.time_zone, host_options.clock)
        self.cache = CacheContext(cache_folder, host_options.progress)
        self.plugins = Plugins(loaded, partial(OfferContext, self.settings, self.clock, cache_folder))
        self.seen_sessions = SeenSessions(settings.memory_dir)
        self.privacy = Privacy(self.settings, self.seen_sessions, self.cache)
        if settings.exclude:
            self.privacy.erase_other_indexes()
        on_commit = self.observers.notify if settings.observers else None
        self.store = Store(settings.memory_dir, self.cache, self.clock, on_commit)

    # These are imported on first use, since most commands need none of them.

    @cached_property
    def sessions(self) -> "Sessions":
        from dshmem_core.runtime.sessions import Sessions

        return Sessions(self.settings, self.hosts_read, self.plugins, self.clock, self.seen_sessions, self.privacy)

    @cached_property
    def session_endings(self) -> "SessionEndings":
        from dshmem_core.runtime.session_endings import SessionEndings

        return SessionEndings(
            self.settings, self.sessions, self.seen_sessions, self.privacy, lambda: self.session_index
        )

    @cached_property
    def session_index(self) -> "SessionIndex":
        from dshmem_core.runtime.session_index import SessionIndex

        return SessionIndex(self.settings, self.sessions, self.privacy, self.cache, self.indexed_messages)

    @cached_property
    def indexed_messages(self) -> "IndexedMessages":
        from dshmem_core.runtime.session_messages import IndexedMessages

        return IndexedMessages(self.settings, self.privacy.index_name, self.cache, self.clock)

    @cached_property
    def observers(self) -> "Observers":
        from dshmem_core.runtime.observers import Observers

        return Observers(self.settings.observers, self.plugins, self.clock, self.cache.folder)

    def hosts_read(self) -> list[Choice]:
        """The hosts whose sessions are read. A default that nobody asked for counts only if it uses this memory."""
        return [choice for choice in self.settings.hosts if self._is_read(choice)]

    def _is_read(self, choice: Choice) -> bool:
        # By identity: the same name in the user's own `hosts` is an equal choice, but another object.
        is_default = any(choice is default for default in DEFAULT_HOSTS)
        if not is_default or choice.use == self.host_options.host:
            return True
        try:
            uses_memory = getattr(self.plugins.get(HOST, choice), "uses_memory", None)
            return uses_memory is None or bool(uses_memory(self.settings))
        except DshmemError as error:
            log_failure(f"The {HOST.describe(choice)}", error)
            return False

    def choices(self) -> Iterator[tuple[ExtensionPoint[Any], Choice]]:
        """Each choice that the settings make, with the point that it is for."""
        for point in EXTENSION_POINTS:
            chosen = getattr(self.settings, point.setting, None)
            if isinstance(chosen, Choice):
                yield point, chosen
            elif chosen:
                for choice in chosen:
                    yield point, choice

    def check_choices(self) -> None:
        """Raise SettingsError if one is wrong. A default cannot be, unless plugins have been added or disabled."""
        for point, choice in self.choices():
            is_default = getattr(self.settings, point.setting) == Settings._field_defaults[point.setting]
            if not (is_default and self.plugins.loaded.is_as_shipped):
                self.plugins.check(point, choice)

    def with_fallback(self, point: ExtensionPoint[T], job: Callable[[T], R], warnings: list[str]) -> R:
        """Do a read with the chosen plugin. If that fails, do it with the default, and say so in `warnings`."""
        choice: Choice = getattr(self.settings, point.setting)
        default = point.default
        if choice.use == default.use:
            return job(self.plugins.get(point, choice))
        try:
            # The whole job is guarded, since a bad answer may fail only where it is used. If the fault is the core's,
            # the default meets it too, and the plugin is not blamed.
            with plugin_errors(point, choice):
                return job(self.plugins.get(point, choice))
        except BusyError:
            raise  # the default would only wait as long again
        except DshmemError as error:
            result = job(self.plugins.get(point, default))
            log_failure(f"The {point.describe(choice)}", error)
            why = mask(str(error))[:MAX_REASON].rstrip(".")
            warnings.append(f'{why}. "{default.use}" was used in place of "{choice.use}".')
            return result

    def close(self) -> None:
        """Let go of the cache's files. They are opened again if the runtime is used after all."""
        self.store.close()
        if "indexed_messages" in vars(self):
            self.indexed_messages.close()


def _without_disabled_default_hosts(settings: Settings, loaded: LoadedPlugins) -> Settings:
    """The settings without the default hosts whose plugins are disabled, since the user never asked for those."""
    if not loaded.disabled:
        return settings
    default_hosts = {choice.use for choice in DEFAULT_HOSTS}
    disabled = {origin.name for origin in loaded.disabled}
    offered = {one.offer.name for one in loaded.offers(HOST.hook)}  # another package may stand in
    gone = (default_hosts & disabled) - offered
    return settings._replace(hosts=tuple(choice for choice in settings.hosts if choice.use not in gone))


class RuntimeReloader:
    """Hands out the runtime for config.yaml as it is now."""

    def __init__(self, arguments: Mapping[str, Any], host_options: HostOptions) -> None:
        self._outer = outer_settings(arguments)
        self._host_options = host_options
        self._disk = Disk(self._outer["memory_dir"])
        self._lock = threading.Lock()
        self._config: bytes | None = None
        self._runtime: Runtime | None = None

    def current(self) -> Runtime:
        """The runtime, made anew if config.yaml has changed. Raises SettingsError while any setting is wrong."""
        config = self._read_config()
        with self._lock:
            previous = self._runtime
            if previous and config == self._config:
                return previous
            runtime = Runtime(resolve_settings(self._outer, config), self._host_options)
            runtime.check_choices()
            self._runtime = runtime
            self._config = config
        if previous:  # a session's state, or a call that is under way, may keep it alive for long
            previous.plugins.forget()
            previous.close()
        return runtime

    def unchecked(self) -> Runtime:
        """A runtime whose choices of plugins may be wrong, for the commands that explain such things."""
        return Runtime(resolve_settings(self._outer, self._read_config()), self._host_options)

    def close(self) -> None:
        if self._runtime:
            self._runtime.close()

    def _read_config(self) -> bytes | None:
        signature = self._disk.signature(CONFIG)
        if signature is None:
            return None
        if signature.size > MAX_FILE:
            raise SettingsError(f"{CONFIG} is {TOO_LARGE}. It should hold only a few lines of settings.")
        try:
            return self._disk.read(CONFIG)
        except DamagedError as error:
            raise SettingsError(f"{CONFIG}: {error}.") from error


class CallContext(msgspec.Struct, frozen=True):
    """What one call works with."""

    runtime: Runtime

    project: Project
    """The project that the caller is in."""

    session: str
    """The id of the caller's session; empty if there is none."""

    folder: str = ""
    """The folder that the caller is in; empty if it gave none."""
