"""Agents other than dsh: the MCP server, the hook, and Claude Code and Codex as hosts."""

from collections.abc import Iterator
from typing import Any

from dshmem_core.plugin import Host, Offer, hookimpl, lazy


@hookimpl
def dshmem_hosts() -> Iterator[Offer[Host]]:
    yield Offer("claude-code", build=lazy("dshmem_plugins.agents.claude_code:ClaudeCode"), api=1)
    yield Offer("codex", build=lazy("dshmem_plugins.agents.codex:Codex"), api=1)


@hookimpl
def dshmem_commands() -> Iterator[Offer[Any]]:
    yield Offer("mcp", build=lazy("dshmem_plugins.agents.mcp_command:build"), api=1)
    yield Offer("hook", build=lazy("dshmem_plugins.agents.hook:build"), api=1)
