"""The arguments of an offer's `build`: the user's options, checked against its signature, and the plugin's context."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from typing import Any

from dshmem_core.base.errors import SettingsError, nearest
from dshmem_core.base.validation import Declaration, Invalid, convert
from hookspecs.context import PluginContext

_BY_KEYWORD = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)


def build_arguments(
    build: Callable[..., object], options: Mapping[str, Any], what: str, get_context: Callable[[], PluginContext]
) -> dict[str, Any]:
    """The keyword arguments for `build`. Raises a SettingsError that names the option and `what` it is for."""
    parameters = _parameters(build)
    takes_any_option = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters)

    arguments: dict[str, Any] = {}
    declared: dict[str, Parameter] = {}
    for parameter in parameters:
        if _wants_context(parameter):
            arguments[parameter.name] = get_context()
        elif parameter.kind in _BY_KEYWORD:
            declared[parameter.name] = parameter

    for name, value in options.items():
        if name in declared:
            arguments[name] = _converted(value, declared[name], what)
        elif takes_any_option and name not in arguments:
            arguments[name] = value
        else:
            hint = f'The nearest is "{nearest(str(name), declared)}".' if declared else "It has none."
            raise SettingsError(f'The {what} has no option "{name}". {hint}')

    for name, parameter in declared.items():
        if parameter.default is Parameter.empty and name not in options:
            raise SettingsError(f'The {what} needs the option "{name}".')
    return arguments


def _parameters(build: Callable[..., object]) -> list[Parameter]:
    if isinstance(build, type) and not _has_own_constructor(build):
        return []
    try:
        return list(signature(build, eval_str=True).parameters.values())
    except (NameError, AttributeError):  # an annotation that exists only for type checkers
        return list(signature(build).parameters.values())


def _has_own_constructor(built: type) -> bool:
    """Whether the class defines one. What it inherits from one of our protocols only seems to take any option."""
    for base in built.__mro__:
        if base.__module__.startswith(("hookspecs.", "typing", "builtins")):
            continue
        if "__init__" in vars(base) or "__new__" in vars(base):
            return True
    return False


def _wants_context(parameter: Parameter) -> bool:
    if isinstance(parameter.annotation, str):  # it could not be evaluated
        return PluginContext.__name__ in parameter.annotation
    return Declaration.of(parameter.annotation).kind is PluginContext


def _converted(value: Any, parameter: Parameter, what: str) -> Any:
    annotation = parameter.annotation
    if annotation is Parameter.empty or isinstance(annotation, str):
        # With no type to go by, a default that is a number or a boolean says what the text stands for.
        if not isinstance(parameter.default, int | float):
            return value
        annotation = type(parameter.default)
    try:
        return convert(value, annotation, from_text=True)
    except Invalid as error:
        problem = f'Bad value {value!r:.60} for option "{parameter.name}" of the {what}: it {error}.'
        raise SettingsError(problem) from error
