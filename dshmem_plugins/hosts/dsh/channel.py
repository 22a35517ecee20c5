"""What the bridge sends to the dsh adapter: lines of JSON, among them requests for dsh's own model."""

import json
import threading
from collections.abc import Mapping
from itertools import count
from queue import SimpleQueue
from typing import Any, BinaryIO

from dshmem_core.plugin import ModelError, ModelReply, Prompt, Settings

Json = dict[str, Any]
"""An object that the adapter sent."""

# dsh's codes for the failures that are worth another try. The core knows CONTEXT_WINDOW_EXCEEDED by its words.
_PASSING_FAILURES = ("RATE_LIMIT", "SERVER", "TIMEOUT", "TRANSPORT", "STREAM_CLOSED", "EMPTY_RESPONSE")
RETRY_SECONDS = 2


class Channel:
    """The pipe to the adapter, on which any thread may send."""

    def __init__(self, output: BinaryIO) -> None:
        self._output = output
        self._sending = threading.Lock()

    def send(self, message: Mapping[str, object]) -> None:
        """Write one message as a line."""
        with self._sending:
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()


class DshModel:
    """A `Model` that has the adapter call dsh's own. It holds the requests that wait for an answer."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._numbers = count(1)
        self._waiting: dict[int, SimpleQueue[Json]] = {}

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        """Return the model's reply, waiting until `receive` is given it. Raises ModelError."""
        number = next(self._numbers)
        mailbox: SimpleQueue[Json] = SimpleQueue()
        self._waiting[number] = mailbox
        self._channel.send(
            {
                "ask": number,
                "system": prompt.system,
                "text": prompt.user,
                "maxTokens": max_tokens,
                "provider": settings.organizer_provider,
                "model": settings.organizer_model,
            }
        )
        return _model_reply(mailbox.get())

    def receive(self, number: int, answer: Json) -> None:
        """Hand the answer to request `number` to the thread that waits for it."""
        self._waiting.pop(number).put(answer)


def _model_reply(answer: Json) -> ModelReply:
    reason = answer.get("reason") or {}
    if reason.get("kind") not in ("stop", "max-tokens"):
        raise _model_error(reason)
    usage = answer.get("usage") or {}
    is_cut_off = reason["kind"] == "max-tokens"
    input_tokens = sum(usage.get(key) or 0 for key in ("inputTokens", "cacheReadTokens", "cacheWriteTokens"))
    return ModelReply(answer["text"], input_tokens, usage.get("outputTokens", 0), cut_off=is_cut_off)


def _model_error(reason: Json) -> ModelError:
    failure = reason.get("failure") or {}
    details = [str(failure[key]) for key in ("code", "message") if key in failure]
    why = " ".join(details) or reason.get("kind")
    retry_after = RETRY_SECONDS if failure.get("code") in _PASSING_FAILURES else None
    return ModelError(f"dsh's model failed: {why}", retry_after=retry_after)
