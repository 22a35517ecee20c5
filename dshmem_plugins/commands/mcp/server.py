"""The tool table, the guide and the snapshot as an MCP server."""

import os
import threading
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from dshmem_core.plugin import Memory, describe, mask, one_line, wrap_block

_SNAPSHOT = "dshmem://snapshot"
_HOSTS = {"claude-code": "claude-code", "codex-mcp-client": "codex"}
_Context = ServerRequestContext[Any]


async def _list_tools(context: _Context, params: object) -> types.ListToolsResult:
    memory = Memory(lenient=True)
    tools = [
        types.Tool(
            name=tool["name"],
            description=tool["description"],
            input_schema=tool["parameters"],
            # Codex asks the user before each call of a tool that writes, unless the last two are both false.
            annotations=types.ToolAnnotations(
                read_only_hint=tool["name"] in memory.read_only_tools, destructive_hint=False, open_world_hint=False
            ),
        )
        for tool in memory.tools
    ]
    return types.ListToolsResult(tools=tools)


async def _list_resources(context: _Context, params: object) -> types.ListResourcesResult:
    about = "The brief, and the current facts of this project and the user."
    resource = types.Resource(uri=_SNAPSHOT, name="snapshot", description=about, mime_type="text/markdown")
    return types.ListResourcesResult(resources=[resource])


async def _list_templates(context: _Context, params: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


class Service:
    """`open_memory` takes the name of the host that the client says it is, if we know that one."""

    def __init__(self, open_memory: Callable[[str], Memory]) -> None:
        self._open, self._opening = open_memory, threading.Lock()
        self._opened: Memory | None = None

    def _memory(self, context: _Context) -> Memory:
        """Raises while a setting is wrong, so that every call reports it."""
        with self._opening:
            if self._opened is None:
                client = context.session.client_params
                self._opened = self._open(_HOSTS.get(client.client_info.name, "") if client else "")
            return self._opened

    async def _call_tool(self, context: _Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        def call() -> tuple[str, bool]:
            # Codex names its session, which a search of past sessions then leaves out.
            memory = self._memory(context).view(session=str((params.meta or {}).get("threadId", "")))
            result, project = memory.call(params.name, params.arguments), one_line(memory.project or "")
            return result.text + f"\nThis project: {project}" * (project not in result.text), result.ok

        try:
            text, ok = await run_sync(call, abandon_on_cancel=True)
        except Exception as error:
            text, ok = mask(describe(error)), False
        # No structured content: some hosts would show the model that, which has no size limit, in place of the text.
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=not ok)

    async def _read_resource(
        self, context: _Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri != _SNAPSHOT:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {_SNAPSHOT}.")
        try:
            text = await run_sync(lambda: self._memory(context).snapshot(), abandon_on_cancel=True)
        except Exception as error:
            text = wrap_block(f"The memory is unavailable. {mask(describe(error))}")
        contents = types.TextResourceContents(uri=_SNAPSHOT, mime_type="text/markdown", text=text)
        return types.ReadResourceResult(contents=[contents])

    def serve(self) -> None:
        """Answer on standard input and output until the input ends, and then end the process."""
        server: Server[Any] = Server(
            "dshmem",
            version=version("dshmem"),
            instructions=Memory.guide,
            on_list_tools=_list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=_list_resources,
            on_list_resource_templates=_list_templates,
            on_read_resource=self._read_resource,
        )

        async def run() -> None:
            async with stdio_server() as (requests, replies):
                await server.run(requests, replies, server.create_initialization_options())

        anyio.run(run)
        os._exit(0)  # without waiting for a model; a write that is cut off is safe
