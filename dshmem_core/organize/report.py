"""What an organize run did, as data. `report_text` puts it in words."""

from typing import Any, Literal

import msgspec

from dshmem_core.base.masking import mask_value
from dshmem_core.store.selection import Selection
from dshmem_core.store.twins import find_twins
from hookspecs.facts import Fact

Status = Literal["ok", "nothing_new", "waiting", "needs_reply", "no_model", "busy", "failed"]

MAX_SKIPS_REPORTED = 200
MIN_QUOTED_CHARACTERS = 8  # a shorter text is in a reason by chance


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
        """A copy with the old value masked. One that was stored as `literal` would stop every sync from the log."""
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
        """Add the work of the run before this one. The status and the pending sessions stay this run's.

        An earlier failure is dropped if its session has been tried again since.
        """
        tried_since = {*self.sessions_read, *(failure.session for failure in self.sessions_failed)}
        standing = [failure for failure in earlier.sessions_failed if failure.session not in tried_since]
        self.sessions_failed = standing + self.sessions_failed
        if standing or not earlier.sessions_failed:
            self.errors = earlier.errors + self.errors
        self.added = earlier.added + self.added
        self.changed = earlier.changed + self.changed
        self.candidates = earlier.candidates + self.candidates
        self.refused = earlier.refused + self.refused
        self.twins = list(dict.fromkeys(earlier.twins + self.twins))
        self.brief_updated |= earlier.brief_updated
        self.confirmed += earlier.confirmed
        self.merged += earlier.merged
        self.described += earlier.described
        self.moved += earlier.moved
        self.requests += earlier.requests
        self.input_tokens += earlier.input_tokens
        self.output_tokens += earlier.output_tokens
        self.sessions_read = list(dict.fromkeys(earlier.sessions_read + self.sessions_read))
        skipped = {one.session: one for one in earlier.sessions_skipped + self.sessions_skipped}
        self.sessions_skipped = list(skipped.values())[:MAX_SKIPS_REPORTED]

    def as_data(self) -> dict[str, Any]:
        data: dict[str, Any] = msgspec.to_builtins(self)
        return data

    def as_logged(self) -> dict[str, Any]:
        """The line in the run log."""
        logged = msgspec.structs.replace(self, changed=[fact.as_logged() for fact in self.changed])
        return logged.as_data() | {"refused": [refusal.as_logged() for refusal in self.refused]}
