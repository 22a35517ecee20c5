"""The extension points, and `Plugins`, which builds the offer that a setting chooses at one of them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import msgspec

from dshmem_core.base.errors import PluginError, SettingsError
from dshmem_core.runtime import answers
from dshmem_core.runtime.discovery import import_thing
from dshmem_core.runtime.guard import Guarded, Method, guard
from dshmem_core.runtime.loading import LoadedOffer, LoadedPlugins
from dshmem_core.runtime.options import build_arguments
from hookspecs.offers import Choice
from hookspecs.settings import Settings

if TYPE_CHECKING:
    from hookspecs.brief import BriefRenderer
    from hookspecs.context import PluginContext
    from hookspecs.hosts import Host
    from hookspecs.importers import Importer
    from hookspecs.observers import Observer
    from hookspecs.organizing import Model, Organizer, ShardPolicy
    from hookspecs.recall import RecallStrategy
    from hookspecs.tools import Result

T = TypeVar("T")


class ExtensionPoint(msgspec.Struct, Generic[T], frozen=True):
    """A place where a plugin can supply a thing of type T."""

    hook: str

    noun: str
    """What messages call the thing."""

    setting: str = ""
    """The setting that chooses. Without one, the user names the thing on the command line."""

    methods: Mapping[str, Method] | None = None
    """What the thing's methods must answer. Without this, the thing is handed out as it was built, unguarded."""

    @property
    def default(self) -> Choice:
        """What is chosen while the setting is not set. It is only for a setting that always has one choice."""
        choice: Choice = Settings._field_defaults[self.setting]
        return choice

    def describe(self, choice: Choice) -> str:
        """Such as `recall strategy "fuzzy"`."""
        return f'{self.noun} "{choice.use}"'


RECALL: ExtensionPoint[RecallStrategy] = ExtensionPoint(
    "dshmem_recall_strategies", "recall strategy", "recall", answers.RECALL_METHODS
)
SHARDING: ExtensionPoint[ShardPolicy] = ExtensionPoint(
    "dshmem_shard_policies", "shard policy", "sharding", answers.SHARDING_METHODS
)
ORGANIZER: ExtensionPoint[Organizer] = ExtensionPoint(
    "dshmem_organizer_prompts", "organizer", "organizer", answers.ORGANIZER_METHODS
)
RENDERER: ExtensionPoint[BriefRenderer] = ExtensionPoint(
    "dshmem_brief_renderers", "brief renderer", "brief", answers.RENDERER_METHODS
)
MODEL: ExtensionPoint[Model] = ExtensionPoint("dshmem_models", "model", "model", answers.MODEL_METHODS)
HOST: ExtensionPoint[Host] = ExtensionPoint("dshmem_hosts", "host", "hosts", answers.HOST_METHODS)
IMPORTER: ExtensionPoint[Importer] = ExtensionPoint("dshmem_importers", "importer", methods=answers.IMPORTER_METHODS)
COMMAND: ExtensionPoint[Any] = ExtensionPoint("dshmem_commands", "command")
TOOL: ExtensionPoint[Callable[..., Result | str]] = ExtensionPoint("dshmem_tools", "tool", "tools")
OBSERVER: ExtensionPoint[Observer] = ExtensionPoint(
    "dshmem_observers", "observer", "observers", answers.OBSERVER_METHODS
)

EXTENSION_POINTS: tuple[ExtensionPoint[Any], ...] = (
    RECALL,
    SHARDING,
    ORGANIZER,
    RENDERER,
    MODEL,
    HOST,
    IMPORTER,
    COMMAND,
    TOOL,
    OBSERVER,
)


def plugin_errors(point: ExtensionPoint[Any], choice: Choice) -> AbstractContextManager[None]:
    """A block in which any foreign error becomes a PluginError that names the chosen thing.

    The methods of what `Plugins.get` returns are guarded already. This is for calling a tool, and for code that takes
    a plugin's answer apart.
    """
    return guard(point.describe(choice))


