"""Telling what the person and the assistant said from the parts of one of OpenCode's sessions."""

from datetime import UTC, datetime
from pathlib import Path

from dshmem_core.plugin import Log, Session
from dshmem_plugins.hosts.kit import Record, inner, text_of
from dshmem_plugins.hosts.kit.spool import Spool
from dshmem_plugins.hosts.kit.transcript import Answer, Transcript, json_object, objects
from dshmem_plugins.hosts.opencode.commands import Commands
from dshmem_plugins.hosts.opencode.database import read_header
from dshmem_plugins.hosts.opencode.parts import read_parts
from dshmem_plugins.hosts.prompts import opencode_words

_BEFORE_REASON = "The user rejected permission to use this specific tool call with the following feedback: "
_SHELL_TOOLS = ("bash", "shell")
_KNOWN_PARTS = ("text", "file", "agent", "subtask", "compaction")  # of a user's message


def read_session(log: Log, config_folder: Path) -> Session:
    """Return what the person and the assistant said, and the shell commands that ran."""
    header = read_header(log)
    if header is None:
        return Session(skip="it has been deleted")
    first_undone = json_object(header.revert).get("messageID")
    is_undone = False
    transcript = Transcript()
    typed: Spool[str] = Spool()
    commands = Commands(header.folder, config_folder)
    unknown = set()
    for part in read_parts(log, header.version):
        kind = str(part.data.get("type"))
        if part.is_users:
            typed.append(_noted_command(part.data) or _text(part.data))
        is_undone = is_undone or part.message_id == first_undone
        is_forks_copy = part.message_created_ms < header.created_ms
        if is_forks_copy or is_undone:
            continue

        # Undone messages are deleted at the next prompt, so a position may stand for two messages in turn.
        transcript.move_to_time(datetime.fromtimestamp(part.created_ms / 1000, UTC).isoformat(), header.folder)
        if part.is_users:
            words = _noted_command(part.data) or commands.as_typed(_text(part.data))
            transcript.user(opencode_words(words))
            if kind not in _KNOWN_PARTS:
                unknown.add(kind)
        elif kind == "tool":
            _add_call(transcript, str(part.data.get("tool")), inner(part.data, "state"))
        else:
            transcript.assistant(_text(part.data))
    return transcript.session(unknown)._replace(also_typed=typed.finished())


def _text(part: Record) -> str:
    """Return a part's text, unless OpenCode or a plugin added it."""
    if part.get("type") != "text" or part.get("synthetic") or part.get("ignored"):
        return ""
    return text_of(part.get("text"))


def _noted_command(part: Record) -> str:
    """Return the slash command that the part stands for, if our plugin has noted one, as it can in version 1."""
    return text_of(inner(part, "metadata").get("dshmemTyped"))


def _add_call(transcript: Transcript, tool: str, state: Record) -> None:
    arguments = inner(state, "input")
    outcome = inner(state, "metadata")
    if tool == "question":
        transcript.answers(_answers(arguments.get("questions"), outcome.get("answers")))
        return
    transcript.tool_call()
    error = text_of(state.get("error"))
    if error.startswith(_BEFORE_REASON):
        transcript.user(error.removeprefix(_BEFORE_REASON))
    elif tool in _SHELL_TOOLS and isinstance(outcome.get("exit"), int):  # one that was stopped has none
        command = text_of(arguments.get("command"))
        transcript.command(command, failed=outcome["exit"] != 0, output=text_of(state.get("output")))


def _answers(questions: object, answers: object) -> list[Answer]:
    """Return each question with the list of labels that answers it."""
    if not isinstance(answers, list):
        return []
    pairs = zip(objects(questions), answers, strict=False)
    return [Answer(question, list(map(text_of, labels))) for question, labels in pairs if isinstance(labels, list)]
