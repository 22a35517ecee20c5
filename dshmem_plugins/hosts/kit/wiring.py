"""Records that say where an agent keeps its MCP servers and hooks, from which the installer works."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dshmem_core.plugin import InputError
from dshmem_plugins.hosts.events import PROMPT_EVENT, START_EVENT

TOOL_TIMEOUT_SECONDS = 600  # for an agent that limits a tool call, since an organize run can take minutes


class MissingExtra(InputError):
    """Something needs a package of the `mcp` extra, which is not installed."""

    def __init__(self, what: str) -> None:
        super().__init__(f'{what} needs the mcp extra. In a checkout of dshmem, run: pip install ".[mcp]"')


class Server(NamedTuple):
    """Where the entry of the MCP server goes."""

    path: Path
    """The settings file: TOML if its name ends in .toml, and otherwise JSON."""
    keys: Sequence[str] = ("mcpServers",)
    """The keys that lead to the table of servers."""
    defaults: Mapping[str, object] = {}
    """What a new entry has beside `command` and `args`. The user's own values for these are kept."""
    lock: Path | None = None
    """The folder that the agent makes as a lock while it writes the file, if it does."""
    name: str = "dshmem"
    """The entry's name."""
    arguments: Sequence[str] = ()
    """Further options of `dshmem mcp`."""
    has_args: bool = True
    """Whether the arguments go under `args`. If not, `command` is a list that has them too."""
    trailing_commas: bool = False
    """Whether the agent lets a comma follow the last member of a JSON object or list."""


class Hooks(NamedTuple):
    """Where the hooks go, and in what form."""

    path: Path
    """The JSON settings file, which may be the server's too."""
    keys: Sequence[str] = ("hooks",)
    """The keys that lead to the object that has a list for each event."""
    start_event: str = START_EVENT
    """The event at which a session is handed the snapshot; empty if the agent has none."""
    prompt_event: str = PROMPT_EVENT
    """The event at which a prompt gets auto-recall; empty if the agent has none."""
    is_grouped: bool = True
    """Whether an event lists groups, each `{"hooks": [handler]}`, or lists its handlers directly."""
    defaults: Mapping[str, object] = {"timeout": 10}
    """What a new handler has beside `type` and `command`."""
    arguments: Sequence[str] = ()
    """Further options of `dshmem hook`, such as `--plain`."""
    failure_event: str = ""
    """The event at which a failed tool call gets the lessons that match it; empty if the agent has none."""
    failure_matcher: str = ""
    """The `matcher` of that event's group, if it is wanted for some tools only."""
    other_failure_event: str = ""
    """A second such event, for an agent that tells of failed commands at one and of other failed tools at another."""
    header: Mapping[str, object] = {}
    """What a new file starts with, such as the version of its format."""
    is_drop_in: bool = False
    """Whether the agent loads every file in this file's folder, so that the installer may leave no other there."""

    @property
    def events(self) -> dict[str, str]:
        """The names of the events that get a hook, each with what the option --on calls it."""
        occasions = {
            self.start_event: "start",
            self.prompt_event: "prompt",
            self.failure_event: "failure",
            self.other_failure_event: "failure",
        }
        return {event: occasion for event, occasion in occasions.items() if event}


class Script(NamedTuple):
    """A file that runs `dshmem hook`, for an agent that takes a plugin in place of hooks."""

    path: Path
    """Where the agent looks for it."""
    template: Path
    """What is copied there, with a JSON list of the hook's words in place of DSHMEM_HOOK. Its first line marks it."""


class Wiring(NamedTuple):
    """All that the installer needs to know of one agent."""

    name: str
    """The name under which the host is offered."""
    server: Server
    """Where the MCP server goes."""
    hooks: Hooks | None = None
    """Where the hooks go, if the agent has any."""
    advice: str = "Restart the agent."
    """What the user has left to do after installing."""
    script: Script | None = None
    """The agent's plugin file, if it needs one."""
    program: str = ""
    """The agent's command, if that is not `name`."""
