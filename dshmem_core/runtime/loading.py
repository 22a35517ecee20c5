"""Importing plugins and collecting what their hooks offer."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from dshmem_core.base.errors import PluginError, describe
from dshmem_core.base.log import log_failure
from dshmem_core.base.masking import mask
from dshmem_core.base.text import drop_surrogates, one_line
from dshmem_core.runtime import discovery
from dshmem_core.runtime.discovery import FoundPlugin, Origin
from dshmem_core.runtime.guard import PLUGIN_FAILURES
from hookspecs.offers import Offer

if TYPE_CHECKING:
    from dshmem_core.runtime.hook_calls import HookCalls

MAX_REASON = 400  # how much of a plugin's error is shown


class LoadedOffer(msgspec.Struct, frozen=True):
    """An offer, the hook that yielded it, and the plugin that it came from."""

    hook: str
    offer: Offer[Any]
    origin: Origin


class LoadFailure(msgspec.Struct, frozen=True):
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

    While `is_as_shipped`, each plugin is imported only when one of its hooks is first asked for.
    """

    def __init__(self, objects: Sequence[object] = (), *, discover: bool = True, disabled: Iterable[str] = ()) -> None:
        self.disabled: list[Origin] = []
        self._offers: list[LoadedOffer] = []
        self._failures: list[LoadFailure] = []
        self._unwanted = tuple(disabled)
        self._plugins: list[object] = []
        self._loading = threading.RLock()
        self._waiting = self._find_plugins(discover)

        has_others = any(not found.origin.is_shipped for found in self._waiting)
        self.is_as_shipped = not (has_others or objects or self._unwanted)
        """Whether there are just dshmem's own plugins, all of them. Then no name clashes and no default is missing."""

        if not self.is_as_shipped:
            self._load_waiting()
        for plugin in objects:
            self._add_object(plugin)

    def offers(self, hook: str | None = None) -> list[LoadedOffer]:
        """The offers of one hook, or of all."""
        self._load_waiting(hook)
        return [one for one in self._offers if hook in (None, one.hook)]

    @property
    def failures(self) -> list[LoadFailure]:
        self._load_waiting()
        return self._failures

    def _load_waiting(self, hook: str | None = None) -> None:
        """Import the plugins that implement `hook`, or all, unless that has been done."""
        with self._loading:
            for found in tuple(self._waiting):
                if hook is None or hook in found.hooks:
                    with self._skipping_on_failure(found.origin):
                        self._add_installed(found)
                    self._waiting.remove(found)

    def _find_plugins(self, discover: bool) -> list[FoundPlugin]:
        """Each plugin once, in the order of their names."""
        all_found = discovery.shipped_plugins()
        if discover:
            # Package by package, so that a typo in the entry points of one costs only that one.
            for package in discovery.packages_with_plugins():
                with self._skipping_on_failure(Origin(discovery.ENTRY_POINTS_FILE, package)):
                    all_found += discovery.plugins_of(package)
        unique: dict[tuple[str, str], FoundPlugin] = {}
        for found in all_found:
            unique.setdefault((found.origin.name, found.target), found)
        return [unique[key] for key in sorted(unique)]

    @contextmanager
    def _skipping_on_failure(self, origin: Origin) -> Iterator[None]:
        try:
            yield
        except PLUGIN_FAILURES as error:
            log_failure(f'Loading the plugin "{origin.name}"', error)
            self._failures.append(LoadFailure(origin, reason(error)))

    def _add_installed(self, found: FoundPlugin) -> None:
        if found.origin.is_among(self._unwanted):
            self.disabled.append(found.origin)
            return
        if self.is_as_shipped:
            self._add_trusted(found)
        else:
            self._add(found.load(), found.origin)

    def _add_trusted(self, found: FoundPlugin) -> None:
        """Call a shipped plugin's hooks directly. The tests have checked them, and pluggy's checks slow every start."""
        plugin = found.load()
        for hook in found.hooks:
            self._offers += [LoadedOffer(hook, offer, found.origin) for offer in getattr(plugin, hook)()]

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
        self._offers += [LoadedOffer(hook, offer, origin) for hook, offer in self._hook_calls.offers_of(plugin)]

    @cached_property
    def _hook_calls(self) -> "HookCalls":
        from dshmem_core.runtime.hook_calls import HookCalls  # here, since only other people's plugins need it

        return HookCalls()
