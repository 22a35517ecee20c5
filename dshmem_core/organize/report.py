"""What an organize run did: as data, in words, and as a line of JSON in log/YYYY-MM-DD.json."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.base.masking import mask_value
from dshmem_core.base.replies import plural, statement, within_budget
from dshmem_core.base.text import one_line
from dshmem_core.store.disk import Disk
from dshmem_core.store.kinds import FOUND_BY_ASSISTANT
from dshmem_core.store.layout import LOG_FOLDER
from dshmem_core.store.selection import Selection
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.twins import find_twins
from hookspecs.facts import Fact

Status = Literal["ok", "nothing_new", "waiting", "needs_reply", "no_model", "busy", "failed"]

_HEADLINES: dict[Status, str] = {
    "ok": "Organized.",
    "nothing_new": "Nothing new to organize.",
    "waiting": "Sessions are pending, but this run read none of them.",
    "needs_reply": "Organizing needs an answer to the request below.",
    "no_model": "No session was organized, as there is no model. Set model_url, or organize from an agent.",
    "busy": "Another organize run is under way, so this one did nothing.",
    "failed": "Organizing failed; the sessions that it concerns stay pending.",
}
# Of several runs, the last one says how things stand.
_STANDING = ("id", "status", "dry_run", "sessions_pending", "sessions_failed", "errors")
MAX_SKIPS_REPORTED = 200
MAX_ERRORS_SHOWN = 8
MIN_QUOTED_CHARACTERS = 8  # a shorter text is in a reason by chance
MAX_LIST_BYTES = 2_000  # of each list in the text; the data has every item


class StoredFact(msgspec.Struct, omit_defaults=True):
    """A proposal that became a new fact, or a version of a known one."""

    fact: str
    """The subject."""
    value: str
    quote: str
    """The words that bear it out: the user's, unless `by` is set."""
    ref: str
    """The message that has those words."""
    id: str
    project: str
    """Empty for a fact that applies everywhere."""
    previous: str = ""
    """The value that it replaced."""
    why: str = ""
    """Why it did not become the current value, if it did not."""
    retired: bool = False
    """Whether it ended the fact."""
    by: str = ""
    """`assistant` for a lesson that the assistant found."""
    proposal: str = ""
    """The assistant's words, if `quote` is the user's approval of them."""

    def as_logged(self) -> "StoredFact":
        """The old value may have been stored as `literal`. In the log it lacks that mark, and would stop every sync."""
        return msgspec.structs.replace(self, previous=mask_value(self.fact, self.previous))


class HeldCandidate(msgspec.Struct, omit_defaults=True):
    """A proposal that waits as a candidate. The first four fields are as in `StoredFact`."""

    fact: str
    value: str
    quote: str
    ref: str
    id: str
    """The candidate's."""
    why: str = ""
    """Why it is not a fact; empty if the model proposed no more than a candidate."""


class Refusal(msgspec.Struct):
    """A proposal, or a part or line of the brief, that was not written."""

    fact: str
    """The subject, or words such as "a line of the brief"."""
    value: str
    why: str
    ref: str = ""
    """The message that it rests on, if that is known."""

    def as_logged(self) -> dict[str, str]:
        """The reason and the ref alone. What was refused must not be stored by way of the log."""
        why = self.why
        for text in (self.value, self.fact):
            if len(text) >= MIN_QUOTED_CHARACTERS:
                why = why.replace(text, "…")  # a plugin's reason may quote it
        return {"why": why, "ref": self.ref}


class Twins(msgspec.Struct, frozen=True):
    """Two facts that may be one thing under two names, for a person to review."""

    facts: tuple[str, str]
    """Their subjects."""
    ids: tuple[str, str]


def likely_twins(fact: Fact, among: Selection[Fact]) -> list[Twins]:
    """The pairs that a fact is in. Each is the same whichever of its two facts it is found from."""
    pairs = [sorted((fact, twin), key=lambda one: one.id) for twin in find_twins(fact, among)]
    return [Twins((first.subject, second.subject), (first.id, second.id)) for first, second in pairs]


class SkippedSession(msgspec.Struct):
    """A session that was not sent to the model."""

    session: str
    """Its key, `host:id`."""
    why: str


