"""Calling the organizer's model within the run's budget, and finding the JSON object in what it says."""

import json
import re
import time
from collections.abc import Callable
from typing import Any

from dshmem_core.base.errors import DshmemError, ModelError, describe
from dshmem_core.organize.report import Report
from dshmem_core.runtime.registry import MODEL
from dshmem_core.runtime.runtime import Runtime
from hookspecs.offers import Choice
from hookspecs.organizing import Model, ModelReply, Prompt
from hookspecs.settings import Settings

MAX_TOKENS = 8_000
_RETRIES, _LONGEST_PAUSE = 2, 60


class BadReply(ModelError):
    """The model answered, but not with one whole JSON object."""

    def __init__(self, why: str, *, cut_off: bool = False) -> None:
        super().__init__(why)
        self.cut_off = cut_off


class _Function:
    def __init__(self, function: Callable[[str, str], str]) -> None:
        self._function = function

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        return ModelReply(self._function(*prompt))


def model_name(runtime: Runtime) -> str:
    """Which model would organize, in words; empty if there is none."""
    settings = runtime.settings
    if settings.model:
        return f'the "{settings.model.use}" plugin'
    if runtime.host_options.model:
        return "the host's model"
    return settings.model_url and f"{settings.organizer_model or 'the default model'} at {settings.model_url}"


def _model(runtime: Runtime) -> Model:
    given: Any = runtime.host_options.model
    if runtime.settings.model or not given:
        return runtime.plugins.get(MODEL, runtime.settings.model or Choice("openai-compatible"))
    return given if hasattr(given, "complete") else _Function(given)


def ask(runtime: Runtime, prompt: Prompt, report: Report) -> dict[str, Any]:
    """The model's JSON object. Each try counts against `max_requests`. Raises ModelError."""
    settings, tries = runtime.settings, 0
    while True:
        report.requests += 1
        tries += 1
        try:
            reply = _model(runtime).complete(prompt, MAX_TOKENS, settings)
            report.input_tokens += reply.input_tokens
            report.output_tokens += reply.output_tokens
        except ModelError as error:
            pause = error.retry_after
            if pause is None or pause > _LONGEST_PAUSE or tries > _RETRIES or report.requests >= settings.max_requests:
                raise
            time.sleep(max(pause, 0))
        except DshmemError:
            raise
        except (Exception, SystemExit) as error:
            raise ModelError(f"The model call failed: {describe(error)}") from error
        else:
            if reply.cut_off:
                raise BadReply("The model's reply was cut off at the token limit.", cut_off=True)
            return parse_reply(reply.text)


def parse_reply(text: object) -> dict[str, Any]:
    """The one JSON object among any reasoning, fences and prose. Raises BadReply."""
    if not isinstance(text, str):
        raise BadReply(f"The model returned {type(text).__name__}, not text.")
    decoder, marks = (
        json.JSONDecoder(strict=False, parse_float=str, parse_int=str),
        re.compile(r'\{\s*(?:["}]|\Z)|</?think(?:ing)?>'),
    )
    objects: list[dict[str, Any]] = []
    position, thinking, broken = 0, False, None
    while found := marks.search(text, position):
        position = found.end()
        if found[0][0] == "<":
            thinking = found[0][1] != "/"
            if not thinking:  # all that came before was reasoning
                objects, broken = [], None
        elif not thinking and not broken:  # what follows a broken object's brace is a part of it
            try:
                value, position = decoder.raw_decode(text, found.start())
                objects.append(value)
            except (ValueError, RecursionError) as error:
                is_sketch = text.startswith(("...", "…"), getattr(error, "pos", 0))  # prose about the format
                broken = None if is_sketch else error
    if broken or thinking:
        cut_off = thinking or not text.rstrip("` \n").endswith("}") or text.count("{") > text.count("}")
        raise BadReply(
            f"The model's reply is {'cut off' if cut_off else f'not valid JSON ({broken})'}.", cut_off=cut_off
        )
    bare = re.sub(r"[`\s]|json", "", re.split("</think(?:ing)?>", text)[-1]) == "{}"  # in prose, {} is no answer
    objects = [value for value in objects if value or bare]
    if not objects or any(value != objects[0] for value in objects):
        raise BadReply(f"The model's reply holds {'more than one JSON object' if objects else 'no JSON object'}.")
    return objects[0]
