"""Finding the facts whose statement has left the file that it was imported from, and what has taken its place."""

import os
import re
from collections import defaultdict
from pathlib import Path

from dshmem_core.admin.imports.origins import Origins
from dshmem_core.admin.imports.reading import Reading
from dshmem_core.admin.imports.revisions import is_as_imported, last_import, products
from dshmem_core.base.files import real_path
from dshmem_core.base.text import fold
from dshmem_core.store.scope import Scope
from dshmem_core.store.view import View
from hookspecs.facts import Fact

_MIN_LIKENESS = 0.5  # the share of their words that a statement and its rewording have in common
_MAX_SHARING = 50  # a word that more leavers have does not lead to any of them, which keeps the search linear
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")  # or a Chinese character


class Leavers:
    """The leavers of one import: the facts that its files gave once and no longer state, as they were at its start."""

    def __init__(self, view: View, scope: Scope, reading: Reading, origins: Origins) -> None:
        self.left_origins: dict[str, list[str]] = {}
        """By a fact's id, the origins to take off it. It stays, since a file has it still or may never have lost it."""
        self.is_another_dump = False
        """Whether a dump has nothing in common with what was imported from its path."""
        self._origins = origins
        self._digests = _digests_by_file(reading)
        self._dumps = {Path(real_path(whole.file)) for whole in reading.whole_files if whole.is_dump}

        self._facts: dict[str, Fact] = {}  # by id
        self._by_value: defaultdict[str, list[str]] = defaultdict(list)
        self._by_word: defaultdict[str, list[str]] = defaultdict(list)
        self._words: dict[str, set[str]] = {}
        facts = view.facts(scope)
        imported_path = real_path(str(reading.path))
        for origin in view.import_origins():
            path = origins.path_of(origin)
            if path in self._digests:
                self._sort_out(origin, list(facts.with_origin(origin)))
            elif path and path.is_relative_to(imported_path) and not os.path.exists(path):
                of_this_importer = [fact for fact in facts.with_origin(origin) if reading.kind in products(fact)]
                self._sort_out(origin, of_this_importer)

    def take(self, fact: Fact, scope: Scope) -> Fact | None:
        """Return the leaver in a scope that a new statement repeats or rewords, which then is no leaver any more."""
        if not self._facts:
            return None
        for id in (*self._by_value.get(fact.value, ()), *self._like(fact.value)):
            if id in self._facts and scope.includes(self._facts[id]):
                return self._facts.pop(id)
        return None

    def keep(self, fact: Fact) -> None:
        """Take note that a file of this import states a fact. If that had left another, it has only moved."""
        if self._facts.pop(fact.id, None):
            self.left_origins[fact.id] = list(fact.imported_from)

    def remaining(self) -> list[Fact]:
        """Return those that nothing has taken the place of."""
        return list(self._facts.values())

    def _sort_out(self, origin: str, facts: list[Fact]) -> None:
        """Find the leavers among the facts of one origin."""
        left = [fact for fact in facts if not self._states(origin, fact)]
        is_replaced = bool(left) and len(left) == len(facts) and self._origins.path_of(origin) in self._dumps
        self.is_another_dump |= is_replaced
        for fact in left:
            is_elsewhere = any(self._states(other, fact) for other in fact.imported_from)
            if is_replaced or is_elsewhere:
                self.left_origins.setdefault(fact.id, []).append(origin)
            elif fact.id not in self._facts:
                self._add(fact)

    def _states(self, origin: str, fact: Fact) -> bool:
        """Return whether an origin's file has a fact's statement. One that was not read is taken to, if it exists."""
        path = self._origins.path_of(origin)
        if path in self._digests:
            return last_import(fact).imported_as in self._digests[path]
        return path is None or os.path.exists(path)

    def _add(self, fact: Fact) -> None:
        self._facts[fact.id] = fact
        self._by_value[last_import(fact).value].append(fact.id)
        if is_as_imported(fact) and not fact.retired:
            self._words[fact.id] = words_of(fact.value)
            for word in self._words[fact.id]:
                self._by_word[word].append(fact.id)

    def _like(self, value: str) -> list[str]:
        """Return the ids of the leavers that `value` may be a rewording of, the most alike first."""
        words = words_of(value)
        sharing = [self._by_word.get(word, []) for word in words]
        candidates = {id for ids in sharing if len(ids) <= _MAX_SHARING for id in ids}
        likeness = {id: _likeness(words, self._words[id]) for id in candidates}
        alike = [id for id in candidates if likeness[id] >= _MIN_LIKENESS]
        return sorted(alike, key=lambda id: (-likeness[id], id))


def _digests_by_file(reading: Reading) -> dict[Path | None, set[str]]:
    """Return the digests of the statements in each file that was read whole."""
    by_name: defaultdict[str, set[str]] = defaultdict(set)
    for statement in reading.statements:
        by_name[statement.item.file].add(statement.digest)
    by_path: dict[Path | None, set[str]] = {}
    for whole in reading.whole_files:  # two of them may be links to one file
        by_path.setdefault(Path(real_path(whole.file)), set()).update(by_name[whole.file])
    return by_path


def words_of(text: str) -> set[str]:
    """Return the words by which two texts are compared."""
    return set(_WORD.findall(fold(text)))


def _likeness(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))
