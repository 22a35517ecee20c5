"""Finding plugins, and building what the settings choose. The only module that drives pluggy."""

import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pkgutil import resolve_name
from typing import Any, Generic, NamedTuple, TypeVar

import importlib_metadata
import pluggy

from dshmem_core.base.errors import CacheDamaged, DshmemError, PluginError, SettingsError, describe, nearest
from dshmem_core.base.masking import mask
from dshmem_core.base.text import drop_surrogates, one_line
from dshmem_core.runtime.guard import checked
from dshmem_core.runtime.options import check_options
from hookspecs import hooks
from hookspecs.brief import BriefRenderer
from hookspecs.hosts import Host
from hookspecs.importers import Importer
from hookspecs.offers import API, Choice, Offer
from hookspecs.organizing import Model, Organizer, ShardPolicy
from hookspecs.recall import RecallStrategy
from hookspecs.tools import Result

T = TypeVar("T")


class ExtensionPoint(NamedTuple, Generic[T]):
    """A hook, what it offers in words, and the setting that chooses."""

    hook: str
    noun: str
    setting: str = ""


RECALL: ExtensionPoint[RecallStrategy] = ExtensionPoint("dshmem_recall_strategies", "recall strategy", "recall")
SHARDING: ExtensionPoint[ShardPolicy] = ExtensionPoint("dshmem_shard_policies", "shard policy", "sharding")
ORGANIZER: ExtensionPoint[Organizer] = ExtensionPoint("dshmem_organizer_prompts", "organizer", "organizer")
RENDERER: ExtensionPoint[BriefRenderer] = ExtensionPoint("dshmem_brief_renderers", "brief renderer", "brief")
MODEL: ExtensionPoint[Model] = ExtensionPoint("dshmem_models", "model", "model")
HOST: ExtensionPoint[Host] = ExtensionPoint("dshmem_hosts", "host", "hosts")
IMPORTER: ExtensionPoint[Importer] = ExtensionPoint("dshmem_importers", "importer")
COMMAND: ExtensionPoint[Any] = ExtensionPoint("dshmem_commands", "command")
TOOL: ExtensionPoint[Callable[..., Result | str]] = ExtensionPoint("dshmem_tools", "tool", "tools")
OBSERVER: ExtensionPoint[Any] = ExtensionPoint("dshmem_observers", "observer", "observers")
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
_HOOKS = [kind.hook for kind in EXTENSION_POINTS]


class Lazy:
    """A `build` that is imported from `package.module:Thing` when it is needed."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, **options: Any) -> Any:
        return resolve_name(self.name)(**options)


class Origin(NamedTuple):
    """A plugin: its entry point's name, or its object's, and its distribution if it has one."""

    name: str
    distribution: Any = None

    @property
    def package(self) -> str:
        found = self.distribution
        try:
            return f"{found.name} {found.version}" if found else f"the object {self.name}"
        except (OSError, KeyError, TypeError):  # what an interrupted pip leaves behind
            return "a package with no metadata"

    def is_among(self, names: set[str]) -> bool:
        """Whether `names`, which are canonical, has this plugin or its package."""
        return _canonical(self.name) in names or _canonical(self.package.rpartition(" ")[0]) in names


def _canonical(name: str) -> str:
    """The spelling in which pip compares names."""
    return re.sub(r"[-_.]+", "-", name).lower()


def _import(entry: importlib_metadata.EntryPoint) -> object:
    """What another package prints as it is imported goes to stderr: stdout may be JSON, or a host's protocol."""
    stdout = sys.stdout
    if entry.module in sys.modules or entry.module.startswith("dshmem_plugins.") or stdout is sys.stderr:
        return entry.load()
    sys.stdout = sys.stderr
    try:
        return entry.load()
    finally:
        sys.stdout = stdout


def _offers_of(manager: pluggy.PluginManager, plugin: object) -> list[tuple[str, Offer[Any]]]:
    """One plugin's offers. It is registered alone, since one exception would lose a whole pluggy call."""
    try:
        manager.register(plugin, "plugin")
        callers = manager.get_hookcallers(plugin) or []
        marked = {caller.name for caller in callers}
        if unmarked := [hook for hook in _HOOKS if hook not in marked and callable(getattr(plugin, hook, None))]:
            raise PluginError(f"{unmarked[0]} lacks @hookimpl, from dshmem_core.plugin")
        if not callers:
            raise PluginError("it implements no hook; is @hookimpl missing?")
        for caller in callers:
            if not caller.has_spec() and not all(impl.optionalhook for impl in caller.get_hookimpls()):
                raise PluginError(f'there is no hook "{caller.name}"; the nearest is "{nearest(caller.name, _HOOKS)}"')
        return [(one.name, offer) for one in callers if one.has_spec() for offer in _checked_offers(one.name, one())]
    finally:
        if manager.has_plugin("plugin"):
            manager.unregister(name="plugin")


