"""Checking the type of what a plugin answers, where it answers, so that a mistake is put down to that plugin."""

from collections.abc import Callable, Iterable, Mapping
from math import isnan
from operator import index
from reprlib import repr as short
from typing import Any

import msgspec

from dshmem_core.base.errors import CacheDamaged, DshmemError, PluginError, describe
from hookspecs.hosts import Finding
from hookspecs.importers import Imported, Skipped
from hookspecs.organizing import ModelReply, Prompt
from hookspecs.recall import Hit

Check = Callable[[Any], Any]


class _WrongAnswer(Exception):
    """A method's answer is not what its protocol says."""


def _plain(value: Any) -> Any:
    """Records as lists, since msgspec does not look inside a value that already has the right class."""
    return [*map(_plain, value)] if isinstance(value, tuple | list) else value


def _one(shape: Any, words: str) -> Check:
    def check(answer: Any) -> Any:
        try:
            return msgspec.convert(_plain(answer), shape)
        except msgspec.ValidationError as error:
            raise _WrongAnswer(f"must give {words}, not {short(answer)} ({error})") from None

    return check


def _many(check: Check, words: str) -> Check:
    """Drains a generator, so that one which raises midway has no effect."""

    def check_all(answer: Any) -> list[Any]:
        # A lone record is a tuple, and would pass for a list of its fields.
        if not isinstance(answer, Iterable) or isinstance(answer, str | Mapping) or hasattr(answer, "_fields"):
            raise _WrongAnswer(f"must yield {words}, but returned {short(answer)}")
        return [*map(check, answer)]

    return check_all


def _hit(hit: Any) -> Hit:
    """Takes numpy's numbers too. A NaN would silently undo the sorting of all the others."""
    try:
        if not isnan(hit.score):
            return Hit(index(hit.id), float(hit.score), bool(hit.strong))
    except (AttributeError, TypeError):
        pass
    raise _WrongAnswer(f"must yield Hit(a document's id, a number), not {hit!r:.80}")


_imported, _skipped = _one(Imported, "Imported or Skipped"), _one(Skipped, "Skipped(where, why) as text")
_reason = _one(str, "a reason or None")
_lines = _many(_one(str, "lines of text"), "lines of text")
# By hook and method. The core checks a renderer's text and a host's sessions as it cleans them.
_CHECKS: dict[str, dict[str, Check]] = {
    "dshmem_recall_strategies": {"recall": _many(_hit, "Hit records")},
    "dshmem_shard_policies": {
        "should_shard": _one(bool, "True or False"),
        "place": _one(dict[str, str], "a mapping of fact ids to shard names"),
    },
    "dshmem_organizer_prompts": {
        "prompt": _one(Prompt, "Prompt(system, user)"),
        "refuse": lambda answer: _reason(answer) if answer else None,
    },
    "dshmem_models": {"complete": _one(ModelReply, "a ModelReply")},
    "dshmem_brief_renderers": {"render": lambda text: text, "choose": _many(lambda fact: fact, "facts")},
    "dshmem_hosts": {
        "logs": _many(lambda log: log, "Log records"),
        "read": lambda session: session,
        "install": _lines,
        "uninstall": _lines,
        "check": _many(_one(Finding, "Finding(ok, text)"), "Finding records"),
    },
    "dshmem_importers": {
        "read": _many(lambda item: (_skipped if isinstance(item, Skipped) else _imported)(item), "Imported records")
    },
}


class _Checked:
    def __init__(self, thing: object, checks: Mapping[str, Check], what: str) -> None:
        self._thing, self._checks, self._what = thing, checks, what

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._thing, name)

        def call(*arguments: Any, **keywords: Any) -> Any:
            try:
                return self._checks[name](method(*arguments, **keywords))
            except _WrongAnswer as error:
                raise PluginError(f"The {self._what} failed: {name} {error}") from error
            except (DshmemError, CacheDamaged):
                raise
            except (Exception, SystemExit) as error:
                raise PluginError(f"The {self._what} failed: {describe(error)}") from error

        return call if name in self._checks else method


def checked(thing: Any, hook: str, what: str) -> Any:
    """`thing`, with methods that raise a PluginError naming `what` rather than give an answer of the wrong type."""
    return _Checked(thing, _CHECKS[hook], what) if hook in _CHECKS else thing
