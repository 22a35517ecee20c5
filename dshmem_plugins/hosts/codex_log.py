"""Reading one of Codex's logs, which it calls rollouts: all that the person said, the answers, and the shell commands.

A log may have the dialogue twice: as events that were shown to the person, and as messages that were sent to the
model. The events are cleaner, so the messages serve only where there are none.
"""

import re
import shlex
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from dshmem_core.plugin import Session
from dshmem_plugins.hosts.kit import Record, inner, text_of
from dshmem_plugins.hosts.kit.spool import Spool
from dshmem_plugins.hosts.kit.transcript import Answer, Transcript, json_object, objects
from dshmem_plugins.hosts.prompts import CODEX_AGENT_THREADS, CODEX_DELEGATION, codex_words

# A block of one element, which Codex adds to the person's message.
_ADDED_BLOCK = re.compile(r"(?s)<([a-z_]+)[ >].*</\1>")
# A UUID of version 7, which starts with the time of its making.
_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")
# By the type of an event, in its older and its newer form.
_ROLES = {"user_message": "user", "UserMessage": "user", "agent_message": "assistant", "AgentMessage": "assistant"}
# The kinds of record in a session in which nothing was said.
_BOOKKEEPING = {
    "message",
    "session_meta",
    "task_complete",
    "task_started",
    "thread_settings_applied",
    "token_count",
    "turn_aborted",
    "turn_context",
    "world_state",
}
_BEFORE_PLAN = "PLEASE IMPLEMENT THIS PLAN:"
_QUESTION_TOOL = "request_user_input"
_BEFORE_NOTE = "user_note: "  # in an answer that was typed
_SHELL_TOOLS = ("exec_command", "shell", "shell_command")
_ENDS_REMEMBERED = 200  # a command's two ends stand close together
# In the lines that Codex puts above a command's output.
_EXIT_CODE = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,10})$")
_STILL_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)$")


class _Said(NamedTuple):
    """What an event or a message says."""

    role: str
    """Either "user" or "assistant"."""
    text: str
    """Empty if it is no part of the dialogue."""
    is_plan: bool = False


def _item(payload: Record) -> Record:
    """Return what an event is about, in its older or its newer form."""
    return inner(payload, "item") if payload.get("type") == "item_completed" else payload


def _shown(payload: Record) -> _Said | None:
    """Return what an event says, or None if it is no dialogue."""
    item = _item(payload)
    if item.get("type") == "Plan":
        return _Said("assistant", text_of(item.get("text")), is_plan=True)
    role = _ROLES.get(str(item.get("type")))
    if role is None:
        return None
    if item.get("phase") == "commentary":  # a remark on work in progress is no answer
        return _Said(role, "")
    return _Said(role, text_of(item.get("message", item.get("content"))))


def _sent(payload: Record) -> _Said | None:
    """Return what a message to or from the model says, or None if it is no dialogue."""
    role = payload.get("role")
    blocks = payload.get("content")
    if role not in ("user", "assistant") or not isinstance(blocks, list) or payload.get("phase") == "commentary":
        return None
    texts = [text_of([block]) for block in blocks]
    if role == "user":
        texts = [text for text in texts if codex_words(text) and not _ADDED_BLOCK.fullmatch(text.strip())]
    return _Said(role, "\n".join(texts))


def _is_inherited(header: Record, turn_id: str) -> bool:
    """Whether a fork has this turn as a copy from its parent, which it has if the turn is older than the fork."""
    session_id = str(header.get("id"))
    if header.get("forked_from_id") and _TIMED_ID.fullmatch(turn_id) and _TIMED_ID.fullmatch(session_id):
        return turn_id < session_id
    return False


def _command_line(command: object) -> str:
    """Return a command as it would be typed, without the shell that Codex wraps it in."""
    if not isinstance(command, list):
        return text_of(command)
    words = [str(word) for word in command]
    if words[-2:-1] in (["-lc"], ["-c"], ["-Command"]):
        return words[-1]
    return shlex.join(words)


def _answers(arguments: Record, reply: Record) -> list[Answer]:
    answers = []
    for question in objects(arguments.get("questions")):
        words = inner(inner(reply, "answers"), str(question.get("id"))).get("answers")
        if isinstance(words, list) and not question.get("isSecret") and not question.get("is_secret"):
            answers.append(Answer(question, [str(one).removeprefix(_BEFORE_NOTE) for one in words]))
    return answers


