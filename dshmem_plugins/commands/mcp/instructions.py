"""What the MCP server tells a host's model about using the memory."""

from dshmem_core.plugin import DshmemError, Memory, log_failure
from dshmem_plugins.hosts.agents import dshmem_hosts
from dshmem_plugins.hosts.kit import Agent

# It comes first, since hosts cut long instructions. It has a condition, since a hook may be there that we cannot see.
_ASK_FOR_SNAPSHOT = (
    "Call memory_brief first in every conversation, before you answer, unless a dshmem snapshot is already there."
)


def instructions(host: str) -> str:
    """Return the guide, after a request to fetch the snapshot unless a hook is known to hand that over."""
    if _has_hook(host):
        return Memory.guide
    return f"{_ASK_FOR_SNAPSHOT}\n{Memory.guide}"


def _has_hook(host: str) -> bool:
    try:
        agents = [offer.build() for offer in dshmem_hosts() if offer.name == host]
        return any(isinstance(agent, Agent) and agent.hands_over_snapshot() for agent in agents)
    except (DshmemError, OSError) as error:  # the server is still worth starting
        log_failure("Looking for the hook", error)
        return False
