"""`dshmem import`: storing what an importer reads from another product. A second import of the same adds nothing."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from enum import Enum, auto
from functools import cache
from pathlib import Path

from dshmem_core.admin.import_subjects import Subjects, import_key
from dshmem_core.base import replies
from dshmem_core.base.dates import Clock, parse_date
from dshmem_core.base.errors import InputError
from dshmem_core.base.files import MAX_FILE, TOO_LARGE
from dshmem_core.base.masking import LITERAL_ADVICE, MASKED_NOTICE, mask
from dshmem_core.base.projects import Project, find_project, named_project
from dshmem_core.base.text import drop_surrogates, one_line
from dshmem_core.runtime.registry import IMPORTER
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.store import notes
from dshmem_core.store.erasing.matching import DISTINCTIVE, erased_from
from dshmem_core.store.kinds import FACT, LESSON, RULE
from dshmem_core.store.order import said_at
from dshmem_core.store.records import check_limits, masked, masked_by
from dshmem_core.store.scope import USER, Scope
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.undoing.change_log import new_run_id
from dshmem_core.store.undoing.recording import recording
from hookspecs.facts import Fact, Version
from hookspecs.importers import Imported, Skipped
from hookspecs.offers import Choice
from hookspecs.tools import Result

_PROGRESS_STEP = 200  # facts between two reports of progress

_MAX_SUBJECTS_BYTES = 2_000  # of the list of facts that were masked; the data has them all


class _Outcome(Enum):
    """What became of one fact."""

    IMPORTED = auto()
    """At least one of its versions was stored."""

    ALREADY_PRESENT = auto()
    """The memory had all that it says."""

    DIFFERS = auto()
    """The memory has another value, and keeps it."""

    ERASED = auto()
    """A person has erased what it says."""


def destination(context: CallContext, scope: str) -> Project | None:
    """Return the project that a scope stands for; None if there is no scope, and the importer is to say."""
    if not scope:
        return None
    if scope == "user":
        return Project()
    if scope != "project":
        raise InputError(f'The scope is "{scope[:40]}", not user or project.')
    if not context.project.name:
        raise InputError("No project is known here. Run this in the project's repository, or give --project FOLDER.")
    if context.runtime.privacy.is_excluded(context.folder, context.project):
        raise InputError("The setting `exclude` covers this project.")
    return context.project


def import_from(runtime: Runtime, kind: str, path: Path, *, into: Project | None, dry_run: bool) -> Result:
    """Import a file or folder with the importer named `kind`, in one transaction, and return the report.

    With `into`, every fact goes to that project, whichever the importer gave it.
    """
    importer = runtime.plugins.get(IMPORTER, Choice(kind))
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.stat().st_size > MAX_FILE:
        raise InputError(f"{path} is {TOO_LARGE}.")
    items = list(importer.read(path))
    if not items:
        items.append(Skipped("", f"{path} holds no memories."))
    facts = [item for item in items if not isinstance(item, Skipped)]
    skips = [item for item in items if isinstance(item, Skipped)]

    def job(transaction: Transaction) -> Result:
        run = _Import(runtime, transaction, into)
        for skip in skips:
            run.skip(skip.where, skip.why)
        with recording(transaction, runtime.clock, new_run_id("import", runtime.clock)) as entry:
            entry.importer = kind
            for done, fact in enumerate(facts, 1):
                try:
                    run.add(fact)
                except InputError as error:
                    run.skip(fact.source or fact.fact, str(error))
                if done % _PROGRESS_STEP == 0 or done == len(facts):
                    runtime.cache.progress("Importing", done, len(facts))
        return run.report(id=entry.run if entry.records and not dry_run else None, dry_run=dry_run)

    return runtime.store.write(job, dry_run=dry_run)


class _Import:
    """One import under way: its transaction, and what there is to report so far."""

    def __init__(self, runtime: Runtime, transaction: Transaction, into: Project | None) -> None:
        self._clock = runtime.clock
        self._memory_dir = runtime.settings.memory_dir
        self._is_excluded = cache(runtime.privacy.is_excluded)
        self._transaction = transaction
        self._into = into
        self._start = runtime.clock.moment()
        self._subjects = Subjects(transaction)
        self._erased = erased_from(transaction.disk)
        self._projects: dict[str, Project] = {}
        self._outcomes: Counter[_Outcome] = Counter()
        self._skipped: list[Skipped] = []
        self._warnings: list[str] = []
        self._has_masked = False
        self._masked_by_label: list[str] = []

    def skip(self, where: str, why: str) -> None:
        """Record a skip. One with no place is a warning about the whole import."""
        skipped = Skipped(_printable(where), _printable(why))
        if skipped.where:
            self._skipped.append(skipped)
        else:
            self._warnings.append(skipped.why)

    def add(self, item: Imported) -> None:
        """Store what is new in a fact. Raises InputError if it cannot be stored."""
        project = self._project(item.project)
        if self._is_excluded(item.project if os.path.isabs(item.project) else "", project):
            raise InputError("the setting `exclude` covers its project.")
        if self._into is not None:
            project = self._into
        now = self._clock.now()
        typed = _checked_fact(item, self._clock, now)
        fact = masked(typed)
        subject = self._subjects.choose(item, fact, project)
        if subject is None:
            self._outcomes[_Outcome.ALREADY_PRESENT] += 1
            return
        if self._was_erased(fact, project, [subject, item.former_subject]):
            self._outcomes[_Outcome.ERASED] += 1
            return
        outcome = self._store(fact._replace(fact=subject), project, now)
        self._outcomes[outcome] += 1
        if fact != typed:
            self._has_masked = True
        if masked_by(typed, fact) == "label":
            self._masked_by_label.append(subject)

    def _was_erased(self, fact: Fact, project: Project, subjects: list[str]) -> bool:
        """Return whether a value of the fact was erased under one of these subjects, and has not been noted again."""
        if not self._erased:
            return False
        names = project.names or (USER,)
        rows = self._transaction.view.by_subject(Fact, subjects[0], Scope(names))
        noted = {version.value for row in rows for version in row.record.history}
        for value in {version.value for version in fact.history} - noted:
            was_stated = any(self._erased.was_stated(names, subject, value) for subject in subjects if subject)
            if was_stated or self._erased.is_in(value, DISTINCTIVE):
                return True
        return False

    def _project(self, name: str) -> Project:
        """Return the project of this name, or the one that this folder is in."""
        if name not in self._projects:
            look_up = find_project if os.path.isabs(name) else named_project
            self._projects[name] = look_up(name, self._memory_dir)
        return self._projects[name]

    def _store(self, fact: Fact, project: Project, now: str) -> _Outcome:
        """Note the new versions. What came before must not come again, over a later note, retirement or correction."""
        view = self._transaction.view
        scope = Scope(project.names or (USER,))
        withheld = view.withheld(Scope.of(project))
        if withheld:
            history = [one for one in fact.history if not withheld.is_plainly_in(f"{fact.subject}: {one.value}")]
            if not history:
                return _Outcome.ALREADY_PRESENT
            fact = withheld.without_mentions(fact._replace(history=tuple(history)))
        rows = view.by_subject(Fact, view.subject_now(fact.subject, scope), scope)
        stored = [row.record for row in rows]
        stored_versions = [version for one in stored for version in one.history]
        # If a time is known but its value is not, a person has corrected that version.
        known_times = {version.at for version in stored_versions if version.at}
        if any(_products(one) & _products(fact) for one in stored):
            known_times.add(now)  # an undated statement cannot be shown to be newer than the last import's

        outcome = _Outcome.ALREADY_PRESENT
        for version in _new_versions(fact.history, stored_versions):
            if version.at in known_times:
                status = "yielded"
            else:
                is_in_doubt = bool(stored) and version.at == now  # it had no date, so it may be the older
                said = version._replace(disputed=version.disputed or is_in_doubt)
                if not stored and version.at == now:
                    said = said._replace(at=self._time_by_place())
                draft = fact._replace(history=(said,))
                status = notes.note(self._transaction, self._clock, draft, project, live=False).status
            if status not in ("unchanged", "yielded"):
                outcome = _Outcome.IMPORTED
            elif status == "yielded" and outcome is not _Outcome.IMPORTED:
                outcome = _Outcome.DIFFERS
        return outcome

    def _time_by_place(self) -> str:
        """Return the time for a new, undated fact. Each is a moment older, so that the first are listed first."""
        moment = self._start - timedelta(milliseconds=self._outcomes[_Outcome.IMPORTED])
        return self._clock.parse(moment.isoformat())

    def report(self, *, id: str | None, dry_run: bool) -> Result:
        """Return the reply. The import has failed if there were records and every one was skipped."""
        imported = self._outcomes[_Outcome.IMPORTED]
        differing = self._outcomes[_Outcome.DIFFERS]
        present = self._outcomes[_Outcome.ALREADY_PRESENT] + differing

        verb = "Would import" if dry_run else "Imported"
        counts = f"{replies.plural(imported, 'fact')}; {present:,} already present, {len(self._skipped):,} skipped"
        skip_lines = replies.within_budget([f"Skipped {one.where}: {one.why}" for one in self._skipped])
        lines = [f"{verb} {counts}.", *skip_lines]
        if len(skip_lines) < len(self._skipped):
            lines.append("--json lists the rest.")
        erased = self._outcomes[_Outcome.ERASED]
        if erased:
            lines.append(f"Left out {replies.plural(erased, 'fact')} that you have erased.")
        if id:
            lines.append(f"To take it back: dshmem undo {id}")
        if self._has_masked:
            lines.append(MASKED_NOTICE)
        if self._masked_by_label:
            subjects = one_line("; ".join(self._masked_by_label), _MAX_SUBJECTS_BYTES)
            lines += [f"Masked on a label alone: {subjects}", LITERAL_ADVICE]

        warnings = list(self._warnings)
        if differing:
            warnings.append(f"For {replies.plural(differing, 'fact')} the memory has another value, and keeps it.")
        warnings += self._transaction.view.problems

        errors = []
        if self._skipped and not (imported or present or erased):
            errors.append(f"Nothing could be imported. {skip_lines[0]}")
        data = {
            "id": id,
            "imported": imported,
            "already_present": present,
            "skipped": [one._asdict() for one in self._skipped],
            "erased": erased,
            "dry_run": dry_run,
            "masked": self._has_masked,
            "masked_by_label": self._masked_by_label,
            "errors": errors,
        }
        return replies.reply(lines, data, warnings, ok=not errors)


def _checked_fact(item: Imported, clock: Clock, now: str) -> Fact:
    """Return an item as a fact, with its versions dated and in order. Raises InputError."""
    has_text = bool(item.history) and all(version.value.strip() for version in item.history)
    if not item.fact.strip() or not has_text:
        raise InputError("it has no subject or no text.")
    if item.kind not in ("", RULE, LESSON, FACT):
        raise InputError(f'its kind is "{item.kind[:40]}", not rule, lesson or fact.')
    key = import_key(item)
    versions = [_dated(version, clock, now)._replace(imported_as=key) for version in item.history]
    versions.sort(key=lambda version: said_at(version, clock))
    fact = Fact("", item.fact, tuple(versions), item.tags, source=(item.source,), kind=item.kind)
    check_limits(fact)
    return fact


def _dated(version: Version, clock: Clock, now: str) -> Version:
    """Return a version with its date and time as we store them, never in the future. With neither, it is from `now`."""
    typed = version.at or version.date
    try:
        if not typed:
            return version._replace(date=clock.day(now), at=now)
        if ":" not in typed:  # a date alone
            day = parse_date(typed)
            if day >= clock.day(now):  # the end of that day would outrank all that is said until then
                return version._replace(date=clock.day(now), at=now)
            return version._replace(date=day, at="")
        at = min(clock.parse(typed), now)
        return version._replace(date=clock.day(at), at=at)
    except (ValueError, OverflowError) as error:
        raise InputError(f'"{typed[:40]}" is not a time such as 2026-04-18T07:12:03Z.') from error


def _new_versions(offered: Sequence[Version], stored: list[Version]) -> Iterator[Version]:
    """Yield the offered versions that change the value, less one for each time that their value is stored."""
    unmatched = [_value(version) for version in stored]
    previous = None
    for version in offered:
        value = _value(version)
        if previous and _value(previous) == value:
            continue
        previous = version
        if value in unmatched:
            unmatched.remove(value)
        else:
            yield version


def _value(version: Version) -> str | None:
    """Return what a version says; None for a retirement."""
    return None if version.retired else version.value.strip()


def _products(fact: Fact) -> set[str]:
    """Return the products that a fact's sources name, such as `mem0` for `mem0:id 7`."""
    return {source.partition(":")[0] for source in fact.source}


def _printable(text: str) -> str:
    return one_line(mask(drop_surrogates(text)))
