"""`openai-compatible`: any chat-completions service at `model_url`. Its key comes only from DSHMEM_API_KEY."""

import json
import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from dshmem_core.plugin import Model, ModelError, ModelReply, Offer, Prompt, Settings, hookimpl

MAX_RESPONSE_BYTES = 4_000_000
CONNECT_SECONDS = 15
DEFAULT_PAUSE_SECONDS = 1.0  # before a retry, if the service does not say

_ENDPOINT = "/chat/completions"
# Services disagree on these parameters, and name in their error the one that they do not take.
_DISPUTED = ("thinking", "max_tokens")


class _Response(NamedTuple):
    """What the service answered."""

    status: int
    retry_after: str
    """The header of that name; empty if there is none."""
    text: str
    """The body. In an error, the key is masked."""


class OpenAICompatible:
    """A `Model` that remembers which parameters its service has refused. `timeout` bounds a whole call, in seconds."""

    def __init__(self, timeout: float = 180) -> None:
        self._timeout = timeout
        self._refused: set[str] = set()

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        if not settings.model_url:
            raise ModelError("The openai-compatible model needs the setting model_url.")
        url = settings.model_url.rstrip("/").removesuffix(_ENDPOINT) + _ENDPOINT
        body = self._body(prompt, max_tokens, settings.organizer_model)
        response = self._post(url, body)
        if response.status == 200:
            return _read_completion(url, response.text)

        refused = _refused_parameters(body, response)
        self._refused |= refused
        pause = 0 if refused else _pause_before_retry(response)
        raise ModelError(_describe_failure(url, response), retry_after=pause)

    def _body(self, prompt: Prompt, max_tokens: int, model: str) -> dict[str, object]:
        body: dict[str, object] = {}
        if model:
            body["model"] = model
        body["messages"] = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
        if "max_tokens" in self._refused:
            body["max_completion_tokens"] = max_tokens
        else:
            body["max_tokens"] = max_tokens
        if "thinking" not in self._refused:
            body["thinking"] = {"type": "disabled"}
        return body

    def _post(self, url: str, body: dict[str, object]) -> _Response:
        import httpx  # here, since it is slow to import and every command imports this module

        from dshmem_plugins.defaults.proxies import describe_proxy, open_client, proxy_for

        proxy = proxy_for(url)
        key = _api_key()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        timeout = httpx.Timeout(self._timeout, connect=CONNECT_SECONDS)
        deadline = time.monotonic() + self._timeout  # httpx bounds each read, and a service may trickle for ever
        data = bytearray()
        try:
            with (
                open_client(proxy) as client,
                client.stream("POST", url, json=body, headers=headers, timeout=timeout) as response,
            ):
                for received in response.iter_bytes():
                    data += received
                    if time.monotonic() > deadline or len(data) > MAX_RESPONSE_BYTES:
                        limits = f"{self._timeout:g} s and {MAX_RESPONSE_BYTES:,} bytes"
                        raise ModelError(f"{url} did not finish within {limits}.")
        except httpx.HTTPError as error:
            route = f" through {describe_proxy(proxy)}" if proxy else ""
            raise ModelError(f"{url} did not answer{route}: {type(error).__name__}: {error}") from error
        text = data.decode(errors="replace")
        if key and response.status_code != 200:  # an error may repeat the key, and goes into the run log
            text = text.replace(key, "[secret]")
        return _Response(response.status_code, response.headers.get("retry-after", ""), text)


def _api_key() -> str:
    key = os.environ.get("DSHMEM_API_KEY", "").strip()
    if not key.isascii() or not key.isprintable():
        raise ModelError("DSHMEM_API_KEY holds characters that no key has.")
    return key


def _read_completion(url: str, text: str) -> ModelReply:
    try:
        completion = json.loads(text)
        choice = completion["choices"][0]
        usage = completion.get("usage") or {}
        return ModelReply(
            text=choice["message"]["content"] or "",
            input_tokens=int(usage.get("prompt_tokens") or 0),
            output_tokens=int(usage.get("completion_tokens") or 0),
            cut_off=choice.get("finish_reason") == "length",
        )
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ModelError(f"{url} did not answer with a chat completion: {text[:200]}") from error


def _refused_parameters(body: dict[str, object], response: _Response) -> set[str]:
    if response.status not in (400, 422):
        return set()
    return {name for name in _DISPUTED if name in body and name in response.text}


def _pause_before_retry(response: _Response) -> float | None:
    """The seconds that Retry-After asks for, as a number or as a date; None if another try would not help."""
    from email.utils import parsedate_to_datetime  # here, for the same reason as httpx

    if response.status != 429 and response.status < 500:
        return None
    try:
        if response.retry_after[:1].isdigit():
            return float(response.retry_after)
        return parsedate_to_datetime(response.retry_after).timestamp() - time.time()
    except ValueError:
        return DEFAULT_PAUSE_SECONDS


def _describe_failure(url: str, response: _Response) -> str:
    said = " ".join(response.text.split())[:300]
    description = f"{url} answered {response.status}: {said}"
    if response.status in (401, 403):
        description += " Is DSHMEM_API_KEY right?"
    return description


@hookimpl
def dshmem_models() -> Iterator[Offer[Model]]:
    yield Offer("openai-compatible", build=OpenAICompatible, api=1)
