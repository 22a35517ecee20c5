"""The contract between dshmem and its plugins. Authors import it through `dshmem_core.plugin`."""

# It stands here, since the command line needs it before it imports anything else.
NEVER_FAILING_COMMANDS = ("hook",)
"""These exit in time and with 0 even if a plugin is missing or hangs, since they hold up the user's prompt."""
