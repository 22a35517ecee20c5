"""A choice's options, checked against the signature of the `build` that takes them."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from typing import Any

import msgspec

from dshmem_core.base.errors import SettingsError, nearest
from dshmem_core.base.text import parse_bool


def _own_bases(kind: type) -> list[type]:
    """Without our protocols, from which a class inherits an `__init__` that seems to take anything."""
    return [base for base in kind.__mro__ if not base.__module__.startswith(("hookspecs.", "typing", "builtins"))]


def _parameters(build: Callable[..., Any]) -> list[Parameter]:
    if isinstance(build, type) and not any({"__init__", "__new__"} & vars(base).keys() for base in _own_bases(build)):
        return []
    try:
        return list(signature(build, eval_str=True).parameters.values())
    except (NameError, AttributeError):  # an annotation that exists only for type checkers
        return list(signature(build).parameters.values())


def _construct(kind: type, value: Any) -> Any:
    """For types that msgspec does not know, such as Path. A program's own objects pass as they are."""
    return kind(value) if isinstance(value, str) else value


def _typed(value: Any, parameter: Parameter) -> Any:
    """`value` as the type that the parameter declares, since config.yaml gives only text. Raises ValueError."""
    wanted = parameter.annotation
    if wanted is parameter.empty or isinstance(wanted, str):
        wanted = type(parameter.default) if isinstance(parameter.default, int | float) else Any
    if wanted in (bool, bool | None) and value is not None:
        return parse_bool(str(value))
    if not isinstance(value, str | int | float | list | tuple | dict):
        return value
    try:
        return msgspec.convert(value, wanted, strict=False, dec_hook=_construct)
    except TypeError:  # a type that msgspec cannot convert to, such as `str | Path`
        return value
    except msgspec.ValidationError as error:
        if isinstance(value, str) and str(error).startswith("Expected `array"):  # one item, typed without brackets
            return _typed([value], parameter)
        raise ValueError(error) from error


def check_options(build: Callable[..., Any], options: Mapping[str, Any], what: str) -> dict[str, Any]:
    """The keyword arguments for `build`. Raises a SettingsError that names the option and `what` it is for."""
    parameters = _parameters(build)
    named = {one.name: one for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)}
    checked = dict(options)
    for key, value in options.items():
        if key in named:
            try:
                checked[key] = _typed(value, named[key])
            except ValueError as error:
                raise SettingsError(f'Bad value {value!r:.60} for option "{key}" of the {what}: {error}.') from error
        elif not any(one.kind is one.VAR_KEYWORD for one in parameters):
            hint = f'The nearest is "{nearest(str(key), named)}".' if named else "It has none."
            raise SettingsError(f'The {what} has no option "{key}". {hint}')
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in options:
            raise SettingsError(f'The {what} needs the option "{name}".')
    return checked
