"""The tool `memory_brief`."""

from dshmem_core.runtime.runtime import CallContext
from dshmem_core.tools.snapshot import snapshot_with_counts
from hookspecs.tools import Result, tool


@tool(read_only=True)
def brief(context: CallContext) -> Result:
    """The memory's snapshot as of now, with counts."""
    return snapshot_with_counts(context)
