"""What an import did, and the reply that tells it."""

from collections import Counter, defaultdict
from enum import Enum, auto

from dshmem_core.base import replies
from dshmem_core.base.masking import LITERAL_ADVICE, MASKED_NOTICE, mask
from dshmem_core.base.text import drop_surrogates, one_line
from hookspecs.tools import Result

_MAX_SUBJECTS_BYTES = 2_000  # of a list of facts; the data has them all
_MAX_PLACES = 5  # that are named of those skipped for one cause


class Outcome(Enum):
    """What became of one statement."""

    IMPORTED = auto()
    """At least one of its versions was stored."""

    UPDATED = auto()
    """Its file has changed, and it became the new value of the fact that came from there."""

    ALREADY_PRESENT = auto()
    """The memory had all that it says."""

    DIFFERS = auto()
    """The memory has another value, and keeps it."""

    ERASED = auto()
    """A person has erased what it says."""


class Report:
    """What one import has done so far."""

    def __init__(self) -> None:
        self.outcomes: Counter[Outcome] = Counter()
        self.retired: list[str] = []
        """The subjects of the facts that were retired, since their statement is gone."""
        self.moved = 0
        """How many facts were moved to the project that they belong to."""
        self.has_masked = False
        self.masked_by_label: list[str] = []
        self.warnings: list[str] = []
        self._skipped: list[dict[str, str]] = []

    def skip(self, where: str, why: str) -> None:
        """Record a skip. One with no place is a warning about the whole import."""
        where = _printable(where)
        if where:
            self._skipped.append({"where": where, "why": _printable(why)})
        else:
            self.warnings.append(_printable(why))

    def reply(self, *, undo_id: str | None, dry_run: bool) -> Result:
        """Return the reply. The import has failed if there were records and every one was skipped."""
        updated = self.outcomes[Outcome.UPDATED]
        imported = self.outcomes[Outcome.IMPORTED] + updated
        differing = self.outcomes[Outcome.DIFFERS]
        present = self.outcomes[Outcome.ALREADY_PRESENT] + differing
        erased = self.outcomes[Outcome.ERASED]

        verb = "Would import" if dry_run else "Imported"
        counts = f"{replies.plural(imported, 'fact')}; {present:,} already present, {len(self._skipped):,} skipped"
        skip_lines = self._skip_lines()
        lines = [f"{verb} {counts}.", *self._change_lines(dry_run=dry_run), *skip_lines]
        if erased:
            lines.append(f"Left out {replies.plural(erased, 'fact')} that you have erased.")
        if undo_id:
            lines.append(f"To take it back: dshmem undo {undo_id}")
        if self.has_masked:
            lines.append(MASKED_NOTICE)
        if self.masked_by_label:
            lines += [f"Masked on a label alone: {_listed(self.masked_by_label)}", LITERAL_ADVICE]

        warnings = list(self.warnings)
        if differing:
            warnings.append(f"For {replies.plural(differing, 'fact')} the memory has another value, and keeps it.")
        errors = []
        if self._skipped and not (imported or present or erased or self.retired):
            errors.append(f"Nothing could be imported. {skip_lines[0]}")
        data = {
            "id": undo_id,
            "imported": imported,
            "updated": updated,
            "retired": self.retired,
            "moved": self.moved,
            "already_present": present,
            "skipped": self._skipped,
            "erased": erased,
            "dry_run": dry_run,
            "masked": self.has_masked,
            "masked_by_label": self.masked_by_label,
            "errors": errors,
        }
        return replies.reply(lines, data, warnings, ok=not errors)

    def _change_lines(self, *, dry_run: bool) -> list[str]:
        lines = []
        if self.outcomes[Outcome.UPDATED]:
            verb = "Would update" if dry_run else "Updated"
            lines.append(f"{verb} {replies.plural(self.outcomes[Outcome.UPDATED], 'fact')} whose entry has changed.")
        if self.moved:
            verb = "Would move" if dry_run else "Moved"
            lines.append(f"{verb} {replies.plural(self.moved, 'fact')} that an earlier import had filed elsewhere.")
        if self.retired:
            verb = "Would retire" if dry_run else "Retired"
            count = replies.plural(len(self.retired), "fact")
            lines.append(f"{verb} {count} whose entry is gone: {_listed(self.retired)}")
        return lines

    def _skip_lines(self) -> list[str]:
        """Return a line for each skip, but only for the first few of any one cause."""
        places_by_cause = defaultdict(list)
        for skip in self._skipped:
            places_by_cause[skip["why"]].append(skip["where"])
        lines = []
        for why, places in places_by_cause.items():
            lines += [f"Skipped {where}: {why}" for where in places[:_MAX_PLACES]]
            if len(places) > _MAX_PLACES:
                lines.append(f"Skipped {len(places) - _MAX_PLACES:,} more for the same reason.")
        shown = replies.within_budget(lines)
        if len(shown) < len(lines) or any(len(places) > _MAX_PLACES for places in places_by_cause.values()):
            shown.append("--json lists the rest.")
        return shown


def _listed(subjects: list[str]) -> str:
    return one_line("; ".join(subjects), _MAX_SUBJECTS_BYTES)


def _printable(text: str) -> str:
    return one_line(mask(drop_surrogates(text)))
