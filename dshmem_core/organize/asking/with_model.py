"""A run that has a model: it sends one request after another, until all is read or it is time to stop."""

from typing import Any

from dshmem_core.base.errors import DshmemError, ModelError
from dshmem_core.base.masking import mask
from dshmem_core.organize import sharding
from dshmem_core.organize.applying.reply_json import find_json_object
from dshmem_core.organize.asking import describing
from dshmem_core.organize.asking.calling import TooLarge, ask
from dshmem_core.organize.asking.fitting import Fitted, next_request
from dshmem_core.organize.asking.requests import apply_reply, record_failure
from dshmem_core.organize.model import BadReply, model_name
from dshmem_core.organize.model.limits import Limits, save_limits
from dshmem_core.organize.reading.batches import SessionQueue
from dshmem_core.organize.state import ProgressBar, Run
from hookspecs.organizing import Prompt

MAX_FAILED_CALLS = 2  # with no good reply between them; then the model is taken to be down


def work_through(run: Run, queues: list[SessionQueue]) -> list[SessionQueue]:
    """Have the model answer for as much of the queues as the run allows, and return the queues that still wait.

    The sessions of a request that fails are set aside until the next run, and counted in the report.
    """
    max_requests = _max_session_requests(run)
    bar = run.bar or ProgressBar(run.runtime, _unread_bytes(queues))
    failed_calls = 0
    while queues and run.report.requests < max_requests and failed_calls < MAX_FAILED_CALLS:
        queues = [queue for queue in queues if not run.runtime.privacy.is_private(queue.key)]  # a run takes minutes
        if not queues:
            break
        bar.show()
        try:
            fitted = next_request(run, queues)
        except DshmemError as error:
            run.record_error(error)
            break
        try:
            if _is_answered(run, fitted, queues):
                queues = fitted.rest
                failed_calls = 0
                bar.done += fitted.batch.prompt_bytes
        except DshmemError as error:
            run.record_error(error)
            record_failure(run, fitted.batch, error)
            queues = [queue for queue in queues if queue.key not in fitted.batch.session_keys]
            if isinstance(error, BadReply):
                continue  # the model answered, so the next batch may go better
            if not isinstance(error, ModelError):
                break  # the store or a plugin failed, and would fail again
            failed_calls += 1
    if not run.bar:
        bar.finish()
    return queues


def _max_session_requests(run: Run) -> int:
    """How many requests the sessions may use. One is kept back if a new layout of shards is due, but not the only."""
    max_requests = run.runtime.settings.max_requests
    if sharding.is_new_layout_due(run):
        max_requests -= 1
    return max(1, max_requests)


def _unread_bytes(queues: list[SessionQueue]) -> int:
    return sum(chunk.prompt_bytes for queue in queues for chunk in queue.chunks)


def _is_answered(run: Run, fitted: Fitted, queues: list[SessionQueue]) -> bool:
    """Ask, and apply the reply. False if the request was too large, and a smaller one can be made of the `queues`."""
    reply_tokens = run.limits.reply_tokens
    try:
        reply = ask(run, fitted.request.prompt)
    except TooLarge as error:
        is_smaller = next_request(run, queues).request.prompt_bytes < fitted.request.prompt_bytes
        if not is_smaller and run.limits.reply_tokens == reply_tokens:
            save_limits(run.runtime, Limits())  # they led nowhere, and must not outlast the mending
            raise ModelError(f"Even the smallest request is too large; give the model more context. {error}") from error
        notice = "A request seemed too large for the model, so smaller ones were made."
        if notice not in run.warnings:
            run.warnings.append(notice)
        return False
    apply_reply(run, fitted.batch, reply, fitted.request.brief)
    return True


def describe_facts(run: Run) -> None:
    """Spend the requests that are left on facts that lack a kind or cues. A failure is only a warning."""
    while run.report.requests < run.runtime.settings.max_requests:
        question = describing.next_question(run)
        if question is None:
            return
        try:
            describing.apply_descriptions(run, question, ask(run, question.prompt))
        except ModelError as error:
            if isinstance(error, BadReply):  # the model answered, and would answer the same every night
                describing.apply_descriptions(run, question, "{}")
            run.warnings.append(mask(f"Some facts got no kind or cues. {error}"))
            return


def ask_for_layout(run: Run, system: str, user: str) -> dict[str, Any]:
    """The model's JSON object for a shard policy. It is empty with no model, no request left or no usable answer."""
    runtime = run.runtime
    if not model_name(runtime) or run.report.requests >= runtime.settings.max_requests:
        return {}
    try:
        return find_json_object(ask(run, Prompt(system, user)))
    except ModelError as error:
        run.warnings.append(mask(f"The shards were grouped without the model. {error}"))
        return {}
