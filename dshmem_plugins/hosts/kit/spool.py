"""A list for what is read of a log, which goes on in a temporary file once it is large."""

import marshal
import os
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, TypeVar, overload

T = TypeVar("T")

MAX_BYTES_IN_MEMORY = 4_000_000
_OBJECT_BYTES = 300  # that an item takes in memory beside its content
_LENGTH_BYTES = 4  # that stand before each item in the file


class Spool(Sequence[T]):
    """Its items are plain values, or named tuples of them, which `make` builds again from their fields.

    The file has no name, only its owner can read it, and it goes with the spool.
    """

    def __init__(self, items: Iterable[T] = (), make: Callable[[Any], T] | None = None) -> None:
        self._make = make
        self._held: list[T] = []
        self._file: IO[bytes] | None = None
        self._size = 0  # in bytes, of all that was added
        self._places = array("q")  # of each item: its offset in the file, or else ~ its position in `_held`
        self.extend(items)

    def __del__(self) -> None:
        if self._file:
            self._file.close()

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[T]:
        return map(self._read, self._places)

    @overload
    def __getitem__(self, position: int) -> T: ...
    @overload
    def __getitem__(self, position: slice) -> list[T]: ...
    def __getitem__(self, position: int | slice) -> T | list[T]:
        if isinstance(position, slice):
            return list(map(self._read, self._places[position]))
        return self._read(self._places[position])

    def __setitem__(self, position: int, item: T) -> None:
        self._places[position] = self._write(item)

    def __delitem__(self, position: int | slice) -> None:
        del self._places[position]

    def append(self, item: T) -> None:
        self._places.append(self._write(item))

    def extend(self, items: Iterable[T]) -> None:
        for item in items:
            self.append(item)

    def finished(self) -> Sequence[T]:
        """Return the items, as a plain list if they are in memory."""
        return self if self._file else list(self)

    def _read(self, place: int) -> T:
        if place < 0:
            return self._held[~place]
        assert self._file
        self._file.seek(place)
        length = int.from_bytes(self._file.read(_LENGTH_BYTES))
        value = marshal.loads(self._file.read(length))
        return self._make(value) if self._make else value

    def _write(self, item: Any) -> int:
        """Return the item's place."""
        data = marshal.dumps(tuple(item) if self._make else item)
        self._size += len(data) + _OBJECT_BYTES
        if self._size <= MAX_BYTES_IN_MEMORY:
            self._held.append(item)
            return -len(self._held)
        if self._file is None:
            from tempfile import TemporaryFile  # here, since it is slow to import and few logs need it

            self._file = TemporaryFile()  # noqa: SIM115
        place = self._file.seek(0, os.SEEK_END)
        self._file.write(len(data).to_bytes(_LENGTH_BYTES) + data)
        return place
