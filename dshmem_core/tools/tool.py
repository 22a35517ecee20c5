"""From a typed function to a tool: its description, its JSON Schema, and the checks of its arguments."""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import msgspec

from dshmem_core.base.errors import InputError
from dshmem_core.base.validation import Declaration, Invalid, convert_declared
from hookspecs.constraints import Parse
from hookspecs.tools import Help, ToolTraits

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


class Argument(msgspec.Struct, frozen=True):
    """One of a tool's arguments."""

    name: str
    declared: Declaration

    default: object
    """`inspect.Parameter.empty` if it has none."""

    is_positional: bool
    """Whether a method and the command take it without its name."""

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def help(self) -> Help:
        return self.declared.extra(Help) or Help()

    def schema(self) -> dict[str, Any]:
        """It leaves out bounds, which would cost tokens in every request. An error tells the model of them."""
        schema = _schema(self.declared)
        if self.help.model:
            schema["description"] = self.help.model
        return schema

    def is_absent(self, value: Any) -> bool:
        """Models send null for an argument that they do not use, or "" where that could not be meant."""
        if value is None:
            return True
        return value == "" and bool(self.declared.choices or self.declared.extra(Parse))


def _schema(declared: Declaration) -> dict[str, Any]:
    if declared.kind in _JSON_TYPES:
        return {"type": _JSON_TYPES[declared.kind]}
    if declared.choices:
        return {"type": _JSON_TYPES[type(declared.choices[0])], "enum": list(declared.choices)}
    if declared.item is not None:
        return {"type": "array", "items": _schema(Declaration.of(declared.item))}
    schema = msgspec.json.schema(declared.kind)
    if "$defs" in schema:
        raise TypeError(f"the type {declared.kind} is a class; use text, numbers, booleans, lists and dicts")
    return schema


class Tool:
    """A function under the name by which a model calls it. Its signature is read on first use."""

    def __init__(self, name: str, function: Callable[..., object]) -> None:
        self.name = name
        self.function = function
        self.traits: ToolTraits = getattr(function, "tool_traits", ToolTraits())

    @property
    def description(self) -> str:
        """The first paragraph of the function's docstring, on one line."""
        docstring = inspect.getdoc(self.function) or ""
        return " ".join(docstring.partition("\n\n")[0].split())

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        """Raises TypeError if the function has a parameter that a model could not be told of."""
        _, *parameters = inspect.signature(self.function, eval_str=True).parameters.values()
        arguments = {}
        for parameter in parameters:
            if parameter.annotation is parameter.empty:
                raise TypeError(f'its parameter "{parameter.name}" has no type annotation')
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f'its parameter "{parameter.name}" cannot be given by name')
            arguments[parameter.name] = Argument(
                parameter.name,
                Declaration.of(parameter.annotation),
                parameter.default,
                is_positional=parameter.kind is parameter.POSITIONAL_OR_KEYWORD,
            )
        return arguments

    def definition(self) -> dict[str, Any]:
        """The name, the description and the JSON Schema that a host hands its model."""
        properties = {name: argument.schema() for name, argument in self.arguments.items()}
        schema: dict[str, Any] = {"type": "object", "properties": properties}
        required = [name for name, argument in self.arguments.items() if argument.is_required]
        if required:
            schema["required"] = required
        return {"name": self.name, "description": self.description, "parameters": schema}

    def by_name(self, values: tuple[Any, ...]) -> dict[str, Any]:
        """Positional values, under the names of the arguments that they are for."""
        names = [name for name, argument in self.arguments.items() if argument.is_positional]
        if len(values) > len(names):
            raise TypeError(f"{self.name} takes {len(names)} positional arguments, but {len(values)} were given")
        return dict(zip(names, values, strict=False))

    def check(self, given: object) -> dict[str, Any]:
        """The keyword arguments for the function, from what a caller gave. Raises InputError."""
        if not isinstance(given, Mapping):
            raise InputError(f"The arguments of {self.name} must be an object.")
        checked = {}
        for name, value in given.items():
            argument = self.arguments.get(name)
            if argument is None:
                known = ", ".join(self.arguments) or "none"
                raise InputError(f'{self.name} has no argument "{str(name)[:40]}". It takes {known}.')
            if not argument.is_absent(value):
                checked[name] = check_value(name, value, argument.declared)
        for name, argument in self.arguments.items():
            if argument.is_required and not str(checked.get(name, "")).strip():
                raise InputError(f"{self.name} needs {name}.")
        return checked


def check_value(name: str, value: object, declared: Declaration) -> Any:
    """The value of the argument `name` as its declared type. Raises InputError."""
    try:
        return convert_declared(value, declared)
    except Invalid as error:
        raise InputError(f"{name} {error}.") from error
