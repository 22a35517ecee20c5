"""Reading the messages that a program passes to `Memory.add`, in the shapes that the OpenAI and Anthropic SDKs use.

A message, or a part of one, is a dictionary or an object with the same names as attributes.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from dshmem_core.base.errors import InputError

MAX_CHARACTERS = 2_000_000  # of text in one call

_SPEAKERS = ("user", "assistant")
# The others hold the program's instructions, the snapshot and tools' output.
_ROLES = (*_SPEAKERS, "tool", "function", "system", "developer")
_TEXT_PARTS = ("text", "input_text", "output_text")
# How the types of the other items in OpenAI's Responses API start or end.
_STEP_STARTS = ("reasoning", "compaction", "item_reference", "program", "mcp_", "tool_")
_STEP_ENDS = ("_call", "_output", "_tools", "_update", "_reminder")


class ChatMessage(NamedTuple):
    """What the user or the assistant said."""

    role: str
    content: str
    time: str
    """Empty if the caller gave none."""
    calls_tool: bool


def read_messages(messages: object) -> list[ChatMessage]:
    """Return the messages of the user and the assistant. Raises InputError if any item cannot be read."""
    if isinstance(messages, str | bytes) or not isinstance(messages, Sequence):
        raise InputError('`messages` must be a list, such as [{"role": "user", "content": "..."}].')
    spoken = []
    for number, item in enumerate(messages, start=1):
        try:
            if _is_spoken(item):
                spoken.append(_message(item))
        except ValueError as error:
            raise InputError(f"Message {number} {error}. Nothing was stored.") from error
    if sum(len(message.content) for message in spoken) > MAX_CHARACTERS:
        raise InputError(f"One call takes at most {MAX_CHARACTERS:,} characters; hand the messages over in parts.")
    return spoken


def _field(item: object, name: str) -> Any:
    if isinstance(item, Mapping):
        return item.get(name)
    return getattr(item, name, None)


def _is_spoken(item: object) -> bool:
    """Whether the user or the assistant said it. Raises ValueError, with the rest of a sentence about the item."""
    role = _field(item, "role")
    if role in _ROLES:
        return role in _SPEAKERS
    if role is None and _is_step(_field(item, "type")):
        return False
    if role is None and not isinstance(item, Mapping):
        raise ValueError('must be a dictionary or an object with "role" and "content"')
    raise ValueError(f'needs a "role" that is one of {", ".join(_ROLES)}')


def _is_step(item_type: object) -> bool:
    """Whether this is the type of what OpenAI's Responses API lists between messages, such as a tool's call."""
    if not isinstance(item_type, str):
        return False
    return item_type.startswith(_STEP_STARTS) or item_type.endswith(_STEP_ENDS)


def _message(item: object) -> ChatMessage:
    """Raises ValueError, with the rest of a sentence about the item."""
    role = _field(item, "role")
    calls_tool = bool(_field(item, "tool_calls") or _field(item, "function_call"))
    content = _field(item, "content")
    has_key = "content" in item if isinstance(item, Mapping) else hasattr(item, "content")
    if content is None and (has_key or role == "assistant"):  # as with a tool's call, or an attachment alone
        content = ""
    if isinstance(content, list | tuple):
        calls_tool = calls_tool or any(_field(part, "type") == "tool_use" for part in content)
        content = "\n".join(filter(None, map(_text_of_part, content)))
    if not isinstance(content, str):
        raise ValueError('needs a "content" that is text, or a list of parts')
    return ChatMessage(role, content, _checked_time(_field(item, "time")), calls_tool)


def _text_of_part(part: object) -> str:
    """Return "" for an image, reasoning, or a tool's call or result."""
    if isinstance(part, str):
        return part
    part_type = _field(part, "type")
    if not part_type:
        raise ValueError('has a part with no "type"')
    if part_type not in _TEXT_PARTS:
        return ""
    text = _field(part, "text")
    if not isinstance(text, str):
        raise ValueError('has a text part whose "text" is not text')
    return text


def _checked_time(time: object) -> str:
    if not time:
        return ""
    try:
        return datetime.fromisoformat(str(time)).isoformat()
    except ValueError:
        raise ValueError('has a "time" that is not ISO 8601') from None
