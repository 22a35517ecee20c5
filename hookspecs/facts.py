"""The records that a memory stores: facts with their versions, and candidates.

Like all our records they are named tuples, which are several times cheaper to define and to build than frozen
dataclasses. Read their fields by name: later releases add fields, with defaults.
"""

from typing import NamedTuple


class Version(NamedTuple):
    """One value that a fact has had."""

    value: str

    date: str = ""
    """The ISO date from which it held. Empty for a value that a person typed with no date."""

    note: str = ""
    """Why it is so."""

    at: str = ""
    """When it was said, as an ISO time in UTC; empty if only the date is known."""

    ref: str = ""
    """The message in which it was said, such as `dsh:7f3a#12`."""

    quote: str = ""
    """The words in that message: the user's own, unless `by` is set."""

    retired: bool = False
    """Whether this version says that the fact no longer holds."""

    literal: bool = False
    """Whether its text, and its fact's subject, tags and source, are kept as typed, but for known shapes of key."""

    until: str = ""
    """The ISO date of the last day on which it holds; empty if no end is known."""

    add: bool = False
    """Whether it holds beside the value before it, and does not replace that."""

    files: tuple[str, ...] = ()
    """The files of the repository that it names and that existed when it was noted, as paths from the top folder."""

    disputed: bool = False
    """Whether it is undecided if this or the value before it holds. Both are shown until a later word settles it."""

    noted_at: str = ""
    """When a value for an earlier day was noted, as an ISO time in UTC."""

    saved_at: str = ""
    """When a person typed or changed it in the file, as an ISO time in UTC."""

    saved_before: str = ""
    """The same, if it is only known to have been no later than this."""

    check: str = ""
    """A short checksum of the value that dshmem wrote, so that a change by hand shows."""

    by: str = ""
    """`assistant` if the assistant found it, and the user has not said it."""

    proposal: str = ""
    """What the assistant proposed, in its words, if `quote` is the user's approval."""

    proposal_ref: str = ""
    """The message that has those words."""

    undone_by: str = ""
    """The id of a run that was undone. Such a version stands in for the values of a fact that the run had made."""

    imported_as: str = ""
    """If it was imported, a digest by which a second import knows its statement again."""

    def is_expired(self, day: str) -> bool:
        """Whether its `until` is before this ISO date."""
        return bool(self.until) and self.until < day


def _dated(version: Version) -> str:
    day = (version.saved_at or version.saved_before).partition("T")[0] or version.date
    return f"{'retired' if version.retired else version.value} ({day or 'undated'})"


class Fact(NamedTuple):
    """Something worth remembering: a subject, and the values that it has had."""

    id: str

    fact: str
    """The subject, under the name that it has in the files. Code reads it as `subject`."""

    history: tuple[Version, ...]
    """The versions, oldest first. The last is the current one."""

    tags: tuple[str, ...] = ()

    project: str = ""
    """The name of the project in which it applies; empty if it applies everywhere."""

    source: tuple[str, ...] = ()
    """Where it came from, in words."""

    confirmed_at: str = ""
    """When the current value was last said again, as an ISO time in UTC."""

    kind: str = ""
    """`rule`, a standing instruction from the user; `lesson`, found by working; or `fact`. Empty if none was given."""

    cues: tuple[str, ...] = ()
    """Words that a later request might hold and that the fact lacks. They are searched, and never shown to a model."""

    guessed_kind: str = ""
    """With no `kind`: `rule` if it is worded as an instruction, and else `fact`. It is not in the files."""

    former_subjects: tuple[str, ...] = ()
    """The subjects that it had before a rename, and those of the facts that were merged into it. They still find it."""

    former_ids: tuple[str, ...] = ()
    """The ids of the facts that were merged into it. They still find it."""

    forgotten_at: str = ""
    """When it was forgotten, as an ISO time in UTC. No model is shown such a fact."""

    imported_from: tuple[str, ...] = ()
    """The files whose statement it is, so that an import of one can tell when that has changed or gone."""

    @property
    def subject(self) -> str:
        return self.fact

    @property
    def current(self) -> tuple[Version, ...]:
        """The versions that hold now: the last one, and those to which it was added or with which it is in dispute."""
        history = self.history
        if len(history) == 1:
            return history
        first = len(history) - 1
        while first and (history[first].add or history[first].disputed):
            if history[first].retired or history[first - 1].retired:
                break
            first -= 1
        return history[first:]

    @property
    def value(self) -> str:
        """The current value. Several that hold side by side are joined by semicolons.

        Values in dispute each have their date, and are joined by "or".
        """
        last = self.history[-1]
        if not (last.add or last.disputed):
            return last.value
        current = self.current
        if not self.disputed:
            return "; ".join(dict.fromkeys(version.value for version in current))
        text = _dated(current[0])
        if current[0].disputed and len(current) < len(self.history):  # its rival is a retirement
            text = f"{_dated(self.history[-len(current) - 1])} or {text}"
        for version in current[1:]:
            text += f" or {_dated(version)}" if version.disputed else f"; {_dated(version)}"
        return text

    @property
    def disputed(self) -> bool:
        """Whether it is undecided which of its values holds."""
        if len(self.history) == 1 or self.retired:
            return False
        return any(version.disputed and version is not self.history[0] for version in self.current)

    @property
    def until(self) -> str:
        """The last day on which any current value holds; empty if one of them has no end."""
        if not self.history[-1].until:
            return ""
        days = [version.until for version in self.current]
        return max(days) if all(days) else ""

    @property
    def by_assistant(self) -> bool:
        """Whether its current value is only the assistant's finding. It is then a lesson, and cannot be pinned."""
        return self.history[-1].by == "assistant"

    @property
    def retired(self) -> bool:
        """Whether it no longer holds."""
        return self.history[-1].retired

    @property
    def undone_by(self) -> str:
        """The id of the run that made it, if that was undone. No model is shown such a fact."""
        return self.history[-1].undone_by

    @property
    def literal(self) -> bool:
        """Whether the subject, tags and source are literal, as they are if any version is."""
        return any(version.literal for version in self.history)


class Candidate(NamedTuple):
    """Something that may be worth keeping, but is unconfirmed. Fields named as in `Fact` or `Version` mean the same."""

    id: str
    fact: str

    status: str = "pending"
    """`pending`, `promoted`, `rejected`, or `merged` into another candidate."""

    count: int = 1  # type: ignore[assignment]  # it hides the method `tuple.count`
    """How often it has come up."""

    value: str = ""
    tags: tuple[str, ...] = ()
    project: str = ""
    source: tuple[str, ...] = ()
    note: str = ""

    first_seen: str = ""
    """The ISO date on which it first came up."""

    last_seen: str = ""
    at: str = ""
    ref: str = ""
    quote: str = ""

    rejected_at: str = ""
    """When a person turned it down, as an ISO time in UTC."""

    literal: bool = False

    undone_by: str = ""
    """The id of the run that made it, if that was undone."""

    @property
    def subject(self) -> str:
        return self.fact


class Change(NamedTuple):
    """What one write did to one fact or candidate. Secrets are masked."""

    before: Fact | Candidate | None
    """The record as it was; None if it is new."""

    after: Fact | Candidate | None
    """The record as it is; None if it was removed."""
