"""Telling which of the messages that a program hands over are new.

Programs often pass the whole chat again, or its end. By then they may have regenerated an answer, edited a question, or
put a summary in place of the start. A repeat that was stored would pass for the user's latest word.
"""

import json
from difflib import SequenceMatcher

from dshmem_core.store.erasing.matching import MARK, Erased
from dshmem_core.tools.chat_messages import ChatMessage

_Said = tuple[str, str]
"""A message's role and content."""


def not_yet_stored(messages: list[ChatMessage], log: bytes, erased: Erased) -> list[ChatMessage]:
    """Those of `messages` that a session's `log` does not have."""
    given = [(message.role, message.content) for message in messages]
    stored = [_before_erasing(_said_in(line), given, erased) for line in log.splitlines()]
    for count in range(min(len(given), len(stored)), 0, -1):
        if given[0] == stored[-count] and given[:count] == stored[-count:]:  # it goes on from where the log ends
            return messages[count:]

    repeated = _end_of_repeats(given, stored)
    known = set(stored)
    return [message for place, message in enumerate(messages) if place >= repeated or given[place] not in known]


def _end_of_repeats(given: list[_Said], stored: list[_Said]) -> int:
    """The place after the last message that is handed over again; 0 if these do not look like the chat's history."""
    if _users_messages(given) <= 1:
        # One turn is new, even if it is a "yes" that was said before; unless it is the first, with another answer.
        is_first_turn = _users_messages(stored) == 1 and given[0] == stored[0]
        if not is_first_turn:
            return 0
    *runs, _ = SequenceMatcher(None, stored, given).get_matching_blocks()
    if any(run.size > 1 or run.a == run.b == 0 for run in runs):
        return runs[-1].b + runs[-1].size
    return 0


def _users_messages(said: list[_Said]) -> int:
    return sum(role == "user" for role, _ in said)


def _before_erasing(stored: _Said, given: list[_Said], erased: Erased) -> _Said:
    """The given message that a stored one was until some of its text was erased; or else the stored one."""
    role, content = stored
    if MARK not in content:
        return stored
    parts = content.split(MARK)
    for its_role, text in given:
        has_same_ends = its_role == role and text.startswith(parts[0]) and text.endswith(parts[-1])
        if has_same_ends and all(part in text for part in parts) and erased.is_in(text):
            return its_role, text
    return stored


def _said_in(line: bytes) -> _Said:
    try:
        record = json.loads(line)
        return str(record["role"]), str(record["content"])
    except (ValueError, KeyError, TypeError):  # a line that someone has spoilt matches nothing; `doctor` names it
        return "", ""