def _checked_offers(hook: str, answers: list[Any]) -> list[Offer[Any]]:
    if not answers or any(isinstance(answer, Offer) or not isinstance(answer, Iterable) for answer in answers):
        raise PluginError(f"{hook} must yield its offers, or return a list of them")
    offers = [offer for answer in answers for offer in answer]
    for offer in offers:
        if not isinstance(offer, Offer) or not isinstance(offer.name, str):
            raise PluginError(f"{hook} must yield Offer(name, build, api), not {offer!r:.80}")
        if offer.api != API:
            raise PluginError(f'"{offer.name}" was written for plugin API {offer.api!r}, and this dshmem has {API}')
        if not re.fullmatch(r"\w[\w.-]*", offer.name):  # a name stands in lists, refs and command lines
            raise PluginError(f'the name "{offer.name}" may have only letters, digits, ".", "-" and "_"')
        if not callable(offer.build):
            raise PluginError(f'the build of "{offer.name}" must be a class or a function, not {offer.build!r:.80}')
    return offers


class Plugins:
    """What the installed plugins and `objects` offer. With `discover` off, only dshmem's own are looked for."""

    def __init__(self, objects: Iterable[object] = (), *, discover: bool = True, disabled: Iterable[str] = ()) -> None:
        self.offers: dict[str, list[tuple[Offer[Any], Origin]]] = {hook: [] for hook in _HOOKS}
        self.failures: list[tuple[Origin, str]] = []
        self.disabled: list[Origin] = []
        self._built: dict[tuple[str, str], Any] = {}
        self._building = threading.RLock()
        manager = pluggy.PluginManager("dshmem")
        manager.add_hookspecs(hooks)
        unwanted, loaded = set(map(_canonical, disabled)), list[object]()
        given = [(Origin(getattr(it, "__name__", type(it).__name__)), it) for it in objects]
        for origin, source in (*self._installed(discover), *given):
            with self._guarded(origin):
                if unwanted and origin.is_among(unwanted):
                    self.disabled.append(origin)
                    continue
                plugin = _import(source) if isinstance(source, importlib_metadata.EntryPoint) else source
                if all(plugin is not other for other in loaded):  # an installed module may be passed in too
                    loaded.append(plugin)
                    for hook, offer in _offers_of(manager, plugin):
                        self.offers[hook].append((offer, origin))

    @contextmanager
    def _guarded(self, origin: Origin) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            self.failures.append((origin, one_line(mask(drop_surrogates(describe(error))), 400)))

    def _installed(self, discover: bool) -> list[tuple[Origin, importlib_metadata.EntryPoint]]:
        """Package by package, since a typo in the entry points of any one stops the library's own scan."""
        found: dict[tuple[str, str], tuple[Origin, importlib_metadata.EntryPoint]] = {}
        path = [entry for entry in sys.path if os.path.exists(entry or ".")]  # a missing one costs the zip modules
        for package in importlib_metadata.distributions(name=None if discover else "dshmem", path=path):
            with self._guarded(Origin("entry_points.txt", package)):
                if "[dshmem]" in (package.read_text("entry_points.txt") or ""):
                    for entry in package.entry_points.select(group="dshmem"):
                        found.setdefault((entry.name, entry.value), (Origin(entry.name, package), entry))
        return [found[key] for key in sorted(found)]

    def names(self, kind: ExtensionPoint[Any]) -> list[str]:
        return sorted({offer.name for offer, _ in self.offers[kind.hook]})

    def _offer(self, kind: ExtensionPoint[T], name: str) -> Offer[T]:
        found = [(offer, origin) for offer, origin in self.offers[kind.hook] if offer.name == name]
        if not found:
            failed = "".join(f' The plugin "{origin.name}" failed to load: {why}.' for origin, why in self.failures)
            disabled = "".join(f' The plugin "{origin.name}" is in disable_plugins.' for origin in self.disabled)
            known = ", ".join(self.names(kind)) or "none"
            hint = " A service's model is named in organizer_model." * (kind is MODEL)
            raise SettingsError(f'No {kind.noun} named "{name}". Installed: {known}.{hint}{failed}{disabled}')
        if len(found) > 1:
            both = " and by ".join(f'{origin.package} (plugin "{origin.name}")' for _, origin in found)
            raise SettingsError(f'The {kind.noun} "{name}" is offered by {both}. Name one in disable_plugins.')
        return found[0][0]

    def prepare(self, kind: ExtensionPoint[T], choice: Choice) -> Callable[[], T]:
        """Check a choice and its options, and return what builds it. Raises SettingsError."""
        build, what = self._offer(kind, choice.use).build, f'{kind.noun} "{choice.use}"'

        def bound() -> Callable[[], T]:
            with plugin_errors(kind, choice):
                real = resolve_name(build.name) if isinstance(build, Lazy) else build
                return partial(real, **check_options(real, choice.options, what))

        if choice.options or not isinstance(build, Lazy):  # with nothing to check, a lazy one stays unimported
            with suppress(PluginError):  # the plugin's fault and not the user's: left for its use, which falls back
                return bound()
        return lambda: bound()()

    def get(self, kind: ExtensionPoint[T], choice: Choice) -> T:
        """The chosen thing, built on first use."""
        key = (kind.hook, repr(choice))
        if key not in self._built:
            with self._building:
                if key not in self._built:
                    build = self.prepare(kind, choice)
                    with plugin_errors(kind, choice):
                        self._built[key] = checked(build(), kind.hook, f'{kind.noun} "{choice.use}"')
        built: T = self._built[key]
        return built


@contextmanager
def plugin_errors(kind: ExtensionPoint[Any], choice: Choice) -> Iterator[None]:
    """Turn whatever a plugin raises into an error that names it."""
    try:
        yield
    except (DshmemError, CacheDamaged):
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f'The {kind.noun} "{choice.use}" failed: {describe(error)}') from error
