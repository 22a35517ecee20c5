"""The three sides of a merge, and the one rule that all merging starts from: the side that changed wins."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from dshmem_core.store.file_sets import Files

T_co = TypeVar("T_co", covariant=True)
U = TypeVar("U")


class Sides(NamedTuple, Generic[T_co]):
    """One thing, such as a file, a record or a field, as each side of a merge has it."""

    ancestor: T_co
    """As it was in the last commit that both machines share."""

    ours: T_co
    """As it is on this machine."""

    theirs: T_co
    """As it is on the remote."""

    def map(self, convert: Callable[[T_co], U]) -> "Sides[U]":
        """Return what `convert` makes of each side."""
        return Sides(convert(self.ancestor), convert(self.ours), convert(self.theirs))

    @property
    def both_changed(self) -> bool:
        """Whether ours and theirs both changed, in different ways. Only then is there more to do than take `winner`."""
        return self.ours != self.theirs and self.ancestor not in (self.ours, self.theirs)

    @property
    def winner(self) -> T_co:
        """The side that changed; theirs if both did."""
        return self.ours if self.theirs == self.ancestor else self.theirs


def file_sides(sides: Sides[Files], path: str) -> Sides[bytes | None]:
    """Return one file's content on each side; None where a side does not have it."""
    return sides.map(lambda files: files.get(path))
