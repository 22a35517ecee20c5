"""Telling what a person typed from what an agent sends as a prompt. The hook and the readers of logs both ask here."""

import re

# A prompt that starts like this was written by Claude Code.
_CLAUDE_CODE_OPENINGS = (
    "[Request interrupted by user",
    "[SCHEDULED TASK - ",
    "[SYSTEM NOTIFICATION - ",
    "<<autonomous-loop",
    "Stop hook feedback:",
    "This session is being continued from ",  # the summary of a compaction
)
# And so was one that starts with such an element. It is compiled on use, since few prompts have any element.
_CLAUDE_CODE_ELEMENT = r"""(?x)
    <(?: local-command-\w+             # the output of a slash command
       | bash-(?:input|stdout|stderr)  # a shell command typed after "!"
       | session-start-hook | tick | goal | teammate-message | channel\ source=\S+
    )[ >]"""
# The elements that Claude Code or another tool adds to what the person typed.
_INJECTED_TAGS = (
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "command-message",
    "task-notification",
    "user-prompt-submit-hook",
    "persisted-output",
    "claude-mem-context",
)

# A prompt that starts like this was written by Codex.
_CODEX_OPENINGS = (
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",  # the summary of a compaction
    "<environment_context>",
    "<heartbeat>",
    "<hook_prompt",
    "<subagent_notification>",
    "<turn_aborted>",
    "<user_shell_command>",
)
# What stands before this is context from the editor.
_CODEX_REQUEST_HEADING = "## My request for Codex:"


def claude_code_words(prompt: str) -> str:
    """Return what the person typed of a prompt in Claude Code."""
    for tag in _INJECTED_TAGS:
        # Only up to the last closing tag, so that many unclosed tags do not each cost a search to the end.
        head, closing, tail = prompt.rpartition(f"</{tag}>")
        if closing:
            prompt = re.sub(rf"(?s)<{tag}[ >].*?</{tag}>", "", head + closing) + tail
    opening = prompt.lstrip()
    if opening.startswith(_CLAUDE_CODE_OPENINGS) or "<command-name>" in prompt:
        return ""
    if opening.startswith("<") and re.match(_CLAUDE_CODE_ELEMENT, opening):
        return ""
    return prompt


def codex_words(prompt: str) -> str:
    """Return what the person typed of a prompt in Codex."""
    request = prompt.split(_CODEX_REQUEST_HEADING, 1)[-1]
    return "" if request.lstrip().startswith(_CODEX_OPENINGS) else request
