"""Telling what the person and the assistant said from the parts of one of OpenCode's sessions."""

from datetime import UTC, datetime

from dshmem_core.plugin import Log, Session
from dshmem_plugins.hosts.kit import Record, inner, text_of
from dshmem_plugins.hosts.kit.transcript import Answer, Transcript, json_object, objects
from dshmem_plugins.hosts.opencode.database import read_header, read_parts
from dshmem_plugins.hosts.prompts import opencode_words

_BEFORE_REASON = "The user rejected permission to use this specific tool call with the following feedback: "
_KNOWN_PARTS = ("text", "file", "agent", "subtask", "compaction")  # of a user's message


def read_session(log: Log) -> Session:
    """Return what the person and the assistant said, and the shell commands that ran."""
    header = read_header(log)
    first_undone = text_of(json_object(header.revert).get("messageID"))
    transcript = Transcript()
    typed = []
    unknown = set()
    for part in read_parts(log):
        message = json_object(part.message)
        data = json_object(part.data)
        is_users = message.get("role") == "user"
        if is_users:
            typed.append(_typed(data))
        is_forks_copy = part.message_created_ms < header.created_ms
        is_undone = bool(first_undone) and part.message_id >= first_undone
        if is_forks_copy or is_undone:
            continue

        # Undone messages are deleted at the next prompt, so a position may stand for two messages in turn.
        transcript.move_to_time(datetime.fromtimestamp(part.created_ms / 1000, UTC).isoformat(), header.folder)
        if is_users:
            transcript.user(opencode_words(_typed(data)))
            if data.get("type") not in _KNOWN_PARTS:
                unknown.add(str(data.get("type")))
        elif data.get("type") == "tool":
            _add_call(transcript, str(data.get("tool")), inner(data, "state"))
        elif message.get("summary") is not True:  # that of a compaction
            transcript.assistant(_text(data))
    return transcript.session(unknown)._replace(also_typed=typed)


def _text(part: Record) -> str:
    """Return a part's text, unless OpenCode or a plugin added it."""
    if part.get("type") != "text" or part.get("synthetic") or part.get("ignored"):
        return ""
    return text_of(part.get("text"))


def _typed(part: Record) -> str:
    """Return what the person typed. Of a slash command OpenCode keeps only the expansion, so our plugin notes that."""
    return text_of(inner(part, "metadata").get("dshmemTyped", _text(part)))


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
    elif tool == "bash" and isinstance(outcome.get("exit"), int):  # one that was stopped has none
        command = text_of(arguments.get("command"))
        transcript.command(command, failed=outcome["exit"] != 0, output=text_of(state.get("output")))


def _answers(questions: object, answers: object) -> list[Answer]:
    """Return each question with the list of labels that answers it."""
    if not isinstance(answers, list):
        return []
    pairs = zip(objects(questions), answers, strict=False)
    return [Answer(question, list(map(text_of, labels))) for question, labels in pairs if isinstance(labels, list)]
