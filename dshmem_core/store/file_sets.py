"""Several files of a memory directory held as bytes, as erasing and sync work on them."""

from collections.abc import Mapping

from dshmem_core.store.transaction import Transaction

Files = Mapping[str, bytes]
"""The content of files, by their paths in the memory directory."""


def write_changes(transaction: Transaction, before: Files, after: Files) -> None:
    """Write the files that differ in `after`, and remove those that it lacks."""
    for path in sorted({*before, *after}):
        if before.get(path) != after.get(path):
            transaction.put(path, after.get(path))
