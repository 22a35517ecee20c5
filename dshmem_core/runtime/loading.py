"""Importing plugins and collecting what their hooks offer. This is the only module that drives pluggy."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pluggy

from dshmem_core.base.errors import PluginError, describe, nearest
from dshmem_core.base.log import log_failure
from dshmem_core.base.masking import mask
from dshmem_core.base.text import drop_surrogates, one_line
from dshmem_core.runtime import discovery
from dshmem_core.runtime.discovery import Origin, Source
from dshmem_core.runtime.guard import PLUGIN_FAILURES
from hookspecs import hooks
from hookspecs.offers import API, OLDEST_API, Offer

HOOKS = [name for name in vars(hooks) if name.startswith("dshmem_")]
MAX_REASON = 400  # characters of a plugin's error that are shown


class LoadedOffer(NamedTuple):
    """An offer, the hook that yielded it, and the plugin that it came from."""

    hook: str
    offer: Offer[Any]
    origin: Origin


class LoadFailure(NamedTuple):
    """A plugin that was skipped, and why, on one line with secrets masked."""

    origin: Origin
    why: str


def reason(error: BaseException) -> str:
    """A plugin's error in a form that is safe to show: one short line, with secrets masked."""
    return one_line(mask(drop_surrogates(describe(error))), MAX_REASON)


class LoadedPlugins:
    """The offers of the shipped plugins, of installed packages (if `discover` is on) and of `objects`.

    A package that cannot be loaded is skipped and kept in `failures`. One of `objects` raises PluginError instead:
    the program asked for it, and `dshmem doctor` could never see it. Plugins named in `disabled` are not imported.
    """

    def __init__(self, objects: Iterable[object] = (), *, discover: bool = True, disabled: Iterable[str] = ()) -> None:
        self.offers: list[LoadedOffer] = []
        self.failures: list[LoadFailure] = []
        self.disabled: list[Origin] = []
        self._unwanted = tuple(disabled)
        self._plugins: list[object] = []
        self._manager = pluggy.PluginManager("dshmem")
        self._manager.add_hookspecs(hooks)

        for source in self._sources(discover):
            with self._skipping_on_failure(source.origin):
                self._add_installed(source)
        for plugin in objects:
            self._add_object(plugin)

    def _sources(self, discover: bool) -> list[Source]:
        """Each plugin once, in the order of their names."""
        sources = discovery.shipped_plugins()
        if discover:
            # Package by package, so that a typo in the entry points of one costs only that one.
            for package in discovery.packages_with_plugins():
                with self._skipping_on_failure(Origin(discovery.ENTRY_POINTS_FILE, package)):
                    sources += discovery.plugins_of(package)
        unique: dict[tuple[str, str], Source] = {}
        for source in sources:
            unique.setdefault((source.origin.name, source.target), source)
        return [unique[key] for key in sorted(unique)]

    @contextmanager
    def _skipping_on_failure(self, origin: Origin) -> Iterator[None]:
        try:
            yield
        except PLUGIN_FAILURES as error:
            log_failure(f'Loading the plugin "{origin.name}"', error)
            self.failures.append(LoadFailure(origin, reason(error)))

    def _add_installed(self, source: Source) -> None:
        if source.origin.is_among(self._unwanted):
            self.disabled.append(source.origin)
            return
        self._add(source.load(), source.origin)

    def _add_object(self, plugin: object) -> None:
        origin = Origin(getattr(plugin, "__name__", type(plugin).__name__))
        if origin.is_among(self._unwanted):
            self.disabled.append(origin)
            return
        try:
            self._add(plugin, origin)
        except PLUGIN_FAILURES as error:
            raise PluginError(f'The plugin "{origin.name}" in `plugins` cannot be loaded: {reason(error)}') from error

    def _add(self, plugin: object, origin: Origin) -> None:
        """Take all of a plugin's offers, or raise and take none."""
        if any(plugin is other for other in self._plugins):  # an installed module may be passed in too
            return
        self._plugins.append(plugin)
        offers = []
        with self._registered_alone(plugin) as callers:
            _check_hooks(plugin, callers)
            for caller in callers:
                if caller.has_spec():
                    offers += [LoadedOffer(caller.name, offer, origin) for offer in _call_hook(caller)]
        self.offers += offers

    @contextmanager
    def _registered_alone(self, plugin: object) -> Iterator[list[pluggy.HookCaller]]:
        """The hooks that a plugin implements. With others registered, its exception would lose their answers too."""
        try:
            self._manager.register(plugin, "plugin")
            yield self._manager.get_hookcallers(plugin) or []
        finally:
            if self._manager.has_plugin("plugin"):
                self._manager.unregister(name="plugin")


def _check_hooks(plugin: object, callers: list[pluggy.HookCaller]) -> None:
    """Raise PluginError for the slips that would otherwise make a plugin silently do nothing."""
    marked = {caller.name for caller in callers}
    for hook in HOOKS:
        if hook not in marked and callable(getattr(plugin, hook, None)):
            raise PluginError(f"{hook} lacks @hookimpl, from dshmem_core.plugin")
    if not callers:
        raise PluginError("it implements no hook; is @hookimpl missing?")
    for caller in callers:
        implementations = caller.get_hookimpls()
        if not caller.has_spec() and not all(one.optionalhook for one in implementations):
            raise PluginError(f'there is no hook "{caller.name}"; the nearest is "{nearest(caller.name, HOOKS)}"')
        if any(one.wrapper or one.hookwrapper for one in implementations):
            raise PluginError(f"{caller.name} cannot be a wrapper, since each plugin's hooks are called alone")


def _call_hook(caller: pluggy.HookCaller) -> list[Offer[Any]]:
    answers = caller()
    if not answers or any(isinstance(answer, Offer) or not isinstance(answer, Iterable) for answer in answers):
        raise PluginError(f"{caller.name} must yield its offers, or return a list of them")
    offers = [offer for answer in answers for offer in answer]
    for offer in offers:
        _check_offer(caller.name, offer)
    return offers


def _check_offer(hook: str, offer: object) -> None:
    if not isinstance(offer, Offer) or not isinstance(offer.name, str):
        raise PluginError(f"{hook} must yield Offer(name, build, api), not {offer!r:.80}")
    if offer.api not in range(OLDEST_API, API + 1):
        raise PluginError(
            f'"{offer.name}" was written for plugin API {offer.api!r}, and this dshmem has {OLDEST_API} to {API}'
        )
    if not re.fullmatch(r"\w[\w.-]*", offer.name):  # a name stands in lists, refs, paths and command lines
        raise PluginError(f'the name "{offer.name}" may have only letters, digits, ".", "-" and "_"')
    if not callable(offer.build):
        raise PluginError(f'the build of "{offer.name}" must be a class or a function, not {offer.build!r:.80}')
