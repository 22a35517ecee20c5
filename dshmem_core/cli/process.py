"""What surrounds each command: setting up the standard streams, and turning a failure into a short message."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from dshmem_core.base.errors import describe

_TRACEBACK_VARIABLE = "DSHMEM_TRACEBACK"


def set_up_streams() -> None:
    """Programs read UTF-8 from us, and a terminal keeps its own encoding."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    if os.environ.get(_TRACEBACK_VARIABLE):
        import logging

        logging.basicConfig(format="%(name)s: %(message)s")


def exit_status_of(command: Callable[[], None]) -> str | int | None:
    """Run the command, and say on standard error what it raises."""
    try:
        command()
    except SystemExit as end:
        return end.code
    except Exception as error:
        from dshmem_core.cli.output import complain

        complain(describe(error))
        if os.environ.get(_TRACEBACK_VARIABLE):
            raise
        with suppress(OSError, AttributeError):  # or the exit would complain of a full disk a second time
            sys.stdout.close()
        return 1
    return 0
