"""dshmem: long-term memory for LLM agents. Start with `Memory`; plugins import from `dshmem_core.plugin`."""

from dshmem_core.base.errors import (
    BusyError,
    DamagedError,
    DshmemError,
    InputError,
    ModelError,
    PluginError,
    SettingsError,
    StoreError,
)

TYPE_CHECKING = False  # type checkers know the name; importing `typing` would slow the hook's fork
if TYPE_CHECKING:
    from dshmem_core.memory import Memory
    from dshmem_core.memory.awaitable import AsyncMemory
    from hookspecs.tools import Result
else:

    def __getattr__(name: str) -> object:
        """Import these classes on first use, so that the command can set itself up before the bulk is loaded."""
        if name == "Memory":
            from dshmem_core.memory import Memory

            return Memory
        if name == "AsyncMemory":
            from dshmem_core.memory.awaitable import AsyncMemory

            return AsyncMemory
        if name == "Result":
            from hookspecs.tools import Result

            return Result
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), "AsyncMemory", "Memory", "Result"]


__all__ = [
    "AsyncMemory",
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
