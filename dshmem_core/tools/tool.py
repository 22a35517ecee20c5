"""From a typed function to a tool: its description, its JSON Schema, and the checks of its arguments."""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import msgspec

from dshmem_core.base.errors import InputError
from dshmem_core.base.validation import Declaration, Invalid, convert_declared
from hookspecs.constraints import Between, Parse
from hookspecs.tools import Help, OnCommandLine, ToolTraits

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
# Keys that a host adds to every tool's schema for its own use, and then passes on.
_HOSTS_OWN_KEYS = ("wait_for_previous",)


class JsonText:
    """In `Annotated`: the argument is JSON as text, for which a model may send the object itself."""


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

    @property
    def on_command_line(self) -> OnCommandLine:
        return self.declared.extra(OnCommandLine) or OnCommandLine()

    @property
    def option(self) -> str:
        """Its spelling as a command's option, such as `--all-projects`."""
        return self.on_command_line.option or f"--{self.name.replace('_', '-')}"

    def schema(self) -> dict[str, Any]:
        """It leaves out bounds, which would cost tokens in every request. An error tells the model of them."""
        schema = _schema(self.declared)
        if self.help.model:
            schema["description"] = self.help.model
        return schema

    def checked(self, given: Any) -> Any:
        """What a caller gave, as the declared type; None if it stands for "not given". Raises InputError."""
        try:
            if self._is_absent(given):
                return None
            value = self._respelt(given)
            if self._is_absent(value):
                return None
            return convert_declared(value, self.declared)
        except Invalid as error:
            raise InputError(f"{self.name} {error}.") from error

    def _is_absent(self, value: Any) -> bool:
        """Models send null for an argument that they do not use, or "" or 0 where that could not be meant."""
        declared = self.declared
        if value is None:
            return True
        has_form = bool(declared.choices or declared.extra(Parse))
        if value == "":
            return has_form or declared.kind in (int, float, bool) or declared.item is not None
        if type(value) is int and value == 0:
            if bounds := declared.extra(Between):
                return not bounds.low <= 0 <= bounds.high
            return has_form and declared.kind not in (int, float) and 0 not in declared.choices
        return False

    def _respelt(self, value: Any) -> Any:
        is_list = self.declared.item is not None and isinstance(value, list | tuple)
        takes_texts = is_list and Declaration.of(self.declared.item).kind is str
        is_texts = takes_texts and all(isinstance(item, str) for item in value)
        if is_texts or type(value) is self.declared.kind or value in self.declared.choices:
            return value
        from dshmem_core.tools import spellings  # here, since few calls need it

        if self.declared.extra(JsonText):
            return spellings.json_text(value)
        return spellings.respelt(value, self.declared)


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
            if argument is None and name in _HOSTS_OWN_KEYS:
                continue
            if argument is None:
                known = ", ".join(self.arguments) or "none"
                raise InputError(f'{self.name} has no argument "{str(name)[:40]}". It takes {known}.')
            converted = argument.checked(value)
            if converted is not None:
                checked[name] = converted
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
