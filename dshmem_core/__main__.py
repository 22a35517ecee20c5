"""`python -m dshmem_core` is the `dshmem` command."""

import os
import sys

from dshmem_core.cli import main

if sys.flags.ignore_environment and not sys.flags.isolated:
    # Hosts start us with -E. Plugins on PYTHONPATH are still found, but last, so nothing there replaces a module.
    sys.path += filter(os.path.isabs, os.environ.get("PYTHONPATH", "").split(os.pathsep))

main()
