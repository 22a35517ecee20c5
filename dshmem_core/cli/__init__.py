"""The `dshmem` command."""

from dshmem_core.cli.app import main

__all__ = ["main"]
