"""The `dshmem` command."""

import gc
import sys

_INTERRUPTED = 130  # the exit status by which a shell knows Ctrl-C
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def main() -> None:
    """Run the command. The process is ours, so we may tune its garbage collector, which saves a fifth of a start."""
    try:
        gc.disable()  # what is imported lives to the end, so neither collections nor the exit need look at it
        from dshmem_core.cli.app import run

        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
        run()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        gc.freeze()  # the same goes for what the command imported and made
