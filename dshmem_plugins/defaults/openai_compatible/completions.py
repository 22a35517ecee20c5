"""Reading a service's answer in each shape that it comes in: whole or streamed, as text or parts, or an error."""

import json
import re
from typing import Any, NamedTuple

from dshmem_core.plugin import ModelReply
from dshmem_plugins.defaults.openai_compatible.transport import Response

Json = dict[str, Any]

_CUT_OFF = ("length", "model_length", "max_tokens", "model_context_window_exceeded")  # values of finish_reason
_FILTERED = ("content_filter", "sensitive")
_BROKEN_OFF = ("error", "insufficient_system_resource", "network_error", "abort", "aborted")
_FILTER_CODES = ("content_filter", "data_inspection_failed")  # of an error, from Azure and from DashScope
_BAD_GATEWAY = 502  # stands for a failure that came with no status of its own
_DATA_LINE = re.compile(r"^data: ?([^\r\n]*)", re.MULTILINE)
_THINK_TAG = re.compile(r"\s*<think>\s*(?!</think>)\S")


class Completion(NamedTuple):
    """An answer of the model's."""

    reply: ModelReply
    has_thought: bool = False
    """Whether the model reasoned first."""


class Failure(NamedTuple):
    """An answer that is an error."""

    status: int
    """The error's own, if it came inside a 200. It is 200 for a body that makes no sense."""
    message: str


def read_response(response: Response) -> Completion | Failure:
    try:
        events = _events(response.text)
        for event in events:
            error = _error_in(event)
            if error:
                return _read_error(error, response.status)
        if response.status == 200:
            return _read_events(events)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass  # the body itself says best what is wrong with it
    return Failure(response.status, response.text)


def _events(text: str) -> list[Json]:
    """The body's one object, or each object of a stream. Some services stream though they were not asked to."""
    if text.lstrip().startswith(("{", "[")):
        whole = json.loads(text)
        return whole if isinstance(whole, list) else [whole]  # Gemini puts an error in a list
    lines = [line.strip() for line in _DATA_LINE.findall(text)]
    events = [json.loads(line) for line in lines if line and line != "[DONE]"]
    has_ended = any(choice.get("finish_reason") for event in events for choice in _first_choice(event))
    if events and not has_ended and "[DONE]" not in lines:
        events.append({"error": "the stream ended before the reply did"})
    return events


def _first_choice(event: Json) -> list[Json]:
    """A list of one, or of none: a stream may open with filter results, and close with the usage alone."""
    return list(event.get("choices") or [])[:1]


def _error_in(event: Json) -> Json | None:
    if event.get("object") == "error":  # as older versions of vLLM send it
        return event
    for holder in (event, *_first_choice(event)):
        error = holder.get("error")
        if error:
            return error if isinstance(error, dict) else {"message": error}
    return None


def _read_error(error: Json, status: int) -> Completion | Failure:
    message = json.dumps(error, ensure_ascii=False)  # its other keys may name the field or the limit
    code = str(error.get("code"))
    if code in _FILTER_CODES:
        return Completion(ModelReply("", refusal=f"the service's content filter stopped it ({code})"))
    if status == 200:
        status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else _BAD_GATEWAY
    return Failure(status, message)


def _read_events(events: list[Json]) -> Completion | Failure:
    choices = [choice for event in events for choice in _first_choice(event)]
    messages = [choice.get("message") or choice.get("delta") or {} for choice in choices]
    finish = next((choice["finish_reason"] for choice in reversed(choices) if choice.get("finish_reason")), "")
    if finish in _BROKEN_OFF:
        return Failure(_BAD_GATEWAY, f'the reply broke off, with the finish_reason "{finish}"')
    if not finish and not any(messages):
        raise ValueError("no message")

    parts = [part for message in messages for part in _parts(message)]
    text = _joined(parts, "text")
    reasoning = _joined(parts, "reasoning")
    if not text.strip() and _is_one_object(reasoning):  # a server that took the whole answer for reasoning
        text = reasoning
    refusal = _joined(parts, "refusal")
    if finish in _FILTERED:
        refusal = f"the service's content filter stopped it ({finish})"

    usage: Json = next((event["usage"] for event in reversed(events) if event.get("usage")), {})
    reply = ModelReply(
        text=text,
        input_tokens=int(usage.get("prompt_tokens") or 0),
        output_tokens=int(usage.get("completion_tokens") or 0),
        cut_off=finish in _CUT_OFF,
        refusal=refusal,
    )
    reasoning_tokens = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    has_thinking_part = any(part.get("type") == "thinking" for part in parts)
    has_thought = bool(reasoning.strip() or reasoning_tokens or has_thinking_part or _THINK_TAG.match(text))
    return Completion(reply, has_thought)


def _parts(message: Json) -> list[Json]:
    """All that a message holds, as typed parts. A part has its text under the name of its type."""
    content = message.get("content") or []
    if not isinstance(content, list):
        content = [content]
    parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in content]
    parts.append({"type": "reasoning", "reasoning": message.get("reasoning_content") or message.get("reasoning")})
    parts.append({"type": "refusal", "refusal": message.get("refusal")})
    return parts


def _joined(parts: list[Json], kind: str) -> str:
    texts = [part.get(kind) for part in parts if part.get("type", "text").removeprefix("output_") == kind]
    return "".join(text for text in texts if isinstance(text, str))


def _is_one_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text.strip().removeprefix("```json").strip("`")), dict)
    except ValueError:
        return False
