"""The subcommands of `dshmem` that are plugins."""
