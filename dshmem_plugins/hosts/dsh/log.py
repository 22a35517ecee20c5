"""Reading the events of one of dsh's logs: all that the person said, the answers to it, and the shell commands."""

import re

from dshmem_core.plugin import DamagedError, Log, Session, from_epoch
from dshmem_plugins.hosts.kit import Record, Records, inner, text_of
from dshmem_plugins.hosts.kit.bookmarks import read_bookmark
from dshmem_plugins.hosts.kit.spool import Spool
from dshmem_plugins.hosts.kit.transcript import PLAN_APPROVED, Answer, Transcript, json_object, objects

_FORMAT_VERSIONS = (3, 4)
_QUESTION_TOOL = "ask_user_question"
_PLAN_TOOL = "exit_plan_mode"
_SHELL_TOOLS = ("bash", "pwsh")
_GOAL_CONTROLS = ("", "clear", "edit", "pause", "resume")  # arguments of /goal that state no goal
_GOAL_ATTACHMENTS = "Reference attachments for the goal objective."  # dsh sends this as the person
_BEFORE_FEEDBACK = "The user chose to keep planning; their feedback:"
# The last line of a command's output, if it failed.
_FAILURE = re.compile(r"\[(?:(?:Command finished with )?exit code:? -?[1-9]|killed by signal|timed out after)")


def _answers(questions: object, reply: Record) -> list[Answer]:
    by_id = {str(question.get("id")): question for question in objects(questions)}
    answers = []
    for answer in objects(reply.get("answers")):
        selected = answer.get("selected")
        words = [*(selected if isinstance(selected, list) else []), answer.get("custom")]
        answers.append(Answer(by_id.get(str(answer.get("id")), {}), [one for one in words if isinstance(one, str)]))
    return answers


class _Reader:
    """What has been read of one log so far."""

    def __init__(self, cwd: str) -> None:
        self.transcript = Transcript()
        self._cwd = cwd
        self._visited: list[str] = []
        self._copied_prompts: Spool[str] = Spool()
        self._calls: dict[str, Record] = {}
        self._is_answering_person = False

    def add(self, event: Record) -> None:
        kind = event["type"]
        data = inner(event, "data")
        if kind == "session/end-seed" and data.get("inherited"):  # a fork starts with a copy of its parent
            copied = self.transcript.session().messages
            self._copied_prompts.extend(message.text for message in copied if message.role == "user")
            self.transcript.rewind(0)
        elif kind == "working-directory/change":
            self._cwd = data.get("cwd") or self._cwd
            self._visited.append(self._cwd)
        elif kind == "turn/end":
            self.transcript.end_turn()
        elif kind == "tool/call":
            self._calls[str(data.get("callId"))] = data
            if data.get("name") not in (_QUESTION_TOOL, _PLAN_TOOL):
                self.transcript.tool_call()
        elif event.get("surfaceOp", "append") != "append":
            return  # a summary that compaction made
        elif kind in ("user/message", "command/run", "assistant/message", "tool/result"):
            self.transcript.move_to(event["seq"], from_epoch(event["time"] / 1000), self._cwd)
            self._add_words(kind, data)

    def _add_words(self, kind: str, data: Record) -> None:
        if kind == "user/message":
            self._add_prompt(data)
        elif kind == "command/run":
            goal = text_of(data.get("args")).strip()
            if data.get("name") == "goal" and goal.lower() not in _GOAL_CONTROLS:
                self._is_answering_person = True
                self.transcript.user(f"/goal {goal}")
        elif kind == "tool/result":
            self._add_result(inner(data, "message"))
        elif self._is_answering_person:
            self.transcript.assistant(text_of(data["message"]["content"]))

    def _add_prompt(self, message: Record) -> None:
        source = inner(message, "source")
        sender = source.get("kind")
        if sender == "schedule":
            self._is_answering_person = False  # the answer to a reminder is a report, which repeats without mattering
        elif sender == "user":
            self._is_answering_person = True
            self.transcript.user(text_of(message["content"]).removesuffix(_GOAL_ATTACHMENTS))
        elif sender == "user-question-reply":  # given after the assistant had stopped waiting
            self._is_answering_person = True
            reply = json_object(text_of(message["content"]))
            self.transcript.end_call(str(source.get("callId")))
            call = self._calls.get(str(source.get("callId")), {})
            questions = reply.get("questions") or json_object(call.get("arguments")).get("questions")
            self.transcript.answers(_answers(questions, reply))

    def _add_result(self, message: Record) -> None:
        blocks = objects(message.get("content"))
        is_nested = bool(blocks) and blocks[0].get("type") == "tool-result"  # as in format version 3
        result = blocks[0] if is_nested else message
        call_id = str(result.get("toolCallId"))
        self.transcript.end_call(call_id)
        call = self._calls.get(call_id, {})
        tool = call.get("name")
        if tool != _QUESTION_TOOL:  # which may be answered later
            self._calls.pop(call_id, None)
        text = text_of(result.get("content"))
        if tool == _QUESTION_TOOL:
            self.transcript.answers(_answers(json_object(call.get("arguments")).get("questions"), json_object(text)))
        elif tool == _PLAN_TOOL:
            verdict = PLAN_APPROVED if text.startswith("Plan approved") else text.partition(_BEFORE_FEEDBACK)[2]
            self.transcript.plan(text_of(json_object(call.get("arguments")).get("plan")), verdict.strip())
        elif tool in _SHELL_TOOLS and not result.get("isError"):  # with that, it never ran
            arguments = json_object(call.get("arguments"))
            failed = bool(_FAILURE.match(text.rstrip().rpartition("\n")[2]))
            if not arguments.get("run_in_background"):
                self.transcript.command(text_of(arguments.get("command")), failed=failed, output=text)

    def state(self) -> Record:
        """Return what `restore` needs, which has nothing that was said."""
        transcript = self.transcript.state(self._calls)
        return {"transcript": transcript, "cwd": self._cwd, "is_answering": self._is_answering_person}

    def restore(self, state: Record) -> None:
        self.transcript.restore(state["transcript"])
        self._cwd = state["cwd"]
        self._is_answering_person = state["is_answering"]

    def session(self) -> Session:
        typed = self._copied_prompts.finished()
        return self.transcript.session()._replace(also_typed=typed, also_visited=self._visited)


def read_session(log: Log) -> Session:
    """Return what a log holds."""
    records = Records(log.path)
    _, header = next(iter(records), (0, {}))
    if header.get("type") != "session" or header.get("version") not in _FORMAT_VERSIONS:
        raise DamagedError(f"not a dsh log of format version 3 or 4 (it says {header.get('version')!r})")
    if header.get("origin") == "subagent":
        return Session(skip="a sub-agent's session")
    return _read(records, _Reader(header.get("cwd") or ""))


def read_on(log: Log, bookmark: str) -> Session | None:
    """Return what a log has gained since a bookmark; None if that changes what came before."""
    after = read_bookmark(log.path, bookmark)
    if after is None:
        return None
    reader = _Reader("")
    reader.restore(after.state)
    session = _read(Records(log.path, after=after), reader)
    return None if reader.transcript.needs_whole_log else session


def _read(records: Records, reader: _Reader) -> Session:
    for _, event in records:
        reader.add(event)
    bookmark = records.bookmark(reader.state()) if reader.transcript.has_person else ""
    return reader.session()._replace(warning=records.warning, bookmark=bookmark)
