"""The shell commands that failed and then worked, from which the model may draw a lesson."""

import re
from collections.abc import Sequence

from dshmem_core.base.text import one_line
from dshmem_core.organize.reading.trimming import GAP
from dshmem_core.store.messages import TOOL
from hookspecs.hosts import Message, ShellCommand

MAX_COMMANDS_LATER = 15  # how long after a failure a success may still be its remedy
MAX_STEPS_BETWEEN = 2
MIN_LIKENESS = 0.5  # the share of the shorter command's words that the other has too
MIN_LIKENESS_OF_LONGER = 0.2  # since a long script has a few words of any short command
COMMAND_BYTES = 240
ERROR_CHARACTERS = 300

_INTO_FOLDER = re.compile(r"^cd \S+ *(?:&&|;) *")
# These only look at things, and "fail" whenever they find nothing.
_LOOKING = re.compile(
    r"(?:\[|cat|diff|echo|find|grep|head|ls|nl|pwd|rg|sed -n|stat|tail|test|wc|which"
    r"|git (?:blame|branch|diff|grep|log|rev-parse|show|status))(?:\s|$)"
)


def _own_part(command: ShellCommand) -> str:
    """A command without the `cd` before it and the filters after it, which all commands may share."""
    return _INTO_FOLDER.sub("", command.text).partition(" | ")[0].replace(" 2>&1", "")


def _is_retry(failure: ShellCommand, later: ShellCommand) -> bool:
    first = set(_own_part(failure).split())
    second = set(_own_part(later).split())
    shorter, longer = sorted((len(first), len(second)))
    shared = len(first & second)
    return shared >= MIN_LIKENESS * shorter and shared >= MIN_LIKENESS_OF_LONGER * longer


def _remedy(failure: ShellCommand, between: Sequence[ShellCommand], success: ShellCommand) -> Message:
    error = " ".join(failure.error.split())
    if len(error) > ERROR_CHARACTERS:
        error = error[: ERROR_CHARACTERS // 2] + GAP + error[-ERROR_CHARACTERS // 2 :]
    lines = [f"Failed: {one_line(failure.text, COMMAND_BYTES)}", f"Error: {error}"]
    if failure.text == success.text:  # so the remedy was something else
        steps = [command for command in between if not command.failed][-MAX_STEPS_BETWEEN:]
        lines += [f"Then: {one_line(step.text, COMMAND_BYTES)}" for step in steps]
    lines.append(f"Worked: {one_line(success.text, COMMAND_BYTES)}")
    return Message(success.seq, TOOL, "\n".join(lines), success.time, cwd=success.cwd)


def remedies(commands: Sequence[ShellCommand]) -> list[Message]:
    """A message for each command that worked after a like one had failed. It has the `seq` of the one that worked."""
    doing = [command for command in commands if not _LOOKING.match(_own_part(command))]
    found = []
    failures: list[int] = []  # the positions of those with no remedy yet
    for position, command in enumerate(doing):
        failures = [failure for failure in failures if position - failure <= MAX_COMMANDS_LATER]
        if command.failed:
            failures.append(position)
            continue
        remedied = [failure for failure in failures if _is_retry(doing[failure], command)]
        if remedied:
            first = remedied[0]
            found.append(_remedy(doing[first], doing[first + 1 : position], command))
            failures = [failure for failure in failures if failure not in remedied]
    return found
