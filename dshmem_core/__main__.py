"""`python -m dshmem_core` is the `dshmem` command."""

from dshmem_core.cli import main

main()
