"""One setting's value: from the way that a person or a program spells it to the type that `Settings` declares."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dshmem_core.base.errors import DamagedError
from dshmem_core.base.validation import Declaration, Invalid, convert_declared
from dshmem_core.yamltext.parse import load
from hookspecs.constraints import Between
from hookspecs.offers import Choice
from hookspecs.settings import Settings


def setting_value(name: str, value: object) -> Any:
    """`value` as the setting `name` holds it. Raises Invalid."""
    declared = Declaration.of(Settings.__annotations__[name])
    if name == "exclude" and isinstance(value, str) and not value.lstrip().startswith("["):
        value = re.findall(r"[^\s,][^,\n]*", value)  # not cut at spaces as other lists are, since folders have those
    return convert_declared(_spelt_out(value, declared), declared, from_text=True)


def absolute_path(value: object) -> Path:
    """A path with `~` expanded, starting at the working directory if it is relative. Raises Invalid."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or "\0" in text:
        raise Invalid("is not a path")
    return Path(os.path.abspath(os.path.expanduser(text.strip())))


def _spelt_out(value: object, declared: Declaration) -> object:
    """Undo the short spellings that only settings have. The validator then judges the result."""
    if isinstance(value, str):
        value = value.strip()
    if declared.kind is Path:
        return absolute_path(value)
    if declared.kind is Choice:
        return _choice(_parsed(value))
    if declared.item is not None:
        return _items(_parsed(value), Declaration.of(declared.item))
    bounds = declared.extra(Between)
    if bounds and bounds.low == 0 and str(value).lower() == "false":  # such as `shard_threshold: false`
        return 0
    return value


def _parsed(value: object) -> object:
    """The mapping or list that a text spells in YAML, as a variable of the environment does; else the value."""
    if not isinstance(value, str) or not value.startswith(("{", "[")):
        return value
    try:
        return load(value.encode())
    except DamagedError as error:
        raise Invalid(f"is not valid YAML: {error}") from error


def _choice(value: object) -> Choice:
    if isinstance(value, Choice):
        return value
    if isinstance(value, str):
        return Choice(value)
    if isinstance(value, Mapping) and isinstance(value.get("use"), str):
        options = {key: option for key, option in value.items() if key != "use"}
        return Choice(value["use"], options)
    raise Invalid("must be a name, or {use: NAME, OPTION: VALUE}")


def _items(value: object, item: Declaration) -> object:
    if isinstance(value, str):
        value = re.findall(r"[^\s,]+", value)
    if isinstance(value, Choice) or not isinstance(value, list | tuple):
        raise Invalid("must be a list")
    return [_spelt_out(one, item) for one in value]
