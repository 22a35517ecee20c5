"""Helpers for writing a host, as docs/host-plugins.md describes them.

The names here are cheap to import, since every hook process lists a host's logs. The editors of settings files
are in the modules `json_file` and `toml_file`, and `Agent` imports them only when it installs or checks.
"""

from dshmem_plugins.hosts.events import work_folder
from dshmem_plugins.hosts.kit.agent import Agent, agent_folder
from dshmem_plugins.hosts.kit.dialogue import session_of, text_of
from dshmem_plugins.hosts.kit.jsonl import Record, Records, first_text, inner
from dshmem_plugins.hosts.kit.wiring import Hooks, Script, Server, Wiring

__all__ = [
    "Agent",
    "Hooks",
    "Record",
    "Records",
    "Script",
    "Server",
    "Wiring",
    "agent_folder",
    "first_text",
    "inner",
    "session_of",
    "text_of",
    "work_folder",
]
