"""The `dshmem` command."""

import gc
import sys
from collections.abc import Callable

from hookspecs import NEVER_FAILING_COMMANDS

_INTERRUPTED = 130  # the exit status by which a shell knows Ctrl-C
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_OPTIONS_WITH_A_VALUE = ("--memory-dir", "--project")
_READING_COMMANDS = ("brief", "recall", "source")


def _typed_command() -> str:
    """The command's name, also on a command line that click cannot parse."""
    words = iter(sys.argv[1:])
    for word in words:
        if word in _OPTIONS_WITH_A_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            return word
    return ""


def _find_command() -> Callable[[], None]:
    """Import what the command line needs, and return what runs it."""
    name, *words = sys.argv[1:] or [""]
    shortcut = None
    if name in _READING_COMMANDS:
        from dshmem_core.cli.shortcut import tool_shortcut

        shortcut = tool_shortcut(name, words)
    elif name in NEVER_FAILING_COMMANDS:
        from dshmem_core.cli.shortcut import plugin_shortcut

        shortcut = plugin_shortcut(name, words)
    if shortcut:
        return shortcut
    from dshmem_core.cli.app import run

    return run


def _run_command() -> None:
    command = _find_command()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    command()


def main() -> None:
    """Run the command. The process is ours, so we may tune its garbage collector, which saves a fifth of a start."""
    try:
        gc.disable()  # what is imported lives to the end, so neither collections nor the exit need look at it
        never_fails = _typed_command() in NEVER_FAILING_COMMANDS
        if never_fails:
            from dshmem_core.cli.deadline import keep_deadline

            keep_deadline()  # before the other imports, since a small process is much quicker to fork
        from dshmem_core.cli.process import exit_status_of, set_up_streams

        set_up_streams()
        status = exit_status_of(_run_command)
        sys.exit(0 if never_fails else status)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        gc.freeze()  # the same goes for what the command imported and made
