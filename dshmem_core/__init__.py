"""dshmem: long-term memory for LLM agents. Start with `Memory`; plugins import from `dshmem_core.plugin`."""

from dshmem_core.errors import (
    BusyError,
    DamagedError,
    DshmemError,
    InputError,
    ModelError,
    PluginError,
    SettingsError,
    StoreError,
)
from dshmem_core.memory import Memory
from hookspecs.records import Result

__all__ = [
    "BusyError",
    "DamagedError",
    "DshmemError",
    "InputError",
    "Memory",
    "ModelError",
    "PluginError",
    "Result",
    "SettingsError",
    "StoreError",
]
