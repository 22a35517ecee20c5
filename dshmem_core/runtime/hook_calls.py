"""Calling a plugin's hooks and checking what they offer. This is the only module that drives pluggy."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pluggy

from dshmem_core.base.errors import PluginError, nearest
from hookspecs import hooks
from hookspecs.offers import API, OLDEST_API, Offer

HOOKS = [name for name in vars(hooks) if name.startswith("dshmem_")]


class HookCalls:
    """A plugin manager that is shown one plugin at a time."""

    def __init__(self) -> None:
        self._manager = pluggy.PluginManager("dshmem")
        self._manager.add_hookspecs(hooks)

    def offers_of(self, plugin: object) -> list[tuple[str, Offer[Any]]]:
        """All of a plugin's offers, each after the name of its hook. Raises if one of them is wrong."""
        offers = []
        with self._registered_alone(plugin) as callers:
            _check_hooks(plugin, callers)
            for caller in callers:
                if caller.has_spec():
                    offers += [(caller.name, offer) for offer in _call_hook(caller)]
        return offers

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
