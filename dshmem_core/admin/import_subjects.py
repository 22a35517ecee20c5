"""The subject of an imported statement: the one that it got before, or a new one made of its words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import sha256

from dshmem_core.base.masking import mask, mask_value
from dshmem_core.base.projects import Project
from dshmem_core.base.text import fold
from dshmem_core.store.scope import ALL_PROJECTS, USER, Scope
from dshmem_core.store.transaction import Transaction
from hookspecs.facts import Fact
from hookspecs.importers import Imported

_KEY_DIGITS = 16  # hexadecimal
_FEWEST_WORDS = 3
_MOST_WORDS = 6
_OPENING = 300  # characters of a statement from which words are taken
_MAX_TOPIC = 80  # characters

# A run of up to eight Chinese or Japanese characters, or a word such as "don't", "node.js" or "1.10".
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,8}}|[^\W{_UNSPACED}]{{1,30}}(?:['.-][^\W{_UNSPACED}]{{1,20}}){{0,3}}")
_NO_WORDS = re.compile(r"\w{2,9}://\S+|\[secret\]|```\w*|(?m:^\d+[.)] )")  # an address, a mask, a fence, a step
_FILLER = re.compile("an?|the|is|are|was|were|be|to|of|in|on|at|by|for|with|and|or|as|its?|this|that|has")
_BULLET = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s")


def import_key(item: Imported) -> str:
    """Return the digest that an item's versions are stored with. It is of masked text, so it gives no secret away."""
    text = " ".join(mask(item.key or item.fact).split())
    return sha256(text.encode(errors="replace")).hexdigest()[:_KEY_DIGITS]


class Subjects:
    """Chooses the subjects of one import."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._numbered_lines: dict[Scope, dict[str, set[str]]] = {}
        self._continued: set[str] = set()  # the former subjects that a statement has claimed
        self._last_number: Counter[str] = Counter()

    def choose(self, item: Imported, fact: Fact, project: Project) -> str | None:
        """Return the subject for an item, whose masked form is `fact`; None if 0.1.0 has imported all that it says."""
        if not item.key:
            return fact.subject
        view = self._transaction.view
        scope = Scope(project.names or (USER,))
        for known in view.facts_imported_as(fact.history[-1].imported_as, scope).newest(1):
            return known.subject

        if item.former_subject:
            former = mask(item.former_subject)
            is_unclaimed = former not in self._continued  # of the parts of a file, only the first carries it on
            self._continued.add(former)
            if _lines(fact) <= self._lines_by_name(scope)[_name(former)]:
                return None
            subject = view.subject_now(former, scope)
            if is_unclaimed and view.by_subject(Fact, subject, scope):
                return subject
        return self._new_subject(fact, project, is_topic=item.is_topic)

    def _lines_by_name(self, scope: Scope) -> dict[str, set[str]]:
        """Return the lines that 0.1.0 imported under each name. It cut and masked them in its own way."""
        if scope not in self._numbered_lines:
            lines: dict[str, set[str]] = defaultdict(set)
            for fact in self._transaction.view.facts(scope).numbered():
                lines[_name(fact.subject)] |= _lines(fact)
            self._numbered_lines[scope] = lines
        return self._numbered_lines[scope]

    def _new_subject(self, fact: Fact, project: Project, *, is_topic: bool) -> str:
        """Return a subject that no fact has, so that the statement neither replaces nor shadows any."""
        view = self._transaction.view
        reach = Scope.of(project) if project.name else ALL_PROJECTS

        def is_free(subject: str) -> bool:
            return not view.by_subject(Fact, subject, reach) and view.subject_now(subject, reach) == subject

        wordings = list(_wordings(fact, is_topic=is_topic))
        for subject in wordings:
            if is_free(subject):
                return subject
        shortest = wordings[0]
        while True:
            self._last_number[shortest] += 1
            subject = f"{shortest} ({self._last_number[shortest] + 1})"
            if is_free(subject):
                return subject


def _wordings(fact: Fact, *, is_topic: bool) -> Iterator[str]:
    """Yield ever longer subjects: the fact's own, followed by more and more of its words."""
    topic = " ".join(fact.subject.split())[:_MAX_TOPIC]
    value = fact.history[-1].value
    in_topic = set(fold(topic).split())
    words = _WORD.findall(_NO_WORDS.sub(" ", value[:_OPENING]))
    words = [word for word in words if not _FILLER.fullmatch(word.lower()) and fold(word) not in in_topic]

    fewest = 0
    if is_topic:
        fewest = 1 if words and re.match(f"[{_UNSPACED}]{{4}}", words[0]) else min(_FEWEST_WORDS, len(words))
    subjects = [" ".join([topic, *words[:count]]) for count in range(fewest, min(len(words), _MOST_WORDS) + 1)]
    is_any_usable = False
    for subject in subjects:
        if mask(subject) == subject and mask_value(subject, value) == value:  # a word such as "token" may be a label
            is_any_usable = True
            yield subject
    if not is_any_usable:
        yield topic


def _name(numbered_subject: str) -> str:
    return fold(numbered_subject.partition(" ")[2])


def _lines(fact: Fact) -> set[str]:
    """Return the lines of all a fact's values and notes, without indents and bullets."""
    text = "\n".join(f"{version.value}\n{version.note}" for version in fact.history)
    return {_BULLET.sub("", line).strip() for line in text.split("\n")} - {""}
