"""Finding plugins, and building what the settings choose. The only module that drives pluggy."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, NamedTuple, TypeVar

import importlib_metadata
import msgspec
import pluggy

from dshmem_core.errors import DshmemError, PluginError, SettingsError, describe, nearest
from hookspecs import hooks
from hookspecs.protocols import BriefRenderer, Host, Importer, Model, Organizer, RecallStrategy, ShardPolicy
from hookspecs.records import API, Choice, Offer

T = TypeVar("T")


class Kind(NamedTuple, Generic[T]):
    """A hook, what it offers in words, and the setting that chooses."""

    hook: str
    noun: str
    setting: str = ""


RECALL: Kind[RecallStrategy] = Kind("dshmem_recall_strategies", "recall strategy", "recall")
SHARDING: Kind[ShardPolicy] = Kind("dshmem_shard_policies", "shard policy", "sharding")
ORGANIZER: Kind[Organizer] = Kind("dshmem_organizer_prompts", "organizer", "organizer")
RENDERER: Kind[BriefRenderer] = Kind("dshmem_brief_renderers", "brief renderer", "brief")
MODEL: Kind[Model] = Kind("dshmem_models", "model", "model")
HOST: Kind[Host] = Kind("dshmem_hosts", "host", "hosts")
IMPORTER: Kind[Importer] = Kind("dshmem_importers", "importer")
COMMAND: Kind[Any] = Kind("dshmem_commands", "command")
KINDS: tuple[Kind[Any], ...] = (RECALL, SHARDING, ORGANIZER, RENDERER, MODEL, HOST, IMPORTER, COMMAND)


class Origin(NamedTuple):
    """A plugin: its entry point's name, or its object's, and its distribution if it has one."""

    name: str
    load: Callable[[], object]
    distribution: importlib_metadata.Distribution | None = None

    @property
    def package(self) -> str:
        found = self.distribution
        return f"{found.name} {found.version}" if found else f"the object {self.name}"


def _installed(discover: bool) -> Iterator[Origin]:
    found = importlib_metadata.entry_points() if discover else importlib_metadata.distribution("dshmem").entry_points
    for entry in sorted(found.select(group="dshmem"), key=lambda entry: entry.name):
        yield Origin(entry.name, entry.load, entry.dist)


class Plugins:
    """What the installed plugins and `objects` offer. With `discover` off, only dshmem's own are looked for."""

    def __init__(self, objects: Iterable[object] = (), *, discover: bool = True, disabled: Iterable[str] = ()) -> None:
        self.offers: dict[str, list[tuple[Offer[Any], Origin]]] = {kind.hook: [] for kind in KINDS}
        self.failures: list[tuple[Origin, str]] = []
        self.disabled: list[Origin] = []
        self._built: dict[tuple[str, str], Any] = {}
        self._building = threading.RLock()
        manager = pluggy.PluginManager("dshmem")
        manager.add_hookspecs(hooks)
        given = [Origin(getattr(it, "__name__", type(it).__name__), lambda it=it: it) for it in objects]  # type: ignore[misc]
        for origin in (*_installed(discover), *given):
            if disabled and {origin.name, origin.package.split()[0]} & set(disabled):
                self.disabled.append(origin)
                continue
            try:
                for hook, offer in self._offers_of(manager, origin.load()):
                    self.offers[hook].append((offer, origin))
            except (Exception, SystemExit) as error:
                self.failures.append((origin, describe(error)))

    @staticmethod
    def _offers_of(manager: pluggy.PluginManager, plugin: object) -> list[tuple[str, Offer[Any]]]:
        """One plugin's offers. It is registered alone, since one exception would lose a whole pluggy call."""
        try:
            manager.register(plugin, "plugin")
            manager.check_pending()
            callers = manager.get_hookcallers(plugin) or []
            offers = [(caller.name, offer) for caller in callers for answer in caller() for offer in answer]
        finally:
            if manager.has_plugin("plugin"):
                manager.unregister(name="plugin")
        if not callers:
            raise PluginError("it implements no hook; is @hookimpl missing?")
        for hook, offer in offers:
            if not isinstance(offer, Offer) or not isinstance(offer.name, str) or not callable(offer.build):
                raise PluginError(f"{hook} must yield Offer(name, build, api), not {offer!r:.80}")
            if offer.api != API:
                raise PluginError(f'"{offer.name}" was written for plugin API {offer.api}, and this dshmem has {API}')
        return offers

    def names(self, kind: Kind[Any]) -> list[str]:
        return sorted({offer.name for offer, _ in self.offers[kind.hook]})

    def prepare(self, kind: Kind[T], choice: Choice) -> Callable[[], T]:
        """Check a choice and its options, and return what builds it. Raises SettingsError."""
        found = [(offer, origin) for offer, origin in self.offers[kind.hook] if offer.name == choice.use]
        if not found:
            failed = "".join(f' The plugin "{origin.name}" failed to load: {why}.' for origin, why in self.failures)
            raise SettingsError(
                f'No {kind.noun} named "{choice.use}". Installed: {", ".join(self.names(kind))}.{failed}'
            )
        if len(found) > 1:
            both = " and by ".join(f'{origin.package} (plugin "{origin.name}")' for _, origin in found)
            raise SettingsError(f'The {kind.noun} "{choice.use}" is offered by {both}. Name one in disable_plugins.')
        build: Callable[..., T] = found[0][0].build
        options = _options(build, choice, kind.noun) if choice.options else {}
        return lambda: build(**options)

    def get(self, kind: Kind[T], choice: Choice) -> T:
        """The chosen thing, built on first use."""
        key = (kind.hook, repr(choice))
        if key not in self._built:
            with self._building:
                if key not in self._built:
                    build = self.prepare(kind, choice)
                    with blamed(kind, choice):
                        self._built[key] = build()
        built: T = self._built[key]
        return built


def _options(build: Callable[..., Any], choice: Choice, noun: str) -> dict[str, Any]:
    """The options as the types that `build` declares: config.yaml gives only text."""
    from inspect import signature

    try:
        parameters = signature(build, eval_str=True).parameters
    except NameError:  # an annotation that exists only for type checkers
        parameters = signature(build).parameters
    options = dict(choice.options)
    for key, value in options.items():
        if key in parameters:
            wanted, default = parameters[key].annotation, parameters[key].default
            if wanted is parameters[key].empty or isinstance(wanted, str):
                wanted = type(default) if isinstance(default, int | float) else Any
            try:
                options[key] = msgspec.convert(value, wanted, strict=False, dec_hook=lambda kind, text: kind(text))
            except msgspec.ValidationError as error:
                raise SettingsError(
                    f'Bad value {value!r} for option "{key}" of the {noun} "{choice.use}": {error}.'
                ) from error
        elif not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            hint = f'The nearest is "{nearest(key, parameters)}".' if parameters else "It has none."
            raise SettingsError(f'The {noun} "{choice.use}" has no option "{key}". {hint}')
    return options


@contextmanager
def blamed(kind: Kind[Any], choice: Choice) -> Iterator[None]:
    """Turn whatever a plugin raises into an error that names it."""
    try:
        yield
    except DshmemError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f'The {kind.noun} "{choice.use}" failed: {describe(error)}') from error
