"""Calling the model within the run's budget, and learning its limits from the requests that were too large."""

import time

from dshmem_core.base.errors import DshmemError, ModelError, describe
from dshmem_core.base.printable import printable
from dshmem_core.base.text import one_line
from dshmem_core.organize.model import BadReply, chosen_model
from dshmem_core.organize.model.limits import SECOND_GUESS, SuspectedCut, save_limits, size_of
from dshmem_core.organize.model.overflow import Overflow, full_context, overflow_in, silent_cut
from dshmem_core.organize.state import Run
from hookspecs.organizing import ModelReply, Prompt

MAX_RETRIES = 2  # of one request
MAX_PAUSE_SECONDS = 60  # a service that asks for a longer one is left until the next run


class TooLarge(ModelError):
    """A request was over a limit of the model's. The run will make the next one smaller."""


def ask(run: Run, prompt: Prompt) -> str:
    """The text of the model's reply. Each try is counted in the report, against `max_requests`. Raises ModelError."""
    prompt = Prompt(printable(prompt.system), printable(prompt.user))
    reply = _call_with_retries(run, prompt)
    overflow = silent_cut(prompt, reply, run.suspected_cut.counted_tokens) or full_context(
        reply, run.limits.reply_tokens
    )
    run.suspected_cut = SuspectedCut()
    if overflow:
        _learn(run, prompt, overflow)
        raise TooLarge(f"The request did not fit the model's context of about {overflow.context_tokens:,} tokens.")
    if reply.refusal:
        raise BadReply(f"The model declined to answer: {one_line(reply.refusal)}")
    if reply.cut_off:
        raise BadReply("The model's reply was cut off at the token limit.", cut_off=True)
    if not isinstance(reply.text, str):
        raise BadReply(f"The model returned {type(reply.text).__name__}, not text.")
    return reply.text


def _call_with_retries(run: Run, prompt: Prompt) -> ModelReply:
    retries = 0
    while True:
        try:
            return _call(run, prompt)
        except ModelError as error:
            overflow = overflow_in(str(error))
            if overflow:
                _learn(run, prompt, overflow)
                raise TooLarge(str(error)) from error
            if run.report.requests >= run.runtime.settings.max_requests:
                raise
            if error.adapted:
                continue
            if retries == MAX_RETRIES or error.retry_after is None or error.retry_after > MAX_PAUSE_SECONDS:
                raise
            retries += 1
            time.sleep(max(error.retry_after, 0))


def _call(run: Run, prompt: Prompt) -> ModelReply:
    run.report.requests += 1
    try:
        reply = chosen_model(run.runtime).complete(prompt, run.limits.reply_tokens, run.runtime.settings)
        run.report.input_tokens += reply.input_tokens
        run.report.output_tokens += reply.output_tokens
    except DshmemError:
        raise
    except (Exception, SystemExit) as error:  # the host's model is no plugin, so nothing else guards it
        raise ModelError(f"The model call failed: {describe(error)}") from error
    return reply


def _learn(run: Run, prompt: Prompt, overflow: Overflow) -> None:
    sent_bytes = size_of(prompt)
    if not overflow.is_certain:
        run.suspected_cut = SuspectedCut(overflow.context_tokens, int(sent_bytes * SECOND_GUESS))
        return
    run.suspected_cut = SuspectedCut()
    run.limits = run.limits.after(overflow, sent_bytes, run.runtime.clock.now())
    save_limits(run.runtime, run.limits)
