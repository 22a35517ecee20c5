"""What a tool is declared with, and what it answers.

A tool is one typed function. Its docstring describes it to the model. Its parameters after the first are its
arguments: their annotations give the JSON Schema, the checks and the command's options.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

F = TypeVar("F", bound=Callable[..., object])


class Result(NamedTuple):
    """A tool's answer."""

    text: str
    """For the model."""

    data: dict[str, Any]
    """The same as plain JSON values, for programs."""

    ok: bool = True
    """False if a part of the work failed."""


class Help(NamedTuple):
    """Describes an argument, in its `Annotated[...]`."""

    model: str = ""
    """For the model. Keep it short: it is sent with every request."""

    person: str = ""
    """For the command's `--help`, if that should say something else."""


class OnCommandLine(NamedTuple):
    """How an argument is typed on the command line, in its `Annotated[...]`, where the usual way will not do."""

    option: str = ""
    """The option's spelling, such as `--tag`."""

    placeholder: str = ""
    """What stands for its value in `--help`, such as `DATE`."""

    joins_words: bool = False
    """Whether a positional argument takes all the words that are left, so that it needs no quotes."""


class ToolTraits(NamedTuple):
    """What a tool's signature cannot say."""

    read_only: bool = False
    """Whether it changes nothing. Some hosts then call it without asking the user."""

    example: str = ""
    """Its arguments in a typical command, for `--help`."""


def tool(*, read_only: bool = False, example: str = "") -> Callable[[F], F]:
    """A decorator that gives a tool's function its `ToolTraits`. A tool can do without."""

    def mark(function: F) -> F:
        function.__dict__["tool_traits"] = ToolTraits(read_only, example)
        return function

    return mark
