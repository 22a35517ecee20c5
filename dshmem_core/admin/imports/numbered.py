"""Recognizing what 0.1.0 imported. Those facts have subjects such as `#482930 billing`, and no digest.

That release cut a file into other pieces than today's importers do, masked other words, and chose other projects.
So a statement is looked for line by line, among the facts with its name, wherever they may have been filed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import product

import msgspec

from dshmem_core.admin.imports.leavers import words_of
from dshmem_core.admin.imports.reading import Reading
from dshmem_core.base.masking import MASK, mask
from dshmem_core.base.text import fold
from dshmem_core.store.scope import Scope
from dshmem_core.store.view import View
from hookspecs.facts import Fact, Version
from hookspecs.importers import Imported

_NUMBERED = re.compile(r"#\d{6,10} ")
_BULLET = re.compile(r"^(?:\s*>)*(?:\s*(?:[-*+•◦▪‣·]|\d+[.)])\s)?")  # with any quote marks before it
_MIN_SHARED = 0.7  # of a fact's words, that a file must still have to count as the one that it came from


class Match(msgspec.Struct, frozen=True):
    """What 0.1.0 made of a statement, together with the other parts of its note."""

    facts: list[Fact]

    is_whole: bool
    """Whether they have all its text. If not, there is at most the fact with its number."""


class NumberedFacts:
    """The facts that 0.1.0 imported, and that no later import has carried on."""

    def __init__(self, view: View, reading: Reading) -> None:
        self._stand_in = f"{reading.kind}:"
        self._by_subject: defaultdict[str, list[Fact]] = defaultdict(list)
        self._by_line: defaultdict[tuple[str, str], list[Fact]] = defaultdict(list)  # by name and line
        self._masked_lines: defaultdict[str, list[tuple[str, Fact]]] = defaultdict(list)  # by name
        self._masked_names: set[str] = set()
        self._parts: defaultdict[tuple[str, str], list[Version]] = defaultdict(list)  # by file and former subject
        self._words_by_file: defaultdict[str, set[str]] = defaultdict(set)
        self._matches: dict[tuple[str, str], Match] = {}

        items = [statement.item for statement in reading.statements if statement.item.former_subject]
        for fact in _numbered_facts(view) if items else ():
            self._add(fact)
        for item in items if self._by_subject else ():
            self._parts[item.file, item.former_subject] += item.history
            self._words_by_file[item.file] |= words_of(_text(item.history))

    def is_stand_in(self, project: str) -> bool:
        """Return whether a project's name is one that the importer made up, such as `product:notes`."""
        return project.startswith(self._stand_in)

    def match(self, item: Imported, scope: Scope) -> Match:
        """Return the facts that an item became. `scope` has the real projects in which those may lie."""
        if not item.former_subject or not self._by_subject:
            return Match([], is_whole=False)
        key = (item.file, item.former_subject)
        if key not in self._matches:
            self._matches[key] = self._look_for(item, _text(self._parts[key]), scope)
        return self._matches[key]

    def _add(self, fact: Fact) -> None:
        for subject in filter(_NUMBERED.match, (fact.subject, *fact.former_subjects)):
            self._by_subject[fold(subject)].append(fact)
            if MASK in subject:
                self._masked_names.add(_name(subject))
            for line in _lines(_text(fact.history)):
                if MASK in line:
                    self._masked_lines[_name(subject)].append((line, fact))
                self._by_line[_name(subject), line].append(fact)

    def _look_for(self, item: Imported, text: str, scope: Scope) -> Match:
        subject = mask(item.former_subject)
        with_number = [fact for fact in self._by_subject.get(fold(subject), ()) if self._may_be(fact, item, scope)]
        typed_name = _name(item.former_subject)
        names = [_name(subject), *sorted(one for one in self._masked_names if _is_masked_form(one, typed_name))]
        for name, form in product(names, dict.fromkeys((text, mask(text)))):
            holders = self._holders(name, _lines(form), item, scope)
            if holders:
                by_id = {fact.id: fact for fact in (*with_number, *holders)}
                return Match(list(by_id.values()), is_whole=True)
        return Match(with_number, is_whole=False)

    def _holders(self, name: str, lines: list[str], item: Imported, scope: Scope) -> list[Fact]:
        """Return a fact that has each line; none if any line is new."""
        holders = []
        used_masks = []
        for line in lines:
            same = (fact for fact in self._by_line.get((name, line), ()) if self._may_be(fact, item, scope))
            holder = next(same, None)
            if holder is None:
                fitting = (one for one in self._masked_lines[name] if _is_masked_form(one[0], line))
                found = next((one for one in fitting if self._may_be(one[1], item, scope)), None)
                if found is None:
                    return []
                used_masks.append(found)
                holder = found[1]
            holders.append(holder)
        if used_masks:  # each stands for one statement, or "[secret]" would stand for all that come later
            self._masked_lines[name] = [one for one in self._masked_lines[name] if one not in used_masks]
        return holders

    def _may_be(self, fact: Fact, item: Imported, scope: Scope) -> bool:
        """Return whether a fact lies where 0.1.0 may have filed an item."""
        if scope.includes(fact):
            return True
        if not (self.is_stand_in(fact.project) or self.is_stand_in(item.project)):
            return False
        if _file_in(item.source) not in map(_file_in, fact.source):
            return False
        # Several repositories may have had one stand-in, and files of one name. Only the text tells whose it is.
        described = [version for version in fact.history if version.note]  # as imports are, and few corrections
        words = words_of(_text(described[-1:] or fact.history[:1]).replace(MASK, ""))
        return len(words & self._words_by_file[item.file]) >= _MIN_SHARED * len(words)


def _numbered_facts(view: View) -> list[Fact]:
    renamed = [row.record for row in view.with_former_names()]
    by_id = {fact.id: fact for fact in (*view.facts().numbered(), *view.forgotten_facts().numbered(), *renamed)}
    return [fact for fact in by_id.values() if not any(version.imported_as for version in fact.history)]


def _name(numbered_subject: str) -> str:
    return fold(numbered_subject.partition(" ")[2])


def _file_in(source: str) -> str:
    """Return a source without the line or session at its end."""
    return source.partition(", ")[0]


def _text(versions: Iterable[Version]) -> str:
    return "\n".join(f"{version.value}\n{version.note}" for version in versions)


def _lines(text: str) -> list[str]:
    """Return the different lines of a text, without indents, bullets and quote marks."""
    lines = (" ".join(_BULLET.sub("", line).split()) for line in text.split("\n"))
    return list(dict.fromkeys(filter(None, lines)))


def _is_masked_form(masked: str, line: str) -> bool:
    """Return whether a line would read as `masked` if some of its text were masked."""
    first, *middle, last = masked.split(MASK)
    if not line.startswith(first):
        return False
    position = len(first)
    for piece in middle:
        position = line.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return line.endswith(last, position)