class FailedSession(msgspec.Struct):
    """A session whose request failed."""

    session: str
    """Its key, `host:id`."""
    since: str
    """The time up to which it had been read. Once it is read further, this failure no longer counts."""
    cut_off: bool
    """Whether the reply ran into the token limit."""


class Report(msgspec.Struct):
    """All that one run did. As a dict, it is the tool's data."""

    id: str = ""
    """By which the run is undone. The rounds of one request, and the runs of one series, share it."""
    status: Status = "ok"
    dry_run: bool = False
    added: list[StoredFact] = []
    changed: list[StoredFact] = []
    candidates: list[HeldCandidate] = []
    refused: list[Refusal] = []
    confirmed: int = 0
    """How many proposals repeated a value that the memory has."""
    merged: int = 0
    """How many duplicate candidates were folded into others."""
    described: int = 0
    """How many stored facts were given a kind or cues."""
    twins: list[Twins] = []
    brief_updated: bool = False
    moved: int = 0
    """How many facts went to another shard."""
    sessions_read: list[str] = []
    sessions_skipped: list[SkippedSession] = []
    sessions_failed: list[FailedSession] = []
    sessions_pending: int = 0
    """How many sessions wait for a later run."""
    requests: int = 0
    """How many model calls were made, retries included."""
    input_tokens: int = 0
    output_tokens: int = 0
    errors: list[str] = []

    def add(self, applied: "Report") -> None:
        """Count in what one reply led to, once that is on disk."""
        self.added += applied.added
        self.changed += applied.changed
        self.candidates += applied.candidates
        self.refused += applied.refused
        self.confirmed += applied.confirmed
        self.described += applied.described
        self.twins = list(dict.fromkeys(self.twins + applied.twins))
        if applied.brief_updated:
            self.brief_updated = True

    def include_earlier(self, earlier: "Report") -> None:
        """Count in the run before this one. Its failures go if their sessions have been tried again since."""
        tried_since = {*self.sessions_read, *(failure.session for failure in self.sessions_failed)}
        standing = [failure for failure in earlier.sessions_failed if failure.session not in tried_since]
        self.sessions_failed = standing + self.sessions_failed
        if standing or not earlier.sessions_failed:
            self.errors = earlier.errors + self.errors
        for name in self.__struct_fields__:
            if name not in _STANDING:
                old, new = getattr(earlier, name), getattr(self, name)
                setattr(self, name, (old or new) if isinstance(new, bool) else old + new)
        self.sessions_read = list(dict.fromkeys(self.sessions_read))
        skipped = {one.session: one for one in self.sessions_skipped}
        self.sessions_skipped = list(skipped.values())[:MAX_SKIPS_REPORTED]

    def as_data(self) -> dict[str, Any]:
        data: dict[str, Any] = msgspec.to_builtins(self)
        return data

    def as_logged(self) -> dict[str, Any]:
        """The line in the run log."""
        logged = msgspec.structs.replace(self, changed=[fact.as_logged() for fact in self.changed])
        return logged.as_data() | {"refused": [refusal.as_logged() for refusal in self.refused]}

    def headline(self) -> str:
        if self.dry_run:
            return f"Dry run, so nothing was written. {_HEADLINES[self.status]}"
        return _HEADLINES[self.status]

    def lines(self) -> Iterator[str]:
        """The report in words."""
        yield self.headline()
        distinct_errors = list(dict.fromkeys(self.errors))
        for error in distinct_errors[:MAX_ERRORS_SHOWN]:
            yield f"Error: {one_line(error)}"
        yield from _list_lines("Added", self.added)
        yield from _list_lines("Changed", self.changed)
        yield from _list_lines("Held as candidates", self.candidates)
        yield from _list_lines("Refused", self.refused)
        yield from _list_lines("Likely twins; retire one if they are the same thing", self.twins)
        other_work = ", ".join(self._other_work())
        if other_work:
            yield f"Also: {other_work}."
        if self.id and any(
            (self.added, self.changed, self.candidates, self.confirmed, self.described, self.brief_updated)
        ):
            yield f"Run: {self.id}."
        yield self._sessions_line()
        if self.input_tokens or self.output_tokens:
            tokens = f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out"
            yield f"Model: {plural(self.requests, 'request')}, {tokens}."
        elif self.requests:  # not every model tells what it counted
            yield f"Model: {plural(self.requests, 'request')}."

    def _other_work(self) -> Iterator[str]:
        if self.confirmed:
            yield f"{plural(self.confirmed, 'fact')} confirmed"
        if self.merged:
            yield f"{plural(self.merged, 'duplicate candidate')} merged"
        if self.described:
            yield f"{plural(self.described, 'fact')} given a kind or cues"
        if self.brief_updated:
            yield "brief updated"
        if self.moved:
            yield f"{plural(self.moved, 'fact')} moved to shards"

    def _sessions_line(self) -> str:
        line = f"Sessions: {len(self.sessions_read)} read, {self.sessions_pending} pending"
        line += f", {len(self.sessions_skipped)} skipped"
        if self.sessions_skipped:
            counts = Counter(skipped.why for skipped in self.sessions_skipped)
            reasons = "; ".join(f"{count}: {why}" for why, count in counts.items())
            line += f" ({one_line(reasons)})"
        return f"{line}."


