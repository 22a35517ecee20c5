"""Reading one of Claude Code's logs: all that the person said, the assistant's words, and the shell commands."""

import re
from collections.abc import Mapping

from dshmem_plugins.hosts.claude_code_ids import Ids
from dshmem_plugins.hosts.kit import Record, inner, text_of, work_folder
from dshmem_plugins.hosts.kit.spool import Spool
from dshmem_plugins.hosts.kit.transcript import PLAN_APPROVED, Answer, Transcript, objects
from dshmem_plugins.hosts.prompts import claude_code_words

# A record with any of these keys set is no part of the person's own dialogue.
_NOT_DIALOGUE = (
    "isSidechain",
    "isMeta",
    "teamName",
    "isCompactSummary",
    "isVisibleInTranscriptOnly",
    "isApiErrorMessage",
)
_QUESTION_TOOL = "AskUserQuestion"
_PLAN_TOOL = "ExitPlanMode"
_SHELL_TOOLS = ("Bash", "PowerShell")

# How Claude Code tells the model of a refusal. The person's reason stands between the next two.
_REFUSALS = ("The user doesn't want to ", "Permission for this tool use was denied")
_BEFORE_REASON = "the user said:"
_AFTER_REASON = "\n\nNote: The user's next message"
_STOCK_REASONS = ("The user wants to clarify these questions", "The user has indicated they have provided enough")
# The prompt with which an approved plan starts a fresh context has these parts.
_BEFORE_PLAN = "Implement the following plan:"
_AFTER_PLAN = "If you need specific details from before exiting plan mode"
_BEFORE_FEEDBACK = "User feedback on this plan:"

_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")


def _is_dialogue(record: Record) -> bool:
    return (
        not any(map(record.get, _NOT_DIALOGUE))
        and inner(record, "origin").get("kind", "human") == "human"
        and record.get("promptSource") != "system"
        and record.get("commandMode", "prompt") == "prompt"
        and inner(record, "message").get("model") != "<synthetic>"
    )


def _as_message(record: Record) -> Record | None:
    """Return a record in the form of a message; None if it is none."""
    attachment = inner(record, "attachment")
    if attachment.get("type") == "queued_command":  # typed while the assistant was at work
        record = record | attachment | {"type": "user", "isQueued": True}
        record["message"] = {"content": attachment.get("prompt")}
    if record.get("type") in ("user", "assistant") and _content(record) is not None:
        return record
    return None


def _content(record: Record) -> object:
    return inner(record, "message").get("content")


def _blocks(record: Record, kind: str) -> list[Record]:
    return [block for block in objects(_content(record)) if block.get("type") == kind]


