"""A run that has a model: it sends one request after another, until all is read or it is time to stop."""

from typing import Any

from dshmem_core.base.errors import DshmemError, ModelError
from dshmem_core.base.masking import mask
from dshmem_core.organize import sharding
from dshmem_core.organize.batches import Batch, SessionQueue, take_batch
from dshmem_core.organize.model import BadReply, ask, model_name
from dshmem_core.organize.reply import find_json_object
from dshmem_core.organize.requests import apply_reply, build_request, recording_failure
from dshmem_core.organize.state import Run
from hookspecs.organizing import Prompt

MAX_FAILED_CALLS = 2  # with no good reply between them; then the model is taken to be down


def work_through(run: Run, queues: list[SessionQueue]) -> list[SessionQueue]:
    """Have the model answer for as much of the queues as the run allows, and return the queues that still wait.

    The sessions of a request that fails are set aside until the next run, and counted in the report.
    """
    progress = run.runtime.cache.progress
    max_requests = _max_session_requests(run)
    total = _count_chunks(queues)
    failed_calls = 0
    while queues and run.report.requests < max_requests and failed_calls < MAX_FAILED_CALLS:
        queues = [queue for queue in queues if not run.runtime.privacy.is_private(queue.key)]  # a run takes minutes
        if not queues:
            break
        progress("Organizing", total - _count_chunks(queues), total)
        batch = take_batch(queues, run.runtime.settings.request_bytes)
        queues = [queue for queue in queues if queue.chunks]
        try:
            _organize_batch(run, batch)
        except DshmemError as error:
            run.record_error(error)
            queues = [queue for queue in queues if queue.key not in batch.session_keys]
            if isinstance(error, BadReply):
                continue  # the model answered, so the next batch may go better
            if not isinstance(error, ModelError):
                break  # the store or a plugin failed, and would fail again
            failed_calls += 1
        else:
            failed_calls = 0
    progress("Organizing", total, total)
    return queues


def _max_session_requests(run: Run) -> int:
    """How many requests the sessions may use. One is kept back if a new layout of shards is due, but not the only."""
    max_requests = run.runtime.settings.max_requests
    if sharding.is_new_layout_due(run):
        max_requests -= 1
    return max(1, max_requests)


def _count_chunks(queues: list[SessionQueue]) -> int:
    return sum(len(queue.chunks) for queue in queues)


def _organize_batch(run: Run, batch: Batch) -> None:
    request = build_request(run, batch)
    with recording_failure(run, batch):
        reply = ask(run.runtime, request.prompt, run.report)
        apply_reply(run, batch, reply, request.brief)


def ask_for_layout(run: Run, system: str, user: str) -> dict[str, Any]:
    """The model's JSON object for a shard policy. It is empty with no model, no request left or no usable answer."""
    runtime = run.runtime
    if not model_name(runtime) or run.report.requests >= runtime.settings.max_requests:
        return {}
    try:
        return find_json_object(ask(runtime, Prompt(system, user), run.report))
    except ModelError as error:
        run.warnings.append(mask(f"The shards were grouped without the model. {error}"))
        return {}
