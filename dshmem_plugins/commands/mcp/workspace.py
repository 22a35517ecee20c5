"""Finding the folder that an MCP host works in. Some hosts start their servers elsewhere, as in the home folder."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from dshmem_core.plugin import Memory, log_failure

ROOTS_SECONDS = 3  # that a host has to name its roots
# Set by Claude Code and by Cursor. The last is a list, joined by commas.
_VARIABLES = ("CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS")


class Workspace:
    """Chooses the folder for each request, since a host's roots may change.

    `project` and `workspace` are the options of those names. A host may have left the second unexpanded.
    """

    def __init__(self, project: str | None, workspace: str) -> None:
        self._project = project
        workspace = os.path.expanduser(workspace)
        self._started_in = os.path.realpath(workspace) if os.path.isdir(workspace) else os.getcwd()
        self._answers_about_roots = True

    async def view_of(self, memory: Memory, context: ServerRequestContext[Any]) -> Memory:
        """Return the memory as seen from the host's folder.

        That is --project; else the host's first root, unless we were started inside one; else where we were started.
        If that is the home folder or a disk's root, a variable of the host's may name a better one.
        """
        if self._project:
            return memory.view(cwd=self._project)
        roots = await self._roots(context)
        here = Path(self._started_in)
        if roots and not any(here.is_relative_to(os.path.realpath(root)) for root in roots):
            return memory.view(cwd=roots[0])
        is_disk_root = here == here.parent  # where desktop apps start us
        if is_disk_root or here == Path.home().resolve():
            return memory.view(cwd=_folder_in_variables() or Path.home())
        return memory.view(cwd=here)

    async def _roots(self, context: ServerRequestContext[Any]) -> list[str]:
        """Return the host's roots that are folders here. A host that fails to answer is not asked again."""
        session = context.session
        offers_roots = session.client_capabilities and session.client_capabilities.roots is not None
        if not (offers_roots and session.can_send_request and self._answers_about_roots):
            return []
        try:
            with anyio.fail_after(ROOTS_SECONDS):
                answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        except (MCPError, TimeoutError, ValueError) as error:
            log_failure("Asking the host for its roots", error)
            self._answers_about_roots = False
            return []
        paths = [url2pathname(urlsplit(str(root.uri)).path) for root in answer.roots]
        return [path for path in paths if os.path.isdir(path)]


def _folder_in_variables() -> str:
    for variable in _VARIABLES:
        value = os.environ.get(variable, "")
        for folder in (value, value.partition(",")[0]):
            if os.path.isabs(folder) and os.path.isdir(folder):
                return folder
    return ""
