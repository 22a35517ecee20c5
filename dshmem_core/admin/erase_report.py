"""What an erasure does, as data and in words. Secrets are masked in both."""

from collections.abc import Iterator
from typing import NamedTuple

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


class _Named(NamedTuple):
    """A record as the report names it. The fields are the keys of its data."""

    id: str
    type: str
    fact: str
    value: str
    project: str | None

    def line(self) -> str:
        return f"  - {replies.statement(self.fact, self.value, _SHOWN_BYTES)} [{one_line(self.id)}]"


def _named(record: Fact | Candidate) -> _Named:
    safe: Fact | Candidate
    if isinstance(record, Fact):
        kind, safe = "fact", masked(record)
    else:
        kind, safe = "candidate", masked(record)
    return _Named(safe.id, kind, safe.subject, safe.value, safe.project or None)


def _masked_spot(spot: Spot) -> Spot:
    return spot._replace(file=drop_surrogates(spot.file), text=mask(drop_surrogates(spot.text)))


def report(outcome: Outcome, runtime: Runtime, *, dry_run: bool) -> Result:
    records = [_named(record) for record in outcome.records]
    holders = [_named(record) for record in outcome.holders]
    spots = [_masked_spot(spot) for spot in dict.fromkeys(outcome.spots)]
    if outcome.tickets:
        spots.append(Spot(LEDGER, 0, "replaced", replies.plural(outcome.tickets, "open organize request")))
    stray_files = [drop_surrogates(path) for path in outcome.stray_files]
    cache = str(runtime.cache.folder.path)

    data = {
        "dry_run": dry_run,
        "records": [record._asdict() for record in records],
        "places": [spot._asdict() for spot in spots],
        "cache": cache,
        "other_records": [record._asdict() for record in holders],
        "other_files": stray_files,
        "beyond_reach": list(_BEYOND_REACH),
    }
    lines = [*_what_goes(records, spots, cache, dry_run=dry_run), *_what_stays(holders, stray_files)]
    return replies.reply(lines, data)


def _what_goes(records: list[_Named], spots: list[Spot], cache: str, *, dry_run: bool) -> Iterator[str]:
    if not records:
        yield "That was erased before."
    elif dry_run:
        yield "To erase for good:"
    else:
        yield "Erased:"
    yield from (record.line() for record in records)
    yield "What will be done:" if dry_run else "What was done:"
    yield from map(_spot_line, spots)
    yield f"  - cleared: the cache, {cache}"


def _spot_line(spot: Spot) -> str:
    line = f"  - {_ACTIONS[spot.action]}: {one_line(spot.file)}"
    if spot.line:
        line += f", line {spot.line}"
    if spot.text:
        line += f", {one_line(spot.text, _SHOWN_BYTES)}"
    if spot.id:
        line += f" [{one_line(spot.id)}]"
    return line


def _what_stays(holders: list[_Named], stray_files: list[str]) -> Iterator[str]:
    if holders:
        yield "These records hold the text too, and stay unless you erase them:"
        yield from (record.line() for record in holders)
    if stray_files:
        yield "These files hold the text too, and are not dshmem's to change:"
        yield from (f"  - {one_line(path)}" for path in stray_files)
    yield "Beyond its reach:"
    yield from (f"  - {what}" for what in _BEYOND_REACH)
