"""The parts of a message, and the report of a shell command, as both Gemini CLI and Qwen Code write them."""

import re
from typing import NamedTuple

from dshmem_plugins.hosts.kit import Record, inner
from dshmem_plugins.hosts.prompts import BEFORE_ATTACHED_FILES, ESCAPED_BLOCK_OPENING, gemini_words, is_bare_command

SHELL_TOOL = "run_shell_command"
_OUTPUT_LABEL = r"(?m)^Output(?: \(stdout and stderr combined\))?: "
# The report of a command that was cancelled, timed out or still runs starts like this.
_UNFINISHED = r"(?:<untrusted_context[^>]*>\n)?Command (?:was|moved|timed) "
_AFTER_EXIT_CODE = r"(?P<code>-?\d+|\(none\))(?:\n(?:Signal|Background PIDs): .*)*"


class ShellReport(NamedTuple):
    """How a command ended."""

    failed: bool
    """Whether its exit code was not 0."""
    output: str
    """What it printed."""


def parts_of(content: object) -> list[Record]:
    """Return the parts of a content, which is a text, a part or a list of either."""
    listed = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else part for part in listed if isinstance(part, str | dict)]


def texts_of(content: object) -> list[str]:
    """Return the text of each part, without the model's thoughts."""
    return [part["text"] for part in parts_of(content) if isinstance(part.get("text"), str) and not part.get("thought")]


def typed_in(content: object) -> str:
    """Return what the person typed of a user's message. A slash command counts only if it has arguments."""
    if any("functionResponse" in part for part in parts_of(content)):
        return ""
    typed: list[str] = []
    for text in texts_of(content):
        if (
            ESCAPED_BLOCK_OPENING in text and typed
        ):  # the answers of all hooks, which an older Qwen Code leaves unmarked
            break
        typed.append(gemini_words(text).strip())
        if BEFORE_ATTACHED_FILES in text:
            break
    words = "\n".join(filter(None, typed))
    return "" if is_bare_command(words) else words


def response_text(part: Record) -> str:
    """Return what a tool gave, if this part is its response."""
    response = inner(inner(part, "functionResponse"), "response")
    text = response.get("output") or response.get("error")
    return text if isinstance(text, str) else ""


def shell_report(text: str) -> ShellReport | None:
    """Return what the shell tool's text says of a command; None unless that has run to its end."""
    _, *after_label = re.split(_OUTPUT_LABEL, text, maxsplit=1)
    if not after_label or re.match(_UNFINISHED, text):
        return None
    report = after_label[0].partition("\n</untrusted_context>")[0]
    report = report.rpartition("\nProcess Group PGID: ")[0] or report  # what follows that is from hooks
    output, label, ending = report.rpartition("\nExit Code: ")
    found = re.fullmatch(_AFTER_EXIT_CODE, ending)
    if not label or not found:  # Gemini CLI gives no exit code of 0
        return ShellReport(False, report)
    output = output.removesuffix("\nExecution Error: (none)").removesuffix("\nError: (none)")
    return ShellReport(found["code"] != "0", output)
