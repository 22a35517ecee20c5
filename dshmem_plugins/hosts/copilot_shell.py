"""Telling whether a shell command failed in Copilot CLI, which counts any that ran as a successful call."""

import re

from dshmem_plugins.hosts.kit import Record, inner, text_of

SHELL_TOOLS = ("bash", "powershell")


def exit_code_in(output: str) -> int | None:
    """Return the exit code with which Copilot ends a shell command's output; None if it does not."""
    found = re.search(r"(?:exited|completed) with exit code (-?\d{1,10})>$", output.rstrip().rpartition("\n")[2])
    return int(found[1]) if found else None


def usual_fields(event: Record) -> Record:
    """Return a hook event of Copilot with an `error` if it tells of a command that failed."""
    output = text_of(inner(event, "tool_result").get("text_result_for_llm"))
    if exit_code_in(output):
        return event | {"error": output.rstrip().rpartition("\n")[0]}
    return event