def _list_lines(title: str, items: Sequence[StoredFact | HeldCandidate | Refusal | Twins]) -> Iterator[str]:
    if not items:
        return
    yield f"{title} ({len(items)}):"
    shown = within_budget([_item_line(item) for item in items], MAX_LIST_BYTES)
    yield from shown
    if len(shown) < len(items):
        yield f"  and {len(items) - len(shown)} more"


def _item_line(item: StoredFact | HeldCandidate | Refusal | Twins) -> str:
    if isinstance(item, Twins):
        named = [f"{one_line(subject, 100)} [{one_line(id)}]" for subject, id in zip(item.facts, item.ids, strict=True)]
        return f"  - {' and '.join(named)}"
    line = f"  - {statement(item.fact or item.value, item.value, 200)}"
    if isinstance(item, StoredFact) and item.retired:
        line = f"  - (retired) {one_line(item.fact, 200)}"
    if isinstance(item, StoredFact) and item.by:
        line += f" ({FOUND_BY_ASSISTANT})"
    if isinstance(item, StoredFact) and item.previous:
        line += f' (was "{one_line(item.previous, 100)}")'
    if item.why:
        line += f" — {one_line(item.why)}"
    return line


class _LoggedRun(msgspec.Struct):
    """The shape that a line of the run log must have to count as a report.

    It is looser than `Report`, since people edit the log and sync brings lines from other versions.
    """

    time: str
    sessions_read: list[str]
    status: str = ""
    added: list[dict[str, object]] = []
    changed: list[dict[str, object]] = []
    candidates: list[dict[str, object]] = []
    refused: list[dict[str, object]] = []
    sessions_skipped: list[dict[str, object]] = []
    sessions_failed: list[FailedSession] = []
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    errors: list[str] = []


def append_run(transaction: Transaction, clock: Clock, run: Mapping[str, object]) -> None:
    """Add a line, with the time, to today's run log."""
    line = json.dumps({"time": clock.now(), **run}, ensure_ascii=False)
    transaction.append_line(f"{LOG_FOLDER}/{clock.today()}.json", line.encode())


def recent_runs(disk: Disk, limit: int) -> list[dict[str, Any]]:
    """The latest reports in the run log, as data with a `time`, newest first."""
    runs: list[dict[str, Any]] = []
    for name in reversed(disk.names(LOG_FOLDER)):
        if name.endswith(".json"):
            runs += _runs_in(disk, name)
        if len(runs) >= limit:
            break
    runs.sort(key=lambda run: run["time"])
    runs.reverse()  # so that of two runs with one time, the later line comes first
    return runs[:limit]


def _runs_in(disk: Disk, name: str) -> Iterator[dict[str, Any]]:
    """The reports in one day's log. Lines of another shape, such as the original plugin's, are passed over."""
    for line in disk.log_lines(name):
        try:
            run = json.loads(line)
            msgspec.convert(run, _LoggedRun)
        except (ValueError, RecursionError, msgspec.ValidationError):
            continue
        yield run
