"""How a plugin offers something, and how a setting chooses it."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

API = 2
"""The newest version of the plugin contract. It rises when plugins get something that they could come to need."""

OLDEST_API = 1
"""The oldest version whose plugins still work."""

T_co = TypeVar("T_co", covariant=True)


class Offer(NamedTuple, Generic[T_co]):
    """A named thing that a setting can pick."""

    name: str
    """What the user writes to choose it: letters, digits, `.`, `-` and `_`."""

    build: Callable[..., T_co]
    """A class or function that makes the thing. It gets the user's options as keyword arguments."""

    api: int
    """The version of the contract that the plugin was written against."""

    slow_to_start: bool = False
    """Whether a recall strategy takes seconds to get ready. A host's hook then uses the default one instead."""


class Choice(NamedTuple):
    """The value of a setting that picks an offer."""

    use: str
    """The offer's name."""

    options: Mapping[str, Any] = {}
    """The other keys that the user wrote, as they were typed."""
