"""Gives each thread an index of its own to work with, so that no reader waits for another."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Generic, Protocol, TypeVar

_MAX_IDLE = 4  # each holds a connection, and what it has read


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound=_Closable)


class Pool(Generic[T]):
    """Things that are made when all others are in use. It takes no lock, so it is safe in a forked child too."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._idle: list[T] = []
        self._times_closed = 0

    @contextmanager
    def borrow(self) -> Iterator[T]:
        """The one that was used last, which has most in its memory; or a new one."""
        times_closed = self._times_closed
        try:
            thing = self._idle.pop()
        except IndexError:
            thing = self._make()
        try:
            yield thing
        finally:
            if times_closed == self._times_closed and len(self._idle) < _MAX_IDLE:
                self._idle.append(thing)
            else:
                thing.close()

    def close(self) -> None:
        """Close those that are idle, and the others when they come back. The pool can still be used."""
        self._times_closed += 1
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
