"""What an undo does, as data and in words."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from dshmem_core.admin.undo_log import RunSummary
from dshmem_core.base import replies
from dshmem_core.base.dates import Clock
from dshmem_core.base.masking import mask
from dshmem_core.base.text import one_line
from dshmem_core.store.brief import Brief
from hookspecs.facts import Candidate, Fact
from hookspecs.tools import Result

_SHOWN_BYTES = 160  # of a value or a line
_MAX_LIST_BYTES = 4_000  # of each list in the text; the data has every item

_Outcome = Literal["withdrawn", "reverted", "amended"]
"""The record no longer counts; it has another value; or it has only lost some details."""


class _TakenBack(NamedTuple):
    """A record that has lost the run's changes. The fields are the keys of its data."""

    id: str
    fact: str
    value: str
    """Before the undo."""
    type: Literal["fact", "candidate"]
    outcome: _Outcome
    now: str | None
    """Its value afterwards; None if it is withdrawn."""


class _Kept(NamedTuple):
    """A record that keeps a change of the run's. The fields are the keys of its data."""

    id: str
    fact: str
    value: str
    why: str


class UndoReport:
    """What one undo has done so far."""

    def __init__(self, run: RunSummary) -> None:
        self._run = run
        self._taken_back: list[_TakenBack] = []
        self._kept: list[_Kept] = []
        self._removed_lines: list[str] = []
        self._restored_lines: list[str] = []
        self.warnings: list[str] = []

    def add_taken_back(self, before: Fact | Candidate, after: Fact | Candidate) -> None:
        taken_back = _TakenBack(
            id=before.id,
            fact=before.subject,
            value=before.value,
            type="fact" if isinstance(before, Fact) else "candidate",
            outcome=_outcome(before, after),
            now=None if after.undone_by else after.value,
        )
        self._taken_back.append(taken_back)

    def add_kept(self, record: Fact | Candidate, why: str) -> None:
        self._kept.append(_Kept(record.id, record.subject, record.value, why))

    def add_missing(self, id: str) -> None:
        self._kept.append(_Kept(id, fact="", value="", why="it is no longer in the files"))

    def add_brief(self, before: Brief, after: Brief) -> None:
        self._removed_lines = _lines_only_in(before, after)
        self._restored_lines = _lines_only_in(after, before)

    def result(self, clock: Clock, *, dry_run: bool) -> Result:
        data = {
            "dry_run": dry_run,
            "run": self._run._asdict(),
            "records": [record._asdict() for record in self._taken_back],
            "kept": [record._asdict() for record in self._kept],
            "brief": {"removed": self._removed_lines, "restored": self._restored_lines},
        }
        verb = "Would undo" if dry_run else "Undid"
        headline = f"{verb} {one_line(self._run.id)}, the {self._run.in_words(clock)}."
        return replies.reply([headline, *self._lists()], data, self.warnings)

    def _lists(self) -> Iterator[str]:
        lists = {
            "Taken back": [_taken_back_line(record) for record in self._taken_back],
            "Left as they are": [f"{_named(record)} — {record.why}" for record in self._kept],
            "Out of the brief": [one_line(line, _SHOWN_BYTES) for line in self._removed_lines],
            "Back in the brief": [one_line(line, _SHOWN_BYTES) for line in self._restored_lines],
        }
        for title, items in lists.items():
            yield from replies.listing(title, items, _MAX_LIST_BYTES, after_more="; --json lists them")


def _outcome(before: Fact | Candidate, after: Fact | Candidate) -> _Outcome:
    if after.undone_by:
        return "withdrawn"
    if isinstance(before, Fact) and isinstance(after, Fact) and before.retired != after.retired:
        return "reverted"
    return "amended" if after.value == before.value else "reverted"


def _lines_only_in(one: Brief, other: Brief) -> list[str]:
    def lines(brief: Brief) -> list[tuple[str, str]]:
        return [(section.key, line.strip()) for section in brief.sections for line in section.body.splitlines()]

    others = set(lines(other))
    return [mask(line) for key, line in lines(one) if line and (key, line) not in others]


def _named(record: _TakenBack | _Kept) -> str:
    return f"{replies.statement(record.fact, record.value, _SHOWN_BYTES)} [{one_line(record.id)}]".strip()


def _taken_back_line(record: _TakenBack) -> str:
    if record.now is None:
        return _named(record)
    if record.outcome == "reverted":
        return f'{_named(record)} — back to "{one_line(record.now, _SHOWN_BYTES)}"'
    return f"{_named(record)} — the value stays, without what the run added"
