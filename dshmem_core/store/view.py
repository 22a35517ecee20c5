"""The one way to ask the store: `View` answers with facts, candidates, and selections of them to narrow further."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeVar

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.base.projects import Project
from dshmem_core.base.text import fold
from dshmem_core.store import labels
from dshmem_core.store.disk import Disk
from dshmem_core.store.fact_index import FactIndex, Row
from dshmem_core.store.formats import STATUSES
from dshmem_core.store.order import last_word
from dshmem_core.store.records import R
from dshmem_core.store.scope import ALL_PROJECTS, USER, Resolution, Scope
from dshmem_core.store.selection import Selection
from hookspecs.facts import Candidate, Fact

_REMARKS_IN_A_REPLY = 5

if TYPE_CHECKING:
    from dshmem_core.store.edit_times import EditTimes
    from dshmem_core.store.withheld import Withheld

P = TypeVar("P", bound=Fact | Candidate)


class Duplicates(msgspec.Struct, frozen=True):
    """Facts that share what only one should have: an id, or a subject within one project."""

    shared: Literal["id", "subject"]
    text: str
    rows: list[Row[Fact]]


class View:
    """The records at one moment, with their secrets masked. It is valid only in the function that it is passed to."""

    def __init__(self, fact_index: FactIndex, disk: Disk, clock: Clock) -> None:
        self._disk = disk
        self._clock = clock
        self._fact_index = fact_index
        self._index = fact_index.index
        self._withheld: dict[Scope, Withheld] = {}

    @property
    def version(self) -> object:
        """A value that stays equal for as long as no record changes and no file is damaged or mended."""
        return self._index.version, self.problems

    @cached_property
    def edit_times(self) -> "EditTimes":
        from dshmem_core.store.edit_times import EditTimes  # here, since few reads put values in order

        return EditTimes(self._disk, self._clock, self._fact_index.files)

    # Selections

    def facts(self, scope: Scope = ALL_PROJECTS) -> Selection[Fact]:
        """The facts in a scope, retired ones too, but no forgotten one."""
        return self.records(Fact, scope)

    def current_facts(self, scope: Scope = ALL_PROJECTS) -> Selection[Fact]:
        return self._select(Fact, scope, labels.CURRENT)

    def retired_facts(self, scope: Scope = ALL_PROJECTS) -> Selection[Fact]:
        return self._select(Fact, scope, labels.RETIRED)

    def forgotten_facts(self, scope: Scope = ALL_PROJECTS) -> Selection[Fact]:
        """No other selection has these, and they are never for a model."""
        return self._select(Fact, scope, labels.FORGOTTEN)

    def facts_imported_as(self, key: str, scope: Scope) -> Selection[Fact]:
        """Those of `facts` that have a version with this `imported_as`."""
        found = self._index.labelled(labels.IMPORTED_AS + key)
        not_forgotten = found & self._index.labelled(labels.CURRENT, labels.RETIRED)
        return Selection(self._fact_index, Fact, not_forgotten).within(scope)

    def import_digests(self) -> set[str]:
        """Each `imported_as` that a version has, and perhaps some that one once had."""
        return {label.removeprefix(labels.IMPORTED_AS) for label in self._index.labels(labels.IMPORTED_AS)}

    def import_origins(self) -> list[str]:
        """The same of `imported_from`."""
        return [label.removeprefix(labels.ORIGIN) for label in self._index.labels(labels.ORIGIN)]

    def candidates(self, scope: Scope = ALL_PROJECTS, *, status: str = "pending") -> Selection[Candidate]:
        """The candidates in a scope that have this status, but for those that repeat a forgotten fact."""
        candidates = self.unscreened_candidates(scope, status=status)
        withheld = self.withheld(scope) if candidates else None
        return withheld.other_candidates(candidates) if withheld else candidates

    def unscreened_candidates(self, scope: Scope, *, status: str = "pending") -> Selection[Candidate]:
        """The same with those too. None of them may be shown, or counted, before `withheld` has been asked."""
        return self._select(Candidate, scope, status)

    def records(self, kind: type[R], scope: Scope = ALL_PROJECTS) -> Selection[R]:
        """All the facts or all the candidates in a scope, whatever their state."""
        if kind is Fact:
            return self._select(kind, scope, labels.CURRENT, labels.RETIRED)
        return self._select(kind, scope, *STATUSES)

    def _select(self, kind: type[R], scope: Scope, *states: str) -> Selection[R]:
        return Selection(self._fact_index, kind, self._index.labelled(*states)).within(scope)

    def withheld(self, scope: Scope = ALL_PROJECTS) -> "Withheld | None":
        """What tells a text that repeats a forgotten fact, for a reader who sees `scope`; None if none is."""
        if not self._index.labelled(labels.FORGOTTEN):
            return None
        from dshmem_core.store.withheld import Withheld  # here, since most memories have forgotten nothing

        if scope not in self._withheld:
            self._withheld[scope] = Withheld(self.forgotten_facts(), self.current_facts(scope))
        return self._withheld[scope]

    # Single records

    def by_id(self, kind: type[R], id: str) -> list[Row[R]]:
        """The facts or the candidates with this id, newest first. There are several if a person has copied one."""
        return self.records(kind).with_id(id).rows()

    def by_own_id(self, id: str) -> list[Row[Fact]]:
        """The facts that are stored under this very id, forgotten ones too."""
        return self._fact_index.with_id(Fact, id)

    def with_former_names(self) -> list[Row[Fact]]:
        """The facts that were renamed or have taken others in, forgotten ones too."""
        return self._fact_index.with_numbers(Fact, self._index.labelled(labels.RENAMED))

    def timed(self, row: Row[Fact]) -> Fact:
        """A stored fact with a time on each hand edit, as it must be to be put in order with other values."""
        return self.edit_times.timed(row)

    def has_id(self, id: str) -> bool:
        return bool(self._index.documents.numbers_with_id(id))

    def by_subject(self, kind: type[R], subject: str, scope: Scope = ALL_PROJECTS) -> list[Row[R]]:
        """The facts or the candidates in a scope that have this subject, however it is spelt; newest first."""
        return [row for row in self._fact_index.with_subject(kind, subject) if scope.includes(row.record)]

    def subject_now(self, subject: str, scope: Scope) -> str:
        """The subject of the fact in a scope that once had this one. If any has it now, or none ever had, the same."""
        if not self._index.labelled(labels.former_subject(subject)) or self.by_subject(Fact, subject, scope):
            return subject
        renamed = self.facts(scope).once_named(subject).newest(1)
        return renamed[0].subject if renamed else subject

    def resolve(self, subject: str, project: Project) -> Resolution:
        """What a subject stands for in a project."""
        rows = self.by_subject(Fact, subject, Scope.of(project))
        own = [row for row in rows if row.record.project != USER]
        user = [row for row in rows if row.record.project == USER]
        if len(own) < 2:
            return Resolution(own, user, whole=own[0].record if own else None)
        from dshmem_core.store.joining import joined  # here, since a subject seldom has two facts

        own.sort(key=lambda row: last_word(self.timed(row)), reverse=True)
        return Resolution(own, user, whole=joined([self.timed(row) for row in own]))

    def shadowed(self, facts: Iterable[Fact], project: Project) -> list[Fact]:
        """Those of `facts` that are the user's, and for which the project has a value of its own."""
        if not self._index.labelled(*map(labels.project, project.names)):
            return []
        users = [(fold(fact.subject), fact) for fact in facts if fact.project == USER]
        repeated = self._index.documents.repeated_keys([key for key, _ in users])
        return [fact for key, fact in users if key in repeated and self.resolve(fact.subject, project).shadows_user]

    def wholes(self, facts: Sequence[Fact], project: Project) -> list[Fact]:
        """Each fact as a project sees it: joined with any others that the project has for the subject."""
        keys = {place: fold(fact.subject) for place, fact in enumerate(facts) if fact.project in project.names}
        repeated = self._index.documents.repeated_keys(list(keys.values()))
        wholes = list(facts)
        for place, key in keys.items():
            if key in repeated:
                wholes[place] = self.resolve(facts[place].subject, project).whole or facts[place]
        return wholes

    def in_force(self, facts: Sequence[Fact], project: Project) -> list[Fact]:
        """Of current facts, those that hold in a project: each whole, once, and unless it is shadowed."""
        wholes = dict.fromkeys(self.wholes(facts, project))
        shadowed = self.shadowed(wholes, project)
        return [fact for fact in wholes if not fact.retired and fact not in shadowed]

    def repeated_among(self, keys: list[str]) -> set[str]:
        """Those of these folded subjects that several records have. A current fact with any other is in force."""
        return self._index.documents.repeated_keys(keys)

    def repeated_subjects(self) -> list[str]:
        """The subjects that several records have, in any projects."""
        return list(self._index.documents.repeated("key"))

    def project_names(self) -> list[str]:
        """The names under which records are stored, in order, without that of the user's."""
        used = [label for label in self._index.labels(labels.PROJECT) if self._index.labelled(label)]
        names = [label.removeprefix(labels.PROJECT) for label in used]
        return [name for name in names if name != USER]

    # The files

    @property
    def problems(self) -> list[str]:
        """What every reply warns of: each damaged file, and then the first few remarks."""
        remarks = self.remarks
        if len(remarks) > _REMARKS_IN_A_REPLY:
            remarks[_REMARKS_IN_A_REPLY:] = ["More lines are in doubt; `dshmem doctor` lists them."]
        return sorted(self.damaged_files.values()) + remarks

    @property
    def remarks(self) -> list[str]:
        """A sentence for each doubt about a record that is used all the same, with its line."""
        files = self._fact_index.files
        doubted = sorted(name for name, state in files.items() if state.remarks)
        return [remark.sentence(name) for name in doubted for remark in files[name].remarks]

    @property
    def damaged_files(self) -> dict[str, str]:
        """A sentence for each damaged file, with its line, by the name of the file."""
        return {name: state.problem for name, state in self._fact_index.files.items() if state.problem}

    @property
    def shards(self) -> list[str]:
        """The names of the shards, such as `facts/git.yaml`, in order."""
        return self._fact_index.shards

    def count_in(self, file: str) -> int:
        """How many records a file has, readable or not."""
        state = self._fact_index.files.get(file)
        return state.records if state else 0

    def checksum_of(self, file: str) -> int:
        """A number that changes whenever a file's content does; 0 if there is no such file."""
        state = self._fact_index.files.get(file)
        return state.checksum if state else 0

    def facts_in(self, file: str) -> Iterator[Row[Fact]]:
        """The readable facts of one file, in its order."""
        return self._fact_index.in_file(Fact, file)

    def ids_in(self, file: str) -> list[tuple[str, bool]]:
        """For each of those, its id and whether it `is_standalone`. This is much quicker than `facts_in`."""
        return [(place.id, bool(place.checksum)) for place in self._index.documents.places(file)]

    # For `doctor` and the web page

    def cited_refs(self) -> list[str]:
        """The refs that records have as their evidence, and perhaps some that they once had."""
        return [label.removeprefix(labels.REF) for label in self._index.labels(labels.REF)]

    def with_secrets(self, count: int) -> list[Row[Fact] | Row[Candidate]]:
        """The newest records in whose files a secret stands unmasked."""
        numbers = self._index.newest(self._index.labelled(labels.SECRET), count)
        return [*self._fact_index.with_numbers(Fact, numbers), *self._fact_index.with_numbers(Candidate, numbers)]

    def masked_by_label(self, records: Iterable[P]) -> list[P]:
        """Those of `records` whose file has text that is shown masked, and that `literal: true` would show."""
        numbers = self._index.labelled(labels.BY_LABEL)
        if not numbers:
            return []
        with_id = self._index.documents.with_id
        return [record for record in records if any(stored.number in numbers for stored in with_id(record.id))]

    def duplicates(self) -> Iterator[Duplicates]:
        for id in self._index.documents.repeated("id"):
            rows = self.by_id(Fact, id)
            if len(rows) > 1:
                yield Duplicates("id", id, rows)
        for subject in self.repeated_subjects():
            by_project = defaultdict(list)
            for row in self.by_subject(Fact, subject):
                by_project[row.record.project].append(row)
            for rows in by_project.values():
                if len(rows) > 1:
                    yield Duplicates("subject", subject, rows)
