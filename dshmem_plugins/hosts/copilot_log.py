"""Reading a log of GitHub Copilot CLI, whose records are events, each with a `type` and its `data`."""

import re

from dshmem_core.plugin import Log, Session
from dshmem_plugins.hosts.copilot_shell import SHELL_TOOLS, exit_code_in
from dshmem_plugins.hosts.kit import Record, Records, inner, text_of
from dshmem_plugins.hosts.kit.bookmarks import read_bookmark
from dshmem_plugins.hosts.kit.spool import Spool
from dshmem_plugins.hosts.kit.transcript import PLAN_APPROVED, Answer, Transcript
from dshmem_plugins.hosts.prompts import copilot_words

# A call of one of these speaks to the person, so what the assistant said before it is no narration.
_SPEAKING_TOOLS = ("ask_user", "exit_plan_mode", "task_complete", "report_intent")
# The families of events that a log may consist of although nobody has typed in it.
_KNOWN_TYPE = re.compile(
    r"(?:session|system|hook|assistant|tool|permission|subagent|skill|mcp)\.|user\.message$|abort$"
)


def read_session(log: Log) -> Session:
    """Return what the person and the assistant said, and the shell commands that ran."""
    return _read(Records(log.path, lenient=True), _Reader())


def read_on(log: Log, bookmark: str) -> Session | None:
    """Return what a log has gained since a bookmark; None if that changes what came before."""
    after = read_bookmark(log.path, bookmark)
    if after is None:
        return None
    reader = _Reader()
    reader.restore(after.state)
    session = _read(Records(log.path, lenient=True, after=after), reader)
    return None if reader.transcript.needs_whole_log else session


def _read(records: Records, reader: "_Reader") -> Session:
    for _, record in records:
        if inner(record, "data").get("detachedFromSpawningParentSessionId"):
            return Session(skip="a sub-agent's session")
        reader.add(record)
    bookmark = records.bookmark(reader.state()) if reader.transcript.has_person else ""
    return reader.session(records.warning)._replace(bookmark=bookmark)


class _Reader:
    """Takes one log's events in turn."""

    def __init__(self) -> None:
        self.transcript = Transcript()
        self._folders: list[str] = []  # that the session has worked in, the present one last
        self._typed: Spool[str] = Spool()
        self._commands: dict[str, str] = {}  # by the id of the call, until it ends
        self._unknown: set[str] = set()

    def add(self, record: Record) -> None:
        kind = str(record.get("type"))
        data = inner(record, "data")
        if record.get("agentId") or data.get("parentToolCallId"):  # a sub-agent's
            return
        context = data if kind == "session.context_changed" else inner(data, "context")
        if folder := text_of(context.get("cwd")):
            self._folders.append(folder)
        # A rewind cuts the end off the log, so a line's number may stand for two messages in turn.
        self.transcript.move_to_time(text_of(record.get("timestamp")), self._folders[-1] if self._folders else "")

        if kind == "user.message":
            self._add_prompt(data)
        elif kind == "assistant.message":
            self.transcript.assistant(text_of(data.get("content")))
        elif kind == "session.task_complete":
            self.transcript.assistant(text_of(data.get("summary")))
        elif kind == "tool.execution_start":
            self._start_call(data)
        elif kind == "tool.execution_complete":
            self._end_call(data)
        elif kind == "permission.completed":
            self._add_refusal(inner(data, "result"))
        elif kind == "human_response.recorded":
            self._add_response(data)
        elif kind == "session.info" and _is_fork_notice(data):
            self.transcript = Transcript()  # all before it is a copy of the parent
            self.transcript.needs_whole_log = True
        elif not _KNOWN_TYPE.match(kind):
            self._unknown.add(kind)

    def state(self) -> Record:
        """Return what `restore` needs, which has nothing that was said."""
        return {"transcript": self.transcript.state(self._commands), "folders": self._folders[-1:]}

    def restore(self, state: Record) -> None:
        self.transcript.restore(state["transcript"])
        self._folders = state["folders"]

    def session(self, warning: str) -> Session:
        session = self.transcript.session(self._unknown, warning)
        return session._replace(also_typed=self._typed.finished(), also_visited=self._folders)

    def _add_prompt(self, data: Record) -> None:
        """`content` is what the person saw, without what hooks and Copilot added for the model."""
        content = text_of(data.get("content"))
        source = text_of(data.get("source")) or "user"
        self.transcript.end_turn()
        if source == "user" and not data.get("isAutopilotContinuation"):
            self._typed.append(content)
            self.transcript.user(copilot_words(content))
        elif source.startswith("command-"):  # a command's own text, which may hold its arguments
            self._typed.append(content)

    def _start_call(self, data: Record) -> None:
        if data.get("toolName") not in _SPEAKING_TOOLS:
            self.transcript.tool_call()
        if data.get("toolName") in SHELL_TOOLS:
            self._commands[str(data.get("toolCallId"))] = text_of(inner(data, "arguments").get("command"))

    def _end_call(self, data: Record) -> None:
        self.transcript.end_call(str(data.get("toolCallId")))
        command = self._commands.pop(str(data.get("toolCallId")), "")
        result = inner(data, "result")
        output = text_of(result.get("detailedContent") or result.get("content"))
        exit_code = inner(data, "shellExecution").get("exitCode", exit_code_in(output))
        if exit_code is not None and not data.get("isUserRequested"):  # one that was refused or runs on has none
            self.transcript.command(command, failed=exit_code != 0, output=output)

    def _add_refusal(self, result: Record) -> None:
        if result.get("kind") == "denied-interactively-by-user":
            self.transcript.user(text_of(result.get("feedback")))

    def _add_response(self, data: Record) -> None:
        """Add the answer to a question, to a form or to a plan, unless a program gave it."""
        if data.get("actor") != "human_response":
            return
        response = inner(data, "response")
        if response.get("responseKind") == "exit_plan_mode":
            click = PLAN_APPROVED if response.get("approved") else ""
            self.transcript.plan(text_of(response.get("planContent")), text_of(response.get("feedback")) or click)
            return
        question = response.get("question") or response.get("message")
        fields = [_field_text(value) for value in inner(response, "content").values()]
        self.transcript.answers([Answer({"question": question}, [text_of(response.get("answer")), *fields])])


def _is_fork_notice(data: Record) -> bool:
    """Whether this is the notice in a fork. Its parent gets one that starts differently."""
    return data.get("infoType") == "fork" and text_of(data.get("message")).startswith("Forked from ")


def _field_text(value: object) -> str:
    """Return what was filled in for one field of a form, which may be several choices."""
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return str(value)
