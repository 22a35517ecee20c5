"""The `dshmem` command."""

import gc
import sys


def main() -> None:
    try:
        gc.disable()  # what is imported lives to the end, so neither collections nor the exit need look at it
        from dshmem_core.cli.app import run

        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()
        run()
    except KeyboardInterrupt:
        sys.exit(130)
