"""A memory's tools, the guide and the snapshot as an MCP server."""

import os
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from dshmem_core.plugin import Memory, describe, mask, one_line
from dshmem_plugins.commands.mcp.workspace import Workspace

_SNAPSHOT_URI = "dshmem://snapshot"
# The host that a client's own name stands for, in an entry that was written without --host.
_CLIENT_HOSTS = {"claude-code": "claude-code", "codex-mcp-client": "codex"}
_NO_PROJECT = (
    "No project is known, so what is noted here applies in every project."
    " The user can name one with --project in this server's entry."
)
_Context = ServerRequestContext[Any]


def _call(memory: Memory, params: types.CallToolRequestParams) -> types.CallToolResult:
    """Run a tool. Its reply names the project, which the agent has no other way to know."""
    # Codex names its session, which a search of past sessions then leaves out.
    session = str((params.meta or {}).get("threadId", ""))
    try:
        view = memory.view(session=session)
        result = view.call(params.name, params.arguments)
        project = one_line(view.project or "")
    except Exception as error:
        return _text_result(mask(describe(error)), is_error=True)
    text = result.text
    if not project:
        text += f"\n{_NO_PROJECT}"
    elif project not in text:
        text += f"\nThis project: {project}"
    return _text_result(text, is_error=not result.ok)


def _text_result(text: str, *, is_error: bool) -> types.CallToolResult:
    # No structured content: some hosts would show the model that, which has no size limit, in place of the text.
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)


async def _list_resources(context: _Context, params: object) -> types.ListResourcesResult:
    about = "The brief, and the current facts of this project and the user."
    resource = types.Resource(uri=_SNAPSHOT_URI, name="snapshot", description=about, mime_type="text/markdown")
    return types.ListResourcesResult(resources=[resource])


async def _list_templates(context: _Context, params: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


class Service:
    """Serves one client. `open_memory` is given the host that the client says it is, or "" for any other."""

    def __init__(self, open_memory: Callable[[str], Memory], workspace: Workspace) -> None:
        self._workspace = workspace
        self._memory_for = cache(open_memory)  # only the event loop calls it, so it needs no lock

    def serve(self, instructions: str) -> None:
        """Answer on standard input and output until the input ends, and then end the process."""
        anyio.run(self._run, instructions)
        os._exit(0)  # without waiting for a model; a write that is cut off is safe

    async def _run(self, instructions: str) -> None:
        server: Server[Any] = Server(
            "dshmem",
            version=version("dshmem"),
            instructions=instructions,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=_list_resources,
            on_list_resource_templates=_list_templates,
            on_read_resource=self._read_resource,
        )
        async with stdio_server() as (requests, replies):
            await server.run(requests, replies, server.create_initialization_options())

    def _memory(self, context: _Context) -> Memory:
        client = context.session.client_params
        client_name = client.client_info.name if client else ""
        return self._memory_for(_CLIENT_HOSTS.get(client_name, ""))

    async def _list_tools(self, context: _Context, params: object) -> types.ListToolsResult:
        memory = self._memory(context)
        read_only = memory.read_only_tools
        tools = []
        for tool in memory.tools:
            # Codex asks the user before each call of a tool that writes, unless the last two are both false.
            hints = types.ToolAnnotations(
                read_only_hint=tool["name"] in read_only, destructive_hint=False, open_world_hint=False
            )
            tools.append(
                types.Tool(
                    name=tool["name"],
                    description=tool["description"],
                    input_schema=tool["parameters"],
                    annotations=hints,
                )
            )
        return types.ListToolsResult(tools=tools)

    async def _call_tool(self, context: _Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        memory = await self._workspace.view_of(self._memory(context), context)
        return await run_sync(_call, memory, params, abandon_on_cancel=True)

    async def _read_resource(
        self, context: _Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri != _SNAPSHOT_URI:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {_SNAPSHOT_URI}.")
        memory = await self._workspace.view_of(self._memory(context), context)
        text = await run_sync(memory.snapshot, abandon_on_cancel=True)
        contents = types.TextResourceContents(uri=_SNAPSHOT_URI, mime_type="text/markdown", text=text)
        return types.ReadResourceResult(contents=[contents])
