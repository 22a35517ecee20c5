"""One call to a chat-completions service: the request's fields, and what its answer or error means."""

import json
import re
from typing import Any

from dshmem_core.plugin import ModelError, ModelReply, PluginContext, Prompt, Settings
from dshmem_plugins.defaults.openai_compatible.completions import Failure, read_response
from dshmem_plugins.defaults.openai_compatible.dialect import Dialect
from dshmem_plugins.defaults.openai_compatible.transport import Endpoint, Response, post

MAX_ERROR_CHARACTERS = 600  # of the service's own words
_BAD_REQUEST = (400, 422)
_PASSING = (408, 409, 429)  # and all from 500 up
_JSON_SCALAR = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


class OpenAICompatible:
    """A `Model` for the service at `model_url`.

    `timeout` bounds a whole call, in seconds. `body` and `headers` are added to each request, and win over ours; a
    field that is null is left out. `body` may also be JSON text.
    """

    def __init__(
        self,
        context: PluginContext,
        timeout: float = 180,
        body: dict[str, Any] | str | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        self._timeout = timeout
        self._own_fields = _typed_fields(body or {})
        self._own_headers = headers or {}
        self._dialect = Dialect(context, self._own_fields)

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        if not settings.model_url:
            raise ModelError("The openai-compatible model needs the setting model_url.")
        endpoint = Endpoint(settings.model_url, self._own_headers)
        dialect = self._dialect
        dialect.load()
        fields = {
            "model": settings.organizer_model or None,
            "messages": [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}],
            **dialect.fields(max_tokens),
            **self._own_fields,
        }
        body = {name: value for name, value in fields.items() if value is not None}
        response = post(endpoint, body, self._timeout)
        answer = read_response(response)
        if isinstance(answer, Failure):
            is_adapted = answer.status in _BAD_REQUEST and dialect.learn_from_error(answer.message)
            raise _error(endpoint, response, answer, adapted=is_adapted)

        has_more_switches = dialect.learn_from_answer(has_thought=answer.has_thought)
        if has_more_switches and (answer.reply.cut_off or not answer.reply.text):
            raise ModelError(f"{endpoint} spent its whole reply on thinking.", adapted=True)
        return answer.reply


def _typed_fields(body: dict[str, Any] | str) -> dict[str, Any]:
    try:
        fields = json.loads(body) if isinstance(body, str) else _typed(body)
    except ValueError as error:
        raise ValueError(f'the option "body" is neither a mapping nor JSON ({error})') from error
    if not isinstance(fields, dict):
        raise ValueError('the option "body" must be a mapping of fields')
    return fields


def _typed(value: Any) -> Any:
    """A value of config.yaml, where every scalar is text, with its numbers, booleans and nulls as such."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if isinstance(value, str) and _JSON_SCALAR.fullmatch(value):
        return json.loads(value)
    return value


def _error(endpoint: Endpoint, response: Response, failure: Failure, *, adapted: bool) -> ModelError:
    said = " ".join(endpoint.without_key(failure.message).split())[:MAX_ERROR_CHARACTERS]
    if failure.status == 200:
        return ModelError(f"{endpoint} did not answer with a chat completion: {said}")
    description = f"{endpoint} answered {failure.status}: {said}"
    if failure.status in (401, 403):
        description += " Is DSHMEM_API_KEY right?"
    if failure.status == 413:
        description += " (request too large)"
    is_passing = failure.status in _PASSING or failure.status >= 500
    return ModelError(description, retry_after=response.pause if is_passing else None, adapted=adapted)
