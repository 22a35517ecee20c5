"""A set of facts or of candidates, which can be narrowed and counted without reading any of them."""

from collections.abc import Iterable, Iterator
from typing import Generic, Self

from pyroaring import FrozenBitMap

from dshmem_core.cache.corpus import IndexCorpus
from dshmem_core.store import labels
from dshmem_core.store.fact_index import FactIndex, Row
from dshmem_core.store.records import R
from dshmem_core.store.scope import Scope

_FIRST_PAGE = 200  # records that are put in order; most loops stop early, so later pages are larger
_BATCH = 50  # of those, how many are read at a time


class Selection(Generic[R]):
    """Records of one kind. Get one from a `View`; it is valid for as long as that is."""

    def __init__(self, fact_index: FactIndex, kind: type[R], numbers: FrozenBitMap) -> None:
        self._fact_index = fact_index
        self._index = fact_index.index
        self._kind: type[R] = kind
        self._numbers = numbers

    def _only(self, numbers: FrozenBitMap) -> Self:
        return type(self)(self._fact_index, self._kind, self._numbers & numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def within(self, scope: Scope) -> Self:
        """Those that a scope includes."""
        if scope.projects is None:
            return self
        return self._only(self._index.labelled(*map(labels.project, scope.projects)))

    def tagged(self, *tags: str) -> Self:
        """Those that have any of these tags."""
        return self._only(self._index.labelled(*map(labels.tag, tags)))

    def of_kind(self, kind: str) -> Self:
        """The facts that are a `rule`, a `lesson` or a `fact`."""
        return self._only(self._index.labelled(labels.KIND + kind))

    def disputed(self) -> Self:
        """The facts of which it is undecided which value holds."""
        return self._only(self._index.labelled(labels.DISPUTED))

    def naming_files(self) -> Self:
        """The facts with a current value that names files of its repository."""
        return self._only(self._index.labelled(labels.NAMES_FILES))

    def typed_by_hand(self) -> Self:
        """The facts with a current value that a person typed or changed, and that does not say when."""
        return self._only(self._index.labelled(labels.TYPED))

    def revised(self) -> Self:
        """The facts that have had another value, are retired or have an end date."""
        return self._only(self._index.labelled(labels.REVISED))

    def undescribed(self) -> Self:
        """The facts that lack a kind or cues, but for those to which the organizer itself gave no cues."""
        return self._only(self._index.labelled(labels.UNDESCRIBED))

    def imported(self) -> Self:
        """The facts whose current value an import gave, and that the user has not said since."""
        return self._only(self._index.labelled(labels.IMPORTED))

    def imported_from_markdown(self) -> Self:
        """The facts whose current value was imported from a Markdown file."""
        return self._only(self._index.labelled(labels.FROM_MARKDOWN))

    def imported_from(self, *names: str) -> Self:
        """The facts whose current value was imported from a Markdown file with one of these names."""
        return self._only(self._index.labelled(*(labels.IMPORTED_FROM + name for name in names)))

    def with_origin(self, origin: str) -> Self:
        """The facts that have this in their `imported_from`."""
        return self._only(self._index.labelled(labels.ORIGIN + origin))

    def numbered(self) -> Self:
        """The facts that 0.1.0 imported, under subjects such as `#607805 billing`."""
        return self._only(self._index.labelled(labels.NUMBERED))

    def unexpired_on(self, day: str) -> Self:
        """The facts whose `until`, if they have one, is not before this ISO date."""
        if not self._index.labelled(labels.EXPIRING):
            return self
        past = [label for label in self._index.labels(labels.UNTIL) if label < labels.UNTIL + day]
        return self._only(self._numbers - self._index.labelled(*past))

    def known_on(self, day: str) -> Self:
        """The facts that had a value on this ISO date."""
        days = [label for label in self._index.labels(labels.DAY) if label <= labels.day(day)]
        return self._only(self._index.labelled(*days))

    def citing(self, *refs: str) -> Self:
        """Those whose evidence includes any of these messages."""
        return self._only(self._index.labelled(*map(labels.ref, refs)))

    def with_id(self, id: str) -> Self:
        """Those that have this id, or into which a fact with it was merged."""
        numbers = self._index.documents.numbers_with_id(id)
        if self._index.labelled(labels.RENAMED):
            numbers |= self._index.labelled(labels.FORMER_ID + id)
        return self._only(numbers)

    def once_named(self, subject: str) -> Self:
        """The facts that have this among their former subjects."""
        return self._only(self._index.labelled(labels.former_subject(subject)))

    def without(self, other: Self) -> Self:
        return self._only(self._numbers - other._numbers)

    def without_documents(self, numbers: Iterable[int]) -> Self:
        return self._only(self._numbers - FrozenBitMap(numbers))

    def __iter__(self) -> Iterator[R]:
        """The records, newest first. They are read as the loop goes."""
        done = 0
        page = _FIRST_PAGE
        while done < len(self):
            numbers = self._index.newest(self._numbers, done + page)[done:]
            for start in range(0, len(numbers), _BATCH):
                yield from self._read(numbers[start : start + _BATCH])
            done += page
            page *= 4

    def newest(self, count: int, *, offset: int = 0) -> list[R]:
        return self._read(self._index.newest(self._numbers, offset + count)[offset:])

    def _read(self, numbers: list[int]) -> list[R]:
        return self._fact_index.records(self._kind, numbers)

    def rows(self) -> list[Row[R]]:
        """The records with their places in the files, newest first."""
        return self._fact_index.with_numbers(self._kind, self._numbers)

    def each_row(self) -> Iterator[Row[R]]:
        """The same, with few in memory at a time."""
        numbers = self._index.newest(self._numbers, len(self))
        for start in range(0, len(numbers), _FIRST_PAGE):
            yield from self._fact_index.with_numbers(self._kind, numbers[start : start + _FIRST_PAGE])

    def corpus(self) -> IndexCorpus[R]:
        """The records as documents, to search their text. Its `records` turns documents back into records."""
        return self._fact_index.corpus(self._kind, self._numbers)

    def count_by_project(self) -> dict[str, int]:
        return self._count_by(labels.PROJECT)

    def count_by_tag(self) -> dict[str, int]:
        """How many have each tag. Tags are folded, so "API" and "api" count as one."""
        return self._count_by(labels.TAG)

    def _count_by(self, prefix: str) -> dict[str, int]:
        counts = {}
        for label in self._index.labels(prefix):
            count = len(self._index.labelled(label) & self._numbers)
            if count:
                counts[label.removeprefix(prefix)] = count
        return counts
