"""Readers of other products' memory, for `dshmem import`."""

from collections.abc import Iterator

from dshmem_core.plugin import Importer, Offer, hookimpl, lazy


@hookimpl
def dshmem_importers() -> Iterator[Offer[Importer]]:
    yield Offer("markdown", build=lazy("dshmem_plugins.importers.markdown:MarkdownMemory"), api=1)
    yield Offer("mcp-memory", build=lazy("dshmem_plugins.importers.mcp_memory:McpMemory"), api=1)
    yield Offer("mem0", build=lazy("dshmem_plugins.importers.mem0:Mem0"), api=1)
    yield Offer("claude-code", build=lazy("dshmem_plugins.importers.claude_code:ClaudeCodeMemory"), api=1)
    yield Offer("dshmem-export", build=lazy("dshmem_plugins.importers.exported:Export"), api=1)
