"""What may stand in `Annotated[...]` on a tool's argument, a plugin's option or a setting, to narrow its type."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Between(NamedTuple):
    """A number from `low` to `high`, both included."""

    low: int
    high: int


class MaxLength(NamedTuple):
    """Text of at most `limit` characters, or a list of at most `limit` items."""

    limit: int


class Parse(NamedTuple):
    """A last step that gives the value its final form, such as a date its ISO spelling.

    `function` gets the value once it has the declared type. It refuses one by raising `ValueError` with the cause.
    """

    function: Callable[[Any], Any]