class _Form:
    """The dialogue in one of its two forms."""

    def __init__(self) -> None:
        self.transcript = Transcript()
        self.turn_lines: list[int] = []
        self.has_prompt = False

    def add_prompt(self, words: str) -> None:
        self.has_prompt = True
        if words.lstrip().startswith(_BEFORE_PLAN):
            self.transcript.plan(words.lstrip().removeprefix(_BEFORE_PLAN), _BEFORE_PLAN)
        else:
            self.transcript.user(words)

    def roll_back(self, turns: object) -> None:
        if isinstance(turns, int) and turns > 0 and self.turn_lines:
            self.transcript.rewind(self.turn_lines[-turns:][0])
            del self.turn_lines[-turns:]


class Reader:
    """What has been read of one log so far."""

    def __init__(self) -> None:
        self.header: Record = {}
        self._shown = _Form()
        self._sent = _Form()
        self._transcripts = (self._shown.transcript, self._sent.transcript)
        self._typed: Spool[str] = Spool()
        self._other_kinds: set[str] = set()
        self._cwd = ""
        self._is_in_copied_turn = False
        self._last_event = ""  # a checksum of what it said
        self._last_event_form = ""
        self._task: str | None = None  # what an agent opened the thread with
        self._calls: dict[str, Record] = {}  # by id, while their outcome is unknown
        self._running: dict[str, str] = {}  # the id of the call that started each process
        self._ended: deque[str] = deque(maxlen=_ENDS_REMEMBERED)  # the ids of the latest commands that were added
        self._resumed_form: _Form | None = None

    @property
    def open_calls(self) -> dict[str, Record]:
        """By id, the calls whose outcome is not known yet, oldest first."""
        return self._calls

    @property
    def needs_whole_log(self) -> bool:
        """Whether what was added after `resume` changes what came before."""
        return self._form is not self._resumed_form or self._form.transcript.needs_whole_log

    @property
    def _form(self) -> _Form:
        return self._shown if self._shown.has_prompt or not self._sent.has_prompt else self._sent

    def state(self) -> Record | None:
        """Return what `resume` needs, which has nothing that was said; None if only the whole log will do."""
        if self._task or not self._form.has_prompt:
            return None
        return {
            "header": {key: self.header.get(key) for key in ("id", "forked_from_id", "thread_source")},
            "is_shown": self._form is self._shown,
            "turn_lines": self._form.turn_lines[-1:],  # to go back past the bookmark takes the whole log anyway
            "cwd": self._cwd,
            "is_in_copied_turn": self._is_in_copied_turn,
            "last_event": [self._last_event, self._last_event_form],
            "task": self._task,
            "running": self._running,
            "ended": list(self._ended),
        }

    def resume(self, line: int, state: Record, with_open_calls: Mapping[str, Record]) -> None:
        """Go on after a line. The record that holds each open call is given again, by the call's id."""
        self._resumed_form = form = self._shown if state["is_shown"] else self._sent
        form.transcript.resume(line)
        form.has_prompt = True
        form.turn_lines = state["turn_lines"]
        self.header = state["header"]
        self._cwd = state["cwd"]
        self._is_in_copied_turn = state["is_in_copied_turn"]
        self._last_event, self._last_event_form = state["last_event"]
        self._task = state["task"]
        self._running = state["running"]
        self._ended += state["ended"]
        self._calls = {call_id: _item(inner(record, "payload")) for call_id, record in with_open_calls.items()}

    def add(self, line: int, record: Record) -> None:
        kind = record.get("type")
        payload = inner(record, "payload")
        if kind in ("session_meta", "turn_context"):
            self._cwd = str(payload.get("cwd") or self._cwd)
        if turn_id := payload.get("turn_id"):
            self._is_in_copied_turn = _is_inherited(self.header, str(turn_id))

        said = None
        if kind == "event_msg":
            said = _shown(payload)
        elif kind == "response_item":
            said = _sent(payload)
        if said and said.role == "user":
            self._typed.append(codex_words(said.text))
        if self._is_in_copied_turn:
            return

        for transcript in self._transcripts:
            transcript.move_to(line, str(record.get("timestamp") or ""), self._cwd)
        if said is None:
            self._other_kinds.add(str(payload.get("type", kind)))
            self._add_work(_item(payload))
        elif said.text.strip() and kind == "response_item":
            self._add_said(self._sent, line, said)
        elif said.text.strip():
            event = xxh3_64_hexdigest(ascii(said).encode())
            is_repeat_in_other_form = event == self._last_event and payload["type"] != self._last_event_form
            if not is_repeat_in_other_form:
                self._add_said(self._shown, line, said)
            self._last_event = event
            self._last_event_form = payload["type"]

    def _add_said(self, form: _Form, line: int, said: _Said) -> None:
        if said.role == "assistant":
            form.transcript.assistant(said.text, is_plan=said.is_plan)
            return
        form.turn_lines.append(line)
        words = codex_words(said.text).strip()
        if self._task is None and self.header.get("thread_source") in CODEX_AGENT_THREADS:
            self._begin_task(words)
        if words and words != self._task:
            form.add_prompt(codex_words(said.text))

    def _begin_task(self, words: str) -> None:
        self._task = words
        for transcript in self._transcripts:
            transcript.begin()  # the person may reply to what the task brings

    def _add_work(self, item: Record) -> None:
        kind = item.get("type")
        call_id = str(item.get("call_id") or item.get("id"))
        if kind in ("function_call", "custom_tool_call"):
            self._calls[call_id] = item
            if item.get("name") != _QUESTION_TOOL:
                for transcript in self._transcripts:
                    transcript.tool_call()
        elif kind == "function_call_output":
            self._add_output(call_id, text_of(item.get("output")))
            if call_id not in self._running.values():
                self._calls.pop(call_id, None)
        elif kind == "custom_tool_call_output":
            self._calls.pop(call_id, None)
        elif kind in ("exec_command_end", "CommandExecution") and item.get("status") != "declined":
            self._add_command(call_id, item.get("command"), item.get("exit_code"), item.get("aggregated_output"))
        elif kind in ("task_started", "task_complete"):
            for transcript in self._transcripts:
                transcript.end_turn()
        elif kind == "thread_rolled_back":
            self._shown.roll_back(item.get("num_turns"))
            self._sent.roll_back(item.get("num_turns"))

    def _add_output(self, call_id: str, output: str) -> None:
        if self._task is None and output.startswith(CODEX_DELEGATION):
            self._begin_task("")
        call = self._calls.get(call_id, {})
        tool = call.get("name")
        if tool == _QUESTION_TOOL:
            for transcript in self._transcripts:
                transcript.answers(_answers(json_object(call.get("arguments")), json_object(output)))
        elif tool in _SHELL_TOOLS:
            self._add_shell_output(call_id, output)
        elif tool == "write_stdin":  # by which the assistant waits for a slow command
            process = str(json_object(call.get("arguments")).get("session_id"))
            if process in self._running:
                self._add_shell_output(self._running[process], output)

    def _add_shell_output(self, call_id: str, output: str) -> None:
        arguments = json_object(self._calls.get(call_id, {}).get("arguments"))
        command = arguments.get("cmd") or arguments.get("command")
        heading, _, printed = output.partition("\nOutput:\n")
        if ended := _EXIT_CODE.search(heading):
            self._add_command(call_id, command, int(ended[1]), printed)
        elif running := _STILL_RUNNING.search(heading):
            self._running[running[1]] = call_id
        else:  # the oldest form
            outcome = json_object(output)
            self._add_command(call_id, command, inner(outcome, "metadata").get("exit_code"), outcome.get("output"))

    def _add_command(self, call_id: str, command: object, exit_code: object, output: object) -> None:
        if isinstance(exit_code, int) and call_id not in self._ended:  # a log may have its end twice
            self._ended.append(call_id)
            self._calls.pop(call_id, None)
            self._running = {process: call for process, call in self._running.items() if call != call_id}
            for transcript in self._transcripts:
                transcript.command(_command_line(command), failed=exit_code != 0, output=text_of(output))

    def session(self, warning: str) -> Session:
        form = self._form
        was_understood = form.has_prompt or self._task is not None
        session = form.transcript.session(set() if was_understood else self._other_kinds - _BOOKKEEPING, warning)
        remote = str(inner(self.header, "git").get("repository_url") or "")
        return session._replace(remote=remote, also_typed=self._typed.finished())
