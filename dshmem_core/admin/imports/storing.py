"""One import under way: for each statement, finding the fact that it belongs to and storing what is new."""

import os
from datetime import timedelta
from functools import cache

from dshmem_core.admin.imports import revisions
from dshmem_core.admin.imports.leavers import Leavers
from dshmem_core.admin.imports.numbered import NumberedFacts
from dshmem_core.admin.imports.origins import Origins
from dshmem_core.admin.imports.reading import Reading, Statement, checked_fact, digest_of
from dshmem_core.admin.imports.report import Outcome, Report
from dshmem_core.admin.imports.revisions import is_as_imported, products
from dshmem_core.admin.imports.subjects import Subjects
from dshmem_core.base.errors import InputError, StoreError
from dshmem_core.base.masking import may_hold_secret
from dshmem_core.base.projects import Project, find_project, named_project
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store import notes
from dshmem_core.store.editing import Edit, edit, namesakes, renamed
from dshmem_core.store.erasing.matching import DISTINCTIVE, erased_from
from dshmem_core.store.fact_index import Row
from dshmem_core.store.records import free_text, masked, masked_by, union
from dshmem_core.store.scope import ALL_PROJECTS, USER, Scope
from dshmem_core.store.transaction import Transaction
from hookspecs.facts import Fact
from hookspecs.importers import Imported

_PROGRESS_STEP = 200  # statements between two reports of progress
_GONE = "its entry left the file that it was imported from"
_DROPPED = "it was dropped by the product that it was imported from"
_ANOTHER_DUMP = "The file has nothing in common with the one that was imported from that path, so its facts are kept."


