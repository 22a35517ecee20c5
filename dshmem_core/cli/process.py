"""What surrounds each command: setting up the standard streams, and turning a failure into a short message."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from dshmem_core.base.errors import describe
from dshmem_core.cli.output import complain

_TRACEBACK_VARIABLE = "DSHMEM_TRACEBACK"


def set_up_streams() -> None:
    """Make the output UTF-8, unless it is a terminal. With DSHMEM_TRACEBACK, logged failures are printed too."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # it was closed, and `print` would use the other one
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115 - for the life of the process
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    if os.environ.get(_TRACEBACK_VARIABLE):
        import logging

        logging.basicConfig(format="%(name)s: %(message)s")


def exit_status_of(command: Callable[[], None]) -> str | int | None:
    """The status with which the command ends. What it raises is said on standard error."""
    try:
        command()
    except SystemExit as end:
        return end.code
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        _drop_output()
        return 1
    except Exception as error:
        complain(describe(error))
        if os.environ.get(_TRACEBACK_VARIABLE):
            raise
        _drop_output()
        return 1
    return 0


def _drop_output() -> None:
    """Close standard output, or the exit would complain of a full disk or a closed pipe a second time."""
    with suppress(OSError):
        sys.stdout.close()
