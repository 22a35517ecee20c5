"""Reading one of Qwen Code's logs: all that the person said, the assistant's words, and the shell commands."""

import re

from dshmem_core.plugin import Log, Session
from dshmem_plugins.hosts.gemini_parts import SHELL_TOOL, parts_of, response_text, shell_report, texts_of, typed_in
from dshmem_plugins.hosts.kit import Record, Records, inner, work_folder
from dshmem_plugins.hosts.kit.bookmarks import read_bookmark
from dshmem_plugins.hosts.kit.lines_by_id import LinesById
from dshmem_plugins.hosts.kit.spool import Spool
from dshmem_plugins.hosts.kit.transcript import PLAN_APPROVED, Answer, Transcript, objects

_KINDS = {"user", "assistant", "tool_result", "system"}
_QUESTION_TOOL = "ask_user_question"
_PLAN_TOOL = "exit_plan_mode"
_ANY_TOOL = "tool_call"  # calls the tool that its arguments name
_QUEUED = "mid_turn_user_message"  # the subtype of what was typed while the assistant worked
_PASTE_MARK = r"\[Pasted Content \d+ chars\](?: #\d+)?"  # stands for a long paste in the prompt as it is displayed
# The `sourceType` of a session that runs without its owner.
_UNATTENDED = ("scheduled_task", "inbox_agent", "inbox-agent", "autofix_audit", "channel")


def _parts(record: Record) -> list[Record]:
    return parts_of(inner(record, "message").get("parts"))


def _displayed(record: Record) -> str:
    return "".join(texts_of(inner(record, "systemPayload").get("displayText")))


def _is_persons(record: Record) -> bool:
    """Whether it is a user's message that no timer, notification, extension or other agent sent."""
    return (
        record.get("type") == "user"
        and record.get("subtype") in (None, _QUEUED)
        and record.get("provenance", "real_user") == "real_user"
    )


def _pasted(words: str, displayed: str) -> list[tuple[int, int]]:
    """Return the span of `words` from the first paste to the last."""
    before, *others = re.split(_PASTE_MARK, displayed.strip())
    if not others or re.search(_PASTE_MARK, words):
        return []
    start = len(before) if words.startswith(before) else 0
    return [(start, len(words.removesuffix(others[-1])))]


def _answers(questions: list[Record], display: object) -> list[Answer]:
    """Return the answers from the tool's text as it was shown, which has "**header**: answer" for each."""
    text = display.get("text") if isinstance(display, dict) else display
    by_label = {f"\n**{one.get('header') or f'Question {number}'}**: ": one for number, one in enumerate(questions, 1)}
    if not by_label or not isinstance(text, str):
        return []
    _, *pieces = re.split(f"({'|'.join(map(re.escape, by_label))})", text)
    return [Answer(by_label[label], [words]) for label, words in zip(pieces[::2], pieces[1::2], strict=True)]


