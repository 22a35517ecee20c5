"""What an observer is told."""

from collections.abc import Sequence
from typing import Protocol

from hookspecs.facts import Change


class Observer(Protocol):
    """Hears of the changes to facts and candidates that dshmem makes. Edits by hand are not reported."""

    def observe(self, changes: Sequence[Change]) -> None:
        """Take the changes of one write, which is on disk already.

        It runs in the writer's thread with no lock held, so it may read and write the memory. It is not told of the
        changes that it makes during this call. The writer waits for it.
        """
