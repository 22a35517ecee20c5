"""What each method of each plugin protocol must answer. The guard checks it at once, so a mistake names its plugin."""

from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from math import isnan
from operator import index
from pathlib import Path
from reprlib import repr as short_repr
from typing import Any

import msgspec

from dshmem_core.runtime.discovery import import_thing
from dshmem_core.runtime.guard import Method, WrongAnswer
from hookspecs.recall import Hit

Check = Callable[[Any], Any]


def _as_lists(value: Any) -> Any:
    """Records as lists, since msgspec does not look inside a value that already has the right class."""
    if isinstance(value, tuple | list):
        return [_as_lists(item) for item in value]
    return value


def _one(annotation: Any, wanted: str) -> Check:
    """A check that the answer has this type. `wanted` says the type in words."""

    def check(answer: Any) -> Any:
        try:
            return msgspec.convert(_as_lists(answer), annotation)
        except msgspec.ValidationError as error:
            raise WrongAnswer(f"must give {wanted}, not {short_repr(answer)} ({error})") from None

    return check


def _record(name: str, wanted: str) -> Check:
    """The same for the record `module:Class`, which is imported only if a plugin comes to give one."""
    return lambda answer: _one(import_thing(name), wanted)(answer)


def _many(check_item: Check, wanted: str) -> Check:
    """A check of each item of the answer. It drains a generator, so that one which raises midway has no effect."""

    def check(answer: Any) -> list[Any]:
        is_record = hasattr(answer, "_fields")  # a lone record is a tuple, and would pass for a list of its fields
        if is_record or isinstance(answer, str | Mapping) or not isinstance(answer, Iterable):
            raise WrongAnswer(f"must yield {wanted}, but returned {short_repr(answer)}")
        return [check_item(item) for item in answer]

    return check


def _checked_by_caller(answer: Any) -> Any:
    """The answer as it is. The code that uses it checks it."""
    return answer


def _hit(hit: Any) -> Hit:
    """The hit with plain numbers in place of, say, numpy's. A NaN is refused, since it would undo the sorting."""
    try:
        if not isnan(hit.score):
            return Hit(index(hit.id), float(hit.score), bool(hit.strong))
    except (AttributeError, TypeError):
        pass
    raise WrongAnswer(f"must yield Hit(a document's id, a number), not {hit!r:.80}")


def _text(answer: Any) -> str:
    if not isinstance(answer, str):
        raise WrongAnswer(f"must give text, not {short_repr(answer)}")
    return answer


def _path(answer: Any) -> Path:
    if not isinstance(answer, str | Path):
        raise WrongAnswer(f"must yield paths, not {short_repr(answer)}")
    return Path(answer)


def _nothing(answer: Any) -> None:
    """Refuse a generator or a coroutine: a method that is called for its effect would then never run."""
    if isinstance(answer, Coroutine):
        answer.close()
        raise WrongAnswer("must not be async")
    if isinstance(answer, Iterator):
        raise WrongAnswer("must not yield")


_reason = _one(str, "a reason or None")
_imported = _record("hookspecs.importers:Imported", "Imported or Skipped")
_skipped = _record("hookspecs.importers:Skipped", "Skipped(where, why) as text")
_whole_file = _record("hookspecs.importers:WholeFile", "WholeFile(file) as text")
_prompt = _record("hookspecs.organizing:Prompt", "Prompt(system, user)")
_lines = _many(_one(str, "lines of text"), "lines of text")


def _reason_or_none(answer: Any) -> str | None:
    return _reason(answer) if answer else None


def _importers_item(item: Any) -> Any:
    from hookspecs.importers import Skipped, WholeFile

    if isinstance(item, WholeFile):
        return _whole_file(item)
    return _skipped(item) if isinstance(item, Skipped) else _imported(item)


RECALL_METHODS = {
    "recall": Method(_many(_hit, "Hit records")),
}
SHARDING_METHODS = {
    "should_shard": Method(_one(bool, "True or False")),
    "place": Method(_one(dict[str, str], "a mapping of fact ids to shard names")),
}
ORGANIZER_METHODS = {
    "prompt": Method(_prompt),
    "refuse": Method(_reason_or_none),
    "describe": Method(_prompt, is_optional=True),
}
RENDERER_METHODS = {
    "render": Method(_text),
    "choose": Method(_many(_checked_by_caller, "facts"), is_optional=True),
}
MODEL_METHODS = {
    "complete": Method(_record("hookspecs.organizing:ModelReply", "a ModelReply")),
}
HOST_METHODS = {
    "logs": Method(_many(_checked_by_caller, "Log records")),
    "read": Method(_checked_by_caller),
    "read_on": Method(_checked_by_caller, is_optional=True),
    "first_folder": Method(_one(str, "text"), is_optional=True),
    "loaded_files": Method(_many(_path, "paths"), is_optional=True),
    "uses_memory": Method(_one(bool, "True or False"), is_optional=True),
    "is_here": Method(_one(bool, "True or False"), is_optional=True),
    "preview": Method(_lines, is_optional=True),
    "install": Method(_lines, is_optional=True),
    "uninstall": Method(_lines, is_optional=True),
    "check": Method(
        _many(_record("hookspecs.hosts:Finding", "Finding(ok, text)"), "Finding records"), is_optional=True
    ),
}
IMPORTER_METHODS = {
    "read": Method(_many(_importers_item, "Imported records")),
}
OBSERVER_METHODS = {
    "observe": Method(_nothing),
}
