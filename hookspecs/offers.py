"""How a plugin offers something, and how a setting chooses it."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

API = 1


T_co = TypeVar("T_co", covariant=True)


class Offer(NamedTuple, Generic[T_co]):
    """A named thing that a setting can pick. `build` gets the setting's other keys as keyword arguments."""

    name: str
    build: Callable[..., T_co]
    api: int


class Choice(NamedTuple):
    """A setting that picks an offer."""

    use: str
    options: Mapping[str, Any] = {}
