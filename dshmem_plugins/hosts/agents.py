"""The plugin for agents other than dsh: the MCP server, the hook, and those agents as hosts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from dshmem_core.plugin import Offer, hookimpl, lazy

if TYPE_CHECKING:
    from dshmem_core.plugin import Host


def _codex(exec: bool = False) -> "Host":
    """Return the Codex host. With `exec`, the sessions of `codex exec`, which are often scripts, are read too."""
    from dshmem_plugins.hosts.codex import Codex  # here, since every hook loads this module

    return Codex(read_exec=exec)


@hookimpl
def dshmem_hosts() -> Iterator[Offer[Any]]:
    yield Offer("claude-code", build=lazy("dshmem_plugins.hosts.claude_code:ClaudeCode"), api=1)
    yield Offer("codex", build=_codex, api=1)
    yield Offer("gemini", build=lazy("dshmem_plugins.hosts.gemini:Gemini"), api=1)
    yield Offer("qwen", build=lazy("dshmem_plugins.hosts.qwen:Qwen"), api=1)
    yield Offer("copilot", build=lazy("dshmem_plugins.hosts.copilot:Copilot"), api=1)
    yield Offer("opencode", build=lazy("dshmem_plugins.hosts.opencode:OpenCode"), api=1)
    yield Offer("cursor", build=lazy("dshmem_plugins.hosts.cursor:Cursor"), api=1)
    yield Offer("claude-desktop", build=lazy("dshmem_plugins.hosts.claude_desktop:ClaudeDesktop"), api=1)


@hookimpl
def dshmem_commands() -> Iterator[Offer[Any]]:
    yield Offer("mcp", build=lazy("dshmem_plugins.commands.mcp.command:build"), api=1)
    yield Offer("hook", build=lazy("dshmem_plugins.commands.hook:build"), api=1)
    yield Offer("hook-indexer", build=lazy("dshmem_plugins.commands.hook.indexer:build"), api=1)
