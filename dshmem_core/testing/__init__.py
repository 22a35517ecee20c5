"""For testing plugins and hosts: a throw-away memory, a scripted model, and a contract check for each hook.

Each check raises AssertionError, saying what the plugin got wrong. Its `choice` is what a user would write in the
setting: a name, or `{"use": name, option: value}`. Its other keywords go to `Memory`, so `plugins=[...]` checks a
plugin that is not installed.
"""

from dshmem_core.testing.extension_checks import check_command, check_observer, check_tool
from dshmem_core.testing.kit import ScriptedModel, temporary_memory, write_session
from dshmem_core.testing.organizing_checks import check_model, check_organizer, check_sharding
from dshmem_core.testing.reading_checks import check_brief, check_recall
from dshmem_core.testing.source_checks import check_host, check_importer

__all__ = [
    "ScriptedModel",
    "check_brief",
    "check_command",
    "check_host",
    "check_importer",
    "check_model",
    "check_observer",
    "check_organizer",
    "check_recall",
    "check_sharding",
    "check_tool",
    "temporary_memory",
    "write_session",
]
