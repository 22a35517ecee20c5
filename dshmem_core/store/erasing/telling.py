"""Which parts of a record tell of it, and so must go wherever they stand; and making its tombstone from them.

"CANARY-93" tells of its fact anywhere. "8080" and "true" do so only beside the subject, since other things have them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from dshmem_core.base.text import is_word
from dshmem_core.store.erasing.tombstones import Digests, Tombstone, digest, start_digest, statement_key, words_of
from dshmem_core.store.records import evidence_of, free_text, quotes_of, refs_of
from dshmem_core.store.signs import split_sentences
from hookspecs.facts import Candidate, Fact, Version

# A text is distinctive if it has so many words, or so many characters of a script such as Chinese.
_DISTINCTIVE_WORDS = 3
_DISTINCTIVE_CHARACTERS = 4
_MIN_PHRASE_LETTERS = 10  # so that "3.11.2" and "a b c" are not

_MIN_WORD_LETTERS = 4  # a shorter word is common
_MIN_CHARACTERS = 2  # likewise, in Chinese
_MIN_CODE_LENGTH = 7
_MAX_PIECES = 100  # sentences and codes of one text that count by themselves

# What may be a code, such as CANARY-93, an email address or a telephone number.
_MAYBE_CODE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@+-]*[A-Za-z0-9]")
_DATE_OR_VERSION = re.compile(r"\d{4}-\d\d?-\d\d?.*|v?\d+(?:\.\d+){1,2}")

# Values that many facts have, and that turn up in any text.
_COMMON = """
    true false none null auto default enabled disabled always never main master stable latest release develop
    development production staging test tests local localhost remote public private high medium english chinese
    tabs spaces dark light daily weekly monthly done todo pinned
    monday tuesday wednesday thursday friday saturday sunday
    是的 不是 开启 关闭 启用 禁用 默认 自动 中文 英文 每天 每周 完成 周一 周二 周三 周四 周五 周六 周日
"""
_COMMON_VALUES = frozenset(" ".join(words_of(value)) for value in _COMMON.split())


def _is_code(text: str) -> bool:
    if len(text) < _MIN_CODE_LENGTH or not _MAYBE_CODE.fullmatch(text) or _DATE_OR_VERSION.fullmatch(text):
        return False
    digits = sum(map(str.isdigit, text))
    has_letters = any(map(str.isalpha, text))
    return "@" in text or digits >= _MIN_CODE_LENGTH or (digits > 1 and has_letters)


def is_distinctive(text: str) -> bool:
    """Whether a text is unlikely to be written by chance."""
    words = words_of(text)
    if sum(not is_word(word) for word in words) >= _DISTINCTIVE_CHARACTERS:
        return True
    is_phrase = len(words) >= _DISTINCTIVE_WORDS and len("".join(words)) >= _MIN_PHRASE_LETTERS
    return _is_code(text.strip()) or (is_phrase and not _DATE_OR_VERSION.fullmatch(text.strip()))


def is_common(text: str) -> bool:
    """Whether a text is so short or so usual that it says nothing by itself."""
    if is_distinctive(text):
        return False
    words = words_of(text)
    if " ".join(words) in _COMMON_VALUES:
        return True
    if sum(not is_word(word) for word in words) >= _MIN_CHARACTERS:
        return False
    return sum(map(str.isalpha, "".join(words))) < _MIN_WORD_LETTERS


def _spaced(text: str) -> str:
    """A text in the form in which `in` finds whole words."""
    return f" {' '.join(words_of(text))} "


def _is_stand_in(evidence: Version | Candidate) -> bool:
    return isinstance(evidence, Version) and bool(evidence.undone_by)


def _values(record: Fact | Candidate) -> list[str]:
    """What a record says. A candidate with no value says its subject."""
    return list(dict.fromkeys(one.value or record.subject for one in evidence_of(record) if not _is_stand_in(one)))


def _pieces(text: str) -> list[str]:
    """The sentences and the codes in a text, which may have been repeated without the rest."""
    sentences = [sentence for sentence in split_sentences(text) if is_distinctive(sentence)]
    return [*filter(_is_code, _MAYBE_CODE.findall(text)), *sentences][:_MAX_PIECES]


def restates(candidate: Candidate, fact: Fact) -> bool:
    """Whether a candidate has a fact's subject and one of its values, as "salary is 91000 EUR" has."""
    if fact.project and candidate.project != fact.project:
        return False
    text = _spaced(f"{candidate.subject} {candidate.value}")
    has_subject = any(_spaced(subject) in text for subject in (fact.subject, *fact.former_subjects))
    return has_subject and any(_spaced(value) in text for value in _values(fact) if is_distinctive(value))


