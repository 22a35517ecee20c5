"""`openai-compatible`: any chat-completions service at `model_url`. Its key comes only from DSHMEM_API_KEY."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dshmem_core.plugin import Model, ModelError, ModelReply, Offer, Prompt, Settings, hookimpl

_MOST_BYTES = 4_000_000


def _pause(retry_after: str) -> float:
    """The seconds that a Retry-After header asks for, in either of its forms."""
    from email.utils import parsedate_to_datetime

    with suppress(ValueError):
        return (
            float(retry_after)
            if retry_after[:1].isdigit()
            else parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
    return 1.0


class OpenAICompatible:
    """`timeout` bounds a whole call, in seconds."""

    def __init__(self, timeout: float = 180) -> None:
        self._timeout = timeout
        self._refused: set[str] = set()

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        if not settings.model_url:
            raise ModelError("The openai-compatible model needs the setting model_url.")
        body: dict[str, Any] = {"model": settings.organizer_model} if settings.organizer_model else {}
        body["messages"] = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
        body["max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"] = max_tokens
        body |= {} if "thinking" in self._refused else {"thinking": {"type": "disabled"}}
        url = settings.model_url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        status, retry_after, text = self._post(url, body)
        if status != 200:
            # Services disagree on these two, and name the one that they do not take.
            named = {
                name for name in ("thinking", "max_tokens") if status in (400, 422) and name in body and name in text
            }
            self._refused |= named
            pause = 0 if named else _pause(retry_after) if status == 429 or status >= 500 else None
            hint = " Is DSHMEM_API_KEY right?" if status in (401, 403) else ""
            raise ModelError(f"{url} answered {status}: {' '.join(text.split())[:300]}{hint}", retry_after=pause)
        try:
            answer = json.loads(text)
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            sent, got = (int(usage.get(key) or 0) for key in ("prompt_tokens", "completion_tokens"))
            return ModelReply(choice["message"]["content"] or "", sent, got, choice.get("finish_reason") == "length")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(f"{url} did not answer with a chat completion: {text[:200]}") from error

    def _post(self, url: str, body: dict[str, Any]) -> tuple[int, str, str]:
        import httpx

        key = os.environ.get("DSHMEM_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError("DSHMEM_API_KEY holds characters that no key has.")
        deadline, data = time.monotonic() + self._timeout, bytearray()
        headers, timeout = {"Authorization": f"Bearer {key}"} if key else {}, httpx.Timeout(self._timeout, connect=15)
        try:
            with httpx.stream("POST", url, json=body, headers=headers, timeout=timeout) as response:
                for chunk in response.iter_bytes():
                    data += chunk
                    if time.monotonic() > deadline or len(data) > _MOST_BYTES:
                        raise ModelError(f"{url} did not finish within {self._timeout:g} s and {_MOST_BYTES:,} bytes.")
        except httpx.HTTPError as error:
            raise ModelError(f"{url} did not answer: {type(error).__name__}: {error}") from error
        text = data.decode(errors="replace")
        hidden = text.replace(key, "[secret]") if key and response.status_code != 200 else text
        return response.status_code, response.headers.get("retry-after", ""), hidden


@hookimpl
def dshmem_models() -> Iterator[Offer[Model]]:
    yield Offer("openai-compatible", build=OpenAICompatible, api=1)
