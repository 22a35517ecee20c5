"""The parts that one `Memory` and all its views share, wired together from the settings."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from dshmem_core.cache.corpus import Progress, Workspace
from dshmem_core.cache.folder import CacheFolder
from dshmem_core.dates import Clock
from dshmem_core.errors import DamagedError, DshmemError, SettingsError
from dshmem_core.loader import KINDS, Kind, Plugins, blamed
from dshmem_core.masking import mask
from dshmem_core.projects import Project
from dshmem_core.settings import CONFIG, outer_settings, resolve_settings
from dshmem_core.store.disk import Disk
from dshmem_core.store.store import Store
from hookspecs.protocols import Model
from hookspecs.records import Choice, Settings

if TYPE_CHECKING:
    from dshmem_core.transcripts import Transcripts

T = TypeVar("T")
R = TypeVar("R")


class Hosting(NamedTuple):
    """What the embedding program supplies beside settings."""

    plugins: Sequence[object] = ()
    discover: bool = True
    model: Model | Callable[[str, str], str] | None = None
    host: str = ""
    progress: Progress = lambda label, done, total: None


class Engine:
    """Everything that depends on the settings. A change to config.yaml makes a new one."""

    def __init__(self, settings: Settings, hosting: Hosting, before: "Engine | None" = None) -> None:
        self.settings, self.hosting = settings, hosting
        self.clock = Clock(settings.time_zone)
        self.plugins = Plugins(hosting.plugins, discover=hosting.discover, disabled=settings.disable_plugins)
        self.workspace = Workspace(CacheFolder(settings.cache_dir, settings.memory_dir), hosting.progress)
        self.store = Store(settings.memory_dir, self.workspace)
        self.openings: dict[Any, Any] = before.openings if before else {}

    @cached_property
    def transcripts(self) -> "Transcripts":
        from dshmem_core.transcripts import Transcripts

        return Transcripts(self.settings, self.plugins, self.clock, self.workspace)

    def choices(self) -> Iterator[tuple[Kind[Any], Choice]]:
        """Each choice that the settings make."""
        for kind in KINDS:
            chosen = getattr(self.settings, kind.setting, None) or ()
            yield from ((kind, choice) for choice in ([chosen] if isinstance(chosen, Choice) else chosen))

    def with_fallback(self, kind: Kind[T], job: Callable[[T], R], warnings: list[str]) -> R:
        """Do a read with the chosen plugin; if that fails, with the default, and say so in `warnings`."""
        choice, default = getattr(self.settings, kind.setting), Settings._field_defaults[kind.setting]
        if choice.use == default.use:
            return job(self.plugins.get(kind, choice))
        try:
            with blamed(kind, choice):
                return job(self.plugins.get(kind, choice))
        except DshmemError as error:
            result = job(self.plugins.get(kind, default))
            warnings.append(
                mask(f'{str(error)[:400].rstrip(".")}. "{default.use}" was used in place of "{choice.use}".')
            )
            return result

    def close(self) -> None:
        self.store.close()
        if "transcripts" in vars(self):
            self.transcripts.close()


class Engines:
    """Hands out the engine for config.yaml as it is now."""

    def __init__(self, arguments: Mapping[str, Any], hosting: Hosting) -> None:
        self._outer, self._hosting = outer_settings(arguments), hosting
        self._disk = Disk(self._outer["memory_dir"])
        self._guard = threading.Lock()
        self._config: bytes | None = None
        self._engine: Engine | None = None

    def _read_config(self) -> bytes | None:
        try:
            return self._disk.read(CONFIG) if self._disk.signature(CONFIG) else None
        except DamagedError as error:
            raise SettingsError(f"{CONFIG}: {error}.") from error

    def unchecked(self) -> Engine:
        """An engine whose choices of plugins may be wrong, for the commands that explain such things."""
        return Engine(resolve_settings(self._outer, self._read_config()), self._hosting)

    def current(self) -> Engine:
        """Raises SettingsError while any setting is wrong."""
        config = self._read_config()
        with self._guard:
            if self._engine is None or config != self._config:
                engine = Engine(resolve_settings(self._outer, config), self._hosting, self._engine)
                for kind, choice in engine.choices():
                    engine.plugins.prepare(kind, choice)
                self._engine, self._config = engine, config
            return self._engine

    def close(self) -> None:
        if self._engine:
            self._engine.close()


class Caller(NamedTuple):
    """One call's engine, project and session."""

    engine: Engine
    project: Project
    session: str
