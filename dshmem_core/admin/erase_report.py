"""What an erasure does, as data and in words. Secrets are masked in both."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from dshmem_core.base import replies
from dshmem_core.base.masking import mask
from dshmem_core.base.text import drop_surrogates, one_line
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.erasing.cleaning import Spot
from dshmem_core.store.layout import LEDGER
from dshmem_core.store.records import masked
from hookspecs.facts import Candidate, Fact
from hookspecs.tools import Result

_SHOWN_BYTES = 160  # of a value or a line

_BEYOND_REACH = (
    "git's history, here, on the remote and on other machines, if the memory was ever synced or committed",
    "the hosts' own logs of the conversations",
    "what plugins keep in .state/ or elsewhere, and your backups",
)
_ACTIONS = {"removed": "removed", "replaced": "text taken out", "renamed": "renamed"}


class Outcome(NamedTuple):
    """What an erasure has found."""

    records: list[Fact | Candidate]
    """Those that go."""
    spots: list[Spot]
    holders: list[Fact | Candidate]
    """Other records that have the text as their own, and stay."""
    stray_files: list[str]
    tickets: int
    """How many organize requests were open."""


def _record_data(record: Fact | Candidate) -> dict[str, Any]:
    safe: Fact | Candidate
    if isinstance(record, Fact):
        kind, safe = "fact", masked(record)
    else:
        kind, safe = "candidate", masked(record)
    return {"id": safe.id, "type": kind, "fact": safe.subject, "value": safe.value, "project": safe.project or None}


def _spot_data(spot: Spot) -> dict[str, Any]:
    return spot._asdict() | {"file": drop_surrogates(spot.file), "text": mask(drop_surrogates(spot.text))}


def report(outcome: Outcome, runtime: Runtime, *, dry_run: bool) -> Result:
    spots = list(dict.fromkeys(outcome.spots))
    if outcome.tickets:
        spots.append(Spot(LEDGER, 0, "replaced", replies.plural(outcome.tickets, "open organize request")))
    data = {
        "dry_run": dry_run,
        "records": [_record_data(record) for record in outcome.records],
        "places": [_spot_data(spot) for spot in spots],
        "cache": str(runtime.cache.folder.path),
        "other_records": [_record_data(record) for record in outcome.holders],
        "other_files": [drop_surrogates(path) for path in outcome.stray_files],
        "beyond_reach": list(_BEYOND_REACH),
    }
    return replies.reply([*_what_goes(data), *_what_stays(data)], data)


def _record_line(record: dict[str, Any]) -> str:
    return f"  - {replies.statement(record['fact'], record['value'], _SHOWN_BYTES)} [{one_line(record['id'])}]"


def _what_goes(data: dict[str, Any]) -> Iterator[str]:
    if not data["records"]:
        yield "That was erased before."
    elif data["dry_run"]:
        yield "To erase for good:"
    else:
        yield "Erased:"
    yield from map(_record_line, data["records"])
    yield "What will be done:" if data["dry_run"] else "What was done:"
    for place in data["places"]:
        line = f"  - {_ACTIONS[place['action']]}: {one_line(place['file'])}"
        if place["line"]:
            line += f", line {place['line']}"
        if place["text"]:
            line += f", {one_line(place['text'], _SHOWN_BYTES)}"
        if place["id"]:
            line += f" [{one_line(place['id'])}]"
        yield line
    yield f"  - cleared: the cache, {data['cache']}"


def _what_stays(data: dict[str, Any]) -> Iterator[str]:
    if data["other_records"]:
        yield "These records hold the text too, and stay unless you erase them:"
        yield from map(_record_line, data["other_records"])
    if data["other_files"]:
        yield "These files hold the text too, and are not dshmem's to change:"
        yield from (f"  - {one_line(path)}" for path in data["other_files"])
    yield "Beyond its reach:"
    yield from (f"  - {what}" for what in data["beyond_reach"])
