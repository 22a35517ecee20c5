"""Other JSON spellings in which models and hosts send an argument, such as "5" or 5.0 for 5.

Only a spelling with one meaning is turned into the declared one. Any other is left as it is, for the checks to refuse.
"""

import json
from typing import Any, get_origin

from dshmem_core.base.validation import Declaration, Invalid

_MAX_EXACT = 2**53  # a host that holds numbers as floats may have rounded a larger one
_TRUTH_WORDS = {"true": True, "false": False}


def respelt(value: Any, declared: Declaration) -> Any:
    """`value` in the JSON type that is declared, if it surely means such a value. Raises Invalid."""
    kind = type(declared.choices[0]) if declared.choices else declared.kind
    if kind is str:
        return _as_text(value)
    if kind is bool:
        return _as_boolean(value)
    if kind in (int, float):
        return _as_number(value, kind)
    if declared.item is not None:
        return _as_list(value, Declaration.of(declared.item))
    if dict in (kind, get_origin(kind)):
        return _decoded(value)
    return value


def json_text(value: Any) -> Any:
    """An object or a list as its JSON text; anything else as it is. Raises Invalid."""
    if not isinstance(value, dict | list):
        return value
    try:
        return json.dumps(value, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"cannot be written as JSON ({error})") from error


def _decoded(value: Any) -> Any:
    """What a text holds as JSON; anything else as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _as_text(value: Any) -> Any:
    """Only a whole number is taken, since 3.10 arrives as 3.1."""
    if type(value) is int and abs(value) < _MAX_EXACT:
        return str(value)
    return value


def _as_boolean(value: Any) -> Any:
    if isinstance(value, str):
        return _TRUTH_WORDS.get(value.strip().lower(), value)
    if value in (0, 1):
        return bool(value)
    return value


def _as_number(value: Any, kind: type) -> Any:
    number = _decoded(value)
    if kind is int and isinstance(number, float) and number.is_integer():
        return int(number)
    return number


def _as_list(value: Any, item: Declaration) -> Any:
    items = _decoded(value)
    if item.kind is not str:
        return [respelt(one, item) for one in items] if isinstance(items, list) else value
    if isinstance(items, list):
        may_be_one_item = isinstance(value, str) and items and not any(isinstance(one, str) for one in items)  # "[1]"
        return value if may_be_one_item else [_as_text(one) for one in items]
    if isinstance(value, str) and value.lstrip().startswith(('["', "['")):  # meant as a list, and not as its one item
        raise Invalid("must be a list of strings")
    return value
