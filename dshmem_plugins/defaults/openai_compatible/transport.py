"""Sending one request to the service: its address, its key, and the bounds on time and size."""

import os
import time
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from dshmem_core.plugin import ModelError

MAX_RESPONSE_BYTES = 8_000_000  # a stream takes some 300 bytes for each token
CONNECT_SECONDS = 15
DEFAULT_PAUSE_SECONDS = 1.0  # before a retry, if the service does not say

_PATH = "/chat/completions"
_KEY_PLACEHOLDER = "$DSHMEM_API_KEY"  # in the value of a header that the user sets


class Response(NamedTuple):
    """What the service answered."""

    status: int
    pause: float
    """The seconds to wait before any retry."""
    text: str


class Endpoint:
    """Where requests go, and with which headers. As text it is the address without its query, which may hold a key."""

    def __init__(self, model_url: str, own_headers: Mapping[str, str]) -> None:
        parts = urlsplit(model_url)
        self._parts = parts._replace(path=parts.path.rstrip("/").removesuffix(_PATH) + _PATH, fragment="")
        self._own_headers = own_headers
        self._key = os.environ.get("DSHMEM_API_KEY", "").strip()
        if not _is_plain(self._key):
            raise ModelError("DSHMEM_API_KEY holds characters that no key has.")
        self.url = self._parts.geturl()

    def __str__(self) -> str:
        return self._parts._replace(query="").geturl()

    def headers(self) -> dict[str, str]:
        """The user's own, and one for the key unless those place it."""
        headers = {}
        is_key_placed = any(_KEY_PLACEHOLDER in value for value in self._own_headers.values())
        if self._key and not is_key_placed:
            headers = {"api-key": self._key} if self._is_azure() else {"authorization": f"Bearer {self._key}"}
        for name, value in self._own_headers.items():
            if not _is_plain(name + value):
                raise ModelError(f"The header {name!r} may hold only printable ASCII.")
            headers[name.lower()] = value.replace(_KEY_PLACEHOLDER, self._key).strip()
        return headers

    def without_key(self, text: str) -> str:
        """The text with the key masked. A service's error may repeat it, and goes into the run log."""
        return text.replace(self._key, "[secret]") if self._key else text

    def _is_azure(self) -> bool:
        """Whether the service is Azure's, which wants a key in `api-key` and takes a bearer for a sign-in token."""
        host = self._parts.hostname or ""
        return host.endswith(".openai.azure.com") or "api-version" in parse_qs(self._parts.query)


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()


def post(endpoint: Endpoint, body: Mapping[str, object], seconds: float) -> Response:
    """The service's whole answer, within `seconds`. Raises ModelError if none comes."""
    import httpx  # here, since it is slow to import and checking the settings imports this module

    from dshmem_plugins.defaults.openai_compatible.proxies import describe_proxy, open_client, proxy_for

    proxy = proxy_for(endpoint.url)
    timeout = httpx.Timeout(seconds, connect=CONNECT_SECONDS)
    deadline = time.monotonic() + seconds  # httpx bounds each read, and a service may trickle for ever
    data = bytearray()
    try:
        with (
            open_client(proxy) as client,
            client.stream("POST", endpoint.url, json=body, headers=endpoint.headers(), timeout=timeout) as response,
        ):
            for received in response.iter_bytes():
                data += received
                if time.monotonic() > deadline or len(data) > MAX_RESPONSE_BYTES:
                    limits = f"{seconds:g} s and {MAX_RESPONSE_BYTES:,} bytes"
                    raise ModelError(f"{endpoint} did not finish within {limits}.")
    except httpx.HTTPError as error:
        route = f" through {describe_proxy(proxy)}" if proxy else ""
        why = endpoint.without_key(f"{endpoint} did not answer{route}: {type(error).__name__}: {error}")
        dropped = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError, httpx.ConnectTimeout)
        raise ModelError(why, retry_after=DEFAULT_PAUSE_SECONDS if isinstance(error, dropped) else None) from error
    return Response(response.status_code, _pause(response.headers), data.decode("utf-8-sig", errors="replace"))


def _pause(headers: Mapping[str, str]) -> float:
    """The seconds that Azure's retry-after-ms asks for, or Retry-After, as a number or as a date."""
    from email.utils import parsedate_to_datetime  # here, for the same reason as httpx

    milliseconds = headers.get("retry-after-ms", "")
    retry_after = headers.get("retry-after", "")
    try:
        if milliseconds[:1].isdigit():
            return float(milliseconds) / 1000
        if retry_after[:1].isdigit():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except ValueError:
        return DEFAULT_PAUSE_SECONDS
