"""What an agent can call, and what it is handed unasked: the tools, the snapshot and auto-recall.

A tool's module is imported when it is first named, as in `tools.notes.note`, since a command needs one at most.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["brief", "candidates", "edits", "notes", "organize", "recall", "source"]

if TYPE_CHECKING:
    from dshmem_core.tools import brief, candidates, edits, notes, organize, recall, source
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.{name}")
