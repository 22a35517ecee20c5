"""The subject of an imported statement: the one that it got before, or a new one made of its words."""

import re
from collections import Counter
from collections.abc import Iterator

from dshmem_core.base.masking import mask, mask_value, may_hold_secret
from dshmem_core.base.projects import Project
from dshmem_core.base.text import fold
from dshmem_core.store.scope import ALL_PROJECTS, Scope
from dshmem_core.store.view import View
from hookspecs.facts import Fact
from hookspecs.importers import Imported

_FEWEST_WORDS = 3
_MOST_WORDS = 6
_LEAD_IN_WORDS = 2  # that come before those of its item
_OPENING = 300  # characters of a statement from which words are taken
_MAX_NAME = 80  # characters of the importer's subject
_MAX_TOPIC = 60  # the same, if it is only a topic

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf"""
      [{_UNSPACED}]{{1,16}} (?![{_UNSPACED}])  # a run of Chinese or Japanese characters
    | [{_UNSPACED}]{{4,16}} (?=[的是和与在中のはを])  # of a longer run, what comes before a particle
    | [{_UNSPACED}]{{16}}
    | [^\W{_UNSPACED}]{{1,30}} (?:['.-][^\W{_UNSPACED}]{{1,20}}){{0,3}}  # such as "don't", "node.js" or "1.10"
    """,
    re.VERBOSE,
)
_LABEL = re.compile(rf"[^\n:：.。,，]{{2,40}}(?=:[\s*]|：|(?<=[{_UNSPACED}]):)")  # as in "Database: Postgres"
_CHINESE_CLAUSE = re.compile(rf"[^\n，。；：（,;:(]*[{_UNSPACED}]")
_PHRASE = re.compile(f" [{_UNSPACED}]{{4}}")  # which says as much as several words
# An address, a mask, a fence, a step's number, or a mark such as "[x]" or "_" at the start.
_NO_WORDS = re.compile(r"\w{2,9}://\S+|\[secret\]|```\w*|(?m:^\d+[.)] )|\A\**\[\w+\](?!\()|\A_+")
_LEAD_IN = re.compile(r"[^\n]{1,200}[:：]\**\n(?![-|`~ ]|\d+[.)] )")  # which each item of a long list repeats
_DANGLING = re.compile(" (?:no|not|when|if|you|your|my|from|should|must|only|also|about|every|each)", re.IGNORECASE)
_FILLER = re.compile("an?|the|is|are|was|were|be|to|of|in|on|at|by|for|with|and|or|as|its?|this|that|has")


class Subjects:
    """Chooses the subjects of one import."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._former_subjects = {fold(name) for row in view.with_former_names() for name in row.record.former_subjects}
        self._continued: set[str] = set()  # the former subjects that a statement has claimed
        self._last_number: Counter[str] = Counter()

    def pass_over_former(self, item: Imported) -> None:
        """Take note that an item has a fact already, so that no later part of its note takes its former subject."""
        self._continued.add(item.former_subject)

    def former(self, item: Imported, scope: Scope) -> str:
        """Return the subject of the fact that an earlier release of the importer made of an item; empty for none."""
        former = item.former_subject
        if not former or former in self._continued:  # of the parts of a file, only the first carries it on
            return ""
        self._continued.add(former)
        subject = self._subject_now(mask(former), scope)
        return subject if self._view.by_subject(Fact, subject, scope) else ""

    def new(self, item: Imported, fact: Fact, project: Project) -> str:
        """Return a subject that no fact has, so that the statement neither replaces nor shadows any."""
        reach = Scope.of(project) if project.name else ALL_PROJECTS

        def is_free(subject: str) -> bool:
            return not self._view.by_subject(Fact, subject, reach) and self._subject_now(subject, reach) == subject

        shortest = ""
        for subject in _wordings(fact, is_topic=item.is_topic):
            if is_free(subject):
                return subject
            shortest = shortest or subject
        while True:
            self._last_number[shortest] += 1
            subject = f"{shortest} ({self._last_number[shortest] + 1})"
            if is_free(subject):
                return subject

    def after_rewording(self, old: Fact, item: Imported, fact: Fact, project: Project) -> str:
        """Return the subject for `old` with a new wording: its own, unless that has words of the old wording."""
        is_the_users = old.former_subjects and not old.subject.startswith(_topic(fact, is_topic=item.is_topic))
        if is_the_users or old.subject in _wordings(fact, is_topic=item.is_topic):
            return old.subject
        self._former_subjects.add(fold(old.subject))
        return self.new(item, fact, project)

    def _subject_now(self, subject: str, scope: Scope) -> str:
        if fold(subject) not in self._former_subjects:  # to ask the index would make it take in each new fact at once
            return subject
        return self._view.subject_now(subject, scope)


def _topic(fact: Fact, *, is_topic: bool) -> str:
    """Return the start of each subject for a fact. One that words are to follow is cut shorter."""
    topic = " ".join(fact.subject.split())
    most = _MAX_TOPIC if is_topic else _MAX_NAME
    if len(topic) <= most:
        return topic
    whole_words = topic[: most + 1].rpartition(" ")[0].rstrip(",:;&-—/ ")
    return whole_words or topic[:most]


def _wordings(fact: Fact, *, is_topic: bool) -> Iterator[str]:
    """Yield ever longer subjects: the fact's own, followed by more and more of its words."""
    topic = _topic(fact, is_topic=is_topic)
    value = fact.history[-1].value
    lead_in = _LEAD_IN.match(value)
    before = _opening_words(lead_in[0], topic)[:_LEAD_IN_WORDS] if lead_in else []
    item = value[lead_in.end() :] if lead_in else value
    own_words = _opening_words(item, topic)
    words = before + own_words
    fewest = min(len(before) + _words_needed(item, topic, own_words), len(words)) if is_topic else 0

    is_any_usable = False
    for count in range(fewest, len(words) + 1):
        subject = topic + "".join(words[:count])
        is_label = may_hold_secret(subject) and (mask(subject) != subject or mask_value(subject, value) != value)
        if not is_label:  # as a word such as "token" may be, which would get the value masked
            is_any_usable = True
            yield subject
    if not is_any_usable:
        yield topic


def _words_needed(value: str, topic: str, words: list[str]) -> int:
    """Return how many of a value's first words tell it from others: its label, a Chinese clause, or else a few."""
    label = _LABEL.match(value)
    in_label = len(_opening_words(label[0], topic)) if label else 0
    if 0 < in_label < _MOST_WORDS:
        return in_label
    if words and _PHRASE.match(words[0]):
        return 1
    clause = _CHINESE_CLAUSE.match(value[:_OPENING])
    in_clause = len(_opening_words(clause[0], topic)) if clause else 0
    if in_clause > 1:
        return in_clause
    count = _FEWEST_WORDS
    while count < len(words) and _DANGLING.fullmatch(words[count - 1]):
        count += 1
    return count


def _opening_words(value: str, topic: str) -> list[str]:
    """Return the first telling words of a value. Each has a space before it, unless it goes on from the last."""
    in_topic = set(fold(topic).split())
    words = []
    end_of_last = -1
    for found in _WORD.finditer(_NO_WORDS.sub(" ", value[:_OPENING])):
        word = found[0]
        if _FILLER.fullmatch(word.lower()) or fold(word) in in_topic:
            continue
        words.append(word if found.start() == end_of_last else f" {word}")
        end_of_last = found.end()
        if len(words) == _MOST_WORDS:
            break
    return words
