"""Building a session from a log's records: who said what, what was only narration, and which commands ran."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from dshmem_core.plugin import Message, Session, ShellCommand
from dshmem_plugins.hosts.kit.dialogue import session_of
from dshmem_plugins.hosts.kit.jsonl import Record
from dshmem_plugins.hosts.kit.spool import Spool

PLAN_APPROVED = "Plan approved."  # stands for a click on the agent's button
_OUTPUT_END_CHARACTERS = 8_000  # of a failed command's output; the core keeps far less of each end
_SEQ = attrgetter("seq")
_PASTE_TAG = r"<(/?)pasted_content\b[^<>]{0,200}>"


class Answer(NamedTuple):
    """The person's answer to a question that the assistant put through a tool."""

    question: Record
    """It has the text under `question`, and may have `options`, each with a `label` and a `description`."""
    words: Sequence[str]
    """The labels that were chosen, and whatever was typed."""


def objects(value: object) -> list[Record]:
    """Return the objects in a list. Anything else counts as an empty list."""
    if not isinstance(value, list):
        return []
    return [one for one in value if isinstance(one, dict)]


def json_object(text: object) -> Record:
    """Return the object that a text holds as JSON, such as a tool's arguments; or else an empty one."""
    try:
        value = json.loads(text) if isinstance(text, str) else text
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def pasted_spans(text: str) -> tuple[tuple[int, int], ...]:
    """Return where a text has <pasted_content> elements. One that is never closed runs to the end."""
    spans = []
    start = None
    for tag in re.finditer(_PASTE_TAG, text):
        is_closing = bool(tag[1])
        if not is_closing and start is None:
            start = tag.start()
        elif is_closing and start is not None:
            spans.append((start, tag.end()))
            start = None
    if start is not None:
        spans.append((start, len(text)))
    return tuple(spans)


def _with_chosen_options(answer: Answer) -> str:
    """Return a question, and under it what the assistant wrote of each option that was chosen."""
    lines = [str(answer.question.get("question") or "")]
    for option in objects(answer.question.get("options")):
        label = str(option.get("label"))
        if any(f", {label}, " in f", {words}, " for words in answer.words):  # several may be joined with commas
            description = option.get("description")
            lines.append(f"- {label}: {description}" if description else f"- {label}")
    return "\n".join(lines)


def _ends(output: str) -> str:
    """Return the two ends of a long output. They are long enough for masking to know a secret in what is kept."""
    if len(output) <= 2 * _OUTPUT_END_CHARACTERS:
        return output
    return f"{output[:_OUTPUT_END_CHARACTERS]}\n[…]\n{output[-_OUTPUT_END_CHARACTERS:]}"


