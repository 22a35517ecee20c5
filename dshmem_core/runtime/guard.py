"""The one guard around plugins' code: whatever goes wrong in it becomes a PluginError that names the plugin."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import GeneratorType
from typing import Any

import msgspec

from dshmem_core.base.errors import CacheDamaged, DshmemError, PluginError, describe

# A plugin that calls sys.exit must not end the host. Ctrl-C is the user's, and passes.
PLUGIN_FAILURES = (Exception, SystemExit)


class WrongAnswer(Exception):
    """A method's answer is not what its protocol says. The message goes on from the method's name."""


class Method(msgspec.Struct, frozen=True):
    """What the core expects of one method of a protocol."""

    check: Callable[[Any], Any]
    """Takes the plugin's answer and returns it in the form that the core uses. Raises WrongAnswer."""

    is_optional: bool = False
    """Whether a plugin may leave the method out."""


@contextmanager
def guard(what: str) -> Iterator[None]:
    """Turn what the block raises into a PluginError that names `what`, such as `host "diary"`.

    Our own errors pass as they are, since a plugin raises those on purpose and the core acts on their type.
    """
    try:
        yield
    except (DshmemError, CacheDamaged):
        raise
    except PLUGIN_FAILURES as error:
        raise PluginError(f"The {what} failed: {describe(error)}") from error


class Guarded:
    """Stands in for the thing that a plugin built. Its methods run under `guard`, and their answers are checked.

    `getattr` and `hasattr` tell whether the thing has an optional method or an attribute.
    """

    def __init__(self, thing: object, what: str, methods: Mapping[str, Method]) -> None:
        self._thing = thing
        self._what = what
        self._methods = methods

    def __getattr__(self, name: str) -> Any:
        method = self._methods.get(name)
        if method and not method.is_optional:
            return self._guarded_method(name)  # if it is missing, the call fails and names the plugin
        missing = object()
        with guard(self._what):  # a property is the plugin's code too
            attribute = getattr(self._thing, name, missing)
        if attribute is missing:
            raise AttributeError(f'The {self._what} has no "{name}"')
        if callable(attribute):
            return self._guarded_method(name)
        return attribute

    def _guarded_method(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            with guard(self._what):
                answer = getattr(self._thing, name)(*arguments, **keywords)
                return self._checked(name, answer)

        return call

    def _checked(self, name: str, answer: Any) -> Any:
        if name not in self._methods:
            # A generator's code must run here, under the guard.
            return list(answer) if isinstance(answer, GeneratorType) else answer
        try:
            return self._methods[name].check(answer)
        except WrongAnswer as error:
            raise PluginError(f"The {self._what} failed: {name} {error}") from error