class _Reader:
    """What has been read of one log so far. A fork starts with a copy of its parent, which is left out."""

    def __init__(self) -> None:
        self.transcript = Transcript()
        self.typed: Spool[str] = Spool()
        """All that the person typed, even if it was copied or taken back."""
        self.folders: dict[str, None] = {}
        """Those that the session worked in, in their order."""
        self.is_unattended = False
        self._lines = LinesById()
        self._calls: dict[str, Record] = {}  # by id
        self._command = ""  # a slash command whose expansion is the next prompt

    def state(self) -> Record | None:
        """Return what `restore` needs, which has nothing that was said; None if only the whole log will do."""
        if self._command or not self.transcript.has_person:
            return None
        return {"transcript": self.transcript.state(self._calls), "folders": list(self.folders)}

    def restore(self, state: Record) -> None:
        self.transcript.restore(state["transcript"])
        self.folders = dict.fromkeys(state["folders"])

    def add(self, line: int, record: Record) -> None:
        self._lines.put(str(record.get("uuid")), line)
        cwd = str(record.get("cwd") or "")
        if cwd:
            self.folders[cwd] = None
        if record.get("isSidechain") or record.get("agentId"):
            return
        words = self._words(record) if _is_persons(record) else ""
        if words:
            self.typed.append(words)
        if record.get("forkedFrom"):
            return

        first_folder = next(iter(self.folders), "")
        self.transcript.move_to(
            line, str(record.get("timestamp") or ""), work_folder(first_folder, cwd or first_folder)
        )
        kind = record.get("type")
        if kind == "user":
            self.transcript.end_turn()
            self.transcript.user(words, pasted=_pasted(words, _displayed(record)))
        elif kind == "assistant":
            self._add_assistants(record)
        elif kind == "tool_result":
            for part in _parts(record):
                self._add_result(part, inner(record, "toolCallResult").get("resultDisplay"))
        elif kind == "system":
            self._add_system(record)

    def _words(self, record: Record) -> str:
        """Return what the person typed, and not what a slash command expanded to."""
        command, self._command = self._command, ""
        displayed = _displayed(record)
        if displayed and record.get("subtype") == _QUEUED:
            return typed_in(displayed)
        if displayed.startswith("/"):
            command = displayed
        if command:
            self.transcript.begin()  # the person may reply to what it brings
        return typed_in(command or _parts(record))

    def _add_system(self, record: Record) -> None:
        subtype = record.get("subtype")
        payload = inner(record, "systemPayload")
        if subtype == "rewind":  # its parent is the last record that stays
            parent = record.get("parentUuid")
            if not parent:
                self.transcript.rewind(0)
            elif line := self._lines.get(str(parent)):
                self.transcript.rewind(line + 1)
            else:  # it may stand before the bookmark
                self.transcript.needs_whole_log = True
        elif subtype == "slash_command" and payload.get("phase") == "invocation":
            self._command = str(payload.get("rawCommand") or "") if payload.get("sentToModel") else ""
        elif subtype == "parent_session" or (subtype == "session_source" and payload.get("sourceType") in _UNATTENDED):
            self.is_unattended = True

    def _add_assistants(self, record: Record) -> None:
        self._command = ""
        self.transcript.assistant("".join(texts_of(_parts(record))))
        for call in objects([part.get("functionCall") for part in _parts(record)]):
            name = call.get("name")
            arguments = inner(call, "args")
            if name == _ANY_TOOL:
                name, arguments = arguments.get("name"), inner(arguments, "arguments")
            self._calls[str(call.get("id"))] = {"name": name, "args": arguments}
            if name not in (_QUESTION_TOOL, _PLAN_TOOL):
                self.transcript.tool_call()

    def _add_result(self, part: Record, display: object) -> None:
        call_id = str(inner(part, "functionResponse").get("id"))
        self.transcript.end_call(call_id)
        call = self._calls.pop(call_id, {})
        tool = call.get("name")
        arguments = inner(call, "args")
        text = response_text(part)
        if tool == _QUESTION_TOOL and text.startswith("User has provided"):
            self.transcript.answers(_answers(objects(arguments.get("questions")), display))
        elif tool == _PLAN_TOOL and text.startswith(("User approved", "User has approved")):
            self.transcript.plan(str(arguments.get("plan") or ""), PLAN_APPROVED)
        elif tool == SHELL_TOOL and (report := shell_report(text)):
            self.transcript.command(str(arguments.get("command") or ""), failed=report.failed, output=report.output)


def read_session(log: Log) -> Session:
    """Return what a log holds."""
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


def _read(records: Records, reader: _Reader) -> Session:
    kinds = set()
    for line, record in records:
        kinds.add(str(record.get("type")))
        reader.add(line, record)
    if reader.is_unattended:
        return Session(skip="another agent, a timer or a chat channel opened it")
    session = reader.transcript.session(kinds - _KINDS, records.warning)
    state = reader.state()
    bookmark = records.bookmark(state) if state else ""
    return session._replace(also_typed=reader.typed.finished(), also_visited=list(reader.folders), bookmark=bookmark)