class Staying:
    """A record that stays."""

    def __init__(self, record: Fact | Candidate) -> None:
        self.record = record
        self.text = _spaced(free_text(record))

    @cached_property
    def own_text(self) -> str:
        """Its text without its quotes, which may speak of other things too."""
        texts = [self.record.subject, *self.record.tags, *self.record.source]
        for evidence in evidence_of(self.record):
            texts += [evidence.value, evidence.note]
        if isinstance(self.record, Fact):
            texts += [*self.record.cues, *self.record.former_subjects]
        return "".join(map(_spaced, texts))


class Telling:
    """The texts that tell of one record, among the `others` that stay."""

    def __init__(self, record: Fact | Candidate, others: Sequence[Staying]) -> None:
        self._record = record
        self._others = others
        self._values = _values(record)

    def holders(self) -> list[Fact | Candidate]:
        """The other records that have one of its values, or a code from one, as their own."""
        texts = [value for value in self._values if not is_common(value)]
        texts += [piece for value in self._values for piece in _pieces(value)]
        return list(dict.fromkeys(other.record for text in texts for other in self._owning(text)))

    def _holding(self, text: str) -> Iterator[Staying]:
        spaced = _spaced(text)
        return (other for other in self._others if spaced in other.text)

    def _owning(self, text: str) -> Iterator[Staying]:
        spaced = _spaced(text)
        return (other for other in self._holding(text) if spaced in other.own_text)

    def _unowned(self, texts: Iterable[str]) -> list[str]:
        return [text for text in texts if not any(self._owning(text))]

    def _phrases(self) -> list[str]:
        """Its distinctive values, and the quotes that no other record rests on."""
        quotes = [quote for quote in quotes_of(self._record) if not any(self._holding(quote))]
        return list(filter(is_distinctive, [*self._values, *quotes]))

    def _words(self) -> list[str]:
        """The rest of what only this record says."""
        record = self._record
        texts = [record.subject, *record.tags, *(evidence.note for evidence in evidence_of(record))]
        if isinstance(record, Fact):
            texts += record.former_subjects
        found = [value for value in self._values if not is_common(value)]
        found += filter(is_distinctive, texts)
        found += [piece for text in (*self._values, *texts) for piece in _pieces(text)]
        return self._unowned(dict.fromkeys(found))

    def _values_beside_subject(self) -> list[str]:
        """Its values, but for those that another record has beside the same words, as in another project."""
        subject = _spaced(self._record.subject)
        return [value for value in self._values if not any(subject in other.own_text for other in self._owning(value))]

    def _statements(self) -> Iterator[str]:
        """A fact takes the candidates that say the same with it. A candidate takes no fact."""
        record = self._record
        for evidence in evidence_of(record):
            yield statement_key(Candidate, record.project, record.subject, evidence.value)
            if isinstance(record, Fact):
                yield statement_key(Fact, record.project, record.subject, evidence.value)

    def tombstone(self, *, time: str, salt: str, id_is_derived: bool) -> Tombstone:
        record = self._record
        starts: set[tuple[str, int]] = set()

        def digests(texts: Iterable[str]) -> Digests:
            return tuple(sorted({digest(salt, text) for text in texts}))

        def searched(texts: Iterable[str]) -> Digests:
            phrases = [words for words in map(words_of, texts) if words]
            starts.update((start_digest(salt, words[0]), len(words)) for words in phrases)
            return digests(map(" ".join, phrases))

        tags_in_use = {_spaced(tag) for other in self._others for tag in other.record.tags}
        return Tombstone(
            time,
            salt,
            digest(salt, record.id),
            id_is_derived=id_is_derived,
            last_said=max(evidence.at for evidence in evidence_of(record)),
            statements=digests(self._statements()),
            refs=digests(refs_of(record)),
            tags=digests(_spaced(tag).strip() for tag in record.tags if _spaced(tag) not in tags_in_use),
            phrases=searched(self._phrases()),
            words=searched(self._words()),
            subjects=searched([record.subject]),
            values=searched(self._values_beside_subject()),
            starts=tuple(sorted(starts)),
        )