class Transcript:
    """The messages and commands of one log so far. Call `move_to` for each record, and then say what it holds."""

    def __init__(self) -> None:
        self._messages = Spool(make=Message._make)  # oldest first
        self._commands = Spool(make=ShellCommand._make)
        self._seq = 0
        self._time = ""
        self._cwd = ""
        self._has_begun = False
        self._resumed_after = 0
        self.needs_whole_log = False
        """Whether something that came before `resume` was taken back, or is needed."""
        self._calls_opened_earlier: Set[str] = frozenset()
        self._first_second = 0.0  # since 1970, of the first record that `move_to_time` was given
        self._since_tool_call: list[int] = []  # the seqs of what the assistant has said since, in this turn

    @property
    def has_person(self) -> bool:
        """Whether the person has said anything."""
        return bool(self._resumed_after) or any(message.role == "user" for message in self._messages)

    def move_to(self, seq: int, time: str, cwd: str) -> None:
        """Go on to the next record."""
        self._seq = seq
        self._time = time
        self._cwd = cwd

    def move_to_time(self, time: str, cwd: str) -> None:
        """Go on to the next record of a log that the agent may cut short and continue.

        Its number is the milliseconds since the first, so that a later message never gets a removed one's.
        """
        seq = self._seq + 2  # which leaves room for a question before its answer
        with suppress(ValueError):
            second = datetime.fromisoformat(time).timestamp()
            self._first_second = self._first_second or second
            seq = max(seq, round((second - self._first_second) * 1000))
        self.move_to(seq, time, cwd)

    def begin(self) -> None:
        """Keep the assistant's messages from here on. The person's first words do this too."""
        self._has_begun = True

    def resume(self, after: int) -> None:
        """Go on after this number with a session in which the person has spoken, and collect only what is new."""
        self._resumed_after = after
        self.begin()

    def state(self, open_calls: Iterable[str]) -> Record:
        """Return what `restore` needs, which has nothing that was said. The calls are those that have no result yet."""
        return {
            "seq": self._seq,
            "first_second": self._first_second,
            "open_calls": [*self._calls_opened_earlier, *open_calls],
        }

    def restore(self, state: Record) -> None:
        """Resume from a `state`."""
        self.resume(state["seq"])
        self._seq = state["seq"]
        self._first_second = state["first_second"]
        self._calls_opened_earlier = frozenset(state["open_calls"])

    def end_call(self, call_id: str) -> None:
        """Note a call's result. If the call came before `restore`, only the whole log tells what it was."""
        if call_id in self._calls_opened_earlier:
            self.needs_whole_log = True

    def user(self, text: str, *, pasted: Sequence[tuple[int, int]] = ()) -> None:
        """Add words of the person. `pasted` is for a log that marks pastes otherwise than by <pasted_content>."""
        if text.strip():
            self.begin()
            self.end_turn()
            if earlier := self._last_if(self._seq):  # one record may have several answers
                text = f"{earlier.text}\n{text}"
            spans = tuple(pasted) or pasted_spans(text)
            self._put(Message(self._seq, "user", text, self._time, cwd=self._cwd, pasted=spans))

    def assistant(self, text: str, *, is_plan: bool = False) -> None:
        """Add words of the assistant. They become narration if a tool call follows in the same turn."""
        if text.strip() and self._has_begun:
            self._put(Message(self._seq, "assistant", text, self._time, cwd=self._cwd, is_plan=is_plan))
            if not is_plan:
                self._since_tool_call.append(self._seq)

    def _last_if(self, seq: int) -> Message | None:
        """Return the last message, if it has this number."""
        last = self._messages[-1] if self._messages else None
        return last if last and last.seq == seq else None

    def _put(self, message: Message) -> None:
        """Add a message, in place of the last if that has its number."""
        if self._last_if(message.seq):
            del self._messages[-1]
        self._messages.append(message)

    def _position(self, seq: int) -> int | None:
        """Return where the message with this number is. It is nearly always the last."""
        if self._last_if(seq):
            return len(self._messages) - 1
        position = bisect_left(self._messages, seq, key=_SEQ)
        return position if position < len(self._messages) and self._messages[position].seq == seq else None

    def tool_call(self) -> None:
        """Note that the assistant works on. A question or a plan that it puts to the person is no such call."""
        for position in map(self._position, self._since_tool_call):
            if position is not None:
                self._messages[position] = self._messages[position]._replace(is_narration=True)
        self._since_tool_call.clear()

    def end_turn(self) -> None:
        """Note that what the assistant said last was its answer."""
        self._since_tool_call.clear()

    def answers(self, answers: Sequence[Answer]) -> None:
        """Add the questions as the assistant's message, and the answers as the person's."""
        given = [answer for answer in answers if any(answer.words)]
        if given:
            self._insert_before("\n\n".join(map(_with_chosen_options, given)), is_plan=False)
            self.user("\n".join(words for answer in given for words in answer.words if words))

    def plan(self, plan: str, verdict: str) -> None:
        """Add a plan as the assistant's message, and the verdict on it as the person's."""
        if verdict.strip():
            self._insert_before(plan.strip(), is_plan=True)
            self.user(verdict)

    def _insert_before(self, text: str, *, is_plan: bool) -> None:
        """Add words of the assistant that share a record with the person's. They take the number before it."""
        seq = self._seq - 1
        last = self._messages[-1] if self._messages else None
        if not text or self._last_if(self._seq):
            return
        if self._resumed_after and not last:  # the assistant may just have said it
            self.needs_whole_log = True
        if last and last.role == "assistant" and (last.seq == seq or text in last.text):
            whole = last.text if text in last.text else f"{last.text}\n\n{text}"
            self._put(last._replace(text=whole, is_plan=is_plan, is_narration=False))
        elif not self._last_if(seq):
            self._put(Message(seq, "assistant", text, self._time, cwd=self._cwd, is_plan=is_plan))

    def command(self, text: str, *, failed: bool, output: str) -> None:
        """Add a shell command that has run to its end."""
        if text.strip():
            error = _ends(output) if failed else ""
            self._commands.append(ShellCommand(self._seq, text, failed, error, self._time, self._cwd))

    def retract(self, seq: int) -> None:
        """Take one message back."""
        position = self._position(seq)
        if position is not None:
            del self._messages[position]

    def rewind(self, seq: int) -> None:
        """Take back all from this number on."""
        if self._resumed_after and seq <= self._resumed_after:
            self.needs_whole_log = True
        del self._messages[bisect_left(self._messages, seq, key=_SEQ) :]
        del self._commands[bisect_left(self._commands, seq, key=_SEQ) :]

    def session(self, unknown: Set[str] = frozenset(), warning: str = "") -> Session:
        """Return the session. If the person said nothing, it is skipped or warned of, as by `session_of`."""
        if not self.has_person:
            return session_of([], unknown, warning)
        return Session(self._messages.finished(), warning=warning, commands=self._commands.finished())