class Import:
    """One import, within its transaction."""

    def __init__(
        self, runtime: Runtime, transaction: Transaction, reading: Reading, origins: Origins, into: Project | None
    ) -> None:
        self._runtime = runtime
        self._clock = runtime.clock
        self._start = runtime.clock.moment()
        self._transaction = transaction
        self._view = transaction.view
        self._reading = reading
        self._origins = origins
        self._into = into

        self._report = Report()
        self._subjects = Subjects(self._view)
        self._numbered = NumberedFacts(self._view, reading)
        self._leavers = Leavers(self._view, ALL_PROJECTS if into is None else _own(into), reading, origins)
        self._erased = erased_from(transaction.disk)
        self._digests = self._view.import_digests()  # a statement with none of these needs no look-up
        self._project_for = cache(self._look_up_project)
        self._withheld_in = cache(self._view.withheld)

    def run(self) -> Report:
        """Store what is new, retire what is gone, and return what was done."""
        for skip in self._reading.skips:
            self._report.skip(skip.where, skip.why)
        statements = self._reading.statements
        for done, statement in enumerate(statements, 1):
            try:
                self._add(statement)
            except InputError as error:
                self._report.skip(statement.item.source or statement.item.fact, str(error))
            if done % _PROGRESS_STEP == 0 or done == len(statements):
                self._runtime.cache.progress("Importing", done, len(statements))
        self._retire_what_is_gone()
        if self._leavers.is_another_dump:
            self._report.warnings.append(_ANOTHER_DUMP)
        self._report.warnings += self._view.problems
        return self._report

    def _look_up_project(self, name: str) -> Project:
        """Return the project that items name, by its name or a folder. Raises InputError if it is excluded."""
        folder = name if os.path.isabs(name) else ""
        look_up = find_project if folder else named_project
        project = look_up(name, self._runtime.settings.memory_dir)
        if self._runtime.privacy.is_excluded(folder, project):
            raise InputError("the setting `exclude` covers its project.")
        return project

    # Statements

    def _add(self, statement: Statement) -> None:
        """Store what is new in a statement. Raises InputError if it cannot be stored."""
        named = self._project_for(statement.item.project)
        project = named if self._into is None else self._into
        if project != named and self._numbered.is_stand_in(named.name):  # an import without a scope filed it there
            for stray in list(self._view.facts_imported_as(statement.digest, _own(named))):
                self._move(stray, project)
        now = self._clock.now()
        typed = checked_fact(statement, self._clock, now)
        fact = masked(typed) if may_hold_secret(free_text(typed)) else typed

        outcome, subject = self._store(statement, fact, project, now)
        self._report.outcomes[outcome] += 1
        self._digests.add(statement.digest)
        if fact != typed and outcome in (Outcome.IMPORTED, Outcome.UPDATED):
            self._report.has_masked = True
            if masked_by(typed, fact) == "label":
                self._report.masked_by_label.append(subject)

    def _store(self, statement: Statement, fact: Fact, project: Project, now: str) -> tuple[Outcome, str]:
        """Store a statement's masked fact. Returns the outcome, and the subject unless the statement was left out."""
        item = statement.item
        known = self._known(statement, fact, project)
        if known:
            self._leavers.keep(known)
            self._subjects.pass_over_former(item)
            old_subject = known.subject
        elif not item.key:  # it goes by its subject, whichever fact has that
            old_subject = fact.subject
        else:
            outcome = self._recognize_numbered(item, fact, project, now)
            if outcome:
                return outcome, ""
            old_subject = self._subjects.former(item, _own(project))
        subject = old_subject or self._subjects.new(item, fact, project)

        if self._was_erased(fact, project, [subject, item.former_subject]):
            return Outcome.ERASED, ""
        safe = self._without_forgotten(fact._replace(fact=subject), project)
        if safe is None:
            return Outcome.ALREADY_PRESENT, ""

        if known and item.file and is_as_imported(known):
            return self._follow(known, item, safe, now), subject
        if old_subject and item.file and not known:
            return self._carry_on(statement, safe, project, now), subject
        if old_subject:
            return self._note(safe, project, now), subject
        leaver = self._leavers.take(safe, _own(project)) if item.file else None
        if leaver:
            return self._reword(leaver, item, safe._replace(fact=fact.subject), project, now), subject
        return self._create(item, safe, project, now), subject

    def _recognize_numbered(self, item: Imported, fact: Fact, project: Project, now: str) -> Outcome | None:
        """Bring what 0.1.0 made of an item to its project. Returns the outcome; None if there is more to store."""
        named = self._project_for(item.project)
        match = self._numbered.match(item, Scope((*project.names, *named.names, USER)))
        for old in match.facts:
            if self._into is not None or self._numbered.is_stand_in(old.project):
                self._move(old, project)
        if match.is_whole:
            return Outcome.ALREADY_PRESENT
        times = {version.at for old in match.facts for version in old.history if version.at}
        is_unchanged = all(version.at == now or version.at in times for version in fact.history)
        return Outcome.DIFFERS if match.facts and is_unchanged else None  # so a person has corrected the fact

    def _move(self, fact: Fact, project: Project) -> None:
        """Move a fact to a project, unless that has it or another of its subject."""
        if not namesakes(self._transaction, fact._replace(project=project.stored_name)):
            edit(self._transaction, self._clock, self._row_of(fact), Edit(project=project))
            self._report.moved += 1

    def _known(self, statement: Statement, offered: Fact, project: Project) -> Fact | None:
        """Return the fact that a statement with a key became before.

        A fact does not count if it has since been reworded, or if only other files have it and they give another value.
        """
        if not statement.item.key or statement.digest not in self._digests:
            return None
        file = statement.item.file
        of_other_files = []
        for fact in self._view.facts_imported_as(statement.digest, _own(project)):
            if fact.history[-1].imported_as != statement.digest and is_as_imported(fact):
                continue
            is_elsewhere = [self._origins.is_another_file(origin, file) for origin in fact.imported_from]
            if not (file and is_elsewhere and all(is_elsewhere)):
                return fact
            of_other_files.append(fact)
        return next((fact for fact in of_other_files if revisions.last_import(fact).value == offered.value), None)

    def _was_erased(self, fact: Fact, project: Project, subjects: list[str]) -> bool:
        """Return whether a value of the fact was erased under one of these subjects, and has not been noted again."""
        if not self._erased:
            return False
        names = (*project.names, USER)
        rows = self._view.by_subject(Fact, subjects[0], _own(project))
        noted = {version.value for row in rows for version in row.record.history}
        for value in {version.value for version in fact.history} - noted:
            was_stated = any(self._erased.was_stated(names, subject, value) for subject in subjects if subject)
            if was_stated or self._erased.is_in(value, DISTINCTIVE):
                return True
        return False

    def _without_forgotten(self, fact: Fact, project: Project) -> Fact | None:
        """Return a fact without what repeats a forgotten one; None if all its values do."""
        withheld = self._withheld_in(Scope.of(project))
        if not withheld:
            return fact
        history = [one for one in fact.history if not withheld.is_plainly_in(f"{fact.subject}: {one.value}")]
        return withheld.without_mentions(fact._replace(history=tuple(history))) if history else None

    def _reword(self, leaver: Fact, item: Imported, offered: Fact, project: Project, now: str) -> Outcome:
        """Put a new statement in the place of one that has left its file."""
        if not is_as_imported(leaver):
            return Outcome.ALREADY_PRESENT  # it has only moved in its file, and the user has spoken since
        subject = self._subjects.after_rewording(leaver, item, offered, project)
        if subject != leaver.subject:
            leaver = renamed(leaver, subject)
        return self._follow(leaver._replace(imported_from=()), item, offered, now)

    def _carry_on(self, statement: Statement, fact: Fact, project: Project, now: str) -> Outcome:
        """Give the fact of an earlier release its new version, and have it follow its file from now on."""
        outcome = self._note(fact, project, now)
        for noted in list(self._view.facts_imported_as(statement.digest, _own(project))):
            if is_as_imported(noted):
                self._follow(noted, statement.item, fact, now)
        return outcome

    def _create(self, item: Imported, fact: Fact, project: Project, now: str) -> Outcome:
        """Store a fact whose subject is free."""
        origin = self._origins.of(item.file)
        if origin:
            fact = fact._replace(imported_from=(origin,))
        if len(fact.history) > 1 or fact.retired:
            return self._note(fact, project, now)
        first = fact.history[0]  # this is the usual case, and much quicker than a note
        at = self._time_by_place() if first.at == now else first.at
        notes.create(self._transaction, fact._replace(history=(first._replace(at=at, disputed=False),)), project)
        return Outcome.IMPORTED

    def _follow(self, old: Fact, item: Imported, offered: Fact, now: str) -> Outcome:
        """Make a fact that only imports have written say what a file says now."""
        fact = revisions.restated(old, offered, now=now, day=self._clock.day(now))
        origin = self._origins.of(item.file)
        origins = () if old.retired else old.imported_from  # the files that a retired fact came from have lost it
        if origin and origin not in origins:
            fact = fact._replace(imported_from=(*origins, origin), source=union(old.source, offered.source))
        if fact != old:
            self._update(fact)
        if len(fact.history) == len(old.history):
            return Outcome.ALREADY_PRESENT
        return Outcome.IMPORTED if old.retired else Outcome.UPDATED

    def _note(self, fact: Fact, project: Project, now: str) -> Outcome:
        """Note the new versions. What came before must not come again, over a later note, retirement or correction."""
        scope = _own(project)
        stored = [row.record for row in self._view.by_subject(Fact, self._view.subject_now(fact.subject, scope), scope)]
        stored_versions = [version for one in stored for version in one.history]
        # If a time is known but its value is not, a person has corrected that version.
        known_times = {version.at for version in stored_versions if version.at}
        if any(products(one) & products(fact) for one in stored):
            known_times.add(now)  # an undated statement cannot be shown to be newer than the last import's

        statuses = set()
        for version in revisions.new_versions(fact.history, stored_versions):
            if version.at in known_times:
                statuses.add("yielded")
                continue
            said = version
            if version.at == now and stored:
                said = version._replace(disputed=True)  # it had no date, so it may be the older
            elif version.at == now:
                said = version._replace(at=self._time_by_place())
            draft = fact._replace(history=(said,))
            statuses.add(notes.note(self._transaction, self._clock, draft, project, live=False).status)
        if statuses - {"unchanged", "yielded"}:
            return Outcome.IMPORTED
        return Outcome.DIFFERS if "yielded" in statuses else Outcome.ALREADY_PRESENT

    def _time_by_place(self) -> str:
        """Return the time for a new, undated fact. Each is a moment older, so that the first are listed first."""
        moment = self._start - timedelta(milliseconds=self._report.outcomes[Outcome.IMPORTED])
        return self._clock.parse(moment.isoformat())

    # What is gone

    def _retire_what_is_gone(self) -> None:
        for id, origins in self._leavers.left_origins.items():
            for row in self._view.by_own_id(id):
                others = tuple(origin for origin in row.record.imported_from if origin not in origins)
                self._transaction.update(row, row.record._replace(imported_from=others))
        for leaver in self._leavers.remaining():
            self._retire(leaver, _GONE)
        for skip in self._reading.skips:
            if skip.key:
                for dropped in list(self._view.facts_imported_as(digest_of(skip.key), _own(self._into or Project()))):
                    self._retire(dropped, _DROPPED)

    def _retire(self, fact: Fact, why: str) -> None:
        if is_as_imported(fact) and not fact.retired:
            now = self._clock.now()
            self._update(revisions.retired(fact, why, now=now, day=self._clock.day(now)))
            self._report.retired.append(fact.subject)

    def _update(self, fact: Fact) -> None:
        self._transaction.update(self._row_of(fact), fact)

    def _row_of(self, fact: Fact) -> Row[Fact]:
        """Return where a fact stands now. A person may have copied its record, and with it the id."""
        rows = self._view.by_own_id(fact.id)
        if len(rows) != 1:
            raise StoreError(f"Several records have the id {fact.id}, so nothing was written. See `dshmem doctor`.")
        return rows[0]


def _own(project: Project) -> Scope:
    """Return the scope of a project's own facts; for no project, that of the user's."""
    return Scope(project.names or (USER,))
