"""The parts that one `Memory` and all its views share, wired together from the settings."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError, DshmemError, SettingsError
from dshmem_core.base.masking import mask
from dshmem_core.base.projects import Project
from dshmem_core.cache.corpus import CacheContext, Progress
from dshmem_core.cache.folder import CacheFolder
from dshmem_core.runtime.registry import EXTENSION_POINTS, ExtensionPoint, Plugins, plugin_errors
from dshmem_core.runtime.settings import CONFIG, outer_settings, resolve_settings
from dshmem_core.store.disk import Disk
from dshmem_core.store.store import Store
from hookspecs.offers import Choice
from hookspecs.organizing import Model
from hookspecs.settings import Settings

if TYPE_CHECKING:
    from dshmem_core.runtime.sessions import Sessions

T = TypeVar("T")
R = TypeVar("R")


class HostOptions(NamedTuple):
    """What the embedding program supplies beside settings."""

    plugins: Sequence[object] = ()
    discover: bool = True
    model: Model | Callable[[str, str], str] | None = None
    host: str = ""
    progress: Progress = lambda label, done, total: None
    clock: Callable[[], datetime] | None = None


class Runtime:
    """Everything that depends on the settings. A change to config.yaml makes a new one."""

    def __init__(self, settings: Settings, host_options: HostOptions, before: "Runtime | None" = None) -> None:
        self.settings, self.host_options = settings, host_options
        self.clock = Clock(settings.time_zone, host_options.clock)
        self.plugins = Plugins(host_options.plugins, discover=host_options.discover, disabled=settings.disable_plugins)
        self.cache = CacheContext(CacheFolder(settings.cache_dir, settings.memory_dir), host_options.progress)
        self.store = Store(settings.memory_dir, self.cache)
        self.openings: dict[Any, Any] = before.openings if before else {}

    @cached_property
    def sessions(self) -> "Sessions":
        from dshmem_core.runtime.sessions import Sessions

        return Sessions(self.settings, self.plugins, self.clock, self.cache)

    def choices(self) -> Iterator[tuple[ExtensionPoint[Any], Choice]]:
        """Each choice that the settings make."""
        for kind in EXTENSION_POINTS:
            chosen = getattr(self.settings, kind.setting, None) or ()
            yield from ((kind, choice) for choice in ([chosen] if isinstance(chosen, Choice) else chosen))

    def with_fallback(self, kind: ExtensionPoint[T], job: Callable[[T], R], warnings: list[str]) -> R:
        """Do a read with the chosen plugin; if that fails, with the default, and say so in `warnings`."""
        choice, default = getattr(self.settings, kind.setting), Settings._field_defaults[kind.setting]
        if choice.use == default.use:
            return job(self.plugins.get(kind, choice))
        try:
            with plugin_errors(kind, choice):
                return job(self.plugins.get(kind, choice))
        except DshmemError as error:
            result = job(self.plugins.get(kind, default))
            warnings.append(
                mask(f'{str(error)[:400].rstrip(".")}. "{default.use}" was used in place of "{choice.use}".')
            )
            return result

    def close(self) -> None:
        self.store.close()
        if "sessions" in vars(self):
            self.sessions.close()


class RuntimeReloader:
    """Hands out the runtime for config.yaml as it is now."""

    def __init__(self, arguments: Mapping[str, Any], host_options: HostOptions) -> None:
        self._outer, self._host_options = outer_settings(arguments), host_options
        self._disk = Disk(self._outer["memory_dir"])
        self._guard = threading.Lock()
        self._config: bytes | None = None
        self._runtime: Runtime | None = None

    def _read_config(self) -> bytes | None:
        try:
            return self._disk.read(CONFIG) if self._disk.signature(CONFIG) else None
        except DamagedError as error:
            raise SettingsError(f"{CONFIG}: {error}.") from error

    def unchecked(self) -> Runtime:
        """An runtime whose choices of plugins may be wrong, for the commands that explain such things."""
        return Runtime(resolve_settings(self._outer, self._read_config()), self._host_options)

    def current(self) -> Runtime:
        """Raises SettingsError while any setting is wrong."""
        config = self._read_config()
        with self._guard:
            if self._runtime is None or config != self._config:
                runtime = Runtime(resolve_settings(self._outer, config), self._host_options, self._runtime)
                for kind, choice in runtime.choices():
                    runtime.plugins.prepare(kind, choice)
                self._runtime, self._config = runtime, config
            return self._runtime

    def close(self) -> None:
        if self._runtime:
            self._runtime.close()


class CallContext(NamedTuple):
    """One call's runtime, project and session."""

    runtime: Runtime
    project: Project
    session: str
