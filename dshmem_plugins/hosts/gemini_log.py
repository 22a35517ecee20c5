"""Reading one of Gemini CLI's logs: all that the person said, the assistant's words, and the shell commands.

A log is a series of edits to a list of messages. The edits that only shorten what the model is sent are passed over.
"""

from bisect import bisect_left
from collections.abc import Iterable
from operator import attrgetter
from pathlib import PureWindowsPath
from typing import NamedTuple

from dshmem_core.plugin import MAX_FILE, DamagedError, Log, Session, decode
from dshmem_plugins.hosts.gemini_context import AFTER_SUMMARY
from dshmem_plugins.hosts.gemini_parts import SHELL_TOOL, parts_of, response_text, shell_report, texts_of, typed_in
from dshmem_plugins.hosts.kit import Record, Records, inner
from dshmem_plugins.hosts.kit.lines_by_id import LinesById
from dshmem_plugins.hosts.kit.spool import Spool
from dshmem_plugins.hosts.kit.transcript import PLAN_APPROVED, Answer, Transcript, json_object, objects
from dshmem_plugins.hosts.prompts import gemini_steering

_KINDS = {"user", "gemini", "info", "warning", "error"}
_QUESTION_TOOL = "ask_user"
_PLAN_TOOL = "exit_plan_mode"
_APPROVED = "Plan approved."
_UNATTENDED = "YOLO"  # the mode after a plan that was approved with nobody there
_BEFORE_FEEDBACK = "Plan rejected. User feedback: "
_AFTER_FEEDBACK = "\n\nThe plan is stored at: "


class _Entry(NamedTuple):
    """One message of the log."""

    seq: int
    """An odd number, since the results of its tool calls take the next."""
    message: Record
    """As last written."""

    @property
    def id(self) -> str:
        return str(self.message.get("id"))

    @property
    def said(self) -> tuple[str, str]:
        """Its type and text, which a copy has too."""
        return str(self.message.get("type")), "".join(texts_of(self.message.get("content")))


def _listed(value: object) -> list[str]:
    return [one for one in value if isinstance(one, str)] if isinstance(value, list) else []


class _History:
    """The messages of a log after its edits so far."""

    def __init__(self) -> None:
        self.header: Record = {}
        self.entries = Spool(make=_Entry._make)  # oldest first
        self.typed: Spool[str] = Spool()
        """All that the person typed, even if it was taken back."""
        self.unknown: set[str] = set()
        self._seqs = LinesById()  # of every message; a copy has its original's

    def add(self, record: Record) -> None:
        if "$rewindTo" in record:
            self._rewind(str(record["$rewindTo"]))
        elif "$patch" in record:
            self._drop_copies(_listed(inner(record, "$patch").get("removeIds")))
        elif "$set" in record:
            self.header |= inner(record, "$set")
            self._add_typed(objects(inner(record, "$set").get("messages")))
        elif "id" in record:
            self._add_message(record)
        elif "sessionId" in record:
            self.header |= record
            for message in objects(record.get("messages")):
                self._add_message(message)
        else:
            self.unknown.add(str(record.get("type") or next(iter(record), "")))

    def _add_message(self, message: Record) -> None:
        """A message is written again whenever it changes."""
        message_id = str(message.get("id"))
        if str(message.get("type")) not in _KINDS:
            self.unknown.add(str(message.get("type")))
        seq = self._seqs.get(message_id)
        if seq is None:
            seq = 2 * self._seqs.count + 1
            self._seqs.put(message_id, seq)
            self.entries.append(_Entry(seq, message))
        else:
            position = self._position(seq)
            if position == len(self.entries) or self.entries[position].id != message_id:
                return
            self.entries[position] = _Entry(seq, message)
        self._add_typed([message])

    def _add_typed(self, messages: list[Record]) -> None:
        self.typed.extend(filter(None, (_words(message) for message in messages if message.get("type") == "user")))

    def _position(self, seq: int) -> int:
        """Return the place of the first entry that has this number or a later one. It is mostly the last."""
        if self.entries and self.entries[-1].seq == seq:
            return len(self.entries) - 1
        return bisect_left(self.entries, seq, key=attrgetter("seq"))

    def _rewind(self, message_id: str) -> None:
        if seq := self._seqs.get(message_id):
            del self.entries[self._position(seq) :]

    def _drop_copies(self, removed_ids: list[str]) -> None:
        """A compression appends a summary and copies of the latest messages, and then removes all that came before."""
        seqs = set(filter(None, map(self._seqs.get, removed_ids)))
        if not seqs:
            return
        positions = reversed(range(self._position(max(seqs) + 1)))
        earlier = (self.entries[position] for position in positions if position < len(self.entries))
        originals = (entry for entry in earlier if entry.seq in seqs)  # the latest first
        while self.entries:
            last = self.entries[-1]
            if last.seq in seqs or last.message.get("toolCalls"):
                return
            if last.said == ("gemini", AFTER_SUMMARY):
                del self.entries[-2:]  # with the summary
                return
            _, text = last.said
            if text:
                original = next((entry for entry in originals if entry.said == last.said), None)
                if original is None:
                    return
                self._seqs.put(last.id, original.seq)
            del self.entries[-1]


