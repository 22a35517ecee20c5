"""A list for what is read of a log, which moves to a temporary file once it is large."""

import io
import marshal
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, TypeVar, overload

T = TypeVar("T")

MAX_BYTES_IN_MEMORY = 4_000_000
_LENGTH_BYTES = 4  # that stand before each item


class Spool(Sequence[T]):
    """Its items are plain values, or named tuples of them, which `make` builds again from their fields.

    The file has no name, only its owner can read it, and it goes with the spool.
    """

    def __init__(self, items: Iterable[T] = (), make: Callable[[Any], T] | None = None) -> None:
        self._make = make
        self._file: IO[bytes] = io.BytesIO()
        self._size = 0
        self._offsets = array("q")
        self.extend(items)

    def __del__(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[T]:
        return map(self._read, self._offsets)

    @overload
    def __getitem__(self, position: int) -> T: ...
    @overload
    def __getitem__(self, position: slice) -> list[T]: ...
    def __getitem__(self, position: int | slice) -> T | list[T]:
        if isinstance(position, slice):
            return list(map(self._read, self._offsets[position]))
        return self._read(self._offsets[position])

    def __setitem__(self, position: int, item: T) -> None:
        self._offsets[position] = self._write(item)

    def __delitem__(self, position: int | slice) -> None:
        del self._offsets[position]

    def append(self, item: T) -> None:
        self._offsets.append(self._write(item))

    def extend(self, items: Iterable[T]) -> None:
        for item in items:
            self.append(item)

    def finished(self) -> Sequence[T]:
        """Return the items, as a plain list if they are in memory."""
        return list(self) if isinstance(self._file, io.BytesIO) else self

    def _read(self, offset: int) -> T:
        self._file.seek(offset)
        length = int.from_bytes(self._file.read(_LENGTH_BYTES))
        value = marshal.loads(self._file.read(length))
        return self._make(value) if self._make else value

    def _write(self, item: Any) -> int:
        """Return where the item starts."""
        data = marshal.dumps(tuple(item) if self._make else item)
        offset = self._size
        self._size += _LENGTH_BYTES + len(data)
        if self._size > MAX_BYTES_IN_MEMORY and isinstance(self._file, io.BytesIO):
            from tempfile import TemporaryFile  # here, since it is slow to import and few logs need it

            held = self._file.getvalue()
            self._file = TemporaryFile()  # noqa: SIM115
            self._file.write(held)
        self._file.seek(offset)
        self._file.write(len(data).to_bytes(_LENGTH_BYTES) + data)
        return offset
