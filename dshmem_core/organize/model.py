"""Which model organizes, and calling it within the run's budget."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from dshmem_core.base.errors import DshmemError, ModelError, describe
from dshmem_core.base.printable import printable
from dshmem_core.runtime.registry import MODEL
from dshmem_core.runtime.runtime import Runtime
from hookspecs.offers import Choice
from hookspecs.organizing import Model, ModelReply, Prompt
from hookspecs.settings import DEFAULT_MODEL, Settings

if TYPE_CHECKING:  # a hook imports this module for `model_name`, and needs no report
    from dshmem_core.organize.report import Report

MAX_TOKENS = 8_000  # of one reply
MAX_RETRIES = 2  # of one request
MAX_PAUSE_SECONDS = 60  # a service that asks for a longer one is left until the next run


class BadReply(ModelError):
    """The model answered, but not with one whole JSON object of the right shape."""

    def __init__(self, why: str, *, cut_off: bool = False) -> None:
        super().__init__(why)
        self.cut_off = cut_off


class _FunctionModel:
    """A `Model` made of a function from the system text and the user text to the reply."""

    def __init__(self, function: Callable[[str, str], str]) -> None:
        self._function = function

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        return ModelReply(self._function(prompt.system, prompt.user))


def model_name(runtime: Runtime) -> str:
    """Which model would organize, in words; empty if there is none."""
    settings = runtime.settings
    if settings.model:
        return f'the "{settings.model.use}" plugin'
    if runtime.host_options.model:
        return "the host's model"
    if settings.model_url:
        return f"{settings.organizer_model or 'the default model'} at {settings.model_url}"
    return ""


def _model(runtime: Runtime) -> Model:
    """The model that `model_name` names."""
    if runtime.settings.model:
        return runtime.plugins.get(MODEL, runtime.settings.model)
    hosts_model = runtime.host_options.model
    if not hosts_model:
        return runtime.plugins.get(MODEL, Choice(DEFAULT_MODEL))
    if hasattr(hosts_model, "complete"):
        return cast(Model, hosts_model)
    return _FunctionModel(hosts_model)


def ask(runtime: Runtime, prompt: Prompt, report: "Report") -> str:
    """The text of the model's reply. Each try is counted in `report`, against `max_requests`. Raises ModelError."""
    harmless = Prompt(printable(prompt.system), printable(prompt.user))
    reply = _call_with_retries(runtime, harmless, report)
    if reply.cut_off:
        raise BadReply("The model's reply was cut off at the token limit.", cut_off=True)
    if not isinstance(reply.text, str):
        raise BadReply(f"The model returned {type(reply.text).__name__}, not text.")
    return reply.text


def _call_with_retries(runtime: Runtime, prompt: Prompt, report: "Report") -> ModelReply:
    for _ in range(MAX_RETRIES):
        try:
            return _call(runtime, prompt, report)
        except ModelError as error:
            if error.retry_after is None or error.retry_after > MAX_PAUSE_SECONDS:
                raise
            if report.requests >= runtime.settings.max_requests:
                raise
            time.sleep(max(error.retry_after, 0))
    return _call(runtime, prompt, report)


def _call(runtime: Runtime, prompt: Prompt, report: "Report") -> ModelReply:
    report.requests += 1
    try:
        reply = _model(runtime).complete(prompt, MAX_TOKENS, runtime.settings)
        report.input_tokens += reply.input_tokens
        report.output_tokens += reply.output_tokens
    except DshmemError:
        raise
    except (Exception, SystemExit) as error:  # the host's model is no plugin, so nothing else guards it
        raise ModelError(f"The model call failed: {describe(error)}") from error
    return reply
