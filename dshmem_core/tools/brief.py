"""The tool `memory_brief`."""

from dshmem_core.runtime.runtime import CallContext
from hookspecs.tools import Result, tool


@tool(read_only=True)
def brief(context: CallContext) -> Result:
    """The memory's snapshot as of now, with counts."""
    from dshmem_core.tools.snapshot import snapshot_with_counts  # here, since every command imports this module

    return snapshot_with_counts(context)
