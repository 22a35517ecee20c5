"""The one validator: it turns a value from outside into the type that an annotation declares, or says what is wrong.

Tools' arguments, settings and plugins' options all come through `convert`. The common types are handled here, for the
sake of messages that a person or a model can act on; msgspec does the rest.
"""

from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

import msgspec

from dshmem_core.base.text import parse_bool
from hookspecs.constraints import Between, MaxLength, Parse

T = TypeVar("T")


class Invalid(ValueError):
    """A value does not fit. The message goes on from the value's name or from "it": `must be true or false`."""


class Declaration(NamedTuple):
    """An annotation, taken apart."""

    kind: Any
    """The type, without `Annotated` and without `| None`."""

    extras: tuple[object, ...]
    """What `Annotated` adds to it."""

    is_optional: bool
    """Whether None is allowed too."""

    @classmethod
    def of(cls, annotation: Any) -> "Declaration":
        origin = get_origin(annotation)
        if origin is Annotated:
            inner, *extras = get_args(annotation)
            declared = cls.of(inner)
            return declared._replace(extras=(*declared.extras, *extras))
        if origin in (Union, UnionType):
            members = [member for member in get_args(annotation) if member is not NoneType]
            if len(members) == 1:
                return cls.of(members[0])._replace(is_optional=True)
        return cls(annotation, (), is_optional=False)

    def extra(self, sort: type[T]) -> T | None:
        """The last of `extras` that is of this class."""
        for extra in reversed(self.extras):
            if isinstance(extra, sort):
                return extra
        return None

    @property
    def choices(self) -> tuple[Any, ...]:
        """The values of a `Literal`; none for another type."""
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()

    @property
    def item(self) -> Any:
        """The annotation of a list's items; None for another type."""
        origin = get_origin(self.kind)
        members = get_args(self.kind)
        if origin in (list, Sequence) and members:
            return members[0]
        if origin is tuple and members[-1:] == (...,):
            return members[0]
        return None


def convert(value: Any, annotation: Any, *, from_text: bool = False) -> Any:
    """`value` as the type that `annotation` declares, within its constraints. Raises Invalid.

    `from_text` is for config.yaml and the environment, where numbers and booleans arrive as text.
    """
    return convert_declared(value, Declaration.of(annotation), from_text=from_text)


def convert_declared(value: Any, declared: Declaration, *, from_text: bool = False) -> Any:
    """The same as `convert`, for a caller that uses one annotation many times."""
    if value is None and declared.is_optional:
        return None
    if declared.kind is str:
        value = _text(value, declared)
    elif declared.kind is bool:
        value = _boolean(value, from_text)
    elif declared.kind is int:
        value = _whole_number(value, declared, from_text)
    elif declared.choices and all(isinstance(choice, str) for choice in declared.choices):
        value = _choice(value, declared.choices)
    elif declared.item is not None:
        value = _items(value, declared, from_text)
    else:
        value = _anything_else(value, declared, from_text)

    parse = declared.extra(Parse)
    if parse is None:
        return value
    try:
        return parse.function(value)
    except Invalid:
        raise
    except ValueError as error:
        raise Invalid(f"cannot be used: {error}") from error


def _text(value: Any, declared: Declaration) -> str:
    if not isinstance(value, str):
        raise Invalid(f"must be a string, not {type(value).__name__}")
    length = declared.extra(MaxLength)
    if length and len(value) > length.limit:
        raise Invalid(f"has {len(value):,} characters; the limit is {length.limit:,}")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise Invalid(f"holds a lone surrogate (U+{ord(value[error.start]):X}), which is not text") from error
    return value


def _boolean(value: Any, from_text: bool) -> bool:
    if isinstance(value, bool):
        return value
    if not from_text:
        raise Invalid("must be true or false")
    try:
        return parse_bool(str(value))
    except ValueError as error:
        raise Invalid("must be true or false") from error


def _whole_number(value: Any, declared: Declaration, from_text: bool) -> int:
    bounds = declared.extra(Between)
    wanted = "must be a whole number"
    if bounds:
        wanted += f" from {bounds.low:,} to {bounds.high:,}"
    if from_text and isinstance(value, str):
        try:
            value = int(value)
        except ValueError as error:
            raise Invalid(wanted) from error
    if isinstance(value, bool) or not isinstance(value, int):
        raise Invalid(wanted)
    if bounds and not bounds.low <= value <= bounds.high:
        raise Invalid(wanted)
    return value


def _choice(value: Any, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise Invalid(f"must be {' or '.join(choices)}")
    return str(value)


def _items(value: Any, declared: Declaration, from_text: bool) -> Sequence[Any]:
    item = Declaration.of(declared.item)
    wanted = "must be a list of strings" if item.kind is str else "must be a list"
    if isinstance(value, str):  # one item, typed without brackets
        value = [value]
    if not isinstance(value, list | tuple):
        raise Invalid(wanted)
    if item.kind is str and not all(isinstance(one, str) for one in value):
        raise Invalid(wanted)
    length = declared.extra(MaxLength)
    if length and len(value) > length.limit:
        raise Invalid(f"has {len(value):,} items; the limit is {length.limit:,}")
    try:
        items = [convert_declared(one, item, from_text=from_text) for one in value]
    except Invalid as error:
        raise Invalid(f"has an item that {error}") from error
    return items if get_origin(declared.kind) is list else tuple(items)


def _construct(kind: type, value: Any) -> Any:
    """A type that msgspec does not know, such as Path, is made from text."""
    return kind(value) if isinstance(value, str) else value


def _anything_else(value: Any, declared: Declaration, from_text: bool) -> Any:
    if not isinstance(value, str | int | float | list | tuple | dict):
        return value  # an object of the calling program's own
    try:
        return msgspec.convert(value, declared.kind, strict=not from_text, dec_hook=_construct)
    except TypeError:  # a type that msgspec cannot convert to, such as `str | Path`
        return value
    except msgspec.ValidationError as error:
        if isinstance(value, str) and str(error).startswith("Expected `array"):  # a set, typed without brackets
            return _anything_else([value], declared, from_text)
        raise Invalid(f"is of the wrong type ({error})") from error