def _element(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _words(text: str) -> str:
    """Return what the person typed of a text. A slash command counts only if it has arguments."""
    if not text.lstrip().startswith("<command-"):
        return claude_code_words(text)
    arguments = _element(text, "command-args")
    return f"{_element(text, 'command-name')} {arguments}" if arguments else ""


def _prompt(record: Record) -> str:
    """Return what the person typed of a user's message, which is nothing if it carries a tool's result."""
    if record.get("toolUseResult") or _blocks(record, "tool_result"):
        return ""
    content = _content(record)
    texts = [text_of([block]) for block in content] if isinstance(content, list) else [text_of(content)]
    return "\n".join(filter(None, map(_words, texts)))


def _reason_for_refusing(result: Record) -> str:
    """Return what the person typed when refusing a tool. Output that merely quotes a refusal has no such start."""
    text = text_of(result.get("content"))
    if not result.get("is_error") or not text.startswith(_REFUSALS):
        return ""
    reason = claude_code_words(text.partition(_BEFORE_REASON)[2].partition(_AFTER_REASON)[0]).strip()
    return "" if reason.startswith(_STOCK_REASONS) else reason


def _answers(call: Record, outcome: Record, text: str) -> list[Answer]:
    """Return the answers to a call's questions, from the record's `toolUseResult` or else from the result's text."""
    answers = []
    for question in objects(outcome.get("questions") or inner(call, "input").get("questions")):
        asked = str(question.get("question"))
        chosen = inner(outcome, "answers").get(asked)
        if chosen is None:
            chosen = re.split(r'"(?:, "|\. You can now|$)', text.partition(f'"{asked}"="')[2], maxsplit=1)[0]
        notes = inner(inner(outcome, "annotations"), asked).get("notes")
        words = [*chosen, notes] if isinstance(chosen, list) else [chosen, notes]
        answers.append(Answer(question, [one for one in words if isinstance(one, str)]))
    return answers


class _Queue:
    """What was typed while the assistant worked. It is a message where it was typed, unless a later record has it."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._undelivered: dict[int, str] = {}  # by line
        self.length = 0

    @property
    def is_settled(self) -> bool:
        """Whether no later record can take a message back."""
        return not self._undelivered

    def change(self, line: int, record: Record) -> None:
        operation = record.get("operation")
        text = text_of(record.get("content"))
        if operation == "enqueue":
            self.length += 1
            words = claude_code_words(text).strip()
            if words and _is_dialogue(record) and not _SLASH_COMMAND.match(words):
                self._undelivered[line] = words
                self._transcript.user(words)
        elif operation == "popAll":  # taken back into the editor
            self.length = 0
            self.deliver(text or "\n".join(self._undelivered.values()))
        else:
            self.length = max(0, self.length - 1)

    def deliver(self, text: str) -> None:
        for line, words in list(self._undelivered.items()):
            if words in text:
                self._transcript.retract(line)
                del self._undelivered[line]

    def settle(self) -> None:
        """Once the queue is empty and the assistant speaks, the same words again are a new message."""
        if not self.length:
            self._undelivered.clear()


class Reader:
    """What has been read of one log so far. A fork starts with a copy of its parent, which is left out."""

    def __init__(self, session_id: str) -> None:
        self.transcript = Transcript()
        self.ids = Ids()
        self.typed: Spool[str] = Spool()
        """All that the person typed, even if it was copied or taken back."""
        self._session_id = session_id
        self._queue = _Queue(self.transcript)
        self._is_in_copied_turn = False
        self._calls: dict[str, Record] = {}
        self._has_own_record = False
        self._has_own_prompt = False
        self._first_cwd = ""
        self._cwd = ""

    @property
    def open_calls(self) -> dict[str, Record]:
        """By id, the calls that have no result yet, oldest first."""
        return self._calls

    def state(self) -> Record | None:
        """Return what `resume` needs, which has nothing that was said; None if only the whole log will do."""
        if not self._has_own_record or not self._has_own_prompt or not self._queue.is_settled:
            return None
        return {
            "ids": self.ids.state(),
            "folders": [self._first_cwd, self._cwd],
            "queued": self._queue.length,
        }

    def resume(self, line: int, state: Record, with_open_calls: Mapping[str, Record]) -> None:
        """Go on after a line. The record that holds each open call is given again, by the call's id."""
        self.transcript.resume(line)
        self.ids.resume(state["ids"])
        self._first_cwd, self._cwd = state["folders"]
        self._queue.length = state["queued"]
        self._has_own_record = True
        self._has_own_prompt = True
        for call_id, record in with_open_calls.items():
            self._calls.update(
                (call_id, call) for call in _blocks(record, "tool_use") if str(call.get("id")) == call_id
            )

    def add(self, line: int, record: Record) -> None:
        self.ids.add_record(record)
        if record.get("type") == "queue-operation":
            self._move_to(line, record)
            self._queue.change(line, record)
        elif message := _as_message(record):
            self._add_message(line, message)

    def _move_to(self, line: int, record: Record) -> None:
        self._cwd = str(record.get("cwd") or self._cwd)
        self._first_cwd = self._first_cwd or self._cwd
        self.transcript.move_to(line, str(record.get("timestamp") or ""), work_folder(self._first_cwd, self._cwd))

    def _add_message(self, line: int, record: Record) -> None:
        is_users = record["type"] == "user"
        is_dialogue = _is_dialogue(record)
        results = _blocks(record, "tool_result") if is_users else []
        if is_users and is_dialogue:
            self.typed.extend(filter(None, map(_reason_for_refusing, results) if results else [_prompt(record)]))
        if self.ids.is_repeat(str(record.get("uuid") or line), str(record.get("timestamp") or "")):
            return
        self._move_to(line, record)
        if is_users and not self._queue.is_settled:
            self._queue.deliver(text_of(_content(record)))
        if self._is_copied(record, is_prompt=is_users and not results) or not is_dialogue:
            return

        if not is_users:
            self._add_assistants(record)
        elif results:
            for result in results:
                self._add_result(result, inner(record, "toolUseResult"))
        else:
            self._add_prompt(line, record)

    def _is_copied(self, record: Record, *, is_prompt: bool) -> bool:
        # Older versions leave the parent's session id on the copied lines.
        if not self._has_own_record and record.get("sessionId") == self._session_id:
            self._has_own_record = True
            if self.ids.message_count > 1:
                self.transcript.rewind(0)
        # Newer ones stamp them with the id of the fork's first prompt, which is not that of their turn.
        if is_prompt:
            is_from_other_turn = record.get("turnPromptId") not in (None, record.get("promptId"))
            self._is_in_copied_turn = is_from_other_turn and not self._has_own_prompt
        return bool(record.get("forkedFrom")) or self._is_in_copied_turn

    def _add_prompt(self, line: int, record: Record) -> None:
        words = _prompt(record)
        self.transcript.end_turn()
        if text_of(_content(record)).lstrip().startswith("<command-"):
            self.transcript.begin()  # the person may reply to what a slash command brings
        if not words.strip():
            return
        self._has_own_prompt = True
        if "parentUuid" in record and not record.get("isQueued"):
            replaced = self.ids.replaced_line(str(record["parentUuid"] or ""), line)
            if replaced is not None:  # and so is all that followed it
                self.transcript.rewind(replaced)

        before_end, end, after_end = words.partition(_AFTER_PLAN)
        if record.get("planContent") or (end and words.startswith(_BEFORE_PLAN)):
            plan = text_of(record.get("planContent")) or before_end.removeprefix(_BEFORE_PLAN)
            feedback = after_end.partition(_BEFORE_FEEDBACK)[2]
            self.transcript.plan(plan, _BEFORE_PLAN + feedback)
        else:
            self.transcript.user(words)

    def _add_assistants(self, record: Record) -> None:
        self._queue.settle()
        self.transcript.assistant(text_of(_content(record)))
        for call in _blocks(record, "tool_use"):
            self._calls[str(call.get("id"))] = call
            if call.get("name") and call["name"] not in (_QUESTION_TOOL, _PLAN_TOOL):
                self.transcript.tool_call()
        if inner(record, "message").get("stop_reason") == "end_turn":
            self.transcript.end_turn()

    def _add_result(self, result: Record, outcome: Record) -> None:
        call = self._calls.pop(str(result.get("tool_use_id")), {})
        tool = call.get("name")
        arguments = inner(call, "input")
        text = text_of(result.get("content"))
        failed = bool(result.get("is_error"))
        reason = _reason_for_refusing(result)
        if tool == _PLAN_TOOL:
            is_approved = not failed and text.startswith("User has approved")
            plan = text_of(outcome.get("plan") or arguments.get("plan"))
            self.transcript.plan(plan, PLAN_APPROVED if is_approved else reason)
        elif reason:
            self.transcript.user(reason)
        elif tool == _QUESTION_TOOL and not failed:
            self.transcript.answers(_answers(call, outcome, text))
        elif tool in _SHELL_TOOLS:
            was_stopped = failed and text.startswith((*_REFUSALS, "Permission ", "<tool_use_error>", "[Request inter"))
            is_running = arguments.get("run_in_background") or outcome.get("backgroundTaskId")
            if not was_stopped and not is_running:
                self.transcript.command(text_of(arguments.get("command")), failed=failed, output=text)
