"""dshmem's own tools.

Every interface is made from these: `Memory.call` and its methods, the command line, the MCP server and host adapters.
"""

from functools import cache
from typing import TYPE_CHECKING

from dshmem_core.runtime.discovery import import_thing

if TYPE_CHECKING:
    from dshmem_core.tools.tool import Tool

PREFIX = "memory_"

BUILT_IN = {
    "memory_brief": "dshmem_core.tools.brief:brief",
    "memory_recall": "dshmem_core.tools.recall:recall",
    "memory_note": "dshmem_core.tools.notes:note",
    "memory_edit": "dshmem_core.tools.edits:edit",
    "memory_forget": "dshmem_core.tools.edits:forget",
    "memory_candidate": "dshmem_core.tools.candidates:candidate",
    "memory_promote": "dshmem_core.tools.candidates:promote",
    "memory_organize": "dshmem_core.tools.organize:organize",
    "memory_source": "dshmem_core.tools.source:source",
}
"""Each tool's name, and where its function is. A function's first parameter is the `CallContext`."""


@cache
def built_in_tool(name: str) -> "Tool":
    """The tool that has this name in `BUILT_IN`."""
    from dshmem_core.tools.tool import Tool  # here, since a hook calls no tool

    return Tool(name, import_thing(BUILT_IN[name]))


def command_name(tool_name: str) -> str:
    """`recall` for `memory_recall`, and `stale-facts` for `stale_facts`."""
    return tool_name.removeprefix(PREFIX).replace("_", "-")