class Lazy:
    """A `build` that is imported from `package.module:Thing` when it is needed."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, **options: Any) -> Any:
        return import_thing(self.name)(**options)


def _no_context(name: str) -> PluginContext:
    raise PluginError(f'"{name}" needs a PluginContext, and there is none while the settings cannot be read.')


class Plugins:
    """The loaded plugins (by default, all that are installed), and the things that have been built from their offers.

    `make_context` gives the `PluginContext` for the offer of a name.
    """

    def __init__(
        self, loaded: LoadedPlugins | None = None, make_context: Callable[[str], PluginContext] = _no_context
    ) -> None:
        self.loaded = loaded or LoadedPlugins()
        self._make_context = make_context
        self._built: dict[tuple[str, str], Any] = {}
        self._building = threading.RLock()

    def names(self, point: ExtensionPoint[Any]) -> list[str]:
        """The names that are on offer, sorted."""
        return sorted({one.offer.name for one in self.loaded.offers(point.hook)})

    def get(self, point: ExtensionPoint[T], choice: Choice) -> T:
        """The chosen thing, built on first use and then shared. Raises SettingsError or PluginError."""
        key = (point.hook, repr(choice))
        built = self._built  # `forget` may replace it meanwhile
        if key not in built:
            with self._building:
                if key not in built:
                    built[key] = self.build(point, choice)
        return cast(T, built[key])

    def forget(self) -> None:
        """Let go of all that has been built, some of which may hold a large model."""
        self._built = {}

    def build(self, point: ExtensionPoint[T], choice: Choice) -> T:
        """A new instance of the chosen thing, with guarded methods."""
        build = self._bind(point, choice)
        with plugin_errors(point, choice):
            thing = build()
        if point.methods is None:
            return thing
        return cast(T, Guarded(thing, point.describe(choice), point.methods))

    def check(self, point: ExtensionPoint[Any], choice: Choice) -> None:
        """Raise SettingsError if the choice's name or one of its options is wrong. Nothing is built."""
        build = self._find(point, choice.use).offer.build
        if isinstance(build, Lazy) and not choice.options:
            return  # with no option to check, it stays unimported
        with suppress(PluginError):  # the plugin's fault and not the user's: its use reports that, and falls back
            self._bind(point, choice)

    def _bind(self, point: ExtensionPoint[T], choice: Choice) -> Callable[[], T]:
        """The offer's `build`, imported and with its arguments filled in."""
        build = self._find(point, choice.use).offer.build
        with plugin_errors(point, choice):
            if isinstance(build, Lazy):
                build = import_thing(build.name)
            get_context = partial(self._make_context, choice.use)
            return partial(build, **build_arguments(build, choice.options, point.describe(choice), get_context))

    def _find(self, point: ExtensionPoint[Any], name: str) -> LoadedOffer:
        found = [one for one in self.loaded.offers(point.hook) if one.offer.name == name]
        if not found:
            raise SettingsError(self._explain_unknown(point, name))
        if len(found) > 1:
            both = " and by ".join(f'{one.origin.package} (plugin "{one.origin.name}")' for one in found)
            raise SettingsError(f'The {point.noun} "{name}" is offered by {both}. Name one in disable_plugins.')
        return found[0]

    def _explain_unknown(self, point: ExtensionPoint[Any], name: str) -> str:
        known = ", ".join(self.names(point)) or "none"
        sentences = [f'No {point.noun} named "{name}". Installed: {known}.']
        if point is MODEL:
            sentences.append("A service's model is named in organizer_model.")
        for failure in self.loaded.failures:
            sentences.append(f'The plugin "{failure.origin.name}" failed to load: {failure.why}.')
        for origin in self.loaded.disabled:
            sentences.append(f'The plugin "{origin.name}" is in disable_plugins.')
        return " ".join(sentences)
