"""For testing plugins and hosts: a throw-away memory, a scripted model, and a contract check for each hook."""

from dshmem_core.testing.contracts import (
    check_brief,
    check_command,
    check_host,
    check_importer,
    check_model,
    check_organizer,
    check_recall,
    check_sharding,
)
from dshmem_core.testing.kit import ScriptedModel, temporary_memory, write_session

__all__ = [
    "ScriptedModel",
    "check_brief",
    "check_command",
    "check_host",
    "check_importer",
    "check_model",
    "check_organizer",
    "check_recall",
    "check_sharding",
    "temporary_memory",
    "write_session",
]
