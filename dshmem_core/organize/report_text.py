"""An organize run's report in words."""

from collections import Counter
from collections.abc import Iterator

from dshmem_core.base.replies import listing, plural, statement
from dshmem_core.base.text import one_line
from dshmem_core.organize.report import HeldCandidate, Refusal, Report, Status, StoredFact, Twins
from dshmem_core.store.kinds import FOUND_BY_ASSISTANT

MAX_ERRORS_SHOWN = 8
MAX_LIST_BYTES = 2_000  # of each list in the text; the data has every item

_HEADLINES: dict[Status, str] = {
    "ok": "Organized.",
    "nothing_new": "Nothing new to organize.",
    "waiting": "Sessions are pending, but this run read none of them.",
    "needs_reply": "Organizing needs an answer to the request below.",
    "no_model": "No session was organized, as there is no model. Set model_url, or organize from an agent.",
    "busy": "Another organize run is under way, so this one did nothing.",
    "failed": "Organizing failed; the sessions that it concerns stay pending.",
}


def headline(report: Report) -> str:
    if report.dry_run:
        return f"Dry run, so nothing was written. {_HEADLINES[report.status]}"
    return _HEADLINES[report.status]


def report_lines(report: Report) -> Iterator[str]:
    yield headline(report)
    distinct_errors = list(dict.fromkeys(report.errors))
    for error in distinct_errors[:MAX_ERRORS_SHOWN]:
        yield f"Error: {one_line(error)}"

    lists = {
        "Added": [_stored_line(fact) for fact in report.added],
        "Changed": [_stored_line(fact) for fact in report.changed],
        "Held as candidates": [_unstored_line(candidate) for candidate in report.candidates],
        "Refused": [_unstored_line(refusal) for refusal in report.refused],
        "Likely twins; retire one if they are the same thing": [_twins_line(twins) for twins in report.twins],
    }
    for title, items in lists.items():
        yield from listing(title, items, MAX_LIST_BYTES)

    other_work = ", ".join(_other_work(report))
    if other_work:
        yield f"Also: {other_work}."
    if report.id and _has_something_to_undo(report):
        yield f"Run: {report.id}."
    yield _sessions_line(report)
    if report.input_tokens or report.output_tokens:
        tokens = f"{report.input_tokens:,} tokens in, {report.output_tokens:,} out"
        yield f"Model: {plural(report.requests, 'request')}, {tokens}."
    elif report.requests:  # not every model tells what it counted
        yield f"Model: {plural(report.requests, 'request')}."


def _has_something_to_undo(report: Report) -> bool:
    has_written = report.added or report.changed or report.candidates
    return bool(has_written or report.confirmed or report.described or report.brief_updated)


def _statement(item: StoredFact | HeldCandidate | Refusal) -> str:
    return statement(item.fact or item.value, item.value, 200)


def _with_reason(line: str, why: str) -> str:
    return f"{line} — {one_line(why)}" if why else line


def _stored_line(fact: StoredFact) -> str:
    line = _statement(fact)
    if fact.retired:
        line = f"(retired) {one_line(fact.fact, 200)}"
    if fact.by:
        line += f" ({FOUND_BY_ASSISTANT})"
    if fact.previous:
        line += f' (was "{one_line(fact.previous, 100)}")'
    return _with_reason(line, fact.why)


def _unstored_line(item: HeldCandidate | Refusal) -> str:
    return _with_reason(_statement(item), item.why)


def _twins_line(twins: Twins) -> str:
    named = [f"{one_line(subject, 100)} [{one_line(id)}]" for subject, id in zip(twins.facts, twins.ids, strict=True)]
    return " and ".join(named)


def _other_work(report: Report) -> Iterator[str]:
    if report.confirmed:
        yield f"{plural(report.confirmed, 'fact')} confirmed"
    if report.merged:
        yield f"{plural(report.merged, 'duplicate candidate')} merged"
    if report.described:
        yield f"{plural(report.described, 'fact')} given a kind or cues"
    if report.brief_updated:
        yield "brief updated"
    if report.moved:
        yield f"{plural(report.moved, 'fact')} moved to shards"


def _sessions_line(report: Report) -> str:
    line = f"Sessions: {len(report.sessions_read)} read, {report.sessions_pending} pending"
    line += f", {len(report.sessions_skipped)} skipped"
    if report.sessions_skipped:
        counts = Counter(skipped.why for skipped in report.sessions_skipped)
        reasons = "; ".join(f"{count}: {why}" for why, count in counts.items())
        line += f" ({one_line(reasons)})"
    return f"{line}."