def _words(message: Record) -> str:
    """Return what the person typed of a user's message. `displayContent` has a prompt before it was expanded."""
    parts = parts_of(message.get("content"))
    steering = gemini_steering("".join(texts_of(parts[:1])))
    return steering or typed_in(message.get("displayContent") or parts)


def _file_name(path: object) -> str:
    return PureWindowsPath(str(path)).name  # which takes either kind of slash


class _Reader:
    """Turns the messages that remain into a transcript."""

    def __init__(self, folder: str) -> None:
        self.transcript = Transcript()
        self._folder = folder
        self._last_prompt = ""
        self._files: dict[str, str] = {}  # what the assistant has written, by name; a plan is one of them

    def add(self, entry: _Entry) -> None:
        message = entry.message
        time = str(message.get("timestamp") or "")
        self.transcript.move_to(entry.seq, time, self._folder)
        if message.get("type") == "user":
            self._add_prompt(message)
        elif message.get("type") == "gemini":
            self.transcript.assistant("".join(texts_of(message.get("content"))))
            self.transcript.move_to(entry.seq + 1, time, self._folder)
            for call in objects(message.get("toolCalls")):
                self._add_call(call)

    def _add_prompt(self, message: Record) -> None:
        words = _words(message)
        # When Gemini CLI or a hook makes the model go on, the turn's prompt is displayed again.
        is_repeated = words == self._last_prompt and words != typed_in(message.get("content"))
        if words and not is_repeated:
            self._last_prompt = words
            self.transcript.user(words)
        elif "".join(texts_of(message.get("displayContent"))).startswith("/"):
            self.transcript.begin()  # the person may reply to what a slash command brings
            self.transcript.end_turn()

    def _add_call(self, call: Record) -> None:
        tool = call.get("name")
        arguments = inner(call, "args")
        # The result of a call may hold those of the calls that ran with it.
        responses = [part for part in parts_of(call.get("result")) if _is_response_to(part, call)]
        text = response_text(responses[0]) if responses else ""
        if tool == _QUESTION_TOOL:
            self._add_answers(objects(arguments.get("questions")), text)
        elif tool == _PLAN_TOOL:
            name = _file_name(arguments.get("plan_filename") or arguments.get("plan_path"))
            self.transcript.plan(self._files.get(name, ""), _verdict(text))
        else:
            self.transcript.tool_call()
            if tool == SHELL_TOOL and (report := shell_report(text)):
                self.transcript.command(str(arguments.get("command") or ""), failed=report.failed, output=report.output)
            elif call.get("status") == "success":
                self._follow_file(tool, arguments)

    def _add_answers(self, questions: list[Record], text: str) -> None:
        given = inner(json_object(text.partition("\n")[0]), "answers")  # by the question's position
        answers = [Answer(question, [str(given.get(str(index)) or "")]) for index, question in enumerate(questions)]
        self.transcript.answers(answers)

    def _follow_file(self, tool: object, arguments: Record) -> None:
        name = _file_name(arguments.get("file_path"))
        if tool == "write_file":
            self._files[name] = str(arguments.get("content") or "")
        elif tool == "replace" and name in self._files:
            old, new = (str(arguments.get(key) or "") for key in ("old_string", "new_string"))
            self._files[name] = self._files[name].replace(old, new, 1)


def _is_response_to(part: Record, call: Record) -> bool:
    return "functionResponse" in part and inner(part, "functionResponse").get("id") in (None, call.get("id"))


def _verdict(text: str) -> str:
    """Return what the person said to a plan, from the tool's text."""
    if text.startswith(_APPROVED):
        return "" if _UNATTENDED in text.partition("\n")[0] else PLAN_APPROVED
    if text.startswith(_BEFORE_FEEDBACK):
        return text.removeprefix(_BEFORE_FEEDBACK).partition(_AFTER_FEEDBACK)[0]
    return ""


def _whole_file(log: Log) -> list[tuple[int, Record]]:
    """Return the one object of an older log, which is a header with all the messages."""
    if log.path.stat().st_size > MAX_FILE:
        raise DamagedError(f"it is larger than the limit of {MAX_FILE // 2**20} MB")
    record = json_object(decode(log.path.read_bytes()))
    if not record:
        raise DamagedError("not a JSON object")
    return [(1, record)]


def read_session(log: Log, folder: str) -> Session:
    """Return what a log holds. `folder` is where the session ran."""
    lines = Records(log.path, lenient=True)
    records: Iterable[tuple[int, Record]] = _whole_file(log) if log.path.suffix == ".json" else lines
    history = _History()
    for _, record in records:
        history.add(record)
    if history.header.get("kind") == "subagent":
        return Session(skip="a sub-agent's session")
    reader = _Reader(folder)
    for entry in history.entries:
        reader.add(entry)
    session = reader.transcript.session(history.unknown, lines.warning)
    visited = [folder, *_listed(history.header.get("directories"))]
    return session._replace(also_typed=history.typed.finished(), also_visited=visited)
